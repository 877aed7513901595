"""The program's own kernels, which run in the judge. While it serves a call, this side does as it is told."""

import dataclasses
import functools
import numbers
from collections.abc import Iterator
from typing import Any

import torch

from . import graphs, operators
from .device import Device
from .faults import Fault
from .link import Link, Message
from .shelf import Shelf
from .streams import order
from .tensors import TYPE_NUMBERS, identity_of, tensors_in, unwatched, whole_storage
from .watch import Watch, storages_in

OUTPUT_ROLES = ("output", "zeroed", "inout")  # Of a task's arguments. Only the first starts unwritten.


@dataclasses.dataclass
class Module:
    number: int
    uses_current_stream: bool


@dataclasses.dataclass
class RealBuilds:
    """What the extensions that were really built have done in a call. Their kernels run in this process."""

    are_loaded: bool = False
    drops_launches: bool = False
    launches: int = 0
    fault: Fault | None = None  # Nothing can be raised through their code.


class Arguments:
    """Values as validator/launcher/launcher.h wants them."""

    def __init__(self) -> None:
        self.tensors: dict[int, torch.Tensor] = {}  # One for each storage.

    def storage_of(self, tensor: torch.Tensor) -> int:
        self.tensors.setdefault(identity_of(tensor), tensor)
        return list(self.tensors).index(identity_of(tensor))

    def encode(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            layout = {"sizes": value.shape, "strides": value.stride(), "offset": value.storage_offset()}
            return {"storage": self.storage_of(value), "type": TYPE_NUMBERS.get(value.dtype, -1), **layout}
        if value is None or isinstance(value, bool | str):
            return value
        if isinstance(value, numbers.Integral):
            return int(value) if -(2**63) <= int(value) < 2**63 else {}
        if isinstance(value, numbers.Real):
            return {"real": repr(float(value))}
        return [self.encode(item) for item in value] if isinstance(value, list | tuple) else {}


class Kernels:
    def __init__(self, device: Device, link: Link, shelf: Shelf, watch: Watch) -> None:
        self.device, self.link, self.shelf, self.watch = device, link, shelf, watch
        self.real = RealBuilds()
        self.most_shared_bytes = self.sm_count = 0
        self.is_tuning = False
        self.last_ms = 0.0
        self.given: dict[int, int] = {}  # By hollow storage, the task's argument that it stands for.

    def call(
        self, module: Module, ask: str, details: Message, arguments: Arguments, blob: bytes = b""
    ) -> Any:
        return graphs.record(functools.partial(self._call, module, ask, details, arguments, blob))

    def enter(self, roles: list[str], values: list[Any]) -> Any:
        """Calls a task's launcher, which is the first module, with the task's arguments."""
        arguments = Arguments()
        details = {"function": "", "arguments": arguments.encode(values), "keywords": {}}
        outputs = [value for role, value in zip(roles, values, strict=True) if role in OUTPUT_ROLES]
        return self.call(Module(0, uses_current_stream=False), "enter", details, arguments) or outputs

    def _call(self, module: Module, ask: str, details: Message, arguments: Arguments, blob: bytes) -> Any:
        with self.link.lock:
            self.device.close_stretch()
            tensors = list(arguments.tensors.values())
            with unwatched():
                self.watch.provenance.check(tensors)
                self.shelf.hold(list(map(whole_storage, tensors)))
                storages = [self._describe(number, tensor) for number, tensor in enumerate(tensors)]
            common = {"module": module.number, "storages": storages, "is_tuning": self.is_tuning}
            self.link.send({"ask": ask, "details": {"call": common, **details}}, blob)
            reply = self._serve_until_return()
            self.last_ms = reply["ms"]
            result = self._decode(iter(reply["returned"]))
            self.shelf.clear()
            self._note_accesses(module, storages_in(tensors), storages_in(result))
            if self.real.are_loaded:
                self.device.open_stretch()
            return result

    def _describe(self, number: int, tensor: torch.Tensor) -> Message:
        identity = identity_of(tensor)
        return {
            "identity": identity,
            "bytes": tensor.untyped_storage().nbytes(),
            "type": TYPE_NUMBERS.get(tensor.dtype, -1),
            "name": f"the tensor argument {number + 1} of shape {list(tensor.shape)}",
            "is_unwritten": identity in self.watch.unwritten and not self.real.are_loaded,
            "is_hollow": tensor.is_meta,
            "is_on_host": not tensor.is_meta and tensor.device != self.device.place,
            "given": self.given.get(identity, -1),
        }

    def _note_accesses(self, module: Module, given: set[int], returned: set[int]) -> None:
        written = returned | (given & self.watch.unwritten)
        for storage in returned - given:
            order.forget(storage)
        self.watch.unwritten -= given | returned
        order.access(order.current if module.uses_current_stream else order.default, given - written, written)

    def _serve_until_return(self) -> Message:
        while True:
            message, blob = self.link.receive()
            if message["order"] == "return":
                return message
            if message["order"] == "move":
                self.link.send({"answer": {}}, self._move(message, blob))
            else:
                self.link.send({"answer": self._operate(message)})

    def _move(self, message: Message, blob: bytearray) -> bytearray:
        moved = self.shelf.move(message, blob)
        if message["is_to_python"]:
            self.watch.provenance.explain(
                [self.shelf.buffers[piece["buffer"]] for piece in message["pieces"]]
            )
        return moved

    def _operate(self, message: Message) -> Message:
        """One of ATen's operators, called from an extension's C++."""
        try:
            result = operators.call(message["name"], message["arguments"], self.shelf)
        except (RuntimeError, IndexError, ValueError) as error:
            return {"results": [], "failure": str(error)[:600]}
        self.device.close_stretch()
        results = [] if message["name"].endswith("_") else tensors_in(result)
        with unwatched():
            listed = [self._shelve(message["first_buffer"] + at, item) for at, item in enumerate(results)]
        return {"results": listed, "failure": None}

    def _shelve(self, number: int, tensor: torch.Tensor) -> Message:
        if (
            tensor.storage_offset()
            or tensor.untyped_storage().nbytes() != tensor.numel() * tensor.element_size()
        ):
            tensor = tensor.clone()
            self.watch.provenance.explain(tensor)
        self.shelf.buffers[number] = whole_storage(tensor)
        kind = {"type": TYPE_NUMBERS.get(tensor.dtype, -1), "is_hollow": tensor.is_meta}
        return {"sizes": tensor.shape, "strides": tensor.stride(), **kind}

    def _decode(self, items: Iterator[Any]) -> Any:
        item = next(items, None)
        if not isinstance(item, dict):
            return item
        if "list" in item:
            return [self._decode(items) for _ in range(item["list"])]
        if "tuple" in item:
            return tuple(self._decode(items) for _ in range(item["tuple"]))
        return float(item["real"]) if "real" in item else self.shelf.tensor(item)
