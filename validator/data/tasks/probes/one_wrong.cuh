// Changes the middle element of each output: a float by 3 to 6%, and an integer by one.
template <typename T, int>
using Input = Buffer<const T>;

template <typename Bits>
__global__ void flip_bit(Bits *element, int bit) {
    *element ^= Bits(1) << bit;
}

template <typename T, int FRACTION_BITS>
struct Output : Buffer<T> {
    using Buffer<T>::Buffer;

    ~Output() {
        flip_bit<<<1, 1>>>((BitsOf<T> *)this->data + this->count / 2, FRACTION_BITS > 4 ? FRACTION_BITS - 4 : 0);
    }
};
