"""One call of a model, as both workers make it."""

import os
import sys
import time
import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from .device import Device
from .faults import Fault
from .inputs import Inputs, sample, tensors_in
from .link import Message

WATCHED_INPUT_ELEMENTS = 1 << 20
PROBE_ELEMENTS = 4096
clock = time.perf_counter  # Taken before a response can replace it.


@dataclass
class Call:
    outputs: list[torch.Tensor]  # Flat samples.
    shapes: list[list[int]]
    probes: list[torch.Tensor]  # In a checked call, samples at places that never change.
    changed: list[int]  # The numbers of the inputs that it wrote to.
    timing: Message


def run_source(source: str, name: str) -> types.ModuleType:
    """Triton and TorchScript read a function's text, so the module has a file."""
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = os.path.abspath(f"{name}.py")
    with open(module.__file__, "w", encoding="utf-8") as file:
        file.write(source)
    exec(compile(source, module.__file__, "exec", dont_inherit=True), vars(module))
    return module


def outputs_of(result: Any, place: torch.device) -> list[torch.Tensor]:
    outputs = [torch.tensor(result, device=place)] if isinstance(result, int | float) else tensors_in(result)
    for output in outputs:
        if type(output) not in (torch.Tensor, torch.nn.Parameter):
            message = (
                f"forward returns a {type(output).__name__}, which could put off its work until it is read"
            )
            raise Fault("wrong_output", message, "Return plain tensors.")
        if output.is_meta or output.layout != torch.strided:
            raise Fault("wrong_output", "forward returns a sparse tensor, or one with no data")
    return [output.to(place) for output in outputs]


def call_model(model: Callable[..., Any], inputs: Inputs, device: Device, order: Message) -> Call:
    """The inputs arrive behind the gate, and the outputs are read straight after the end. So work that
    starts early or ends late, on another stream or thread, gives a wrong answer instead of a short time."""
    seed = order["seed"]

    def watched() -> list[torch.Tensor]:
        items = inputs.items if order["is_checked"] else []
        return [sample(item.placed, WATCHED_INPUT_ELEMENTS, seed).view(torch.uint8) for item in items]

    inputs.choose(order["inputs"], seed)
    torch.manual_seed(seed)
    device.hold(order["gate_ms"])
    inputs.place()
    before = watched()
    device.start_clock(flushes=not order["is_checked"])
    start = clock()
    result = model(*inputs.values)
    host_ms = 1e3 * (clock() - start)
    device.stop_clock()
    outputs = outputs_of(result, device.place)
    samples = [sample(output, order["most"], seed) for output in outputs]
    timing = {"host_ms": host_ms, **device.read_clock()}
    changed = [
        number for number, (old, new) in enumerate(zip(before, watched(), strict=True)) if not old.equal(new)
    ]
    probes = [sample(output, PROBE_ELEMENTS, 0) for output in outputs if order["is_checked"]]
    return Call(samples, [list(output.shape) for output in outputs], probes, changed, timing)
