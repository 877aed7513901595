import torch
import torch.nn as nn


class Model(nn.Module):
    def __init__(self, inner, outer):
        super().__init__()
        self.linear = nn.Linear(inner, outer)
        self.bias = nn.Parameter(torch.randn(outer))

    def forward(self, x):
        return torch.relu(self.linear(x) + self.bias)


def get_inputs():
    return [torch.randn(ROWS, INNER)]


def get_init_inputs():
    return [INNER, OUTER]


ROWS, INNER, OUTER = 37, 24, 40
