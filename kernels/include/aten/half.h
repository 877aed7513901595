/* c10::Half and c10::BFloat16, which store 16 bits and compute in float. */
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace c10 {

#define KASSAY_MIXED_OPERATOR(symbol, Other, Result, Computed)                                               \
    friend __host__ __device__ Result operator symbol(Float16 left, Other right) {                           \
        return Computed(left) symbol Computed(Result(right));                                                \
    }                                                                                                        \
    friend __host__ __device__ Result operator symbol(Other left, Float16 right) {                           \
        return Computed(Result(left)) symbol Computed(right);                                                \
    }

#define KASSAY_HALF_OPERATOR(symbol)                                                                         \
    friend __host__ __device__ Float16 operator symbol(const Float16 &left, const Float16 &right) {          \
        return float(left) symbol float(right);                                                              \
    }                                                                                                        \
    friend __host__ __device__ Float16 &operator symbol##=(Float16 &left, const Float16 &right) {            \
        return left = left symbol right;                                                                     \
    }                                                                                                        \
    friend __host__ __device__ float &operator symbol##=(float &left, const Float16 &right) {                \
        return left symbol## = float(right);                                                                 \
    }                                                                                                        \
    KASSAY_MIXED_OPERATOR(symbol, float, float, float)                                                       \
    KASSAY_MIXED_OPERATOR(symbol, double, double, double)                                                    \
    KASSAY_MIXED_OPERATOR(symbol, int, Float16, float)                                                       \
    KASSAY_MIXED_OPERATOR(symbol, long, Float16, float)

/* `Native` is CUDA's type with the same bits. */
template <class Native>
struct alignas(2) Float16 {
    unsigned short x;

    static constexpr bool is_half = std::is_same_v<Native, __half>;
    struct from_bits_t {};
    static constexpr __host__ __device__ from_bits_t from_bits() {
        return {};
    }

    Float16() = default;
    constexpr __host__ __device__ Float16(unsigned short bits, from_bits_t) : x(bits) {}
    __host__ __device__ Float16(const Native &value) : x(reinterpret_cast<const unsigned short &>(value)) {}
#if defined(__CUDA_ARCH__)
    __host__ __device__ Float16(float value) {
        if constexpr (is_half)
            asm("cvt.rn.f16.f32 %0, %1;" : "=h"(x) : "f"(value));
        else
            asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(x) : "f"(value));
    }

    __host__ __device__ operator float() const {
        float value;
        if constexpr (is_half)
            asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(x));
        else
            asm("mov.b32 %0, {0, %1};" : "=f"(value) : "h"(x));
        return value;
    }
#else
    __host__ __device__ Float16(float value) {
        if constexpr (is_half)
            x = __half_raw(__float2half_rn(value)).x;
        else
            x = __nv_bfloat16_raw(__float2bfloat16_rn(value)).x;
    }

    __host__ __device__ operator float() const {
        if constexpr (is_half)
            return __half2float(reinterpret_cast<const __half &>(x));
        else
            return __bfloat162float(reinterpret_cast<const __nv_bfloat16 &>(x));
    }
#endif
    /* Only Half turns into CUDA's type without a cast. */
    __host__ __device__ operator std::conditional_t<is_half, Native, from_bits_t>() const {
        return reinterpret_cast<const Native &>(x);
    }
    template <class T, std::enable_if_t<std::is_same_v<T, Native> && !is_half, int> = 0>
    explicit __host__ __device__ operator T() const {
        return reinterpret_cast<const T &>(x);
    }

    KASSAY_HALF_OPERATOR(+)
    KASSAY_HALF_OPERATOR(-)
    KASSAY_HALF_OPERATOR(*)
    KASSAY_HALF_OPERATOR(/)
    friend __host__ __device__ Float16 operator-(const Float16 &value) {
        return -float(value);
    }
    friend __device__ Float16 __ldg(const Float16 *address) {
        return {::__ldg(&address->x), from_bits()};
    }
};

#undef KASSAY_HALF_OPERATOR
#undef KASSAY_MIXED_OPERATOR

using Half = Float16<__half>;
using BFloat16 = Float16<__nv_bfloat16>;

/* Only their bits, for a kernel to reinterpret. */
struct Float8_e5m2 {
    unsigned char x;
};
struct Float8_e4m3fn {
    unsigned char x;
};

} // namespace c10

namespace std {

template <class Native>
struct numeric_limits<c10::Float16<Native>> {
    using T = c10::Float16<Native>;
    static constexpr bool is_specialized = true, is_signed = true, is_integer = false, has_infinity = true;
    static constexpr int digits = T::is_half ? 11 : 8;

    static constexpr T either(unsigned short half_bits, unsigned short bfloat_bits) {
        return T(T::is_half ? half_bits : bfloat_bits, T::from_bits());
    }
    static constexpr T min() {
        return either(0x0400, 0x0080);
    }
    static constexpr T max() {
        return either(0x7BFF, 0x7F7F);
    }
    static constexpr T lowest() {
        return either(0xFBFF, 0xFF7F);
    }
    static constexpr T epsilon() {
        return either(0x1400, 0x3C00);
    }
    static constexpr T infinity() {
        return either(0x7C00, 0x7F80);
    }
    static constexpr T quiet_NaN() {
        return either(0x7E00, 0x7FC0);
    }
};

} // namespace std
