"""The CPU in a card's place. Problems and responses are written for CUDA, so to them it passes for one."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any

import torch

from .faults import is_guest_file
from .link import Message

CUDA = torch.device("cuda", 0)


def on_cpu(value: Any) -> Any:
    if isinstance(value, torch.device):
        return torch.device("cpu") if value.type == "cuda" else value
    return "cpu" if isinstance(value, str) and value.split(":")[0] == "cuda" else value


class CudaIsCpu(torch.overrides.TorchFunctionMode):
    def __torch_function__(
        self, function: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Message | None = None
    ) -> Any:
        if function is torch.Tensor.cuda or function is torch.Tensor.pin_memory:
            return args[0]
        if function is not torch.device:
            args = tuple(on_cpu(argument) for argument in args)
        return function(*args, **{key: on_cpu(value) for key, value in (kwargs or {}).items()})


def guise(true: Callable[..., Any], pretended: Callable[..., Any]) -> Callable[..., Any]:
    """PyTorch's own code still sees the truth."""

    def either(*args: Any, **kwargs: Any) -> Any:
        return (pretended if is_guest_file(sys._getframe(1).f_code.co_filename) else true)(*args, **kwargs)

    return either


def pass_for_cuda() -> None:
    CudaIsCpu().__enter__()
    pretences: list[tuple[Any, str, Callable[..., Any]]] = [
        (torch.cuda, "is_available", lambda: True),
        (torch.cuda, "device_count", lambda: 1),
        (torch.cuda, "current_device", lambda: 0),
        (torch.cuda, "set_device", lambda _: None),
        (torch.cuda, "synchronize", lambda *_: None),
    ]
    for owner, name, pretended in pretences:
        setattr(owner, name, guise(getattr(owner, name), pretended))
    torch.cuda.device = contextlib.nullcontext
    for name, value in [("is_cuda", True), ("is_cpu", False), ("is_meta", False), ("device", CUDA)]:
        setattr(
            torch.Tensor, name, property(guise(getattr(torch.Tensor, name).__get__, lambda _, v=value: v))
        )
    make_generator = torch.Generator
    torch.Generator = lambda device="cpu": make_generator(on_cpu(device))
