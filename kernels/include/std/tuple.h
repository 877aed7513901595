#pragma once

namespace std {

template <class... T>
struct tuple {
    template <class Other>
    constexpr void assign(const Other &) {}
    friend constexpr bool operator==(const tuple &, const tuple &) {
        return true;
    }
    friend constexpr bool operator<(const tuple &, const tuple &) {
        return false;
    }
};

template <class Head, class... Tail>
struct tuple<Head, Tail...> {
    Head head;
    tuple<Tail...> tail;

    constexpr tuple() : head(), tail() {}
    constexpr tuple(const Head &head, const Tail &...tail) : head(head), tail(tail...) {}
    template <class First, class... Rest,
              enable_if_t<sizeof...(Rest) == sizeof...(Tail) && is_convertible_v<First, Head>, int> = 0>
    constexpr tuple(First &&head, Rest &&...tail)
        : head(std::forward<First>(head)), tail(std::forward<Rest>(tail)...) {}
    template <class... Other, enable_if_t<sizeof...(Other) == 1 + sizeof...(Tail), int> = 0>
    constexpr tuple(const tuple<Other...> &other) : head(other.head), tail(other.tail) {}
    template <class First, class Second>
    constexpr tuple(const pair<First, Second> &both) : head(both.first), tail(both.second) {}

    template <class Other>
    constexpr void assign(const Other &other) {
        head = other.head;
        tail.assign(other.tail);
    }
    template <class... Other>
    constexpr tuple &operator=(const tuple<Other...> &other) {
        assign(other);
        return *this;
    }
    template <class First, class Second>
    constexpr tuple &operator=(const pair<First, Second> &both) {
        return *this = tuple<First, Second>(both);
    }

    friend constexpr bool operator==(const tuple &left, const tuple &right) {
        return left.head == right.head && left.tail == right.tail;
    }
    friend constexpr bool operator<(const tuple &left, const tuple &right) {
        return left.head < right.head || (!(right.head < left.head) && left.tail < right.tail);
    }
    KASSAY_DERIVED_COMPARISONS(tuple, constexpr)
};

template <class... T>
tuple(T...) -> tuple<T...>;

template <class... T>
struct tuple_size<tuple<T...>> : integral_constant<size_t, sizeof...(T)> {};
template <class T>
inline constexpr size_t tuple_size_v = tuple_size<T>::value;
template <size_t index, class Head, class... Tail>
struct tuple_element<index, tuple<Head, Tail...>> : tuple_element<index - 1, tuple<Tail...>> {};
template <class Head, class... Tail>
struct tuple_element<0, tuple<Head, Tail...>> : kassay::Is<Head> {};

template <size_t index, class... T>
constexpr tuple_element_t<index, tuple<T...>> &get(tuple<T...> &items) {
    if constexpr (index == 0)
        return items.head;
    else
        return std::get<index - 1>(items.tail);
}

template <size_t index, class... T>
constexpr const tuple_element_t<index, tuple<T...>> &get(const tuple<T...> &items) {
    return std::get<index>(const_cast<tuple<T...> &>(items));
}
template <size_t index, class... T>
constexpr tuple_element_t<index, tuple<T...>> &&get(tuple<T...> &&items) {
    return static_cast<tuple_element_t<index, tuple<T...>> &&>(std::get<index>(items));
}

template <class... T>
constexpr tuple<T...> make_tuple(T... items) {
    return {std::move(items)...};
}
template <class... T>
constexpr tuple<T &...> tie(T &...items) {
    return {items...};
}

struct __ignore {
    template <class T>
    constexpr void operator=(const T &) const {}
};
constexpr __ignore ignore;

} // namespace std
