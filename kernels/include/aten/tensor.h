/* at::Tensor. It is one pointer with no destructor, and most of its methods are one external call, which is
 * what keeps an extension quick to compile. */
#pragma once

#include <tuple>

#include "aten/accessors.h"
#include "aten/operators.h"

namespace kassay {
static constexpr KassayTensor undefined_tensor = {KASSAY_UNDEFINED, 0, false, true, 1};
}

namespace at {

using namespace c10;

/* What Tensor::type gives. */
struct DeprecatedTypeProperties {
    KassayHandle handle;

    bool is_cuda() const {
        return handle->is_cuda;
    }
    ScalarType scalarType() const {
        return ScalarType(handle->type);
    }
    DeviceType device_type() const {
        return is_cuda() ? kCUDA : kCPU;
    }
    const char *toString() const {
        return c10::toString(scalarType());
    }
    operator TensorOptions() const {
        return TensorOptions(scalarType()).device(device_type());
    }
    bool operator==(const DeprecatedTypeProperties &other) const {
        return scalarType() == other.scalarType() && is_cuda() == other.is_cuda();
    }
    bool operator!=(const DeprecatedTypeProperties &other) const {
        return !(*this == other);
    }
};

class Tensor {
    Tensor &self() const {
        return const_cast<Tensor &>(*this);
    }
    static Tensor of(KassayHandle handle) {
        return Tensor(*handle);
    }

public:
    KassayHandle handle = &kassay::undefined_tensor;

    constexpr Tensor() = default;
    explicit Tensor(const KassayTensor &described) : handle(&described) {}

    /* Descriptions. */

    bool defined() const {
        return handle->type != KASSAY_UNDEFINED;
    }
    int64_t dim() const {
        return handle->rank;
    }
    int64_t ndimension() const {
        return dim();
    }
    int64_t numel() const {
        return handle->count;
    }
    int64_t size(int64_t dimension) const {
        return __kassay_tensor_size(handle, dimension);
    }
    int64_t stride(int64_t dimension) const {
        return __kassay_tensor_stride(handle, dimension);
    }
    IntArrayRef sizes() const {
        return IntArrayRef(handle->sizes, size_t(dim()));
    }
    IntArrayRef strides() const {
        return IntArrayRef(handle->strides, size_t(dim()));
    }
    int64_t storage_offset() const {
        return handle->storage_offset;
    }
    int64_t element_size() const {
        return handle->element_size;
    }
    size_t itemsize() const {
        return element_size();
    }
    size_t nbytes() const {
        return numel() * element_size();
    }
    ScalarType scalar_type() const {
        return ScalarType(handle->type);
    }
    TypeMeta dtype() const {
        return {scalar_type()};
    }
    DeprecatedTypeProperties type() const {
        return {handle};
    }
    Device device() const {
        return is_cuda() ? kCUDA : kCPU;
    }
    DeviceIndex get_device() const {
        return device().index();
    }
    Layout layout() const {
        return kStrided;
    }
    TensorOptions options() const {
        return type();
    }
    MemoryFormat suggest_memory_format() const {
        return MemoryFormat::Contiguous;
    }
    bool is_cuda() const {
        return handle->is_cuda;
    }
    bool is_cpu() const {
        return !is_cuda();
    }
    bool is_floating_point() const {
        return isFloatingType(scalar_type());
    }
    bool is_complex() const {
        return false;
    }
    bool is_sparse() const {
        return false;
    }
    bool requires_grad() const {
        return false;
    }
    bool is_contiguous() const {
        return handle->is_contiguous;
    }
    bool is_contiguous(MemoryFormat format) const {
        return format <= MemoryFormat::Preserve && is_contiguous();
    }
    bool is_same(const Tensor &other) const {
        return handle == other.handle;
    }
    bool is_same_size(const Tensor &other) const {
        return sizes() == other.sizes();
    }

    /* Elements. */

