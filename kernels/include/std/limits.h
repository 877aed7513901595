#pragma once

#include "std/type_traits.h"

namespace kassay {

/* As in the real library, a type that has no limits, such as __half, has T() for all of them. */
template <class T, bool = std::is_integral_v<T>>
struct Limits {
    static constexpr bool is_specialized = false, is_signed = false, is_integer = false, has_infinity = false,
                          has_quiet_NaN = false;
    static constexpr int digits = 0;
    static constexpr T min() {
        return T();
    }
    static constexpr T max() {
        return T();
    }
    static constexpr T lowest() {
        return T();
    }
    static constexpr T epsilon() {
        return T();
    }
    static constexpr T infinity() {
        return T();
    }
    static constexpr T quiet_NaN() {
        return T();
    }
};

template <class T>
struct Limits<T, true> : Limits<T, false> {
    static constexpr bool is_specialized = true, is_signed = std::is_signed_v<T>, is_integer = true;
    static constexpr int digits = std::is_same_v<T, bool> ? 1 : 8 * sizeof(T) - is_signed;
    static constexpr T max() {
        return T(~0ULL >> (64 - digits));
    }
    static constexpr T min() {
        return is_signed ? -max() - 1 : 0;
    }
    static constexpr T lowest() {
        return min();
    }
};

template <class T, bool is_float = sizeof(T) == 4>
struct RealLimits {
    static constexpr bool is_specialized = true, is_signed = true, is_integer = false, has_infinity = true,
                          has_quiet_NaN = true, is_iec559 = true;
    static constexpr int digits = is_float ? 24 : 53, digits10 = is_float ? 6 : 15,
                         max_digits10 = is_float ? 9 : 17;
    static constexpr int min_exponent = is_float ? -125 : -1021, max_exponent = is_float ? 128 : 1024;
    static constexpr T min() {
        return is_float ? 0x1p-126 : 0x1p-1022;
    }
    static constexpr T denorm_min() {
        return is_float ? 0x1p-149 : 0x1p-1074;
    }
    static constexpr T max() {
        return is_float ? 0x1.fffffep127 : 0x1.fffffffffffffp1023;
    }
    static constexpr T lowest() {
        return -max();
    }
    static constexpr T epsilon() {
        return is_float ? 0x1p-23 : 0x1p-52;
    }
    static constexpr T infinity() {
        return __builtin_huge_valf();
    }
    static constexpr T quiet_NaN() {
        return __builtin_nanf("");
    }
};

} // namespace kassay

namespace std {
template <class T>
struct numeric_limits : kassay::Limits<T> {};
template <class T>
struct numeric_limits<const T> : numeric_limits<T> {};
template <>
struct numeric_limits<float> : kassay::RealLimits<float> {};
template <>
struct numeric_limits<double> : kassay::RealLimits<double> {};
} // namespace std
