import triton
import triton.language as tl
from task import input_t, output_t


@triton.jit
def softmax(x, y, cols, WIDTH: tl.constexpr):
    column = tl.arange(0, WIDTH)
    values = tl.load(x + tl.program_id(0) * cols + column, column < cols, float("-inf"))
    powers = tl.exp(values - tl.max(values, 0))
    tl.store(y + tl.program_id(0) * cols + column, powers / tl.sum(powers, 0), column < cols)


def custom_kernel(data: input_t) -> output_t:
    x, output = data
    softmax[(len(x),)](x, output, x.shape[1], triton.next_power_of_2(x.shape[1]))
    return output
