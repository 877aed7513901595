"""The worker that runs the problem, and the only one that sees the expected outputs."""

import copy
from typing import Any

import torch

from .calls import Call, call_model, outputs_of
from .device import Device
from .faults import Fault, Gap, answer_for, describe, is_failure_of_card, is_out_of_memory
from .inputs import Inputs, map_tensors, sample
from .link import Message
from .parcels import Post
from .problem import pose
from .tolerance import Tolerance, compare, tolerance_of, widen

MAY_USE_TF32 = (torch.nn.modules.conv._ConvNd, torch.nn.RNNBase)
SPARE_BYTES = 1 << 30


def in_float64(value: Any) -> Any:
    return map_tensors(
        lambda tensor: tensor.double() if tensor.is_floating_point() else tensor.clone(), value
    )


def float64_twin(model: Any) -> Any:
    if not isinstance(model, torch.nn.Module):
        return model
    twin = copy.deepcopy(model).double()
    for module in twin.modules():
        loose = {name: value for name, value in vars(module).items() if isinstance(value, torch.Tensor)}
        vars(module).update(in_float64(loose))
    return twin


def random_state(place: torch.device) -> torch.Tensor:
    return torch.cat([torch.get_rng_state(), *([torch.cuda.get_rng_state()] if place.type == "cuda" else [])])


class Reference:
    def __init__(self, device: Device, post: Post) -> None:
        self.device, self.post = device, post
        self.call = Call([], [], [], [], {})
        self.exact: list[torch.Tensor | None] = []
        self.tolerances: list[Tolerance] = []
        self.usual_tolerances: list[Tolerance] = []  # For the timed runs, which have no float64 twin.
        self.first_probes: list[torch.Tensor] = []
        self.is_random = self.is_undefined = False

    def carry_out(self, order: Message) -> Message:
        try:
            answer: Message = getattr(self, order["order"])(order)
            return answer
        except (Exception, Fault, SystemExit) as error:
            if is_failure_of_card(error):
                return {"error": describe(error)}
            if is_out_of_memory(error):
                return answer_for(
                    Gap("the problem is too large for this machine", "no_engine_for_sizes"), False
                )
            if order["order"] == "expect":
                return {"failure": describe(error)}
            gap = (
                error if isinstance(error, Gap) else Gap(f"the reference fails: {describe(error)}", "no_task")
            )
            return answer_for(gap, False)

    def pose(self, order: Message) -> Message:
        problem = pose(order["source"], order["sizes"] or {}, order["seed"], self.device.place)
        self.model, self.is_kernelbot = problem.model, problem.constructor_arguments is None
        self.inputs = Inputs(problem.inputs, self.device.place)
        self.post.send_value((problem.constructor_arguments, problem.inputs))
        return {"input_bytes": sum(item.base.nbytes for item in self.inputs.items)}

    def share_weights(self, _: Message) -> Message:
        self.post.send_value({} if self.is_kernelbot else dict(self.model.state_dict()))
        return {}

    def expect(self, order: Message) -> Message:
        self.post.pieces.clear()
        self.is_undefined = False
        answer = self._expect_exactly(order) if order["is_checked"] else self._expect_timed(order)
        return {**answer, "sample_bytes": sum(output.nbytes for output in self.call.outputs)}

    def _expect_timed(self, order: Message) -> Message:
        self.call = call_model(self.model, self.inputs, self.device, order)
        self.exact = [None] * len(self.call.outputs)
        self.tolerances = self.usual_tolerances
        sizes = zip(self.call.outputs, self.call.shapes, strict=True)
        output_bytes = sum(output.element_size() * torch.Size(shape).numel() for output, shape in sizes)
        return {**self.call.timing, "output_bytes": output_bytes}

    def _expect_exactly(self, order: Message) -> Message:
        exact = self._run_in_float64(order)
        self.call = call_model(self.model, self.inputs, self.device, order)
        outputs, after = self.call.outputs, random_state(self.device.place)
        torch.manual_seed(order["seed"])
        self.is_random |= not after.equal(random_state(self.device.place))
        is_usable = not self.is_random and [len(item) for item in exact] == [len(item) for item in outputs]
        self.exact = list(exact) if is_usable else [None] * len(outputs)
        self.tolerances = [
            tolerance_of(output, twin, self._may_use_tf32())
            for output, twin in zip(outputs, self.exact, strict=True)
        ]
        finite = [widen(output).isfinite() for output in outputs]
        if order["inputs"] in ("plain", "jittered"):
            if not any(bool(part.any()) for part in finite):
                raise Gap("its output has no finite element")
            self.usual_tolerances = [tolerance.doubled() for tolerance in self.tolerances]
        elif order["inputs"] != "nudged":
            self.is_undefined = not all(bool(part.all()) for part in finite)
        self._free_memory()
        return {"is_undefined": self.is_undefined, "has_moved": not self.is_undefined and self._has_moved()}

    def _run_in_float64(self, order: Message) -> list[torch.Tensor]:
        """Empty when the model cannot do that. The twin goes first, before the model's state changes."""
        self.inputs.choose(order["inputs"], order["seed"])
        self.inputs.place()
        try:
            outputs = outputs_of(float64_twin(self.model)(*in_float64(self.inputs.values)), self.device.place)
            return [widen(sample(output, order["most"], order["seed"])) for output in outputs]
        except Exception:
            return []

    def _may_use_tf32(self) -> bool:
        has_modules = self.device.place.type == "cuda" and isinstance(self.model, torch.nn.Module)
        return has_modules and any(isinstance(module, MAY_USE_TF32) for module in self.model.modules())

    def _has_moved(self) -> bool:
        """Whether the first case's answer would fail in this one."""
        self.first_probes = self.first_probes or self.call.probes
        return any(
            first.shape != probe.shape
            or bool(tolerance.is_off((widen(first) - widen(probe)).abs(), widen(probe)).any())
            for first, probe, tolerance in zip(
                self.first_probes, self.call.probes, self.tolerances, strict=False
            )
        )

    def _free_memory(self) -> None:
        if self.device.place.type == "cuda" and torch.cuda.memory_reserved() > SPARE_BYTES:
            torch.cuda.empty_cache()

    def compare(self, order: Message) -> Message:
        """The order's members come from the response, and may be anything."""
        if self.is_undefined:
            return {"agrees": True}
        wanted = [
            {"dtype": str(output.dtype), "shape": shape}
            for output, shape in zip(self.call.outputs, self.call.shapes, strict=True)
        ]
        if order["outputs"] != wanted:
            return {"message": f"forward returns {order['outputs']}, and should return {wanted}"[:600]}
        try:
            results = [self._compare_output(number) for number in range(len(wanted))]
        except IndexError:
            return {"message": "the response does not deliver its outputs"}
        worst = min(results, key=lambda result: ("agrees" in result, -result["relative_error"]))
        changed = order["changed"] if isinstance(order["changed"], list) else []
        spoilt = [number for number in changed if number not in self.call.changed]
        if "agrees" in worst and spoilt:
            message = f"forward writes to its input {spoilt[0]}, which the reference leaves alone"
            return {"changes_input": True, "message": message, "hint": "Write the result to a new tensor."}
        return {**worst, "is_random": self.is_random}

    def _compare_output(self, number: int) -> Message:
        output = self.call.outputs[number]
        got = self.post.take_tensor(output.dtype, len(output))
        return compare(got, output, self.exact[number], self.tolerances[number], self.call.shapes[number])
