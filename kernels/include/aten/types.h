/* c10's small value types: element types, devices, options, scalars and array views. */
#pragma once

#include <array>
#include <cassert>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "aten/checks.h"
#include "aten/half.h"

/* The name, the C++ type and the number of each type that a tensor here can hold. */
#define KASSAY_SCALAR_TYPES(X)                                                                               \
    X(Byte, uint8_t, KASSAY_BYTE)                                                                            \
    X(Char, int8_t, KASSAY_CHAR)                                                                             \
    X(Short, int16_t, KASSAY_SHORT)                                                                          \
    X(Int, int, KASSAY_INT)                                                                                  \
    X(Long, int64_t, KASSAY_LONG)                                                                            \
    X(Half, c10::Half, KASSAY_HALF)                                                                          \
    X(Float, float, KASSAY_FLOAT)                                                                            \
    X(Double, double, KASSAY_DOUBLE)                                                                         \
    X(Bool, bool, KASSAY_BOOL)                                                                               \
    X(BFloat16, c10::BFloat16, KASSAY_BFLOAT16)                                                              \
    X(Float8_e5m2, c10::Float8_e5m2, KASSAY_FLOAT8_E5M2)                                                     \
    X(Float8_e4m3fn, c10::Float8_e4m3fn, KASSAY_FLOAT8_E4M3)                                                 \
    X(UInt16, uint16_t, KASSAY_UINT16)                                                                       \
    X(UInt32, uint32_t, KASSAY_UINT32)                                                                       \
    X(UInt64, uint64_t, KASSAY_UINT64)

namespace c10 {

using std::make_optional, std::nullopt, std::nullopt_t, std::optional;

#define KASSAY_ENUMERATOR(name, Type, number) name = number,
enum class ScalarType : int8_t {
    KASSAY_SCALAR_TYPES(KASSAY_ENUMERATOR) ComplexFloat = 9,
    ComplexDouble = 10,
    Undefined = KASSAY_UNDEFINED,
};
#undef KASSAY_ENUMERATOR

template <class T>
struct CppTypeToScalarType {
    static_assert(sizeof(T) == 0,
                  "PyTorch has no tensors of this C++ type, so the extension would fail to load; "
                  "take the pointer as at::Half, int64_t or the like, and cast it");
    static constexpr ScalarType value = ScalarType::Undefined;
};
namespace impl {
template <ScalarType type>
struct ScalarTypeToCPPType;
template <ScalarType type>
using ScalarTypeToCPPTypeT = typename ScalarTypeToCPPType<type>::type;
} // namespace impl

#define KASSAY_RELATE(name, Type, number)                                                                    \
    constexpr ScalarType k##name = ScalarType::name;                                                         \
    template <>                                                                                              \
    struct CppTypeToScalarType<Type> {                                                                       \
        static constexpr ScalarType value = ScalarType::name;                                                \
    };                                                                                                       \
    template <>                                                                                              \
    struct impl::ScalarTypeToCPPType<ScalarType::name> {                                                     \
        using type = Type;                                                                                   \
    };
KASSAY_SCALAR_TYPES(KASSAY_RELATE)
#undef KASSAY_RELATE

template <class T>
constexpr int type_number = int(CppTypeToScalarType<std::remove_cv_t<T>>::value);

inline const char *toString(ScalarType type) {
    return __kassay_type_name(int(type));
}
inline size_t elementSize(ScalarType type) {
    return __kassay_type_size(int(type));
}
inline bool isIntegralType(ScalarType type, bool includes_bool = false) {
    return type <= kLong || (type >= kUInt16 && type <= kUInt64) || (includes_bool && type == kBool);
}
inline bool isFloatingType(ScalarType type) {
    return !isIntegralType(type, true);
}

/* What Tensor::dtype gives. */
struct TypeMeta {
    ScalarType type;

