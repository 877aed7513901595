/* The names of ATen's operators. They are declared and never defined, so a source that names one compiles,
 * and a call that is reached is `unsupported`: an untaken fallback does no harm. */
#pragma once

namespace kassay {

/* Any argument at all. */
struct Any {
    Any() {}
    template <class T>
    Any(const T &) {}
    Any(std::initializer_list<Any>) {}
};

} // namespace kassay

#define KASSAY_FEW_ARGUMENTS ::kassay::Any = {}, ::kassay::Any = {}, ::kassay::Any = {}, ::kassay::Any = {}
#define KASSAY_MANY_ARGUMENTS KASSAY_FEW_ARGUMENTS, KASSAY_FEW_ARGUMENTS, ::kassay::Any = {}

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
