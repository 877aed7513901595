// An answer to problem.py with no Python. Its parameters are not in the order of the Model's weights.
#include <torch/extension.h>

__global__ void bias_relu(const float *x, const float *bias, float *y, int count, int cols) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] = fmaxf(x[i] SIGN bias[i % cols], 0.0f);
}

torch::Tensor forward(torch::Tensor x, torch::Tensor linear_bias, torch::Tensor weight, torch::Tensor bias) {
    auto product = torch::linear(x, weight, linear_bias), y = torch::empty_like(product);
    bias_relu<<<(y.numel() + 255) / 256, 256>>>(product.data_ptr<float>(), bias.data_ptr<float>(),
                                                y.data_ptr<float>(), y.numel(), y.size(1));
    return y;
}