    void *data_ptr() const {
        return (void *)handle->data;
    }
    void *mutable_data_ptr() const {
        return data_ptr();
    }
    const void *const_data_ptr() const {
        return data_ptr();
    }
    template <class T>
    T *data_ptr() const {
        return (T *)__kassay_tensor_data(handle, type_number<T>);
    }
    template <class T>
    T *mutable_data_ptr() const {
        return data_ptr<T>();
    }
    template <class T>
    const T *const_data_ptr() const {
        return data_ptr<T>();
    }
    template <class T>
    T *data() const {
        return data_ptr<T>();
    }

    template <class T>
    T item() const {
        T value;
        __kassay_tensor_item(handle, &value, type_number<T>);
        return value;
    }
    Scalar item() const {
        return is_floating_point() ? Scalar(item<double>()) : Scalar(item<int64_t>());
    }

    template <class T, size_t rank>
    TensorAccessor<T, rank> accessor() const & {
        TORCH_CHECK(dim() == rank, "the accessor's rank is not the tensor's");
        return {data_ptr<T>(), handle->sizes, handle->strides};
    }
    template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
    GenericPackedTensorAccessor<T, rank, Traits, Index> generic_packed_accessor() const & {
        return {accessor<T, rank>().data(), handle->sizes, handle->strides};
    }
    template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
    auto packed_accessor() const & {
        return generic_packed_accessor<T, rank, Traits, Index>();
    }
    template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits>
    auto packed_accessor32() const & {
        return generic_packed_accessor<T, rank, Traits, int32_t>();
    }
    template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits>
    auto packed_accessor64() const & {
        return generic_packed_accessor<T, rank, Traits, int64_t>();
    }

    /* PyTorch refuses these on a temporary. */
    template <class T, size_t rank>
    void accessor() && = delete;
    template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits>
    void packed_accessor32() && = delete;
    template <class T, size_t rank, template <class> class Traits = DefaultPtrTraits>
    void packed_accessor64() && = delete;

    /* Only Python has these. */
    void half() const = delete;
    void shape() const = delete;

    /* Views. */

    Tensor view(IntArrayRef shape) const {
        return of(__kassay_tensor_reshape(handle, shape.data(), shape.size(), false));
    }
    Tensor reshape(IntArrayRef shape) const {
        return of(__kassay_tensor_reshape(handle, shape.data(), shape.size(), true));
    }
    Tensor permute(IntArrayRef order) const {
        return of(__kassay_tensor_permute(handle, order.data(), order.size()));
    }
    Tensor expand(IntArrayRef shape) const {
        return of(__kassay_tensor_expand(handle, shape.data(), shape.size()));
    }
    Tensor view(ScalarType type) const {
        return of(__kassay_tensor_reinterpret(handle, int(type)));
    }
    Tensor view_as(const Tensor &other) const {
        return view(other.sizes());
    }
    Tensor reshape_as(const Tensor &other) const {
        return reshape(other.sizes());
    }
    Tensor expand_as(const Tensor &other) const {
        return expand(other.sizes());
    }
    Tensor flatten(int64_t first = 0, int64_t last = -1) const {
        return of(__kassay_tensor_flatten(handle, first, last));
    }
    Tensor squeeze() const {
        return of(__kassay_tensor_squeeze(handle, 0, true));
    }
    Tensor squeeze(int64_t dimension) const {
        return of(__kassay_tensor_squeeze(handle, dimension, false));
    }
    Tensor unsqueeze(int64_t dimension) const {
        return of(__kassay_tensor_unsqueeze(handle, dimension));
    }
    Tensor transpose(int64_t first, int64_t second) const {
        return of(__kassay_tensor_transpose(handle, first, second));
    }
    Tensor t() const {
        TORCH_CHECK(dim() <= 2, "t() expects a tensor with at most 2 dimensions");
        return transpose(0, -1);
    }
    Tensor mT() const {
        return transpose(-2, -1);
    }
    Tensor slice(int64_t dimension = 0, optional<int64_t> start = nullopt, optional<int64_t> end = nullopt,
                 int64_t step = 1) const {
        return of(__kassay_tensor_slice(handle, dimension, start.value_or(0), end.value_or(INT64_MAX), step));
    }
    Tensor narrow(int64_t dimension, int64_t start, int64_t length) const {
        start += start < 0 ? size(dimension) : 0;
        TORCH_CHECK(start >= 0 && length >= 0 && start + length <= size(dimension), "narrow is out of range");
        return slice(dimension, start, start + length);
    }
    Tensor select(int64_t dimension, int64_t index) const {
        return of(__kassay_tensor_select(handle, dimension, index));
    }
    Tensor operator[](int64_t index) const {
        return select(0, index);
    }
    Tensor as_strided(IntArrayRef shape, IntArrayRef steps) const {
        TORCH_CHECK(shape.size() == steps.size(), "as_strided needs a stride for each size");
        return of(__kassay_tensor_over(data_ptr(), shape.data(), steps.data(), shape.size(), handle->type,
                                       is_cuda()));
    }
    Tensor data() const {
        return *this;
    }
    Tensor detach() const {
        return *this;
    }
    Tensor &squeeze_(int64_t dimension) const {
        return self() = squeeze(dimension);
    }
    Tensor &unsqueeze_(int64_t dimension) const {
        return self() = unsqueeze(dimension);
    }
    Tensor &requires_grad_(bool = true) const {
        return self();
    }
    Tensor &set_requires_grad(bool) const {
        return self();
    }
    void record_stream(kassay::Any) const {}
    void reset() {
        *this = Tensor();
    }

