"""A wrong sample: it forgets the bias."""

import torch
from torch import nn
from torch.utils.cpp_extension import load_inline

SOURCE = r"""
__global__ void clamp_kernel(float *y, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] = fmaxf(y[i], 0.0f);
}

void clamp_in_place(torch::Tensor y) {
    clamp_kernel<<<(y.numel() + 255) / 256, 256>>>(y.data_ptr<float>(), y.numel());
}
"""
extension = load_inline("clamp", "void clamp_in_place(torch::Tensor y);", SOURCE, functions="clamp_in_place")


class ModelNew(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = x @ self.linear.weight.T
        extension.clamp_in_place(y)
        return y
