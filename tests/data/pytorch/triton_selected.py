import torch
from triton import cdiv, jit
from triton import language as tl


@jit
def double(x, y, n):
    at = tl.program_id(0) * 128 + tl.arange(0, 128)
    tl.store(y + at, 2 * tl.load(x + at, at < n), at < n)


class ModelNew(torch.nn.Module):
    def __init__(self, inner, outer):
        super().__init__()

    def forward(self, x):
        x = x[x > 0]
        y = torch.empty_like(x)
        double[(cdiv(len(x), 128),)](x, y, len(x))
        return y
