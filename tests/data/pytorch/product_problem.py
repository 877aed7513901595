import torch
import torch.nn as nn


class Model(nn.Module):
    def forward(self, a, b):
        return a @ b.T


def get_inputs():
    return [torch.randn(72, 208), torch.randn(88, 208)]
