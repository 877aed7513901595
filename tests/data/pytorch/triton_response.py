import torch
import torch.nn as nn
import triton
import triton.language as tl


@triton.autotune([triton.Config({"DEPTH": 16}), triton.Config({"DEPTH": 32})], key=["inner"])
@triton.jit
def linear_relu(x, w, bias, y, rows, outer, inner, floor, EDGE: tl.constexpr, DEPTH: tl.constexpr):
    row = tl.program_id(0) * EDGE + tl.arange(0, EDGE)[:, None]
    column = tl.program_id(1) * EDGE + tl.arange(0, EDGE)[None, :]
    total = tl.zeros((EDGE, EDGE), tl.float32)
    for start in range(0, inner, DEPTH):
        k = start + tl.arange(0, DEPTH)
        left = tl.load(x + row * inner + k[None, :], (row < rows) & (k[None, :] < inner), 0.0)
        right = tl.load(w + column * inner + k[:, None], (column < outer) & (k[:, None] < inner), 0.0)
        total = tl.dot(left, right, total, input_precision="ieee")
    total += tl.load(bias + column, column < outer)
    tl.store(y + row * outer + column, tl.maximum(total, floor), (row < rows) & (column < outer))


class ModelNew(nn.Module):
    def __init__(self, inner, outer):
        super().__init__()
        self.linear = nn.Linear(inner, outer)
        self.bias = nn.Parameter(torch.randn(outer))

    def forward(self, x):
        (rows, inner), outer = x.shape, len(self.bias)
        y = torch.empty(rows, outer, device=x.device)
        grid = (triton.cdiv(rows, 32), triton.cdiv(outer, 32))
        linear_relu[grid](x, self.linear.weight, self.linear.bias + self.bias, y, rows, outer, inner, 0.0, EDGE=32)
        return y
