// Twice a ReLU in two kernels. The second passes a factor through shared memory, and then reuses the place.
#include <torch/extension.h>

__global__ void relu(const float *x, float *y, long count) {
    const long i = (long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] = fmaxf(x[i], 0.0f);
}

__global__ void scale(const float *x, float *y, long count, float by) {
    __shared__ float place[256];
    const long i = (long)blockIdx.x * blockDim.x + threadIdx.x;
    place[threadIdx.x] = by;
    __syncthreads();
    const float product = i < count ? x[i] * place[0] : 0;
    BARRIER;
    place[threadIdx.x] = product;
    __syncthreads();
    if ((i ^ 1) < count)
        y[i ^ 1] = place[threadIdx.x ^ 1];
}

torch::Tensor forward(torch::Tensor x) {
    auto between = torch::empty_like(x), y = torch::empty_like(x);
    const long count = x.numel(), blocks = (count + 255) / 256;
    relu<<<blocks, 256>>>(x.data_ptr<float>(), between.data_ptr<float>(), count);
    scale<<<blocks, 256>>>(between.data_ptr<float>(), y.data_ptr<float>(), count, 2);
    return y;
}
