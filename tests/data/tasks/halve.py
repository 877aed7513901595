import triton
import triton.language as tl


@triton.jit
def halve(y, n):
    i = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(y + i, 0.5 * tl.load(y + i, i < n), i < n)


def solve(y, n):
    halve[(triton.cdiv(n, 1024),)](y, n)
