#pragma once

#include "std/function_objects.h"

namespace std {

template <class In, class T, class Add = plus<>>
T accumulate(In first, In last, T total, Add add = {}) {
    for (; first != last; ++first)
        total = add(total, *first);
    return total;
}

template <class In, class Other, class T>
T inner_product(In first, In last, Other other, T total) {
    for (; first != last; ++first, ++other)
        total = total + *first * *other;
    return total;
}

template <class In, class Out, class Add = plus<>>
Out partial_sum(In first, In last, Out out, Add add = {}) {
    if (first == last)
        return out;
    auto total = *first;
    for (*out++ = total; ++first != last; *out++ = total)
        total = add(total, *first);
    return out;
}

template <class In, class Out, class T, class Add = plus<>>
Out exclusive_scan(In first, In last, Out out, T total, Add add = {}) {
    for (; first != last; ++first, ++out)
        *out = std::exchange(total, add(total, *first));
    return out;
}

template <class Out, class T>
void iota(Out first, Out last, T value) {
    for (; first != last; ++first, ++value)
        *first = value;
}

template <class T, class U>
constexpr common_type_t<T, U> gcd(T left, U right) {
    common_type_t<T, U> larger = left < 0 ? -left : left, smaller = right < 0 ? -right : right;
    while (smaller) {
        auto remainder = larger % smaller;
        larger = smaller;
        smaller = remainder;
    }
    return larger;
}

template <class T, class U>
constexpr common_type_t<T, U> lcm(T left, U right) {
    auto multiple = left && right ? left / std::gcd(left, right) * right : 0;
    return multiple < 0 ? -multiple : multiple;
}

} // namespace std
