// Turns the outputs of a plain reference into Expected values.
template <typename T, int>
using Input = Buffer<const T>;

template <typename T>
__global__ void add_tolerance(const T *values, Expected *expected, long long count) {
    long long i = element_index();
    if (i >= count)
        return;
    double value;
    if constexpr (sizeof(T) < sizeof(float))
        value = float(values[i]);
    else
        value = double(values[i]);
    expected[i] = {value, {{absolute}} + {{relative}} * fabs(value)};
}

template <typename T, int>
struct Output : Scratch<T> {
    Expected *expected;

    Output(Expected *expected, long long count) : Scratch<T>(count), expected(expected) {}

    ~Output() {
        add_tolerance<<<ceil_div(this->count, THREADS), THREADS>>>(this->data, expected, this->count);
    }
};
