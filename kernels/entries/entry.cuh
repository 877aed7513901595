/* Follows a candidate's source, with the call of its entry in place of the body's one statement. Any macro of
 * the source that would change a word of this file is undefined first. */
#include <kassay_entry.h>

#define KASSAY_BUFFER(index, ...) ((__VA_ARGS__ *)__kassay_arguments[index].address)
#define KASSAY_INTEGER(index) ((int)__kassay_arguments[index].integer)
#define KASSAY_REAL(index) (__kassay_arguments[index].real)
#define KASSAY_EXTENT(index, axis) (__kassay_arguments[index].shape[axis])
#define KASSAY_ELEMENTS(index) (__kassay_elements(__kassay_arguments[index]))
#define KASSAY_COPY(to, from, element_bytes)                                                                 \
    cudaMemcpy(KASSAY_BUFFER(to, void), KASSAY_BUFFER(from, void), KASSAY_ELEMENTS(to) * (element_bytes),    \
               cudaMemcpyDeviceToDevice)
#define KASSAY_CLEAR(index, width)                                                                           \
    ::cudaMemset(KASSAY_BUFFER(index, void), 0, KASSAY_ELEMENTS(index) * (width))
#define KASSAY_TENSOR(index) (::kassay::tensor(__kassay_arguments[index]))
#define KASSAY_DELIVER(...) ::kassay::deliver(__VA_ARGS__)
#define KASSAY_REQUIRE(condition) TORCH_CHECK(condition, "a check of the sizes in forward fails")
#define KASSAY_SIZE(buffer, axis) ((buffer).size(axis))
#define KASSAY_CLONE(buffer) ((buffer).clone())
#define KASSAY_RESHAPE(buffer, ...) ((buffer).reshape(__VA_ARGS__))
#define KASSAY_NEW_TENSOR(fill, element, ...)                                                                \
    ::at::fill(__VA_ARGS__, ::at::TensorOptions().dtype(::at::element).device(::at::kCUDA))
#define KASSAY_MIN(left, right) __kassay_min(left, right)
#define KASSAY_MAX(left, right) (-__kassay_min(-(left), -(right)))
#define KASSAY_CEIL_DIV(dividend, divisor) __kassay_ceil_div(dividend, divisor)

static inline long long __kassay_min(long long __left, long long __right) {
    return __left < __right ? __left : __right;
}

static inline long long __kassay_ceil_div(long long __dividend, long long __divisor) {
    return (__dividend + __divisor - 1) / __divisor;
}

static inline long long __kassay_elements(const KassayArgument &__buffer) {
    long long __count = 1;
    for (int __axis = 0; __axis < __buffer.rank; __axis++)
        __count *= __buffer.shape[__axis];
    return __count;
}

extern "C" void __kassay_entry(const KassayArgument *__kassay_arguments) {
    KASSAY_CALL;
}
