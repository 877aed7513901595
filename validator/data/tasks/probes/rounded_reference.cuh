// Makes a solve from a reference, for a task without a baseline.
template <typename T, int>
using Input = Buffer<const T>;

template <typename T>
__global__ void round_values(const Expected *expected, T *values, long long count) {
    long long i = element_index();
    if (i < count)
        values[i] = T(expected[i].value);
}

template <typename T, int>
struct Output : Scratch<Expected> {
    T *values;

    Output(T *values, long long count) : Scratch<Expected>(count), values(values) {}

    ~Output() {
        round_values<<<ceil_div(count, THREADS), THREADS>>>(data, values, count);
    }
};
