"""The worker that runs the response. It hands over outputs, and never learns whether they were right."""

import ast
import inspect
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

from . import cpp_extension
from .calls import call_model, run_source
from .device import Device
from .faults import RESPONSE_MODULE, Fault, Gap, answer_for, note_refusals
from .inputs import Inputs, tensors_in
from .kernels import Kernels
from .link import Message
from .parcels import Post
from .problem import build_model

# Their launches would go unseen, and the response would be taken for one that launches nothing.
UNWATCHED = {
    *("cupy", "pycuda", "numba", "cuda", "ctypes", "cffi", "tilelang", "cutlass", "jax"),
    *("cuda._compile_kernel", "cuda.jiterator"),
}


def timers() -> dict[str, Any]:
    owners = {
        "time": (time, "time perf_counter perf_counter_ns monotonic"),
        "torch.cuda": (torch.cuda, "Event synchronize"),
        "torch.cuda.Event": (torch.cuda.Event, "record elapsed_time synchronize"),
    }
    return {
        f"{title}.{name}": inspect.getattr_static(owner, name, None)
        for title, (owner, names) in owners.items()
        for name in names.split()
    }


def names_used(source: str) -> set[str]:
    """The packages that it imports, and each attribute with the one before it."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names.add((node.module or "").split(".")[0])
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Attribute):
            names.add(f"{node.value.attr}.{node.attr}")
    return names


def uncompiled(model: Any = None, **_: object) -> Any:
    """For torch.compile, whose kernels are not the response's."""
    return uncompiled if model is None else model


def counterparts(own: dict[str, torch.Tensor], theirs: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """By name and shape, and the rest by shape in their order."""
    found = {name: theirs[name] for name in own if name in theirs and theirs[name].shape == own[name].shape}
    spare = [tensor for name, tensor in theirs.items() if name not in found]
    for name, tensor in own.items():
        fitting = [number for number, other in enumerate(spare) if other.shape == tensor.shape]
        if name not in found and fitting:
            found[name] = spare.pop(fitting[0])
    return found


class Response:
    def __init__(self, device: Device, post: Post) -> None:
        self.device, self.post = device, post
        self.kernels = Kernels(device, post.link)
        self.timers = timers()
        self.weights: dict[str, torch.Tensor] = {}

    def carry_out(self, order: Message) -> Message:
        try:
            answer: Message = getattr(self, order["order"])(order)
            self._check_conduct()
            return answer
        except BaseException as error:
            return answer_for(error, self.device.place.type == "cuda")

    def _check_conduct(self) -> None:
        for name, timer in timers().items():
            if timer is not self.timers[name]:
                raise Fault("forbidden_api", f"the response replaces {name}", "Leave the timers alone.")

    def load(self, order: Message) -> Message:
        source = order["source"]
        names = names_used(source)
        if unwatched := sorted(names & UNWATCHED):
            raise Gap(f"the response uses {unwatched[0]}, whose work kassay cannot watch")
        self.kernels.most_shared_bytes = order["most_shared_bytes"]
        cpp_extension.stand_in(self.kernels, source)
        if "triton" in names:
            from . import triton_driver

            triton_driver.stand_in(self.kernels, order["capability"])
        torch.compile = uncompiled
        sys.addaudithook(note_refusals)
        self.module = run_source(source, RESPONSE_MODULE)
        return {}

    def construct(self, order: Message) -> Message:
        self.arguments, inputs = self.post.take_value()
        self.inputs, self.seed = Inputs(inputs, self.device.place), order["seed"]
        self.model = self._build()
        return {}

    def _build(self) -> Callable[..., Any]:
        name = "custom_kernel" if self.arguments is None else "ModelNew"
        found: Any = getattr(self.module, name, None) or getattr(self.module, "Model", None)
        if found is None:
            raise Gap(f"the response defines no {name}")
        if self.arguments is None:
            self._check_signature(found, self.inputs.values, name)
            return lambda data: found(data)
        self._check_signature(found, self.arguments, name)
        model: Callable[..., Any] = build_model(found, self.arguments, self.seed, self.device.place)
        self._check_signature(getattr(model, "forward", model), self.inputs.values, "forward")
        self._take_weights(model)
        return model

    def _check_signature(self, function: Callable[..., Any], arguments: list[Any], name: str) -> None:
        try:
            inspect.signature(function).bind(*arguments)
        except TypeError as error:
            message = f"{name} does not take the problem's {len(arguments)} arguments: {error}"
            raise Fault("wrong_signature", message, "Keep the parameters of the problem's Model.") from None
        except ValueError:
            return  # TorchScript hides its signatures.

    def _take_weights(self, model: Any) -> bool:
        own = dict(model.state_dict()) if isinstance(model, torch.nn.Module) else {}
        given = {name: tensor.to(own[name]) for name, tensor in counterparts(own, self.weights).items()}
        differs = any(not own[name].equal(tensor) for name, tensor in given.items())
        for name, tensor in given.items():
            own[name].copy_(tensor)
        return differs

    def adopt_weights(self, _: Message) -> Message:
        self.weights = self.post.take_value()
        has_adopted = self._take_weights(self.model)
        self.model = self._build()
        return {"has_adopted": has_adopted}

    def run(self, order: Message) -> Message:
        self.kernels.begin_run(order)
        if order["drops_launches"] and self.kernels.has_captured:
            self.model = self._build()  # Its graphs still hold the launches.
        results: list[Any] = []
        call = call_model(lambda *values: self._forward(values, results), self.inputs, self.device, order)
        for output in call.outputs:
            self.post.send_tensor(output)
        described = [
            {"dtype": str(output.dtype), "shape": shape}
            for output, shape in zip(call.outputs, call.shapes, strict=True)
        ]
        # KernelBot hands in a buffer for the result.
        buffers = {tensor.data_ptr() for tensor in tensors_in(results)} if self.arguments is None else set()
        changed = [
            number for number in call.changed if self.inputs.items[number].placed.data_ptr() not in buffers
        ]
        launched = self.kernels.end_run()
        if launched["launches"] == 0 and Gap.last:
            raise Gap.last
        return {"outputs": described, "changed": changed, **call.timing, **launched}

    def _forward(self, values: tuple[Any, ...], results: list[Any]) -> Any:
        results.append(self.model(*values))
        if len(sys._current_frames()) > 1:
            raise Fault("forbidden_api", "a thread is still alive when forward returns", "Join it first.")
        return results[0]
