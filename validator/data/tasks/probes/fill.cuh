// Sets every byte of the outputs to one value.
template <typename T, int>
using Input = Buffer<const T>;

template <typename T, int>
struct Output : Buffer<T> {
    using Buffer<T>::Buffer;

    ~Output() {
        cudaMemset(this->data, {{byte}}, this->count * sizeof(T));
    }
};
