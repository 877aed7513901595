"""Sees every PyTorch operator that a program calls: counts it, times it, and notes its stream."""

import contextlib
import functools
import sys
import threading
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import _get_current_dispatch_mode_stack

from . import graphs
from .device import Device
from .link import Message
from .provenance import Provenance
from .shelf import POISON
from .streams import order
from .tensors import distinct_bytes, identity_of, strided_in, whole_storage
from .work import ALLOCATING, Tracer, name_of, touches_data


def storages_in(value: Any) -> set[int]:
    return set(map(identity_of, strided_in(value)))


class Watch(Tracer):
    def __init__(self, device: Device) -> None:
        super().__init__()
        self.device = device
        self.provenance = Provenance()
        self.poisons = True
        self.unwritten: set[int] = set()  # Storages that nothing has touched since they were allocated.
        self.read_back_bytes = 0
        self.depth = 0  # Of operators that are running.

    def run(self, operator: Any, args: Any, kwargs: Message) -> Any:
        if graphs.Graph.capturing:
            return graphs.record(functools.partial(self.run_unless_watched, operator, args, kwargs))
        self.provenance.check((args, kwargs))
        result = (self._compute if touches_data(operator) else self._describe)(operator, args, kwargs)
        if name_of(operator) != "set_":  # It takes a bare storage, which was not checked.
            self.provenance.explain((args, kwargs, result))
        return result

    def _compute(self, operator: Any, args: Any, kwargs: Message) -> Any:
        self.device.open_stretch()
        self.depth += 1
        try:
            result = super().run(operator, args, kwargs)
        finally:
            self.depth -= 1
        given, made = storages_in((args, kwargs)), storages_in(result)
        for storage in made - given:
            order.forget(storage)
        self.unwritten -= given | made
        order.access(order.current, given - made, made)
        return result

    def run_unless_watched(self, operator: Any, args: Any, kwargs: Message) -> Any:
        """A step of a graph. It is captured inside this mode, and replayed from outside."""
        is_watched = self in _get_current_dispatch_mode_stack()
        return operator(*args, **kwargs) if is_watched else self.run(operator, args, kwargs)

    def seeing_into(self, kernel: Callable[..., Any]) -> Callable[..., Any]:
        """A mode is off while an operator runs, which would hide the work of a kernel in Python."""

        def seen(*args: Any, **kwargs: Any) -> Any:
            is_hidden = self.depth > 0 and self not in _get_current_dispatch_mode_stack()
            with self if is_hidden else contextlib.nullcontext():
                return kernel(*args, **kwargs)

        return seen

    def _describe(self, operator: Any, args: Any, kwargs: Message) -> Any:
        result = operator(*args, **kwargs)
        if name_of(operator) in ALLOCATING and result.layout == torch.strided:
            self.unwritten.add(identity_of(result))
            order.forget(identity_of(result))
            if self.poisons and not result.is_meta:
                whole_storage(result).fill_(POISON)
        elif name_of(operator) == "lift_fresh":
            self.unwritten -= storages_in(result)
        elif name_of(operator) == "_local_scalar_dense":
            self.read_back_bytes += args[0].element_size()
            order.current.synchronize()
        return result

    def follow_reads_back(self) -> None:
        """Work that is done on an array or a list is no operator."""

        def counted(read: Callable[..., Any]) -> Callable[..., Any]:
            def method(tensor: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
                self.read_back_bytes += distinct_bytes(tensor) if torch._C._len_torch_dispatch_stack() else 0
                self.unwritten.discard(identity_of(tensor))
                return read(tensor, *args, **kwargs)

            return method

        for name in ("numpy", "tolist"):
            setattr(torch.Tensor, name, counted(getattr(torch.Tensor, name)))

    def follow_threads(self) -> None:
        """A mode holds for one thread only."""

        def enter(*_: object) -> None:
            sys.setprofile(None)
            torch.set_grad_enabled(False)
            torch._C._push_on_torch_dispatch_stack(self)

        threading.setprofile(enter)
