"""What PyTorch's operators do during a call, counted the same way for a problem and for a program."""

import dataclasses
import functools
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

from .link import Message
from .tensors import distinct_bytes, has_own_dispatch, strided_in

ALLOCATING = {"empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided", "empty_permuted"}
DESCRIBING = {"_unsafe_view", "set_", "resize_", "record_stream", "_local_scalar_dense", "lift_fresh"}
MOVING = {
    *("clone", "copy_", "_to_copy", "cat", "stack", "repeat", "flip", "roll", "constant_pad_nd"),
    *("zeros", "zeros_like", "new_zeros", "zero_", "ones", "ones_like", "new_ones"),
    *("full", "full_like", "new_full", "fill_", "arange", "scalar_tensor"),
}
# Their plain formulas divide one exponential by another or take its logarithm, which an overflow spoils.
EXPONENTIAL = {
    *("exp", "_softmax", "_safe_softmax", "_log_softmax", "logsumexp", "logcumsumexp", "logaddexp"),
    *("tanh", "gelu", "sigmoid", "silu", "log_sigmoid_forward", "softplus", "mish"),
    "binary_cross_entropy_with_logits",
}
# By name, so that an operator in place is counted as its twin is.
FLOP_FORMULAS = {getattr(packet, "__name__", ""): formula for packet, formula in flop_registry.items()}


@dataclasses.dataclass
class Work:
    flops: float = 0
    narrow_flops: float = 0  # Those of matrix products in 16 bits or fewer, which suit tensor cores.
    computing_bytes: float = 0  # Read and written by operators that compute.
    moving_bytes: float = 0  # By those that only copy or fill.
    largest_bytes: float = 0  # Of one operator.
    operators: int = 0

    def message(self) -> Message:
        return dataclasses.asdict(self)

    def add(self, operator: Any, args: Any, kwargs: Message, result: Any) -> None:
        tensors = strided_in((args, kwargs, result))
        size = sum(distinct_bytes(tensor) for tensor in tensors)
        self.operators += 1
        self.largest_bytes = max(self.largest_bytes, size)
        if name_of(operator) in MOVING:
            self.moving_bytes += size
            return
        self.computing_bytes += size
        if formula := FLOP_FORMULAS.get(name_of(operator).removesuffix("_")):
            flops = formula(*args, **kwargs, out_val=result)
            self.narrow_flops += flops if tensors[0].element_size() <= 2 else 0
        else:
            flops = max((tensor.numel() for tensor in tensors), default=0)
        self.flops += flops


def name_of(operator: Any) -> str:
    return str(operator.overloadpacket.__name__)


def touches_data(operator: Any) -> bool:
    is_view = operator.is_view or torch.Tag.inplace_view in operator.tags
    return not is_view and name_of(operator) not in ALLOCATING | DESCRIBING


def takes_exp(name: str) -> bool:
    """Attention and RNNs have an operator for each backend."""
    return name.removesuffix("_") in EXPONENTIAL or "attention" in name or "rnn" in name


@functools.cache
def is_made_of_others(operator: Any) -> bool:
    """Such as `linear`. Where autograd is off it arrives whole, and its arithmetic would go uncounted."""
    has_kernel = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, operator.name())
    if not torch._C._dispatch_has_kernel(operator.name()) or has_kernel("CPU") or has_kernel("CUDA"):
        return False
    return bool(has_kernel("CompositeImplicitAutograd"))


class Tracer(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.work = Work()
        self.draws: list[str] = []  # The operators that may have drawn random numbers.
        self.takes_exp = False

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Nothing is compiled here, and the guard against that doubles an operator's cost.

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if any(map(has_own_dispatch, types)):
            return NotImplemented  # The subclass then has its turn inside this mode, where its work is seen.
        kwargs = kwargs or {}
        if is_made_of_others(operator):
            with self:
                return operator.decompose(*args, **kwargs)
        return self.run(operator, args, kwargs)

    def run(self, operator: Any, args: Any, kwargs: Message) -> Any:
        result = operator(*args, **kwargs)
        if touches_data(operator):
            self.work.add(operator, args, kwargs, result)
            self.takes_exp |= takes_exp(name_of(operator))
        if torch.Tag.nondeterministic_seeded in operator.tags:
            self.draws.append(name_of(operator))
        return result
