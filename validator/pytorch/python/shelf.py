"""The buffers that the judge can read and write, by number. Its end is judge/python/moves.h."""

import types
from collections.abc import Callable

import torch

from .device import Device
from .link import Message
from .tensors import TYPES, unwatched

POISON = 0xFF


class Shelf:
    def __init__(self, device: Device, map_window: Callable[[int], int]) -> None:
        self.device, self.map_window = device, map_window
        self.buffers: dict[int, torch.Tensor] = {}
        self.window: torch.Tensor | None = None

    def clear(self) -> None:
        self.buffers = {}

    def hold(self, buffers: list[torch.Tensor]) -> None:
        self.buffers = dict(enumerate(buffers))

    def buffer(self, number: int, size: int, is_hollow: bool = False) -> torch.Tensor:
        if number not in self.buffers:
            place = "meta" if is_hollow else self.device.place
            self.buffers[number] = torch.empty(size, dtype=torch.uint8, device=place)
        return self.buffers[number]

    def tensor(self, layout: Message) -> torch.Tensor:
        """A buffer that the judge has not written is hollow."""
        with unwatched():
            storage = self.buffer(layout["buffer"], layout["bytes"], layout["bytes"] > 0).untyped_storage()
            tensor = torch.empty(0, dtype=TYPES[layout["type"]], device=storage.device)
            return tensor.set_(storage, layout["offset"], layout["sizes"], layout["strides"])

    def open_window(self, order: Message) -> Message:
        """Memory of the card that the judge maps too. Without it, the bytes go through the socket."""
        if address := self.map_window(order["bytes"]):
            interface = {"shape": (order["bytes"],), "typestr": "|u1", "data": (address, False), "version": 2}
            self.window = torch.as_tensor(types.SimpleNamespace(__cuda_array_interface__=interface))
        return {"is_open": self.window is not None}

    def move(self, order: Message, blob: bytearray) -> bytearray:
        """The pieces lie one after another in the window, or else in a blob."""
        sizes = [piece["bytes"] for piece in order["pieces"]]
        if self.window is None and not order["is_to_python"]:
            blob = bytearray(sum(sizes))
        with unwatched():
            passage = torch.frombuffer(blob, dtype=torch.uint8) if self.window is None else self.window
            for piece, passing in zip(order["pieces"], passage[: sum(sizes)].split(sizes), strict=True):
                held = self.buffer(piece["buffer"], piece["total"]).narrow(0, piece["offset"], piece["bytes"])
                if order["is_to_python"]:
                    held.copy_(passing)
                else:
                    passing.copy_(held)
            self.device.synchronize()
        return bytearray() if order["is_to_python"] else blob
