// Rounds the inputs or the outputs to the next precision down: double to float, float to half or TF32, and
// the 16-bit types by three bits.
constexpr bool ROUNDS_INPUTS = {{rounds_inputs}};

template <typename Bits>
__global__ void round_bits(const Bits *from, Bits *to, long long count, int dropped) {
    long long i = element_index();
    if (i < count)
        to[i] = (from[i] + (1ULL << dropped >> 1)) >> dropped << dropped;
}

template <typename T>
void round_down_a_precision(const T *from, T *to, long long count, int fraction_bits) {
    int dropped = fraction_bits == 52 ? 29 : fraction_bits == 23 ? 13 : fraction_bits >= 7 ? 3 : 0;
    round_bits<<<ceil_div(count, THREADS), THREADS>>>((const BitsOf<T> *)from, (BitsOf<T> *)to, count, dropped);
}

template <typename T, int FRACTION_BITS>
struct Input : Scratch<T> {
    Input(const T *data, long long count) : Scratch<T>(count) {
        round_down_a_precision(data, this->data, count, ROUNDS_INPUTS ? FRACTION_BITS : 0);
    }
};

template <typename T, int FRACTION_BITS>
struct Output : Buffer<T> {
    using Buffer<T>::Buffer;

    ~Output() {
        if (!ROUNDS_INPUTS)
            round_down_a_precision(this->data, this->data, this->count, FRACTION_BITS);
    }
};
