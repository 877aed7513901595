"""Running a model at any size for next to nothing: its tensors have shapes, and no elements.

Small tensors stay real, since host code reads scalars and shapes from them.
"""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode

from .link import Message
from .tensors import map_tensors, tensors_in

MOST_REAL_FLOATS, MOST_REAL_INTEGERS = 16, 1 << 20
MOST_OPERATORS = 8000
META = torch.device("meta")


class TooManyOperators(BaseException):
    pass


def is_small(tensor: torch.Tensor) -> bool:
    return bool(tensor.numel() <= (MOST_REAL_FLOATS if tensor.is_floating_point() else MOST_REAL_INTEGERS))


def hollowed(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.is_meta:
        return tensor
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device=META)


class Hollow(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.operators = 0

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False

    def __torch_dispatch__(self, operator: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        self.operators += 1
        if self.operators > MOST_OPERATORS:
            raise TooManyOperators
        if any(tensor.is_meta for tensor in tensors_in((args, kwargs))):
            result = run_hollow(operator, args, kwargs)
            return args[0] if writes_first_argument(operator) else result
        if operator.is_view or operator._schema.is_mutable:
            return operator(*args, **kwargs)
        try:
            result = run_hollow(operator, args, kwargs)
        except (RuntimeError, NotImplementedError):
            return operator(*args, **kwargs)  # Its result's shape depends on the data.
        return operator(*args, **kwargs) if all(map(is_small, tensors_in(result))) else result


def become_hollow() -> None:
    """For the rest of this process's life. Each call renews its allowance of operators."""
    if _get_current_dispatch_mode() is None:
        Hollow().__enter__()
    _get_current_dispatch_mode().operators = 0


def writes_first_argument(operator: Any) -> bool:
    alias = operator._schema.arguments[0].alias_info
    return bool(alias and alias.is_write and len(operator._schema.returns) == 1)


def run_hollow(operator: Any, args: Any, kwargs: Message) -> Any:
    kwargs = map_tensors(hollowed, kwargs)
    if any(argument.name == "device" and argument.kwarg_only for argument in operator._schema.arguments):
        kwargs["device"] = META
    return operator(*map_tensors(hollowed, args), **kwargs)
