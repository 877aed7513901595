/* <utility>, and the parts of <algorithm> and <iterator> that nvcc's own headers bring in. NVRTC has move,
 * forward and initializer_list. */
#pragma once

#include "std/type_traits.h"

/* Defines the other comparisons of a class from its == and <. */
#define KASSAY_DERIVED_COMPARISONS(Type, specifier)                                                          \
    friend specifier bool operator!=(const Type &left, const Type &right) {                                  \
        return !(left == right);                                                                             \
    }                                                                                                        \
    friend specifier bool operator>(const Type &left, const Type &right) {                                   \
        return right < left;                                                                                 \
    }                                                                                                        \
    friend specifier bool operator<=(const Type &left, const Type &right) {                                  \
        return !(right < left);                                                                              \
    }                                                                                                        \
    friend specifier bool operator>=(const Type &left, const Type &right) {                                  \
        return !(left < right);                                                                              \
    }

namespace std {

template <class T>
void swap(T &left, T &right) {
    T held = std::move(left);
    left = std::move(right);
    right = std::move(held);
}

template <class T, class U = T>
T exchange(T &variable, U &&value) {
    T old = std::move(variable);
    variable = std::forward<U>(value);
    return old;
}

template <class First, class Second>
struct pair {
    using first_type = First;
    using second_type = Second;
    First first;
    Second second;

    constexpr pair() : first(), second() {}
    constexpr pair(const First &first, const Second &second) : first(first), second(second) {}
    template <class T, class U,
              enable_if_t<is_convertible_v<T, First> && is_convertible_v<U, Second>, int> = 0>
    constexpr pair(T &&first, U &&second) : first(std::forward<T>(first)), second(std::forward<U>(second)) {}
    template <class T, class U>
    constexpr pair(const pair<T, U> &other) : first(other.first), second(other.second) {}

    friend constexpr bool operator==(const pair &left, const pair &right) {
        return left.first == right.first && left.second == right.second;
    }
    friend constexpr bool operator<(const pair &left, const pair &right) {
        return left.first < right.first || (!(right.first < left.first) && left.second < right.second);
    }
    KASSAY_DERIVED_COMPARISONS(pair, constexpr)
};

template <class First, class Second>
constexpr pair<First, Second> make_pair(First first, Second second) {
    return {std::move(first), std::move(second)};
}

/* These two are declared as the toolkit declares them under NVRTC. */
template <class... T>
struct tuple_size;
template <class T>
struct tuple_size<const T> : tuple_size<T> {};
template <size_t index, class... T>
struct tuple_element;
template <size_t index, class T>
using tuple_element_t = typename tuple_element<index, T>::type;
template <size_t index, class T>
struct tuple_element<index, const T> : add_const<tuple_element_t<index, T>> {};

template <size_t index, class Pair, class = typename remove_reference_t<Pair>::second_type>
constexpr auto &get(Pair &&both) {
    if constexpr (index == 0)
        return both.first;
    else
        return both.second;
}

template <class T, T... values>
struct integer_sequence {
    static constexpr size_t size() {
        return sizeof...(values);
    }
};

template <class T, size_t count, T... values>
struct __count_up : __count_up<T, count - 1, T(count - 1), values...> {};
template <class T, T... values>
struct __count_up<T, 0, values...> : kassay::Is<integer_sequence<T, values...>> {};

template <class T, T count>
using make_integer_sequence = typename __count_up<T, count>::type;
template <size_t... values>
using index_sequence = integer_sequence<size_t, values...>;
template <size_t count>
using make_index_sequence = make_integer_sequence<size_t, count>;
template <class... T>
using index_sequence_for = make_index_sequence<sizeof...(T)>;

template <class T>
constexpr const T &min(const T &left, const T &right) {
    return right < left ? right : left;
}
template <class T>
constexpr const T &max(const T &left, const T &right) {
    return left < right ? right : left;
}
template <class T, class Less>
constexpr const T &min(const T &left, const T &right, Less less) {
    return less(right, left) ? right : left;
}
template <class T, class Less>
constexpr const T &max(const T &left, const T &right, Less less) {
    return less(left, right) ? right : left;
}

template <class In, class Out>
Out copy(In first, In last, Out out) {
    for (; first != last; ++first, ++out)
        *out = *first;
    return out;
}

template <class Out, class T>
void fill(Out first, Out last, const T &value) {
    for (; first != last; ++first)
        *first = value;
}

template <class Out, class Count, class T>
Out fill_n(Out out, Count count, const T &value) {
    for (; count > 0; --count, ++out)
        *out = value;
    return out;
}

template <class Left, class Right>
constexpr bool equal(Left first, Left last, Right other) {
    for (; first != last; ++first, ++other)
        if (!(*first == *other))
            return false;
    return true;
}

template <class Left, class Right>
constexpr bool lexicographical_compare(Left first, Left last, Right other, Right other_last) {
    for (; first != last && other != other_last; ++first, ++other)
        if (*first < *other || *other < *first)
            return *first < *other;
    return other != other_last;
}

/* Every iterator of the stand-ins has random access. */
template <class Iterator>
constexpr ptrdiff_t distance(Iterator first, Iterator last) {
    return last - first;
}
template <class Iterator>
constexpr Iterator next(Iterator at, ptrdiff_t steps = 1) {
    return at + steps;
}
template <class Iterator>
constexpr Iterator prev(Iterator at, ptrdiff_t steps = 1) {
    return at - steps;
}

template <class Range>
constexpr auto begin(Range &range) -> decltype(range.begin()) {
    return range.begin();
}
template <class Range>
constexpr auto end(Range &range) -> decltype(range.end()) {
    return range.end();
}
template <class Range>
constexpr auto size(const Range &range) -> decltype(range.size()) {
    return range.size();
}
template <class T, size_t count>
constexpr T *begin(T (&items)[count]) {
    return items;
}
template <class T, size_t count>
constexpr T *end(T (&items)[count]) {
    return items + count;
}
template <class T, size_t count>
constexpr size_t size(const T (&)[count]) {
    return count;
}

} // namespace std
