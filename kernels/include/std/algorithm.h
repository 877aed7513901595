#pragma once

#include "std/function_objects.h"

namespace std {

template <class Iterator, class Less = less<>>
constexpr Iterator min_element(Iterator first, Iterator last, Less less = {}) {
    Iterator best = first;
    for (; first != last; ++first)
        if (less(*first, *best))
            best = first;
    return best;
}

template <class Iterator, class Less = less<>>
constexpr Iterator max_element(Iterator first, Iterator last, Less less = {}) {
    Iterator best = first;
    for (; first != last; ++first)
        if (less(*best, *first))
            best = first;
    return best;
}

template <class T>
constexpr T min(initializer_list<T> values) {
    return *std::min_element(values.begin(), values.end());
}
template <class T>
constexpr T max(initializer_list<T> values) {
    return *std::max_element(values.begin(), values.end());
}
template <class T>
constexpr const T &clamp(const T &value, const T &low, const T &high) {
    return value < low ? low : high < value ? high : value;
}

template <class Iterator, class Test>
Iterator find_if(Iterator first, Iterator last, Test test) {
    while (first != last && !test(*first))
        ++first;
    return first;
}

template <class Iterator, class T>
Iterator find(Iterator first, Iterator last, const T &value) {
    return std::find_if(first, last, [&](const auto &item) { return item == value; });
}

template <class Iterator, class Test>
ptrdiff_t count_if(Iterator first, Iterator last, Test test) {
    ptrdiff_t total = 0;
    for (; first != last; ++first)
        total += bool(test(*first));
    return total;
}

template <class Iterator, class T>
ptrdiff_t count(Iterator first, Iterator last, const T &value) {
    return std::count_if(first, last, [&](const auto &item) { return item == value; });
}

template <class Iterator, class Test>
bool any_of(Iterator first, Iterator last, Test test) {
    return std::find_if(first, last, test) != last;
}
template <class Iterator, class Test>
bool none_of(Iterator first, Iterator last, Test test) {
    return !std::any_of(first, last, test);
}
template <class Iterator, class Test>
bool all_of(Iterator first, Iterator last, Test test) {
    return std::count_if(first, last, test) == last - first;
}

template <class Iterator, class Visit>
Visit for_each(Iterator first, Iterator last, Visit visit) {
    for (; first != last; ++first)
        visit(*first);
    return visit;
}

template <class Out, class Make>
void generate(Out first, Out last, Make make) {
    for (; first != last; ++first)
        *first = make();
}

template <class In, class Count, class Out>
Out copy_n(In first, Count count, Out out) {
    return std::copy(first, first + count, out);
}

template <class In, class Out, class Map>
Out transform(In first, In last, Out out, Map map) {
    for (; first != last; ++first, ++out)
        *out = map(*first);
    return out;
}

template <class In, class Other, class Out, class Map>
Out transform(In first, In last, Other other, Out out, Map map) {
    for (; first != last; ++first, ++other, ++out)
        *out = map(*first, *other);
    return out;
}

template <class Iterator>
void reverse(Iterator first, Iterator last) {
    for (; last - first > 1; ++first)
        std::swap(*first, *--last);
}

/* The first item that fails the test, where all that pass come before all that fail. */
template <class Iterator, class Test>
Iterator partition_point(Iterator first, Iterator last, Test test) {
    while (first != last) {
        Iterator middle = first + (last - first) / 2;
        if (test(*middle))
            first = middle + 1;
        else
            last = middle;
    }
    return first;
}

template <class Iterator, class T, class Less = less<>>
Iterator lower_bound(Iterator first, Iterator last, const T &value, Less less = {}) {
    return std::partition_point(first, last, [&](const auto &item) { return less(item, value); });
}

template <class Iterator, class T, class Less = less<>>
Iterator upper_bound(Iterator first, Iterator last, const T &value, Less less = {}) {
    return std::partition_point(first, last, [&](const auto &item) { return !less(value, item); });
}

template <class Iterator, class Less>
void __sift_down(Iterator heap, ptrdiff_t parent, ptrdiff_t size, Less &less) {
    for (ptrdiff_t child; (child = 2 * parent + 1) < size; parent = child) {
        child += child + 1 < size && less(heap[child], heap[child + 1]);
        if (!less(heap[parent], heap[child]))
            return;
        std::swap(heap[parent], heap[child]);
    }
}

/* Heapsort, which needs no recursion and no memory. */
template <class Iterator, class Less = less<>>
void sort(Iterator first, Iterator last, Less less = {}) {
    ptrdiff_t size = last - first;
    for (ptrdiff_t parent = size / 2; parent-- > 0;)
        std::__sift_down(first, parent, size, less);
    while (size-- > 1) {
        std::swap(first[0], first[size]);
        std::__sift_down(first, 0, size, less);
    }
}

template <class Iterator, class Less = less<>>
void nth_element(Iterator first, Iterator, Iterator last, Less less = {}) {
    std::sort(first, last, less);
}

} // namespace std
