"""The CPU in a card's place. Problems and responses are written for CUDA, so to them it passes for one."""

import contextlib
import functools
import sys
import types
from collections.abc import Callable
from typing import Any

import torch

from .faults import is_guest_file
from .link import Message

CUDA = torch.device("cuda", 0)
MEMORY_BYTES = 16 << 30


def on_cpu(value: Any) -> Any:
    if isinstance(value, torch.device):
        return torch.device("cpu") if value.type == "cuda" else value
    return "cpu" if isinstance(value, str) and value.split(":")[0] == "cuda" else value


class CudaIsCpu(torch.overrides.TorchFunctionMode):
    def __torch_function__(
        self, function: Any, _types: Any, args: tuple[Any, ...] = (), kwargs: Message | None = None
    ) -> Any:
        if function is torch.Tensor.cuda or function is torch.Tensor.pin_memory:
            return args[0]
        if function is not torch.device:
            args = tuple(on_cpu(argument) for argument in args)
        keywords = {key: on_cpu(value) for key, value in (kwargs or {}).items() if key != "pin_memory"}
        return function(*args, **keywords)


def guise(true: Callable[..., Any], pretended: Callable[..., Any]) -> Callable[..., Any]:
    """PyTorch's own code still sees the truth."""

    def either(*args: Any, **kwargs: Any) -> Any:
        return (pretended if is_guest_file(sys._getframe(1).f_code.co_filename) else true)(*args, **kwargs)

    return either


def pretend(owner: Any, **answers: Any) -> None:
    for name, answer in answers.items():
        setattr(owner, name, guise(getattr(owner, name), lambda *_, answer=answer, **__: answer))


def pass_for_card(capability: int, sm_count: int, most_shared_bytes: int) -> None:
    """Programs size their grids and tiles by these."""
    major, minor = divmod(capability, 10)
    card = types.SimpleNamespace(
        name="kassay's CPU engine",
        major=major,
        minor=minor,
        multi_processor_count=sm_count,
        total_memory=MEMORY_BYTES,
        warp_size=32,
        shared_memory_per_block=48 << 10,
        shared_memory_per_block_optin=most_shared_bytes,
    )
    pretend(torch.cuda, get_device_properties=card, get_device_name=card.name)
    pretend(torch.cuda, get_device_capability=(major, minor), mem_get_info=(MEMORY_BYTES, MEMORY_BYTES))


def stand_in_for_inductor() -> None:
    """Models that were trained on the output of torch.compile use its private functions."""
    torch.cuda._DeviceGuard = contextlib.nullcontext
    torch._C._cuda_getCurrentRawStream = lambda _device: 0
    torch._C._dynamo.guards._empty_strided_cuda = lambda size, stride, dtype: torch.empty_strided(
        size, stride, dtype=dtype
    )


def type_on_card(true_type: Callable[..., Any], tensor: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
    """Its name, or the tensor as another type, which may be one such as torch.cuda.FloatTensor."""
    if not (args or kwargs):
        return true_type(tensor).replace("torch.meta.", "torch.").replace("torch.", "torch.cuda.")
    if args and isinstance(args[0], str):
        return true_type(tensor, args[0].replace(".cuda", ""))
    return true_type(tensor, *(getattr(kind, "dtype", kind) for kind in args), **kwargs)


def pass_for_cuda() -> None:
    CudaIsCpu().__enter__()
    pretend(torch.cuda, is_available=True, is_bf16_supported=True, device_count=1, current_device=0)
    pretend(torch.cuda, set_device=None, synchronize=None)
    pretend(torch.cuda.nvtx, range_push=0, range_pop=0)
    pretend(torch.Tensor, get_device=0)
    true_type = torch.Tensor.type
    torch.Tensor.type = guise(true_type, functools.partial(type_on_card, true_type))
    torch.cuda.device = contextlib.nullcontext
    stand_in_for_inductor()
    for name, value in [("is_cuda", True), ("is_cpu", False), ("is_meta", False), ("device", CUDA)]:
        setattr(
            torch.Tensor, name, property(guise(getattr(torch.Tensor, name).__get__, lambda _, v=value: v))
        )
    make_generator = torch.Generator
    torch.Generator = lambda device="cpu": make_generator(on_cpu(device))
