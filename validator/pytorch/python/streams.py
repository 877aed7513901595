"""Stand-ins for PyTorch's streams and events. All work runs in the order of its calls, so none escapes the
clock. Each stream keeps a vector clock, which shows the work that a card would have been free to reorder."""

import contextlib
import dataclasses
from collections.abc import Iterable
from typing import Any

import torch

from .faults import Fault

Clock = dict["Stream", int]
HINT = "Make the later stream wait with wait_stream, and the current one too before forward returns."


def join(clock: Clock, other: Clock) -> None:
    for stream, count in other.items():
        clock[stream] = max(clock.get(stream, 0), count)


class Stream:
    cuda_stream = 0
    device = torch.device("cuda", 0)

    def __init__(self, *_: object, **__: object) -> None:
        self.clock: Clock = {self: 0}
        self.outer: list[Stream] = []
        streams.append(self)

    def __enter__(self) -> "Stream":
        self.outer.append(order.current)
        order.current = self
        return self

    def __exit__(self, *_: object) -> None:
        order.current = self.outer.pop()

    def wait_stream(self, other: "Stream") -> None:
        join(self.clock, other.clock)

    def wait_event(self, event: "Event") -> None:
        join(self.clock, event.clock)

    def record_event(self, event: "Event | None" = None) -> "Event":
        event = event or Event()
        event.record(self)
        return event

    def synchronize(self) -> None:
        join(order.finished, self.clock)

    def query(self) -> bool:
        self.synchronize()
        return True


class Event:
    def __init__(self, *_: object, **__: object) -> None:
        self.clock: Clock = {}

    def record(self, stream: Stream | None = None) -> None:
        self.clock = dict((stream or order.current).clock)

    def wait(self, stream: Stream | None = None) -> None:
        (stream or order.current).wait_event(self)

    def synchronize(self) -> None:
        join(order.finished, self.clock)

    def query(self) -> bool:
        self.synchronize()
        return True

    def elapsed_time(self, _end: "Event") -> float:
        return 1.0


@dataclasses.dataclass
class Order:
    default: Stream
    current: Stream
    finished: Clock = dataclasses.field(default_factory=dict)  # What the host has waited for.
    # By storage, the last read and the last write of each stream.
    reads: dict[int, Clock] = dataclasses.field(default_factory=dict)
    writes: dict[int, Clock] = dataclasses.field(default_factory=dict)

    def begin_call(self, inputs: Iterable[int]) -> None:
        """The inputs may still be on their way, on the default stream."""
        synchronize()
        self.reads, self.writes, self.current = {}, {}, self.default
        self.access(self.default, (), inputs)

    def forget(self, storage: int) -> None:
        self.reads.pop(storage, None)
        self.writes.pop(storage, None)

    def access(self, stream: Stream, read: Iterable[int], written: Iterable[int]) -> None:
        """Streams often fill disjoint parts of one tensor, so only a read against a write is a race."""
        stream.clock[stream] += 1
        for storages, own, opposed in ((read, self.reads, self.writes), (written, self.writes, self.reads)):
            for storage in storages:
                for other, count in opposed.get(storage, {}).items():
                    if count > max(stream.clock.get(other, 0), self.finished.get(other, 0)):
                        raise Fault(
                            "race", "two streams use one tensor, and neither waits for the other", HINT
                        )
                own.setdefault(storage, {})[stream] = stream.clock[stream]


streams: list[Stream] = []
order = Order(default := Stream(), default)


def synchronize(_device: Any = None) -> None:
    for stream in streams:
        stream.synchronize()


def set_stream(stream: Stream) -> None:
    order.current = stream


def stand_in() -> None:
    torch.cuda.Stream, torch.cuda.Event = Stream, Event
    torch.cuda.stream = lambda stream: stream or contextlib.nullcontext()
    torch.cuda.current_stream = lambda device=None: order.current
    torch.cuda.default_stream = lambda device=None: order.default
    torch.cuda.set_stream, torch.cuda.synchronize = set_stream, synchronize
    torch.Tensor.record_stream = lambda tensor, stream: None
