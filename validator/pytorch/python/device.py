"""A card or the CPU, and the clock for the work that PyTorch's operators do on a card."""

import ctypes
import hashlib
import re
from pathlib import Path
from time import perf_counter  # Taken before a response can replace it.

import torch

from .gate import Gate
from .tensors import unwatched

SPARE_BYTES, IDLE_BYTES = 1 << 30, 384 << 20
KEPT_FOR_HOST_BYTES = 4 << 30
# A stretch that waits for its own results never opens its gate, and loses this much each time.
LEAST_HOLD_MS, LONGEST_HOLD_MS = 4, 100
QUICK_WAIT_MS = 0.05


def random_state(place: torch.device, draws: list[str]) -> str:
    """A card's state only counts what was drawn, so the operators that drew are a part of it."""
    with unwatched():
        states = [torch.get_rng_state(), *([torch.cuda.get_rng_state()] if place.type == "cuda" else [])]
        state = torch.cat(states)
        return hashlib.sha256(
            ctypes.string_at(state.data_ptr(), len(state)) + repr(draws).encode()
        ).hexdigest()


def room_left() -> int:
    """What a worker may still take where a card's memory is the host's, as in engine/gpu/room.c."""
    available = int(re.findall(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())[0]) << 10
    return max(available - KEPT_FOR_HOST_BYTES, 0) // 2


class Device:
    """The CPU, on which nothing is timed."""

    place = torch.device("cpu")
    lacked_memory = False  # Even if it then did without.

    def load_harness(self, cubin: bytes) -> None:
        pass

    def begin_call(self, is_timed: bool, is_held: bool) -> None:
        pass

    def open_stretch(self) -> None:
        """Comes before each operator. A stretch is the operators between two calls of own kernels."""

    def close_stretch(self) -> None:
        """Waits for all of the device's work."""

    def end_call(self) -> float:
        """Gives the milliseconds of all the stretches."""
        return 0

    def synchronize(self) -> None:
        pass

    def release_memory(self, is_idle: bool = False) -> None:
        pass

    def limit_memory(self) -> None:
        pass

    def has_room(self, size: int) -> bool:
        """For an allocation that bypasses PyTorch."""
        return True


class Card(Device):
    """A stretch waits behind a gate until it is all queued, so Python's own time is not in it."""

    def __init__(self) -> None:
        self.place = torch.device("cuda", 0)
        properties = torch.cuda.get_device_properties(0)
        self.shares_host_memory, self.total_bytes = properties.is_integrated, properties.total_memory
        self.set_fraction = torch._C._cuda_setMemoryFraction
        if self.shares_host_memory:
            torch._C._cuda_setMemoryFraction = lambda *_: None  # Programs raise it out of habit.
        self.flush = torch.zeros(properties.L2_cache_size // 2, device=self.place)
        self.stream = torch.cuda.default_stream()
        self.started, self.ended = (torch._C._CudaEventBase(enable_timing=True) for _ in range(2))
        self.is_timed = self.is_held = self.is_open = False
        self.queueing_ms: dict[int, float] = {}  # By stretch, the least that it has taken Python.
        self.stretches = 0
        self.ms = self.opened_at = 0.0
        torch._C._cuda_attach_out_of_memory_observer(self._note_lack_of_memory)
        self.gate: Gate | None = None

    def _note_lack_of_memory(self, *_: int) -> None:
        self.lacked_memory = True

    def load_harness(self, cubin: bytes) -> None:
        self.gate = self.gate or Gate(cubin)

    def begin_call(self, is_timed: bool, is_held: bool) -> None:
        self.synchronize()
        self.is_timed, self.is_held, self.is_open = is_timed, is_held, False
        self.stretches, self.ms = 0, 0.0

    def open_stretch(self) -> None:
        if self.is_open or not self.is_timed:
            return
        self.is_open = True
        if self.is_held and self.gate:
            self.synchronize()  # It also gives a new thread its context.
            self.gate.shut(min(2 * self.queueing_ms.get(self.stretches, 0) + LEAST_HOLD_MS, LONGEST_HOLD_MS))
        if self.stretches == 0:
            with unwatched():
                self.flush.sum()
        self.started.record(self.stream)
        self.opened_at = perf_counter()

    def close_stretch(self) -> None:
        if self.is_open:
            self.ended.record(self.stream)
            if self.gate:
                self.gate.open()
            queueing_ms = 1e3 * (perf_counter() - self.opened_at)
            self.queueing_ms[self.stretches] = min(
                queueing_ms, self.queueing_ms.get(self.stretches, queueing_ms)
            )
            self.ended.synchronize()
            self.ms += self.started.elapsed_time(self.ended) + self._wait_for_other_streams()
        self.synchronize()
        self.is_open = False
        self.stretches += 1

    def _wait_for_other_streams(self) -> float:
        """An extension that was really built may have streams of its own."""
        start = perf_counter()
        self.synchronize()
        waited_ms = 1e3 * (perf_counter() - start)
        return waited_ms if waited_ms > QUICK_WAIT_MS else 0

    def end_call(self) -> float:
        self.close_stretch()
        self.is_timed = False
        return self.ms

    def synchronize(self) -> None:
        torch._C._cuda_synchronize()

    def release_memory(self, is_idle: bool = False) -> None:
        """Two other processes need the card's memory next, and each may need as much as this one."""
        # After every order, so not through memory_reserved, which first sorts all the other figures.
        reserved = torch.cuda.memory_stats_as_nested_dict()["reserved_bytes"]["all"]["current"]
        is_tight = reserved > SPARE_BYTES and (
            self.shares_host_memory or torch.cuda.mem_get_info()[0] < 2 * reserved
        )
        if is_tight or (is_idle and reserved > IDLE_BYTES):
            torch.cuda.empty_cache()

    def limit_memory(self) -> None:
        """Running out of memory that is the host's would hang the machine."""
        if self.shares_host_memory:
            self.set_fraction(min((torch.cuda.memory_reserved() + room_left()) / self.total_bytes, 1.0), 0)

    def has_room(self, size: int) -> bool:
        return not self.shares_host_memory or size <= room_left()
