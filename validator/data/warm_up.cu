/* Compiled once before any candidate, so that every fork inherits a warm optimiser and code generator. */

__global__ void warm_up_kernel(float *values, int count) {
    __shared__ float tile[32];
    tile[threadIdx.x] = expf(values[threadIdx.x]);
    __syncthreads();
    for (int i = 0; i < count; i++)
        values[i] += tile[i % 32];
}

void warm_up(float *values, int count) {
    warm_up_kernel<<<1, 32>>>(values, count);
}
