/* What array, vector and string have in common, from the data() and size() of `Self`. `specifier` is
 * constexpr or nothing. */
#pragma once

#define KASSAY_SEQUENCE(Self, T, specifier)                                                                  \
    using value_type = T;                                                                                    \
    using size_type = size_t;                                                                                \
    using difference_type = ptrdiff_t;                                                                       \
    using reference = T &;                                                                                   \
    using const_reference = const T &;                                                                       \
    using iterator = T *;                                                                                    \
    using const_iterator = const T *;                                                                        \
    KASSAY_SEQUENCE_ACCESS(T, specifier, )                                                                   \
    KASSAY_SEQUENCE_ACCESS(const T, specifier, const)                                                        \
    specifier const T *cbegin() const {                                                                      \
        return begin();                                                                                      \
    }                                                                                                        \
    specifier const T *cend() const {                                                                        \
        return end();                                                                                        \
    }                                                                                                        \
    specifier bool empty() const {                                                                           \
        return size() == 0;                                                                                  \
    }                                                                                                        \
    friend bool operator==(const Self &left, const Self &right) {                                            \
        return left.size() == right.size() && std::equal(left.begin(), left.end(), right.begin());           \
    }                                                                                                        \
    friend bool operator<(const Self &left, const Self &right) {                                             \
        return std::lexicographical_compare(left.begin(), left.end(), right.begin(), right.end());           \
    }                                                                                                        \
    KASSAY_DERIVED_COMPARISONS(Self, )

#define KASSAY_SEQUENCE_ACCESS(T, specifier, qualifier)                                                      \
    specifier T *begin() qualifier {                                                                         \
        return data();                                                                                       \
    }                                                                                                        \
    specifier T *end() qualifier {                                                                           \
        return data() + size();                                                                              \
    }                                                                                                        \
    specifier T &front() qualifier {                                                                         \
        return data()[0];                                                                                    \
    }                                                                                                        \
    specifier T &back() qualifier {                                                                          \
        return data()[size() - 1];                                                                           \
    }                                                                                                        \
    specifier T &operator[](size_t index) qualifier {                                                        \
        return data()[index];                                                                                \
    }                                                                                                        \
    specifier T &at(size_t index) qualifier {                                                                \
        if (index >= size())                                                                                 \
            __kassay_throw("at(): the index is out of range");                                               \
        return data()[index];                                                                                \
    }
