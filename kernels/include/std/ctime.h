#pragma once

#define CLOCKS_PER_SEC 1000000L
#define CLOCK_REALTIME 0
#define CLOCK_MONOTONIC 1

typedef long time_t;

struct timespec {
    time_t tv_sec;
    long tv_nsec;
};

struct timeval {
    time_t tv_sec;
    long tv_usec;
};

extern "C" {
inline int clock_gettime(int, timespec *now) {
    long long nanoseconds = __kassay_clock();
    *now = {nanoseconds / 1000000000, nanoseconds % 1000000000};
    return 0;
}

inline int gettimeofday(timeval *now, void *) {
    long long microseconds = __kassay_clock() / 1000;
    *now = {microseconds / 1000000, microseconds % 1000000};
    return 0;
}

inline time_t time(time_t *copy) {
    time_t seconds = __kassay_clock() / 1000000000;
    return copy ? *copy = seconds : seconds;
}
}

namespace std {
using ::clock, ::clock_t, ::time, ::time_t;
}
