#include <torch/extension.h>

#ifndef VALUE
#define VALUE 2 * fmaxf(x[i], 0.0f)
#endif
#ifndef CHECK
#define CHECK true
#endif
#ifndef THREADS
#define THREADS 256
#endif

__global__ void twice_relu(const float *x, float *y, long count) {
    const long i = (long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] = VALUE;
}

torch::Tensor forward(torch::Tensor x) {
    TORCH_CHECK(CHECK, "this size is not supported");
    auto y = torch::empty_like(x);
    const int threads = THREADS;
    twice_relu<<<(x.numel() + threads - 1) / threads, threads>>>(x.data_ptr<float>(), y.data_ptr<float>(), x.numel());
    return y;
}
