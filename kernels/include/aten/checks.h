/* c10's macros: checks, which end the launcher when they fail, and annotations. */
#pragma once

#include "aten/services.h"

namespace kassay {

template <class T>
__forceinline__ auto show(const T &value, int) -> decltype(void(value.c_str())) {
    printf("%s", value.c_str());
}

template <class T>
__forceinline__ void show(const T &value, long) {
    if constexpr (std::is_convertible_v<const T &, const char *>)
        printf("%s", (const char *)value);
    else if constexpr (std::is_integral_v<T>)
        printf("%lld", (long long)value);
    else if constexpr (std::is_floating_point_v<T>)
        printf("%g", (double)value);
    else
        printf("...");
}

[[noreturn]] __forceinline__ void fail_check(const char *condition, const char *message = "") {
    __kassay_failed_check(condition, message);
}

template <class... Pieces>
[[noreturn]] __forceinline__ void fail_check(const char *condition, const Pieces &...pieces) {
    __kassay_print("\n", 1);
    (show(pieces, 0), ...);
    __kassay_failed_check(condition, nullptr);
}

} // namespace kassay

/* Like PyTorch's, these need no semicolon. */
#define TORCH_CHECK(condition, ...)                                                                          \
    if (!(condition)) {                                                                                      \
        ::kassay::fail_check(#condition, ##__VA_ARGS__);                                                     \
    }
#define TORCH_CHECK_INDEX TORCH_CHECK
#define TORCH_CHECK_NOT_IMPLEMENTED TORCH_CHECK
#define TORCH_CHECK_TYPE TORCH_CHECK
#define TORCH_CHECK_VALUE TORCH_CHECK
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define AT_ASSERT TORCH_CHECK
#define AT_ASSERTM TORCH_CHECK
#define TORCH_CHECK_EQ(left, right) TORCH_CHECK((left) == (right))
#define TORCH_CHECK_NE(left, right) TORCH_CHECK((left) != (right))
#define TORCH_CHECK_LT(left, right) TORCH_CHECK((left) < (right))
#define TORCH_CHECK_LE(left, right) TORCH_CHECK((left) <= (right))
#define TORCH_CHECK_GT(left, right) TORCH_CHECK((left) > (right))
#define TORCH_CHECK_GE(left, right) TORCH_CHECK((left) >= (right))
#define AT_ERROR(...) ::kassay::fail_check("false", __VA_ARGS__)
#define C10_THROW_ERROR(kind, message) AT_ERROR(message)
#define TORCH_INTERNAL_ASSERT_DEBUG_ONLY(...)
#define TORCH_WARN(...) ((void)0)
#define TORCH_WARN_ONCE(...) ((void)0)
#define CUDA_KERNEL_ASSERT(condition) assert(condition)

#define C10_HOST __host__
#define C10_DEVICE __device__
#define C10_HOST_DEVICE __host__ __device__
#define C10_ALWAYS_INLINE __forceinline__
#define C10_RESTRICT __restrict__
#define C10_UNUSED __attribute__((unused))
#define C10_LIKELY(condition) (condition)
#define C10_UNLIKELY(condition) (condition)
#define C10_WARP_SIZE 32
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(threads)
#define C10_LAUNCH_BOUNDS_2(threads, blocks) __launch_bounds__(threads, blocks)
