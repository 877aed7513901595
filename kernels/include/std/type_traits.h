#pragma once

namespace std {

template <class T, T constant>
struct integral_constant {
    using value_type = T;
    using type = integral_constant;
    static constexpr T value = constant;
    constexpr operator T() const {
        return constant;
    }
    constexpr T operator()() const {
        return constant;
    }
};
template <bool constant>
using bool_constant = integral_constant<bool, constant>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <class...>
using void_t = void;
template <class T>
T &&declval() noexcept;

} // namespace std

// clang-format off
namespace kassay {
template <class T> struct Is { using type = T; };
} // namespace kassay

namespace std {

template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> : kassay::Is<T> {};
template <bool condition, class T = void> using enable_if_t = typename enable_if<condition, T>::type;

template <bool, class Then, class Else> struct conditional : kassay::Is<Then> {};
template <class Then, class Else> struct conditional<false, Then, Else> : kassay::Is<Else> {};
template <bool condition, class Then, class Else>
using conditional_t = typename conditional<condition, Then, Else>::type;

/* Each gives `name<T>::type` and `name_t<T>`. */
#define KASSAY_TRANSFORM(name, ...)                                                                          \
    template <class T> struct name { using type = __VA_ARGS__; };                                            \
    template <class T> using name##_t = typename name<T>::type;

KASSAY_TRANSFORM(remove_const, T)
template <class T> struct remove_const<const T> : kassay::Is<T> {};
KASSAY_TRANSFORM(remove_volatile, T)
template <class T> struct remove_volatile<volatile T> : kassay::Is<T> {};
KASSAY_TRANSFORM(remove_cv, remove_const_t<remove_volatile_t<T>>)
KASSAY_TRANSFORM(remove_reference, T)
template <class T> struct remove_reference<T &> : kassay::Is<T> {};
template <class T> struct remove_reference<T &&> : kassay::Is<T> {};
KASSAY_TRANSFORM(remove_pointer, T)
template <class T> struct remove_pointer<T *> : kassay::Is<T> {};
template <class T> struct remove_pointer<T *const> : kassay::Is<T> {};
template <class T> struct remove_pointer<T *__restrict__> : kassay::Is<T> {};
KASSAY_TRANSFORM(remove_extent, T)
template <class T> struct remove_extent<T[]> : kassay::Is<T> {};
template <class T, size_t count> struct remove_extent<T[count]> : kassay::Is<T> {};
KASSAY_TRANSFORM(add_const, const T)
KASSAY_TRANSFORM(add_pointer, remove_reference_t<T> *)
KASSAY_TRANSFORM(add_lvalue_reference, T &)
KASSAY_TRANSFORM(underlying_type, __underlying_type(T))

template <class, class> inline constexpr bool is_same_v = false;
template <class T> inline constexpr bool is_same_v<T, T> = true;
template <class T, class U> struct is_same : bool_constant<is_same_v<T, U>> {};

template <class T, class... Choices>
inline constexpr bool __is_one_of = (is_same_v<remove_cv_t<T>, Choices> || ...);

/* Each gives `name<T>::value` and `name_v<T>`. */
#define KASSAY_PREDICATE(name, ...)                                                                          \
    template <class T> inline constexpr bool name##_v = __VA_ARGS__;                                         \
    template <class T> struct name : bool_constant<name##_v<T>> {};

KASSAY_PREDICATE(is_void, __is_one_of<T, void>)
KASSAY_PREDICATE(is_integral, __is_one_of<T, bool, char, signed char, unsigned char, short, unsigned short, int,
                                          unsigned, long, unsigned long, long long, unsigned long long>)
KASSAY_PREDICATE(is_floating_point, __is_one_of<T, float, double, long double>)
KASSAY_PREDICATE(is_arithmetic, is_integral_v<T> || is_floating_point_v<T>)
KASSAY_PREDICATE(is_unsigned, is_integral_v<T> && conditional_t<is_integral_v<T>, T, int>(-1) > 0)
KASSAY_PREDICATE(is_signed, is_arithmetic_v<T> && !is_unsigned_v<T>)
KASSAY_PREDICATE(is_const, !is_same_v<T, remove_const_t<T>>)
KASSAY_PREDICATE(is_volatile, !is_same_v<T, remove_volatile_t<T>>)
KASSAY_PREDICATE(is_pointer, !is_same_v<T, remove_pointer_t<T>>)
KASSAY_PREDICATE(is_reference, !is_same_v<T, remove_reference_t<T>>)
KASSAY_PREDICATE(is_lvalue_reference, is_same_v<T, remove_reference_t<T> &>)
KASSAY_PREDICATE(is_array, !is_same_v<T, remove_extent_t<T>>)
KASSAY_PREDICATE(is_function, !is_const_v<const T> && !is_reference_v<T>)
KASSAY_PREDICATE(is_enum, __is_enum(T))
KASSAY_PREDICATE(is_class, __is_class(T))
KASSAY_PREDICATE(is_empty, __is_empty(T))
KASSAY_PREDICATE(is_scalar, is_arithmetic_v<T> || is_pointer_v<T> || is_enum_v<T>)
KASSAY_PREDICATE(is_pod, __is_pod(T))
KASSAY_PREDICATE(is_trivial, __is_trivial(T))
KASSAY_PREDICATE(is_trivially_copyable, __is_trivially_copyable(T))
KASSAY_PREDICATE(is_standard_layout, __is_standard_layout(T))

template <class From, class To> inline constexpr bool is_convertible_v = __is_convertible_to(From, To);
template <class From, class To> struct is_convertible : bool_constant<is_convertible_v<From, To>> {};
template <class Base, class T> inline constexpr bool is_base_of_v = __is_base_of(Base, T);
template <class Base, class T> struct is_base_of : bool_constant<is_base_of_v<Base, T>> {};
template <class T, class... From> inline constexpr bool is_constructible_v = __is_constructible(T, From...);
template <class T, class... From> struct is_constructible : bool_constant<is_constructible_v<T, From...>> {};

template <class T> inline constexpr size_t extent_v = 0;
template <class T, size_t count> inline constexpr size_t extent_v<T[count]> = count;
template <class T> inline constexpr size_t alignment_of_v = alignof(T);
template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {};

template <class T, class Plain = remove_reference_t<T>>
using __decayed = conditional_t<is_array_v<Plain>, remove_extent_t<Plain> *,
                                conditional_t<is_function_v<Plain>, Plain *, remove_cv_t<Plain>>>;
KASSAY_TRANSFORM(decay, __decayed<T>)

template <class T, class Char, class Short, class Int, class Long, class LongLong>
using __of_same_size = conditional_t<sizeof(T) == 1, Char, conditional_t<sizeof(T) == 2, Short,
    conditional_t<sizeof(T) == 4, Int, conditional_t<__is_one_of<T, long, unsigned long>, Long, LongLong>>>>;
KASSAY_TRANSFORM(make_signed, __of_same_size<T, signed char, short, int, long, long long>)
KASSAY_TRANSFORM(make_unsigned,
                 __of_same_size<T, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>)

template <class T, class... Rest> struct common_type : decay<T> {};
template <class T, class U, class... Rest>
struct common_type<T, U, Rest...> : common_type<decltype(true ? declval<T>() : declval<U>()), Rest...> {};
template <class... T> using common_type_t = typename common_type<T...>::type;

template <class F, class... Arguments> using invoke_result_t = decltype(declval<F>()(declval<Arguments>()...));
template <class F, class... Arguments> struct invoke_result : kassay::Is<invoke_result_t<F, Arguments...>> {};

#undef KASSAY_TRANSFORM
#undef KASSAY_PREDICATE

} // namespace std
// clang-format on
