import torch
import torch.nn as nn
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

EDGE, DEPTH = 64, 32


@triton.jit
def product(a, b, c, sizes, EDGE: tl.constexpr, DEPTH: tl.constexpr):
    m, n, k = sizes
    made = tl.make_tensor_descriptor(b, [n, k], [k, 1], [EDGE, DEPTH])
    row, column = tl.program_id(0) * EDGE, tl.program_id(1) * EDGE
    total = tl.zeros((EDGE, EDGE), tl.float32)
    for start in range(0, k, DEPTH):
        total = tl.dot(a.load([row, start]), made.load([column, start]).T, total)
    c.store([row, column], total.to(c.dtype))


class ModelNew(nn.Module):
    def forward(self, a, b):
        triton.set_allocator(lambda size, alignment, stream: torch.empty(size, device="cuda", dtype=torch.int8))
        (m, k), n = a.shape, len(b)
        c = torch.empty(m, n, device=a.device, dtype=a.dtype)
        given = TensorDescriptor.from_tensor(a, [EDGE, DEPTH]), b, TensorDescriptor.from_tensor(c, [EDGE, EDGE])
        product[(triton.cdiv(m, EDGE), triton.cdiv(n, EDGE))](*given, (m, n, k), EDGE, DEPTH)
        return c