    template <class T>
    static constexpr TypeMeta Make() {
        return {CppTypeToScalarType<T>::value};
    }
    ScalarType toScalarType() const {
        return type;
    }
    size_t itemsize() const {
        return elementSize(type);
    }
    const char *name() const {
        return toString(type);
    }
    friend bool operator==(TypeMeta left, TypeMeta right) {
        return left.type == right.type;
    }
    friend bool operator==(TypeMeta left, ScalarType right) {
        return left.type == right;
    }
    friend bool operator==(ScalarType left, TypeMeta right) {
        return left == right.type;
    }
    friend bool operator!=(TypeMeta left, TypeMeta right) {
        return left.type != right.type;
    }
    friend bool operator!=(TypeMeta left, ScalarType right) {
        return left.type != right;
    }
    friend bool operator!=(ScalarType left, TypeMeta right) {
        return left != right.type;
    }
};
inline ScalarType typeMetaToScalarType(TypeMeta meta) {
    return meta.type;
}

enum class DeviceType : int8_t {
    CPU,
    CUDA
};
constexpr DeviceType kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA;
using DeviceIndex = int8_t;

/* There is one GPU, so the index is not kept. */
class Device {
    DeviceType kind;

public:
    using Type = DeviceType;
    constexpr Device(DeviceType kind = kCPU, DeviceIndex = -1) : kind(kind) {}
    constexpr Device(const char *name) : kind(name[0] == 'c' && name[1] == 'u' ? kCUDA : kCPU) {}
    Device(const std::string &name) : Device(name.c_str()) {}

    DeviceType type() const {
        return kind;
    }
    bool is_cuda() const {
        return kind == kCUDA;
    }
    bool is_cpu() const {
        return kind == kCPU;
    }
    bool has_index() const {
        return is_cuda();
    }
    DeviceIndex index() const {
        return is_cuda() ? 0 : -1;
    }
    std::string str() const {
        return is_cuda() ? "cuda:0" : "cpu";
    }
    bool operator==(const Device &other) const {
        return kind == other.kind;
    }
    bool operator!=(const Device &other) const {
        return kind != other.kind;
    }
};

enum class Layout : int8_t {
    Strided,
    Sparse
};
constexpr Layout kStrided = Layout::Strided, kSparse = Layout::Sparse;

enum class MemoryFormat : int8_t {
    Contiguous,
    Preserve,
    ChannelsLast,
    ChannelsLast3d
};

/* Each member may be unset, and a tensor that is made like another then takes the other's. */
struct TensorOptions {
    int8_t type = -1, on_cuda = -1;
    MemoryFormat format = MemoryFormat::Preserve;

    constexpr TensorOptions() = default;
    constexpr TensorOptions(ScalarType type) : type(int8_t(type)) {}
    constexpr TensorOptions(TypeMeta meta) : type(int8_t(meta.type)) {}
    constexpr TensorOptions(DeviceType kind, DeviceIndex = -1) : on_cuda(kind == kCUDA) {}
    TensorOptions(Device device) : on_cuda(device.is_cuda()) {}
    TensorOptions(const char *device) : TensorOptions(Device(device)) {}
    constexpr TensorOptions(MemoryFormat format) : format(format) {}
    constexpr TensorOptions(Layout) {}

    TensorOptions dtype(ScalarType wanted) const {
        TensorOptions changed = *this;
        changed.type = int8_t(wanted);
        return changed;
    }
    TensorOptions device(Device wanted) const {
        TensorOptions changed = *this;
        changed.on_cuda = wanted.is_cuda();
        return changed;
    }
    TensorOptions memory_format(MemoryFormat wanted) const {
        TensorOptions changed = *this;
        changed.format = wanted;
        return changed;
    }
    TensorOptions dtype(TypeMeta meta) const {
        return dtype(meta.type);
    }
    template <class T>
    TensorOptions dtype() const {
        return dtype(CppTypeToScalarType<T>::value);
    }
    TensorOptions device(DeviceType kind, DeviceIndex) const {
        return device(kind);
    }
    TensorOptions device_index(DeviceIndex) const {
        return device(kCUDA);
    }
    TensorOptions layout(Layout) const {
        return *this;
    }
    TensorOptions requires_grad(bool) const {
        return *this;
    }
    TensorOptions pinned_memory(bool) const {
        return *this;
    }

    TypeMeta dtype() const {
        return {ScalarType(type_or(KASSAY_FLOAT))};
    }
    Device device() const {
        return on_cuda_or(false) ? kCUDA : kCPU;
    }

