{{source}}

// Each buffer reaches the launcher above as an Input<T, FRACTION_BITS> or an Output<T, FRACTION_BITS>. They are
// temporaries, so their constructors run before the launcher and their destructors after it.
#include "kassay_reference.h"

namespace kassay_wrapper {

constexpr int THREADS = 256;

inline long long ceil_div(long long count, long long step) {
    return (count + step - 1) / step;
}

__device__ inline long long element_index() {
    return (long long)blockIdx.x * THREADS + threadIdx.x;
}

template <typename T>
struct Buffer {
    T *data;
    long long count;

    Buffer(T *data, long long count) : data(data), count(count) {}

    operator T *() const {
        return data;
    }
};

template <typename T>
struct Scratch : Buffer<T> {
    explicit Scratch(long long count) : Buffer<T>(nullptr, count) {
        cudaMalloc(&this->data, count * sizeof(T));
    }

    ~Scratch() {
        cudaFree(this->data);
    }
};

// An unsigned integer as wide as T.
template <int BYTES> struct Unsigned { using Type = unsigned char; };
template <> struct Unsigned<2> { using Type = unsigned short; };
template <> struct Unsigned<4> { using Type = unsigned; };
template <> struct Unsigned<8> { using Type = unsigned long long; };
template <typename T> using BitsOf = typename Unsigned<sizeof(T)>::Type;

{{buffers}}

static void call({{parameters}}{{fixed_sizes}}) {
    wrapped_launcher({{arguments}});
}

} // namespace kassay_wrapper

extern "C" void {{entry}}({{parameters}}) {
    kassay_wrapper::call({{names}});
}
