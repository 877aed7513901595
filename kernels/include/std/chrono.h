#pragma once

#include "std/string.h"

namespace std {

template <long numerator, long denominator = 1>
struct ratio {
    static constexpr long num = numerator, den = denominator;
};
using nano = ratio<1, 1000000000>;
using micro = ratio<1, 1000000>;
using milli = ratio<1, 1000>;

namespace chrono {

template <class Count, class Period = ratio<1>>
class duration {
    Count ticks;

public:
    using rep = Count;
    using period = Period;

    constexpr explicit duration(Count ticks = 0) : ticks(ticks) {}
    template <class OtherCount, class OtherPeriod>
    constexpr duration(duration<OtherCount, OtherPeriod> other)
        : ticks(double(other.count()) * (OtherPeriod::num * Period::den) / (OtherPeriod::den * Period::num)) {
    }

    static constexpr duration zero() {
        return duration();
    }
    constexpr Count count() const {
        return ticks;
    }
    constexpr duration operator+(duration other) const {
        return duration(ticks + other.ticks);
    }
    constexpr duration operator-(duration other) const {
        return duration(ticks - other.ticks);
    }
    constexpr duration operator/(Count divisor) const {
        return duration(ticks / divisor);
    }
    constexpr duration &operator+=(duration other) {
        return *this = *this + other;
    }
};

using nanoseconds = duration<long, nano>;
using microseconds = duration<long, micro>;
using milliseconds = duration<long, milli>;
using seconds = duration<long>;

template <class To, class From>
constexpr To duration_cast(From from) {
    return from;
}

template <class Clock, class Duration = nanoseconds>
struct time_point {
    Duration since_epoch;
    Duration time_since_epoch() const {
        return since_epoch;
    }
    Duration operator-(time_point earlier) const {
        return since_epoch - earlier.since_epoch;
    }
};

struct steady_clock {
    using duration = nanoseconds;
    using time_point = chrono::time_point<steady_clock>;
    static time_point now() {
        return {nanoseconds(__kassay_clock())};
    }
};
using high_resolution_clock = steady_clock;
using system_clock = steady_clock;

} // namespace chrono
} // namespace std