    /* Copies and conversions. */

    Tensor contiguous() const {
        return of(__kassay_tensor_contiguous(handle));
    }
    Tensor contiguous(MemoryFormat format) const {
        return to(format);
    }
    Tensor to(TensorOptions wanted, bool = false, bool copy = false) const {
        return of(__kassay_tensor_convert(handle, wanted.type_or(handle->type), wanted.on_cuda_or(is_cuda()),
                                          wanted.layout_flags() | (copy ? KASSAY_COPY : 0)));
    }
    Tensor to(Device device, ScalarType type, bool = false, bool copy = false) const {
        return to(c10::dtype(type).device(device), false, copy);
    }
    Tensor to(Device device, TypeMeta meta, bool = false, bool copy = false) const {
        return to(device, meta.type, false, copy);
    }
    Tensor to(const Tensor &model) const {
        return to(model.options());
    }
    Tensor type_as(const Tensor &model) const {
        return to(model);
    }
    Tensor toType(ScalarType type) const {
        return to(type);
    }
    Tensor pin_memory() const {
        return *this;
    }
    Tensor cuda() const {
        return to(kCUDA);
    }
    Tensor cpu() const {
        return to(kCPU);
    }
    Tensor clone(MemoryFormat format = MemoryFormat::Preserve) const {
        return to(format, false, true);
    }

    Tensor &copy_(const Tensor &source, bool = false) const {
        __kassay_tensor_copy(handle, source.handle);
        return self();
    }
    Tensor &fill_(const Scalar &value) const {
        __kassay_tensor_fill(handle, value.data_ptr(), int(value.type()));
        return self();
    }
    Tensor &zero_() const {
        return fill_(0);
    }

    /* It keeps the elements that both shapes have. Unlike PyTorch's, it changes only this Tensor and not its
     * copies. */
    Tensor &resize_(IntArrayRef shape) const {
        Tensor resized = new_empty(shape);
        if (resized.numel() <= numel())
            return self() = as_strided(shape, resized.strides());
        resized.flatten().narrow(0, 0, numel()).copy_(flatten());
        return self() = resized;
    }

    /* As in PyTorch, assigning to a temporary, such as t[0], sets its elements. */
    Tensor(const Tensor &) = default;
    Tensor &operator=(const Tensor &) & = default;
    Tensor &operator=(const Tensor &source) && {
        return copy_(source);
    }
    Tensor &operator=(const Scalar &value) && {
        return fill_(value);
    }

    Tensor new_empty(IntArrayRef shape, TensorOptions wanted = {}) const {
        return of(__kassay_tensor_empty(shape.data(), shape.size(), wanted.type_or(handle->type),
                                        wanted.on_cuda_or(is_cuda())));
    }
    Tensor new_zeros(IntArrayRef shape, TensorOptions wanted = {}) const {
        return new_empty(shape, wanted).zero_();
    }
    Tensor new_ones(IntArrayRef shape, TensorOptions wanted = {}) const {
        return new_full(shape, 1, wanted);
    }
    Tensor new_full(IntArrayRef shape, const Scalar &value, TensorOptions wanted = {}) const {
        return new_empty(shape, wanted).fill_(value);
    }

