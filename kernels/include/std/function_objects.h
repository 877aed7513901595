#pragma once

namespace std {

#define KASSAY_FUNCTION_OBJECT(name, operation)                                                              \
    template <class T = void>                                                                                \
    struct name {                                                                                            \
        constexpr auto operator()(const T &left, const T &right) const {                                     \
            return left operation right;                                                                     \
        }                                                                                                    \
    };                                                                                                       \
    template <>                                                                                              \
    struct name<void> {                                                                                      \
        template <class T, class U>                                                                          \
        constexpr auto operator()(const T &left, const U &right) const {                                     \
            return left operation right;                                                                     \
        }                                                                                                    \
    };

KASSAY_FUNCTION_OBJECT(plus, +)
KASSAY_FUNCTION_OBJECT(minus, -)
KASSAY_FUNCTION_OBJECT(multiplies, *)
KASSAY_FUNCTION_OBJECT(divides, /)
KASSAY_FUNCTION_OBJECT(equal_to, ==)
KASSAY_FUNCTION_OBJECT(less, <)
KASSAY_FUNCTION_OBJECT(greater, >)
#undef KASSAY_FUNCTION_OBJECT

template <class T>
struct hash {
    size_t operator()(const T &value) const {
        return (size_t)value;
    }
};

} // namespace std
