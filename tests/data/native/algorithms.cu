// relu, after one of CUB's or Thrust's device-wide algorithms, which n picks. A wrong result of it traps.
#include <assert.h>
#include <cub/cub.cuh>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

template <class Work>
__global__ void each(int n, Work work) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        work(i);
}

#define EACH(count, statement) each<<<(count + 255) / 256, 256>>>(count, [=] __device__(int i) { statement; })
#define CUB(algorithm, ...)                                                                                  \
    cub::algorithm(nullptr, bytes, __VA_ARGS__);                                                             \
    cudaMalloc(&scratch, bytes);                                                                             \
    cub::algorithm(scratch, bytes, __VA_ARGS__)

struct IsEven {
    __device__ bool operator()(int value) const { return value % 2 == 0; }
};
struct Descends {
    __device__ bool operator()(int left, int right) const { return left > right; }
};

extern "C" void solve(const float *x, float *y, int n) {
    int *ramp, *shuffled, *out, *moved, total = n * (n - 1) / 2;
    double *wide;
    void *scratch;
    size_t bytes;
    for (int **buffer : {&ramp, &shuffled, &out, &moved})
        cudaMalloc(buffer, n * sizeof(int));
    cudaMalloc(&wide, n * sizeof(double));
    EACH(n, ramp[i] = i; wide[i] = i; shuffled[i] = i * 7919 % n);
    switch (n % 100) {
    case 0:
        CUB(DeviceReduce::Sum, ramp, out, n);
        EACH(1, assert(*out == total));
        break;
    case 1:
        CUB(DeviceScan::InclusiveSum, ramp, out, n);
        EACH(n, assert(out[i] == i * (i + 1) / 2));
        break;
    case 2:
        CUB(DeviceScan::ExclusiveSum, wide, wide, n);
        EACH(n, assert(wide[i] == i * (i - 1) / 2));
        break;
    case 3:
        CUB(DeviceRadixSort::SortPairs, shuffled, out, ramp, moved, n);
        EACH(n, assert(out[i] == i && shuffled[moved[i]] == i));
        break;
    case 4:
        CUB(DeviceSelect::If, ramp, out, moved, n, IsEven());
        EACH(n / 2, assert(out[i] == 2 * i && *moved == n / 2));
        break;
    case 5:
        CUB(DeviceHistogram::HistogramEven, shuffled, out, 101, 0, 100, n);
        EACH(100, assert(out[i] == 1));
        break;
    case 6:
        if (thrust::reduce(thrust::device, ramp, ramp + n) != total)
            abort();
        break;
    case 7:
        thrust::inclusive_scan(thrust::device, ramp, ramp + n, out);
        EACH(n, assert(out[i] == i * (i + 1) / 2));
        break;
    case 8:
        thrust::sort(thrust::device, shuffled, shuffled + n);
        EACH(n, assert(shuffled[i] == i));
        break;
    case 9:
        thrust::sort(thrust::device, shuffled, shuffled + n, Descends());
        EACH(n, assert(shuffled[i] == n - 1 - i));
        break;
    case 10:
        EACH(n, shuffled[i] = i / 10);
        thrust::reduce_by_key(thrust::device, shuffled, shuffled + n, ramp, moved, out);
        EACH(n / 10, assert(moved[i] == i && out[i] == 100 * i + 45));
        break;
    }
    EACH(n, y[i] = fmaxf(x[i], 0));
}
