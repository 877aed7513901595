/* What GCC gives host code and NVRTC does not, and <stddef.h> and <sys/types.h>. */
#pragma once

#define __asm asm
#define __asm__ asm
#define __const const
#define __signed__ signed
#define __volatile__ volatile
#define __extension__
#define __typeof__(...) ::std::remove_reference_t<decltype(__VA_ARGS__)>
#define __typeof __typeof__
#define typeof __typeof__

#define __INT_MAX__ 0x7fffffff
#define __LONG_MAX__ 0x7fffffffffffffffL
#define __LONG_LONG_MAX__ 0x7fffffffffffffffLL
#define __FLT_MAX__ 0x1.fffffep127f
#define __FLT_MIN__ 0x1p-126f
#define __FLT_EPSILON__ 0x1p-23f
#define __DBL_MAX__ 0x1.fffffffffffffp1023
#define __DBL_MIN__ 0x1p-1022
#define __DBL_EPSILON__ 0x1p-52

/* What says that the compiler is nvcc with GCC 12. The toolkit's headers must not believe that, so only the
 * source's own uses get the prefix (validator/compile/rewrite.c). */
#define __as_nvcc__NVCC__ 1
#define __as_nvcc__CUDACC_EXTENDED_LAMBDA__ 1
#define __as_nvcc__CUDACC_RELAXED_CONSTEXPR__ 1
#define __as_nvcc__GNUC__ 12
#define __as_nvcc__GNUC_MINOR__ 2
#define __as_nvcc__linux__ 1
#define __as_nvcc__unix__ 1

#define __builtin_clz(x) __clz((int)(x))
#define __builtin_clzl(x) __clzll((long long)(x))
#define __builtin_clzll(x) __clzll((long long)(x))
#define __builtin_ctz(x) (__ffs((int)(x)) - 1)
#define __builtin_ctzl(x) (__ffsll((long long)(x)) - 1)
#define __builtin_ctzll(x) (__ffsll((long long)(x)) - 1)
#define __builtin_ffs(x) __ffs((int)(x))
#define __builtin_popcount(x) __popc((unsigned)(x))
#define __builtin_popcountl(x) __popcll((unsigned long long)(x))
#define __builtin_popcountll(x) __popcll((unsigned long long)(x))
#define __builtin_inff() __builtin_bit_cast(float, 0x7f800000)
#define __builtin_inf() __builtin_bit_cast(double, 0x7ff0000000000000)
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_huge_val() __builtin_inf()
#define __builtin_nanf(payload) __builtin_bit_cast(float, 0x7fc00000)
#define __builtin_nan(payload) __builtin_bit_cast(double, 0x7ff8000000000000)
#define __builtin_fabsf(...) ::fabsf(__VA_ARGS__)
#define __builtin_fmaf(...) ::fmaf(__VA_ARGS__)
#define __builtin_fmaxf(...) ::fmaxf(__VA_ARGS__)
#define __builtin_fminf(...) ::fminf(__VA_ARGS__)
#define __builtin_expf(...) ::expf(__VA_ARGS__)
#define __builtin_logf(...) ::logf(__VA_ARGS__)
#define __builtin_sqrtf(...) ::sqrtf(__VA_ARGS__)
#define __builtin_prefetch(...) ((void)0)

#define offsetof(Type, member) ((size_t)__INTADDR__(&((Type *)0)->member))

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char u_char, u_int8_t, __uint8_t;
typedef unsigned short ushort, u_short, u_int16_t, __uint16_t;
typedef unsigned uint, u_int, u_int32_t, __uint32_t;
typedef unsigned long ulong, u_long, u_int64_t, __uint64_t;
typedef long ssize_t, off_t;

struct alignas(16) max_align_t {
    long long words[4];
};

namespace std {
using ::max_align_t;
using ::ptrdiff_t;
using ::size_t;
using nullptr_t = decltype(nullptr);
enum class byte : unsigned char {
};
} // namespace std
using std::nullptr_t;
