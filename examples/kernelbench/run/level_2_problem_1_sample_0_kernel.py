import torch
from torch import nn
from torch.utils.cpp_extension import load_inline

SOURCE = r"""
#include <torch/extension.h>

constexpr int TILE = 16;

__global__ void linear_relu_kernel(const float *x, const float *weight, const float *bias, float *y,
                                   int rows, int inputs, int outputs) {
    __shared__ float x_tile[TILE][TILE], weight_tile[TILE][TILE + 1];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * TILE + ty, first = blockIdx.x * TILE;
    float sum = 0;
    for (int start = 0; start < inputs; start += TILE) {
        int k = start + tx;
        x_tile[ty][tx] = row < rows && k < inputs ? x[row * inputs + k] : 0;
        weight_tile[ty][tx] = first + ty < outputs && k < inputs ? weight[(first + ty) * inputs + k] : 0;
        __syncthreads();
        for (int i = 0; i < TILE; i++)
            sum += x_tile[ty][i] * weight_tile[tx][i];
        __syncthreads();
    }
    if (row < rows && first + tx < outputs)
        y[row * outputs + first + tx] = fmaxf(sum + bias[first + tx], 0.0f);
}

torch::Tensor linear_relu(torch::Tensor x, torch::Tensor weight, torch::Tensor bias) {
    int rows = x.size(0), inputs = x.size(1), outputs = weight.size(0);
    auto y = torch::empty({rows, outputs}, x.options());
    dim3 grid((outputs + TILE - 1) / TILE, (rows + TILE - 1) / TILE);
    linear_relu_kernel<<<grid, dim3(TILE, TILE)>>>(x.data_ptr<float>(), weight.data_ptr<float>(),
                                                   bias.data_ptr<float>(), y.data_ptr<float>(), rows, inputs,
                                                   outputs);
    return y;
}
"""
DECLARATION = "torch::Tensor linear_relu(torch::Tensor x, torch::Tensor weight, torch::Tensor bias);"
extension = load_inline("linear_relu", DECLARATION, SOURCE, functions=["linear_relu"])


class ModelNew(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return extension.linear_relu(x, self.linear.weight, self.linear.bias)
