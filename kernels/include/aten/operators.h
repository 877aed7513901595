/* ATen's operators. Each hands its name and its arguments to the launcher's runtime, which has PyTorch run
 * it. */
#pragma once

#include <tuple>

#include "aten/types.h"
#include "kassay_python.h"

namespace at {
class Tensor;
}

namespace kassay {

/* Any argument at all. `{}` is one that is left out. */
struct Any {
    KassayValue value = {};

    Any() {}
    Any(std::initializer_list<Any> items)
        : value{KASSAY_VALUE_LIST, long(items.size()), 0, (unsigned long)items.begin()} {}
    template <class T>
    Any(const T &given) {
        take(given);
    }

private:
    template <class T>
    void take(const T &given) {
        if constexpr (std::is_same_v<T, at::Tensor>) {
            value = {given.defined() ? KASSAY_VALUE_TENSOR : KASSAY_VALUE_NONE, 0, 0,
                     (unsigned long)given.handle};
        } else if constexpr (std::is_integral_v<T>) {
            value = {std::is_same_v<T, bool> ? KASSAY_VALUE_BOOL : KASSAY_VALUE_INTEGER, long(given)};
        } else if constexpr (std::is_floating_point_v<T>) {
            value = {KASSAY_VALUE_REAL, 0, double(given)};
        } else if constexpr (std::is_same_v<T, c10::Scalar>) {
            given.isFloatingPoint() ? take(given.toDouble()) : take(given.toLong());
        } else if constexpr (std::is_convertible_v<const T &, const char *>) {
            value = {KASSAY_VALUE_STRING, 0, 0, (unsigned long)(const char *)given};
        } else if constexpr (std::is_convertible_v<const T &, c10::TensorOptions>) {
            c10::TensorOptions options = given;
            value = {KASSAY_VALUE_OPTIONS, options.type, 0, options.on_cuda == 1};
        } else if constexpr (!std::is_same_v<T, std::nullopt_t>) {
            value.kind = KASSAY_VALUE_OTHER;
        }
    }
    template <class T>
    void take(const std::optional<T> &given) {
        if (given)
            take(*given);
    }
    template <class T>
    void take(const std::vector<T> &given) {
        take(c10::ArrayRef<T>(given));
    }
    template <class T>
    void take(const c10::ArrayRef<T> &given) {
        Any *items = new Any[given.size()];
        for (size_t i = 0; i < given.size(); i++)
            items[i] = Any(given[i]);
        value = {KASSAY_VALUE_LIST, long(given.size()), 0, (unsigned long)items};
    }
};

inline KassayHandle operate(const char *name, std::initializer_list<Any> arguments) {
    KassayHandle result = nullptr;
    __kassay_operator(name, arguments.begin(), arguments.size(), &result, 1);
    return result;
}

template <class Tensor>
std::tuple<Tensor, Tensor> operate_for_pair(const char *name, std::initializer_list<Any> arguments) {
    KassayHandle results[2] = {};
    __kassay_operator(name, arguments.begin(), arguments.size(), results, 2);
    return {Tensor(*results[0]), Tensor(*results[1])};
}

} // namespace kassay

/* Parameters that take anything, and their names. */
#define KASSAY_FEW_ARGUMENTS                                                                                 \
    ::kassay::Any a = {}, ::kassay::Any b = {}, ::kassay::Any c = {}, ::kassay::Any d = {}
#define KASSAY_FEW a, b, c, d
#define KASSAY_MANY_ARGUMENTS                                                                                \
    KASSAY_FEW_ARGUMENTS, ::kassay::Any e = {}, ::kassay::Any f = {}, ::kassay::Any g = {},                  \
                                        ::kassay::Any h = {}, ::kassay::Any i = {}
#define KASSAY_MANY KASSAY_FEW, e, f, g, h, i

/* clang-format off */

/* Functions, methods, and methods that work in place. */
#define KASSAY_ELEMENTWISE_OPERATORS(X) \
    X(abs) X(add) X(addcmul) X(addmm) X(ceil) X(clamp) X(clamp_max) X(clamp_min) X(cos) X(cumprod) \
    X(cumsum) X(div) X(erf) X(exp) X(floor) X(log) X(log1p) X(masked_fill) X(mul) X(neg) X(pow) \
    X(reciprocal) X(relu) X(round) X(rsqrt) X(scatter) X(scatter_add) X(sigmoid) X(sign) X(sin) X(sqrt) \
    X(square) X(sub) X(tanh) X(tril) X(triu)

/* Functions and methods. */
#define KASSAY_METHOD_OPERATORS(X) \
    X(all) X(amax) X(amin) X(any) X(argmax) X(argmin) X(argsort) X(baddbmm) X(bmm) X(diag) X(dot) X(eq) \
    X(flip) X(gather) X(ge) X(gt) X(index) X(index_select) X(isfinite) X(isinf) X(isnan) X(le) \
    X(log_softmax) X(logsumexp) X(lt) X(matmul) X(maximum) X(mean) X(minimum) X(mm) X(mv) X(ne) \
    X(nonzero) X(norm) X(outer) X(prod) X(repeat) X(repeat_interleave) X(roll) X(softmax) X(sum) \
    X(unfold) X(var)

/* Functions alone. */
#define KASSAY_FUNCTION_OPERATORS(X) \
    X(adaptive_avg_pool1d) X(adaptive_avg_pool2d) X(adaptive_avg_pool3d) X(avg_pool1d) X(avg_pool2d) \
    X(avg_pool3d) X(batch_norm) X(constant_pad_nd) X(conv1d) X(conv2d) X(conv3d) X(conv_transpose1d) \
    X(conv_transpose2d) X(conv_transpose3d) X(convolution) X(dropout) X(elu) X(embedding) X(gelu) \
    X(group_norm) X(hardsigmoid) X(hardswish) X(hardtanh) X(instance_norm) X(layer_norm) X(leaky_relu) \
    X(linear) X(max_pool1d) X(max_pool2d) X(max_pool3d) X(mish) X(mse_loss) X(pad) X(rand_like) \
    X(randn_like) X(scaled_dot_product_attention) X(selu) X(silu) X(softplus) X(where)

/* Functions whose first argument is no tensor. */
#define KASSAY_MAKING_OPERATORS(X) \
    X(arange) X(cat) X(concat) X(einsum) X(eye) X(linspace) X(rand) X(randint) X(randn) X(stack)

/* Functions and methods that give two tensors. */
#define KASSAY_PAIR_OPERATORS(X) \
    X(aminmax) X(cummax) X(cummin) X(sort) X(topk)

/* clang-format on */
