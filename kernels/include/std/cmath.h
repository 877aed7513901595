/* NVRTC has the functions for float and double. This adds the constants, the overloads for integers and mixed
 * arguments, and the names in std. */
#pragma once

#include "std/type_traits.h"

#define INFINITY __builtin_huge_valf()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VAL __builtin_huge_val()
#define NAN __builtin_nanf("")
#define MAXFLOAT __FLT_MAX__

#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#define M_Ef ((float)M_E)
#define M_LOG2Ef ((float)M_LOG2E)
#define M_LOG10Ef ((float)M_LOG10E)
#define M_LN2f ((float)M_LN2)
#define M_LN10f ((float)M_LN10)
#define M_PIf ((float)M_PI)
#define M_PI_2f ((float)M_PI_2)
#define M_PI_4f ((float)M_PI_4)
#define M_1_PIf ((float)M_1_PI)
#define M_2_PIf ((float)M_2_PI)
#define M_2_SQRTPIf ((float)M_2_SQRTPI)
#define M_SQRT2f ((float)M_SQRT2)
#define M_SQRT1_2f ((float)M_SQRT1_2)

typedef float float_t;
typedef double double_t;

namespace kassay {
/* Whether C++ computes a function of these arguments in double, though they are not all double. */
template <class First, class... Rest>
using IfPromoted = std::enable_if_t<(std::is_arithmetic_v<First> && ... && std::is_arithmetic_v<Rest>)&&!(
                                        std::is_same_v<First, float> && ... &&
                                        std::is_same_v<Rest, float>)&&!(std::is_same_v<First, double> &&
                                                                        ... && std::is_same_v<Rest, double>),
                                    int>;
} // namespace kassay

#define KASSAY_PROMOTE_1(name)                                                                               \
    template <class T, kassay::IfPromoted<T> = 0>                                                            \
    auto name(T x) {                                                                                         \
        return ::name((double)x);                                                                            \
    }                                                                                                        \
    namespace std {                                                                                          \
    using ::name;                                                                                            \
    }
#define KASSAY_PROMOTE_2(name)                                                                               \
    template <class T, class U, kassay::IfPromoted<T, U> = 0>                                                \
    double name(T x, U y) {                                                                                  \
        return ::name((double)x, (double)y);                                                                 \
    }                                                                                                        \
    namespace std {                                                                                          \
    using ::name;                                                                                            \
    }
/* Only the functions that C99 added also have their float names in std. */
#define KASSAY_MATH_1(name)                                                                                  \
    KASSAY_PROMOTE_1(name) namespace std {                                                                   \
        using ::name##f;                                                                                     \
    }
#define KASSAY_MATH_2(name)                                                                                  \
    KASSAY_PROMOTE_2(name) namespace std {                                                                   \
        using ::name##f;                                                                                     \
    }

// clang-format off
KASSAY_PROMOTE_1(acos) KASSAY_PROMOTE_1(asin) KASSAY_PROMOTE_1(atan) KASSAY_PROMOTE_1(ceil)
KASSAY_PROMOTE_1(cos) KASSAY_PROMOTE_1(cosh) KASSAY_PROMOTE_1(exp) KASSAY_PROMOTE_1(fabs)
KASSAY_PROMOTE_1(floor) KASSAY_PROMOTE_1(log) KASSAY_PROMOTE_1(log10) KASSAY_PROMOTE_1(sin)
KASSAY_PROMOTE_1(sinh) KASSAY_PROMOTE_1(sqrt) KASSAY_PROMOTE_1(tan) KASSAY_PROMOTE_1(tanh)
KASSAY_PROMOTE_1(isfinite) KASSAY_PROMOTE_1(isinf) KASSAY_PROMOTE_1(isnan) KASSAY_PROMOTE_1(signbit)
KASSAY_PROMOTE_2(atan2) KASSAY_PROMOTE_2(fmod) KASSAY_PROMOTE_2(pow)
KASSAY_MATH_1(acosh) KASSAY_MATH_1(asinh) KASSAY_MATH_1(atanh) KASSAY_MATH_1(cbrt) KASSAY_MATH_1(erf)
KASSAY_MATH_1(erfc) KASSAY_MATH_1(exp2) KASSAY_MATH_1(expm1) KASSAY_MATH_1(ilogb) KASSAY_MATH_1(lgamma)
KASSAY_MATH_1(llrint) KASSAY_MATH_1(llround) KASSAY_MATH_1(log1p) KASSAY_MATH_1(log2) KASSAY_MATH_1(logb)
KASSAY_MATH_1(lrint) KASSAY_MATH_1(lround) KASSAY_MATH_1(nearbyint) KASSAY_MATH_1(rint) KASSAY_MATH_1(round)
KASSAY_MATH_1(tgamma) KASSAY_MATH_1(trunc)
KASSAY_MATH_2(copysign) KASSAY_MATH_2(fdim) KASSAY_MATH_2(fmax) KASSAY_MATH_2(fmin) KASSAY_MATH_2(hypot)
KASSAY_MATH_2(nextafter) KASSAY_MATH_2(remainder)

#undef KASSAY_PROMOTE_1
#undef KASSAY_PROMOTE_2
#undef KASSAY_MATH_1
#undef KASSAY_MATH_2

template <class T, class U, class V, kassay::IfPromoted<T, U, V> = 0>
double fma(T x, U y, V z) {
    return ::fma((double)x, (double)y, (double)z);
}
// clang-format on

template <class T, kassay::IfPromoted<T> = 0>
double ldexp(T x, int exponent) {
    return ::ldexp((double)x, exponent);
}

namespace std {
using ::abs, ::fma, ::fmaf, ::frexp, ::frexpf, ::ldexp, ::ldexpf, ::modf, ::modff, ::nan, ::nanf, ::remquo,
    ::scalbn, ::scalbnf;
using ::double_t, ::float_t;
} // namespace std
