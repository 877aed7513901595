import torch
import torch.nn as nn
import triton
import triton.language as tl


@triton.jit
def product(a, a_scales, b, b_scales, c, n, k, EDGE: tl.constexpr):
    row = tl.program_id(0) * EDGE + tl.arange(0, EDGE)[:, None]
    column = tl.program_id(1) * EDGE + tl.arange(0, EDGE)
    total = tl.zeros((EDGE, EDGE), tl.float32)
    for start in range(0, k, 128):
        depth, group = start + tl.arange(0, 128), start // 32 + tl.arange(0, 4)[None, :]
        left, left_scales = tl.load(a + row * k + depth[None, :]), tl.load(a_scales + row * (k // 32) + group)
        right = tl.load(b + column[None, :] * k + depth[:, None])
        right_scales = tl.load(b_scales + column[:, None] * (k // 32) + group)
        total = tl.dot_scaled(left, left_scales, "e4m3", right, right_scales, "e4m3", total)
    tl.store(c + row * n + column[None, :], total)


class ModelNew(nn.Module):
    def forward(self, a, a_scales, b, b_scales):
        (m, k), n = a.shape, len(b)
        c = torch.empty(m, n, device=a.device)
        product[(m // 64, n // 64)](a, a_scales, b, b_scales, c, n, k, 64)
        return c
