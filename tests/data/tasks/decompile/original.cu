// The source of reference.ptx, with each kind of variable that a module can have:
// nvcc -arch=sm_80 -ptx -lineinfo original.cu -o reference.ptx
__constant__ float WEIGHTS[2] = {0.75f, 0.25f};
extern __shared__ float values[];

__global__ void __launch_bounds__(64) blend(const float *x, float *y, int n, float scale) {
    __shared__ float scaled[64];
    int i = blockIdx.x * 64 + threadIdx.x;
    values[threadIdx.x] = i < n ? x[i] : 0;
    scaled[threadIdx.x] = values[threadIdx.x] * scale;
    __syncthreads();
    if (i < n)
        y[i] = fmaxf(values[threadIdx.x ^ 1] * WEIGHTS[i % 2], scaled[threadIdx.x ^ 2]);
}