    /* Operators. */

    /* They are templates so that only those that are called are compiled. */
#define KASSAY_METHOD(name)                                                                                  \
    template <int = 0>                                                                                       \
    Tensor name(KASSAY_FEW_ARGUMENTS) const {                                                                \
        return of(kassay::operate(#name, {*this, KASSAY_FEW}));                                              \
    }
#define KASSAY_IN_PLACE(name)                                                                                \
    template <int = 0>                                                                                       \
    Tensor &name##_(KASSAY_FEW_ARGUMENTS) const {                                                            \
        kassay::operate(#name "_", {*this, KASSAY_FEW});                                                     \
        return self();                                                                                       \
    }
#define KASSAY_PAIR(name)                                                                                    \
    template <class Same = Tensor>                                                                           \
    std::tuple<Same, Same> name(KASSAY_FEW_ARGUMENTS) const {                                                \
        return kassay::operate_for_pair<Same>(#name, {*this, KASSAY_FEW});                                   \
    }
#define KASSAY_EXTREME(name)                                                                                 \
    template <int = 0>                                                                                       \
    Tensor name() const {                                                                                    \
        return of(kassay::operate(#name, {*this}));                                                          \
    }                                                                                                        \
    template <int = 0>                                                                                       \
    Tensor name(const Tensor &other) const {                                                                 \
        return name##imum(other);                                                                            \
    }                                                                                                        \
    template <class Same = Tensor>                                                                           \
    std::tuple<Same, Same> name(int64_t dimension, bool keeps = false) const {                               \
        return kassay::operate_for_pair<Same>(#name, {*this, dimension, keeps});                             \
    }
#define KASSAY_COMPOUND(symbol, name)                                                                        \
    template <int = 0>                                                                                       \
    Tensor &operator symbol(kassay::Any other) {                                                             \
        return name##_(other);                                                                               \
    }
    KASSAY_ELEMENTWISE_OPERATORS(KASSAY_METHOD)
    KASSAY_ELEMENTWISE_OPERATORS(KASSAY_IN_PLACE)
    KASSAY_METHOD_OPERATORS(KASSAY_METHOD)
    KASSAY_PAIR_OPERATORS(KASSAY_PAIR)
    KASSAY_IN_PLACE(index_put)
    KASSAY_IN_PLACE(normal)
    KASSAY_IN_PLACE(uniform)
    KASSAY_EXTREME(max)
    KASSAY_EXTREME(min)
    KASSAY_COMPOUND(+=, add)
    KASSAY_COMPOUND(-=, sub)
    KASSAY_COMPOUND(*=, mul)
    KASSAY_COMPOUND(/=, div)
#undef KASSAY_METHOD
#undef KASSAY_IN_PLACE
#undef KASSAY_PAIR
#undef KASSAY_EXTREME
#undef KASSAY_COMPOUND
    template <int = 0>
    Tensor operator-() const {
        return neg();
    }

    template <class Same = Tensor>
    std::vector<Same> split(int64_t length, int64_t dimension = 0) const {
        TORCH_CHECK(length > 0, "split needs a length above 0");
        std::vector<Same> parts;
        for (int64_t start = 0; start < size(dimension); start += length)
            parts.push_back(slice(dimension, start, start + length));
        return parts;
    }
    template <class Same = Tensor>
    std::vector<Same> split(IntArrayRef lengths, int64_t dimension = 0) const {
        std::vector<Same> parts;
        for (int64_t at = 0, start = 0; at < int64_t(lengths.size()); start += lengths[at++])
            parts.push_back(narrow(dimension, start, lengths[at]));
        return parts;
    }
    template <class Same = Tensor>
    std::vector<Same> chunk(int64_t count, int64_t dimension = 0) const {
        TORCH_CHECK(count > 0, "chunk needs a count above 0");
        return split<Same>((size(dimension) + count - 1) / count, dimension);
    }
};

using TensorBase = Tensor;
using TensorList = ArrayRef<Tensor>;

} // namespace at
