/* ATen's free functions: those that make tensors, those that mirror a method, and the operators. */
#pragma once

#include "aten/tensor.h"
#include "aten/utilities.h"

namespace at {

inline Tensor empty(IntArrayRef shape, TensorOptions options = {}, optional<MemoryFormat> = nullopt) {
    return Tensor(*__kassay_tensor_empty(shape.data(), shape.size(), options.type_or(KASSAY_FLOAT),
                                         options.on_cuda_or(false)));
}
inline Tensor zeros(IntArrayRef shape, TensorOptions options = {}) {
    return empty(shape, options).zero_();
}
inline Tensor ones(IntArrayRef shape, TensorOptions options = {}) {
    return empty(shape, options).fill_(1);
}
inline Tensor full(IntArrayRef shape, const Scalar &value, TensorOptions options = {}) {
    options.type = options.type_or(value.isFloatingPoint() ? KASSAY_FLOAT : KASSAY_LONG);
    return empty(shape, options).fill_(value);
}
inline Tensor empty_strided(IntArrayRef shape, IntArrayRef strides, TensorOptions options = {}) {
    int64_t last = 0;
    for (size_t axis = 0; axis < shape.size(); axis++)
        last += shape[axis] > 0 ? (shape[axis] - 1) * strides.at(axis) : 0;
    return empty(last + 1, options).as_strided(shape, strides);
}
inline Tensor scalar_tensor(const Scalar &value, TensorOptions options = {}) {
    return empty({}, options).fill_(value);
}

inline Tensor empty_like(const Tensor &model, TensorOptions options = {}) {
    return Tensor(*__kassay_tensor_like(model.handle, options.type_or(model.handle->type),
                                        options.on_cuda_or(model.is_cuda()), options.layout_flags()));
}
inline Tensor empty_like(const Tensor &model, TensorOptions options, optional<MemoryFormat> format) {
    return empty_like(model, options.memory_format(format.value_or(options.format)));
}
inline Tensor zeros_like(const Tensor &model, TensorOptions options = {},
                         optional<MemoryFormat> format = nullopt) {
    return empty_like(model, options, format).zero_();
}
inline Tensor ones_like(const Tensor &model, TensorOptions options = {}) {
    return empty_like(model, options).fill_(1);
}
inline Tensor full_like(const Tensor &model, const Scalar &value, TensorOptions options = {}) {
    return empty_like(model, options).fill_(value);
}

inline Tensor from_blob(void *data, IntArrayRef shape, IntArrayRef strides, TensorOptions options = {}) {
    return Tensor(*__kassay_tensor_over(data, shape.data(), strides.data(), shape.size(),
                                        options.type_or(KASSAY_FLOAT), options.on_cuda_or(false)));
}
inline Tensor from_blob(void *data, IntArrayRef shape, TensorOptions options = {}) {
    return from_blob(data, shape, IntArrayRef(), options);
}

template <class T>
Tensor tensor(ArrayRef<T> values, TensorOptions options = {}) {
    options.type = options.type_or(std::is_integral_v<T> ? KASSAY_LONG : KASSAY_FLOAT);
    return from_blob((void *)values.data(), int64_t(values.size()), dtype<T>()).to(options, false, true);
}
template <class T>
Tensor tensor(std::initializer_list<T> values, TensorOptions options = {}) {
    return tensor(ArrayRef<T>(values), options);
}
template <class T>
Tensor tensor(const std::vector<T> &values, TensorOptions options = {}) {
    return tensor(ArrayRef<T>(values), options);
}
template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
Tensor tensor(T value, TensorOptions options = {}) {
    return tensor(ArrayRef<T>(value), options).squeeze();
}

inline Tensor reshape(const Tensor &tensor, IntArrayRef shape) {
    return tensor.reshape(shape);
}
inline Tensor permute(const Tensor &tensor, IntArrayRef order) {
    return tensor.permute(order);
}
inline Tensor transpose(const Tensor &tensor, int64_t first, int64_t second) {
    return tensor.transpose(first, second);
}
inline Tensor flatten(const Tensor &tensor, int64_t first = 0, int64_t last = -1) {
    return tensor.flatten(first, last);
}
inline Tensor squeeze(const Tensor &tensor) {
    return tensor.squeeze();
}
inline Tensor squeeze(const Tensor &tensor, int64_t dimension) {
    return tensor.squeeze(dimension);
}
inline Tensor unsqueeze(const Tensor &tensor, int64_t dimension) {
    return tensor.unsqueeze(dimension);
}
inline Tensor clone(const Tensor &tensor) {
    return tensor.clone();
}
inline int64_t numel(const Tensor &tensor) {
    return tensor.numel();
}
inline bool is_floating_point(const Tensor &tensor) {
    return tensor.is_floating_point();
}
inline optional<Device> device_of(const Tensor &tensor) {
    return tensor.device();
}

using NoGradGuard = Guard;
using AutoGradMode = Guard;

#define KASSAY_FUNCTION(name)                                                                                \
    template <int = 0>                                                                                       \
    Tensor name(const Tensor &self, KASSAY_FEW_ARGUMENTS) {                                                  \
        return Tensor(*kassay::operate(#name, {self, KASSAY_FEW}));                                          \
    }
#define KASSAY_LAYER(name)                                                                                   \
    template <int = 0>                                                                                       \
    Tensor name(const Tensor &self, KASSAY_MANY_ARGUMENTS) {                                                 \
        return Tensor(*kassay::operate(#name, {self, KASSAY_MANY}));                                         \
    }
#define KASSAY_MAKER(name)                                                                                   \
    template <int = 0>                                                                                       \
    Tensor name(kassay::Any first, KASSAY_FEW_ARGUMENTS) {                                                   \
        return Tensor(*kassay::operate(#name, {first, KASSAY_FEW}));                                         \
    }
#define KASSAY_PAIR(name)                                                                                    \
    template <class Same = Tensor>                                                                           \
    std::tuple<Same, Same> name(const Tensor &self, KASSAY_FEW_ARGUMENTS) {                                  \
        return kassay::operate_for_pair<Same>(#name, {self, KASSAY_FEW});                                    \
    }
#define KASSAY_EXTREME(name)                                                                                 \
    template <class... Rest>                                                                                 \
    auto name(const Tensor &self, const Rest &...rest)->decltype(self.name(rest...)) {                       \
        return self.name(rest...);                                                                           \
    }
/* `reversed` computes it from a number on the left. */
#define KASSAY_SYMBOL(symbol, name, reversed)                                                                \
    template <int = 0>                                                                                       \
    Tensor operator symbol(const Tensor &left, const Tensor &right) {                                        \
        return left.name(right);                                                                             \
    }                                                                                                        \
    template <int = 0>                                                                                       \
    Tensor operator symbol(const Tensor &left, const Scalar &right) {                                        \
        return left.name(right);                                                                             \
    }                                                                                                        \
    template <int = 0>                                                                                       \
    Tensor operator symbol(const Scalar &left, const Tensor &right) {                                        \
        return right.reversed(left);                                                                         \
    }
/* clang-format off */
KASSAY_ELEMENTWISE_OPERATORS(KASSAY_FUNCTION)
KASSAY_METHOD_OPERATORS(KASSAY_FUNCTION)
KASSAY_FUNCTION_OPERATORS(KASSAY_LAYER)
KASSAY_MAKING_OPERATORS(KASSAY_MAKER)
KASSAY_PAIR_OPERATORS(KASSAY_PAIR)
KASSAY_EXTREME(max) KASSAY_EXTREME(min)
KASSAY_SYMBOL(+, add, add) KASSAY_SYMBOL(-, sub, neg().add)
KASSAY_SYMBOL(*, mul, mul) KASSAY_SYMBOL(/, div, reciprocal().mul)
KASSAY_SYMBOL(<, lt, gt) KASSAY_SYMBOL(<=, le, ge) KASSAY_SYMBOL(>, gt, lt) KASSAY_SYMBOL(>=, ge, le)
KASSAY_SYMBOL(==, eq, eq) KASSAY_SYMBOL(!=, ne, ne)
/* clang-format on */
#undef KASSAY_FUNCTION
#undef KASSAY_LAYER
#undef KASSAY_MAKER
#undef KASSAY_PAIR
#undef KASSAY_EXTREME
#undef KASSAY_SYMBOL

} // namespace at

namespace kassay {

inline at::Tensor tensor(const KassayArgument &buffer) {
    return at::Tensor(*__kassay_tensor_of(&buffer));
}

inline void deliver(const at::Tensor &returned) {
    __kassay_tensor_deliver(returned.handle);
}

template <class T>
void deliver(const std::vector<T> &returned) {
    for (const T &tensor : returned)
        deliver(tensor);
}

template <class First, class Second>
void deliver(const std::pair<First, Second> &returned) {
    deliver(returned.first);
    deliver(returned.second);
}

template <size_t index = 0, class... T>
void deliver(const std::tuple<T...> &returned) {
    if constexpr (index < sizeof...(T)) {
        deliver(std::get<index>(returned));
        deliver<index + 1>(returned);
    }
}

} // namespace kassay
