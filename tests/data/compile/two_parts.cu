#include <cuda_fp16.h>

#ifdef __CUDA_ARCH__
#define SEEN 70002
#else
#define SEEN 70001
#endif
#ifndef OFFSET
#define OFFSET 0
#endif

__constant__ float unread_table[4];
int host_counter;

__device__ __noinline__ float device_helper(float x) { return 1 / x; }
extern "C" __global__ void __launch_bounds__(128) scale(float *p) {
    __shared__ float tile[128];
    tile[threadIdx.x] = __half2float(((half *)p)[threadIdx.x]);
    __syncthreads();
    p[threadIdx.x] = p[0] / device_helper(tile[127 - threadIdx.x]);
}

__global__ void never_launched(int *p) { p[0] = SEEN; p[1] = OFFSET; }

static void launch(float *p) {
    host_counter += SEEN;
    scale<<<1, 128>>>(p);
}
