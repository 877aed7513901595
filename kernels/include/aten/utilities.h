/* c10's helpers for working with shapes. */
#pragma once

#include "aten/types.h"

namespace c10 {

/* It is its own iterator. */
template <class Integer>
struct IntegerRange {
    Integer next, stop;

    constexpr IntegerRange begin() const {
        return *this;
    }
    constexpr IntegerRange end() const {
        return {stop, stop};
    }
    constexpr Integer operator*() const {
        return next;
    }
    constexpr void operator++() {
        next++;
    }
    constexpr bool operator!=(const IntegerRange &other) const {
        return next < other.next;
    }
};

template <class First, class Integer>
constexpr IntegerRange<Integer> irange(First first, Integer stop) {
    return {Integer(first), stop};
}
template <class Integer>
constexpr IntegerRange<Integer> irange(Integer stop) {
    return {0, stop};
}

template <class Iterator>
int64_t multiply_integers(Iterator first, Iterator last) {
    int64_t product = 1;
    for (; first != last; ++first)
        product *= *first;
    return product;
}
template <class Container>
int64_t multiply_integers(const Container &factors) {
    return multiply_integers(factors.begin(), factors.end());
}

inline int64_t maybe_wrap_dim(int64_t dimension, int64_t rank) {
    rank += rank == 0;
    TORCH_CHECK(dimension >= -rank && dimension < rank, "Dimension out of range");
    return dimension < 0 ? dimension + rank : dimension;
}

template <class T, unsigned = 0>
struct SmallVector : std::vector<T> {
    using std::vector<T>::vector;
    SmallVector(ArrayRef<T> items) : std::vector<T>(items.begin(), items.end()) {}
};
using DimVector = SmallVector<int64_t, 5>;

} // namespace c10
