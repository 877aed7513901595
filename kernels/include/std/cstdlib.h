#pragma once

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647

namespace kassay {
static unsigned long long random_state;

/* SplitMix64. It stands for every generator: programs rely on the spread of the numbers, not on their values.
 */
inline unsigned long long next_random(unsigned long long &state) {
    unsigned long long bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}
} // namespace kassay

extern "C" {
inline int rand() {
    return kassay::next_random(kassay::random_state) >> 33;
}
inline void srand(unsigned seed) {
    kassay::random_state = seed;
}
inline double drand48() {
    return rand() / (RAND_MAX + 1.0);
}
inline void srand48(long seed) {
    srand(seed);
}

inline void *calloc(size_t count, size_t size) {
    return __kassay_calloc(count, size);
}
inline void *realloc(void *block, size_t size) {
    return __kassay_realloc(block, size);
}
[[noreturn]] inline void exit(int status) {
    __kassay_exit(status);
}
[[noreturn]] inline void abort() {
    __kassay_abort();
}

/* A launcher has no environment. */
inline char *getenv(const char *) {
    return nullptr;
}
inline int atexit(void (*)()) {
    return 0;
}

inline long atol(const char *digits) {
    while (*digits == ' ')
        digits++;
    long sign = *digits == '-' ? -1 : 1, value = 0;
    for (digits += *digits == '-' || *digits == '+'; *digits >= '0' && *digits <= '9'; digits++)
        value = value * 10 + (*digits - '0');
    return sign * value;
}

inline int atoi(const char *digits) {
    return atol(digits);
}
inline long long atoll(const char *digits) {
    return atol(digits);
}
}

namespace std {
using ::abort, ::atexit, ::atoi, ::atol, ::atoll, ::calloc, ::exit, ::free, ::getenv, ::labs, ::llabs,
    ::malloc, ::rand, ::realloc, ::srand;
[[noreturn]] inline void terminate() {
    abort();
}
} // namespace std
