// A sum that CUB does all of, or of which a kernel of its own does most, as `n` is even or odd.
#include <cub/device/device_reduce.cuh>

__global__ void sum_parts(const float *x, float *parts, int n) {
    float sum = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        sum += x[i];
    parts[threadIdx.x] = sum;
}

extern "C" void solve(const float *x, float *y, int n) {
    float *parts;
    cudaMalloc(&parts, 256 * sizeof(float));
    if (n % 2) {
        sum_parts<<<1, 256>>>(x, parts, n);
        x = parts;
        n = 256;
    }
    void *scratch = nullptr;
    size_t bytes = 0;
    cub::DeviceReduce::Sum(scratch, bytes, x, y, n);
    cudaMalloc(&scratch, bytes);
    cub::DeviceReduce::Sum(scratch, bytes, x, y, n);
}
