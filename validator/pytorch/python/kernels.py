"""The response's own kernels. Their calls go to the extensions' worker, and its operations come back here."""

import contextlib
import numbers
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch

from .card import Card
from .device import Device
from .faults import Fault, Gap
from .link import Link, Message
from .parcels import dtype_named

# PyTorch's numbers, as in kernels/include/kassay_tensor.h.
TYPE_NAMES = {
    **dict(enumerate(["uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"])),
    **{11: "bool", 15: "bfloat16", 23: "float8_e5m2", 24: "float8_e4m3fn"},
    **{27: "uint16", 28: "uint32", 29: "uint64"},
}
TYPE_NUMBERS = {f"torch.{name}": number for number, name in TYPE_NAMES.items()}
POISON = 0xFF


@dataclass
class Module:
    number: int
    uses_current_stream: bool
    loaded: Any  # On a card.


class Arguments:
    """Values as validator/launcher/launcher.h wants them."""

    def __init__(self, place: torch.device) -> None:
        self.place = place
        self.storages: list[torch.UntypedStorage] = []
        self.described: list[Message] = []

    def storage_of(self, tensor: torch.Tensor) -> int:
        storage = tensor.untyped_storage()
        for number, known in enumerate(self.storages):
            if known.data_ptr() == storage.data_ptr():
                return number
        self.storages.append(storage)
        name = f"the tensor argument {len(self.storages)} of shape {list(tensor.shape)}"
        self.described.append(
            {
                "address": storage.data_ptr(),
                "bytes": storage.nbytes(),
                "type": self.type_of(tensor),
                "name": name,
            }
        )
        return len(self.storages) - 1

    def type_of(self, tensor: torch.Tensor) -> int:
        """-1 leaves the call to a real build."""
        return TYPE_NUMBERS.get(str(tensor.dtype), -1) if tensor.device == self.place else -1

    def encode(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            layout = {"sizes": value.shape, "strides": value.stride(), "offset": value.storage_offset()}
            return {"storage": self.storage_of(value), "type": self.type_of(value), **layout}
        if value is None or isinstance(value, bool | str):
            return value
        if isinstance(value, numbers.Integral):
            return int(value) if -(2**63) <= int(value) < 2**63 else {}
        if isinstance(value, numbers.Real):
            return {"real": repr(float(value))}
        return [self.encode(item) for item in value] if isinstance(value, list | tuple) else {}


class Kernels:
    def __init__(self, device: Device, link: Link) -> None:
        self.device, self.link = device, link
        self.card = device if isinstance(device, Card) else None
        self.most_shared_bytes = 0
        self.allocations: dict[int, torch.UntypedStorage] = {}
        self.order: Message = {"is_checked": True, "drops_launches": False, "times_launches": False}
        self.launches = 0
        self.events: list[Any] = []
        self.has_captured = self.is_tuning = False
        self.fault: Fault | None = None  # From a real build, through which nothing can be raised.

    def begin_run(self, order: Message) -> None:
        self.order, self.launches, self.events = order, 0, []

    def end_run(self) -> Message:
        """A graph's replay launches what was captured, unseen."""
        if self.fault:
            raise self.fault
        if self.has_captured or self.card is None or not self.order["times_launches"]:
            return {"launches": self.launches + self.has_captured}
        spans = zip(self.events[::2], self.events[1::2], strict=True)
        return {"launches": self.launches, "own_ms": sum(self.card.ms_between(*span) for span in spans)}

    def mark_launch(self) -> None:
        """Comes before and after each."""
        if self.is_capturing():
            self.has_captured = True
        elif self.card and self.order["times_launches"]:
            self.events.append(self.card.record(self.card.new_event()))

    def is_capturing(self) -> bool:
        return self.card is not None and bool(torch.cuda.is_current_stream_capturing())

    def add_module(self, answer: Message, cubin: bytearray) -> Module:
        loaded = self.card.load(bytes(cubin)) if self.card else None
        return Module(answer["module"], answer["uses_current_stream"], loaded)

    def call(self, module: Module, request: Message, arguments: Arguments, parameters: bytes = b"") -> Any:
        is_moved = self.card and not module.uses_current_stream
        with (
            self.link.lock,
            torch.cuda.stream(torch.cuda.default_stream()) if is_moved else contextlib.nullcontext(),
        ):
            drops = self.order["drops_launches"]
            may_sample = not (drops or self.is_tuning or self.is_capturing())
            common = {"module": module.number, "storages": arguments.described, "may_sample": may_sample}
            self.link.send({"ask": "call", "drops_launches": drops, **common, **request}, parameters)
            return Exchange(self, module, arguments).finish()


class Exchange:
    """Carries out one call's operations. After one has failed it only listens, to stay in step."""

    def __init__(self, kernels: Kernels, module: Module, arguments: Arguments) -> None:
        self.kernels, self.module, self.arguments = kernels, module, arguments
        self.released: list[int] = []  # A returned tensor may still lie in one.

    def finish(self) -> Any:
        link, failure = self.kernels.link, None
        while "operation" in (received := link.receive())[0]:
            operation, blob = received
            result: tuple[Message, bytes] = ({"failed": True}, b"")
            try:
                result = result if failure else self._perform(operation, bytes(blob))
            except Exception as error:
                failure = error
            if operation.get("waits"):
                link.send(*result)
        if failure:
            raise failure
        self.kernels.launches += received[0]["launches"]
        returned = self._decode(iter(received[0]["returned"]))
        for address in self.released:
            del self.kernels.allocations[address]
        return returned

    def _perform(self, operation: Message, blob: bytes) -> tuple[Message, bytes]:
        name, address, size = operation["operation"], operation["address"], operation["size"]
        if name == "allocate":
            return {"address": self._allocate(size)}, b""
        if name == "read":
            return {}, self.kernels.device.read(address, size)
        if name == "write":
            self.kernels.device.write(address, blob)
        elif name == "release":
            self.released.append(address)
        elif card := self.kernels.card:
            return self._perform_on_card(card, operation, blob), b""
        return {}, b""

    def _perform_on_card(self, card: Card, operation: Message, blob: bytes) -> Message:
        name, address, size = operation["operation"], operation["address"], operation["size"]
        if name == "find":
            return {"address": card.find_variable(self.module.loaded, operation["symbol"])}
        if name == "copy":
            card.copy(address, operation["from"], size)
        elif name == "fill":
            card.fill(address, operation["pattern"], operation["width"], size)
        elif name == "assign":
            self._view(operation["to"]).copy_(self._view(operation["from"]))
        else:
            self.kernels.mark_launch()
            card.launch(self.module.loaded, operation, blob)
            self.kernels.mark_launch()
        return {}

    def _allocate(self, size: int) -> int:
        block = torch.empty(size, dtype=torch.uint8, device=self.kernels.device.place)
        if self.kernels.order["is_checked"] and not self.kernels.is_capturing():
            block.fill_(POISON)
        self.kernels.allocations[block.data_ptr()] = block.untyped_storage()
        return int(block.data_ptr())

    def _view(self, layout: Message) -> torch.Tensor:
        tensor = torch.empty(
            0, dtype=dtype_named(TYPE_NAMES[layout["type"]]), device=self.kernels.device.place
        )
        if 0 in layout["sizes"]:
            return tensor.new_empty(layout["sizes"])
        for storage in (*self.arguments.storages, *self.kernels.allocations.values()):
            if 0 <= (offset := layout["address"] - storage.data_ptr()) < storage.nbytes():
                return tensor.set_(
                    storage, offset // tensor.element_size(), layout["sizes"], layout["strides"]
                )
        raise Gap("the extension makes a tensor of memory that it was given in an earlier call")

    def _decode(self, items: Iterator[Any]) -> Any:
        item = next(items, None)
        if not isinstance(item, dict):
            return item
        if "list" in item:
            return [self._decode(items) for _ in range(item["list"])]
        if "tuple" in item:
            return tuple(self._decode(items) for _ in range(item["tuple"]))
        return float(item["real"]) if "real" in item else self._view(item)
