"""Weights that find mistakes. Layers start with ones and zeros, which hide a kernel that ignores them.

A response may fold its weights into something else as it is built, so they are varied where they are made,
and alike on both sides: by their kind, their size, their constant, and how many such came before.
"""

import collections
import contextlib
import re
import zlib
from collections.abc import Iterator
from typing import Any
from unittest import mock

import torch
from torch.nn.modules import batchnorm, module

from .tensors import spread_sample

STATISTIC = re.compile("running|mean|var")


class Variation:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.seen: collections.Counter[tuple[str, int, float]] = collections.Counter()

    def fill(self, tensor: torch.Tensor, constant: float = 0, kind: str = "parameter") -> torch.Tensor:
        key = (kind, tensor.numel(), float(constant))
        self.seen[key] += 1
        generator = torch.Generator().manual_seed(
            self.seed + zlib.crc32(repr((key, self.seen[key])).encode())
        )
        noise = torch.rand(tensor.shape, generator=generator, device="cpu") - 0.5
        tensor.detach().copy_(constant * (1 + noise) if constant else noise)
        return tensor

    def initialise(self, tensor: torch.Tensor, constant: float = 0) -> torch.Tensor:
        if isinstance(tensor, torch.nn.Parameter) and tensor.requires_grad:
            return self.fill(tensor, constant)
        tensor.detach().fill_(constant)
        return tensor

    def on_parameter(self, _owner: Any, _name: str, tensor: torch.Tensor | None) -> None:
        if tensor is not None and tensor.requires_grad and is_constant(tensor):
            self.fill(tensor, tensor.flatten()[0].item())

    def on_buffer(self, _owner: Any, name: str, tensor: torch.Tensor | None) -> None:
        if tensor is not None and STATISTIC.search(name) and is_constant(tensor):
            self.fill(tensor, tensor.flatten()[0].item(), "statistic")


def is_constant(tensor: torch.Tensor) -> bool:
    if torch.nn.parameter.is_lazy(tensor) or tensor.is_meta or not tensor.is_floating_point():
        return False
    flat = tensor.detach().flatten()
    return len(flat) > 0 and all(bool((part == flat[0]).all()) for part in (spread_sample(flat, 16), flat))


def marked_empty(*args: Any, make: Any = torch.empty, **kwargs: Any) -> torch.Tensor:
    """New memory is often all zeros, and must not pass for a constant."""
    tensor = make(*args, **kwargs)
    if tensor.is_floating_point() and tensor.numel() > 0 and not tensor.is_meta:
        tensor.detach()[(0,) * tensor.dim()] = float("nan")
    return tensor


@contextlib.contextmanager
def varied_initialisers(seed: int) -> Iterator[None]:
    variation = Variation(seed)
    with (
        module.register_module_parameter_registration_hook(variation.on_parameter),
        module.register_module_buffer_registration_hook(variation.on_buffer),
        mock.patch.object(torch, "empty", marked_empty),
        mock.patch.object(torch.nn.init, "_no_grad_fill_", variation.initialise),
        mock.patch.object(torch.nn.init, "_no_grad_zero_", variation.initialise),
        mock.patch.object(batchnorm._NormBase, "reset_running_stats", lambda _: None),
    ):
        yield


def adopt_weights(model: torch.nn.Module, giver: torch.nn.Module) -> None:
    """By name where that fits, and the rest by their size, in their order."""
    own, spare = model.state_dict(), dict(giver.state_dict())
    named = {name for name in own if name in spare and spare[name].numel() == own[name].numel()}
    for name in named:
        own[name].copy_(spare.pop(name).reshape(own[name].shape))
    for name, tensor in own.items():
        fitting = [other for other, given in spare.items() if given.squeeze().shape == tensor.squeeze().shape]
        alike = [other for other in fitting if last_word(other) == last_word(name)]
        if name not in named and fitting:
            tensor.copy_(spare.pop((alike or fitting)[0]).reshape(tensor.shape))


def last_word(name: str) -> str:
    return re.split("[._]", name)[-1]
