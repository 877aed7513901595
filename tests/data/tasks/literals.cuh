// Puts numbers that a test wrote into the source on the device, as any element type.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

template <typename T, const double *VALUES>
__global__ void convert_literals(T *to, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        to[i] = T(VALUES[i]);
}

template <typename T, const double *VALUES>
void store_literals(T *to, int count) {
    convert_literals<T, VALUES><<<(count + 127) / 128, 128>>>(to, count);
}

template <typename T, const double *VALUES>
T *allocate_literals(int count) {
    T *buffer;
    cudaMalloc(&buffer, count * sizeof(T));
    store_literals<T, VALUES>(buffer, count);
    return buffer;
}
