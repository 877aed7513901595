#pragma once

#include "std/sequence.h"

namespace std {

template <class T, size_t count>
struct array {
    T items[count ? count : 1];

    constexpr T *data() {
        return items;
    }
    constexpr const T *data() const {
        return items;
    }
    constexpr size_t size() const {
        return count;
    }
    void fill(const T &value) {
        std::fill(begin(), end(), value);
    }
    KASSAY_SEQUENCE(array, T, constexpr)
};

template <class T, class... Rest>
array(T, Rest...) -> array<T, 1 + sizeof...(Rest)>;

template <class T, size_t count>
struct tuple_size<array<T, count>> : integral_constant<size_t, count> {};
template <size_t index, class T, size_t count>
struct tuple_element<index, array<T, count>> : kassay::Is<T> {};

template <size_t index, class T, size_t count>
constexpr T &get(array<T, count> &items) {
    return items[index];
}
template <size_t index, class T, size_t count>
constexpr T &&get(array<T, count> &&items) {
    return std::move(items[index]);
}
template <size_t index, class T, size_t count>
constexpr const T &get(const array<T, count> &items) {
    return items[index];
}

} // namespace std
