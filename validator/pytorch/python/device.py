"""What the workers need of a card, or of the CPU in its place."""

from typing import Protocol

import torch

from .link import Message


class Device(Protocol):
    place: torch.device

    def facts(self) -> Message: ...

    def hold(self, ms: float) -> None:
        """Keeps the stream waiting, so that what follows is all queued before any of it runs."""

    def start_clock(self, flushes: bool) -> None: ...

    def stop_clock(self) -> None: ...

    def read_clock(self) -> Message:
        """Waits for all of the device's work."""

    def read(self, address: int, size: int) -> bytes: ...

    def write(self, address: int, data: bytes) -> None: ...