    int type_or(int fallback) const {
        return type < 0 ? fallback : type;
    }
    int on_cuda_or(int fallback) const {
        return on_cuda < 0 ? fallback : on_cuda;
    }
    int layout_flags() const {
        if (format > MemoryFormat::Preserve)
            __kassay_unsupported("a channels-last tensor");
        return format == MemoryFormat::Contiguous ? KASSAY_CONTIGUOUS : 0;
    }
};

inline TensorOptions dtype(ScalarType type) {
    return type;
}
inline TensorOptions dtype(TypeMeta meta) {
    return meta;
}
template <class T>
TensorOptions dtype() {
    return CppTypeToScalarType<T>::value;
}
inline TensorOptions device(Device device) {
    return device;
}
inline TensorOptions requires_grad(bool = true) {
    return {};
}

class Scalar {
    union {
        double real;
        int64_t integer;
    };
    bool is_real;

public:
    constexpr Scalar() : integer(0), is_real(false) {}
    template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
    constexpr Scalar(T value) : integer(value), is_real(false) {}
    constexpr Scalar(double value) : real(value), is_real(true) {}
    template <class Native>
    Scalar(Float16<Native> value) : Scalar(double(value)) {}

    template <class T>
    T to() const {
        return is_real ? T(real) : T(integer);
    }
    float toFloat() const {
        return to<float>();
    }
    double toDouble() const {
        return to<double>();
    }
    int toInt() const {
        return to<int>();
    }
    int64_t toLong() const {
        return to<int64_t>();
    }
    bool toBool() const {
        return to<bool>();
    }
    bool isFloatingPoint() const {
        return is_real;
    }
    ScalarType type() const {
        return is_real ? kDouble : kLong;
    }
    const void *data_ptr() const {
        return &integer;
    }
};

template <class T>
class ArrayRef {
    const T *items = nullptr;
    size_t count = 0;

public:
    using value_type = T;

    constexpr ArrayRef() = default;
    constexpr ArrayRef(const T &item) : items(&item), count(1) {}
    constexpr ArrayRef(const T *items, size_t count) : items(items), count(count) {}
    constexpr ArrayRef(const T *first, const T *end) : items(first), count(end - first) {}
    constexpr ArrayRef(const std::initializer_list<T> &list) : items(list.begin()), count(list.size()) {}
    ArrayRef(const std::vector<T> &vector) : items(vector.data()), count(vector.size()) {}
    template <size_t length>
    constexpr ArrayRef(const std::array<T, length> &array) : items(array.data()), count(length) {}
    template <size_t length>
    constexpr ArrayRef(const T (&array)[length]) : items(array), count(length) {}

    constexpr const T *data() const {
        return items;
    }
    constexpr const T *begin() const {
        return items;
    }
    constexpr const T *end() const {
        return items + count;
    }
    constexpr size_t size() const {
        return count;
    }
    constexpr bool empty() const {
        return count == 0;
    }
    constexpr const T &operator[](size_t index) const {
        return items[index];
    }
    const T &at(size_t index) const {
        TORCH_CHECK(index < count, "ArrayRef: invalid index");
        return items[index];
    }
    const T &front() const {
        return at(0);
    }
    const T &back() const {
        return at(count - 1);
    }
    ArrayRef slice(size_t start, size_t length) const {
        TORCH_CHECK(start <= count && length <= count - start, "ArrayRef: invalid slice");
        return ArrayRef(items + start, length);
    }
    ArrayRef slice(size_t start) const {
        return slice(start, count - start);
    }
    std::vector<T> vec() const {
        return std::vector<T>(begin(), end());
    }

    bool equals(ArrayRef other) const {
        bool same = count == other.count;
#pragma unroll 1
        for (size_t i = 0; same && i < count; i++)
            same = items[i] == other.items[i];
        return same;
    }
    friend bool operator==(ArrayRef left, ArrayRef right) {
        return left.equals(right);
    }
    friend bool operator!=(ArrayRef left, ArrayRef right) {
        return !left.equals(right);
    }
};
using IntArrayRef = ArrayRef<int64_t>;
using IntList = IntArrayRef;

/* There is one device and no autograd, so a guard has nothing to do. */
struct Guard {
    template <class... Arguments>
    explicit Guard(const Arguments &...) {}
};
struct DeviceGuard {
    explicit DeviceGuard(Device) {}
};
using OptionalDeviceGuard = Guard;
using InferenceMode = Guard;

} // namespace c10

namespace caffe2 {
using c10::TypeMeta;
}
