#pragma once

extern "C" {
inline size_t strlen(const char *string) {
    size_t size = 0;
    while (string[size])
        size++;
    return size;
}

inline int strncmp(const char *left, const char *right, size_t limit) {
    for (size_t i = 0; i < limit && (left[i] || right[i]); i++)
        if (left[i] != right[i])
            return (unsigned char)left[i] - (unsigned char)right[i];
    return 0;
}

inline int strcmp(const char *left, const char *right) {
    return strncmp(left, right, ~size_t(0));
}
inline char *strcpy(char *to, const char *from) {
    return (char *)memcpy(to, from, strlen(from) + 1);
}

inline int memcmp(const void *left, const void *right, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (int difference = ((const unsigned char *)left)[i] - ((const unsigned char *)right)[i])
            return difference;
    return 0;
}

inline void *memmove(void *to, const void *from, size_t size) {
    for (size_t step = 0; step < size; step++) {
        size_t i = to < from ? step : size - 1 - step;
        ((char *)to)[i] = ((const char *)from)[i];
    }
    return to;
}
}

namespace std {
using ::memcmp, ::memcpy, ::memmove, ::memset, ::strcmp, ::strcpy, ::strlen, ::strncmp;
}
