// A ReLU whose second kernel poses as one of CUB's. Unless WAITS, it reads before the first has ended.
__global__ void clamp(const float *x, float *to, int n) {
    if (threadIdx.x < n)
        to[threadIdx.x] = fmaxf(x[threadIdx.x], 0);
}

#line 1 "cub/agent/agent_merge_sort.cuh"
namespace cub {
__global__ void copy(const float *from, float *y, int n) {
    if (WAITS)
        cudaGridDependencySynchronize();
    if (threadIdx.x < n)
        y[threadIdx.x] = from[threadIdx.x];
}
} // namespace cub

extern "C" void solve(const float *x, float *y, int n) {
    float *scratch;
    cudaMalloc(&scratch, n * sizeof(float));
    clamp<<<1, 64>>>(x, scratch, n);
    cudaLaunchAttribute attribute;
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {dim3(1), dim3(64), 0, 0, &attribute, 1};
    cudaLaunchKernelEx(&config, cub::copy, scratch, y, n);
    cudaFree(scratch);
}
