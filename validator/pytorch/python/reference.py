"""The worker that runs the problem. Only it and the judge ever see an expected output."""

import copy
import dataclasses
from collections.abc import Callable
from typing import Any

import torch

from .device import Device, random_state
from .faults import Fault, Gap, answer_for, describe, is_failure_of_card, is_out_of_memory
from .hollow import TooManyOperators, become_hollow
from .inputs import ENLARGING, PROBED_ELEMENTS, Inputs, holds_reals, is_narrow
from .link import Message
from .outputs import described, flattened, outputs_of
from .problem import Problem, seed_everything
from .shelf import Shelf
from .sizing import held_bytes
from .tensors import CHUNK_ELEMENTS, distinct_bytes, map_tensors, spread_sample, tensors_in
from .tolerance import ANY_FINITE, Tolerance, tolerance_of
from .work import Tracer, Work

MAY_USE_TF32 = (torch.nn.modules.conv._ConvNd, torch.nn.RNNBase)


def in_float64(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to(torch.float64 if tensor.is_floating_point() else None, copy=True)


def rounded_again(tensor: torch.Tensor) -> torch.Tensor:
    """In float64, with the error of a kernel that first scales it in its own type, as attention may."""
    factor = 0.7  # Any that is no power of two.
    return in_float64(tensor * factor) / factor if holds_reals(tensor) else in_float64(tensor)


def float64_twin(model: Any) -> Any:
    if not isinstance(model, torch.nn.Module):
        return model
    twin = copy.deepcopy(model).double()
    for module in twin.modules():
        loose = {name: value for name, value in vars(module).items() if isinstance(value, torch.Tensor)}
        vars(module).update(map_tensors(in_float64, loose))
    return twin


def count_not_finite(outputs: list[torch.Tensor]) -> int:
    """A finite sum shows that there are none, in a tenth of the time."""
    reals = [output for output in outputs if output.is_floating_point()]
    doubted = [output for output in reals if output.element_size() < 4 or not output.sum().isfinite()]
    chunks = (chunk for output in doubted for chunk in output.split(CHUNK_ELEMENTS))
    return sum(
        int((~(chunk if chunk.element_size() > 1 else chunk.float()).isfinite()).sum()) for chunk in chunks
    )


def answer_for_problem(error: BaseException) -> Message:
    """Whatever goes wrong in a problem is no fault of the response."""
    if is_failure_of_card(error):
        return {"error": describe(error)}
    if is_out_of_memory(error) or isinstance(error, TooManyOperators):
        error = Gap("the problem is too large for this machine", "no_engine_for_sizes")
    elif not isinstance(error, Gap):
        error = Gap(f"the reference fails: {describe(error)}", "no_task")
    return answer_for(error, False)


class Reference:
    def __init__(self, device: Device, shelf: Shelf) -> None:
        self.device, self.shelf = device, shelf
        self.inputs = Inputs()
        self.usual_tolerances: list[Tolerance] = []  # For the timed runs, which have no float64 twin.
        self.first_probes: list[torch.Tensor] = []
        self.usual_not_finite = 0
        self.has_narrow_exp = False  # The inputs have 16 bits, and the model takes an exponential.

    def answer_for(self, error: BaseException) -> Message:
        return answer_for_problem(error)

    def pose(self, order: Message) -> Message:
        self.device.lacked_memory = False
        if order["is_hollow"]:
            become_hollow()
        self.problem = Problem(order["posing"], self.device.place)
        return self.rebuild(order)

    def rebuild(self, _: Message) -> Message:
        self.model = self.problem.reference()
        return {}

    def expect(self, order: Message) -> Message:
        self.shelf.clear()
        self.account: Message = {"changed": [], "work": Work().message(), "random_state": None, "ms": 0}
        answer: Message = {"account": self.account, "outputs": [], "undefined": None, "has_moved": False}
        answer |= {"input_bytes": 0, "output_bytes": 0, "weight_bytes": held_bytes(self.model, [])}
        if order["pattern"] == "huge" and not self.has_narrow_exp:
            answer["undefined"] = "the problem takes no exponential of 16-bit inputs"
        else:
            self.inputs.renew(self.problem.inputs(order["seed"]), order["pattern"], order["seed"])
            answer["input_bytes"] = held_bytes(None, self.inputs.values)
            answer |= self._try_case(order)
        self.account["lacked_memory"] = self.device.lacked_memory
        self.device.release_memory()
        return answer

    def _try_case(self, order: Message) -> Message:
        way = {"checked": self._expect_exactly, "timed": self._expect_timed, "sampled": self._weigh}
        try:
            return way[order["mode"]](order)
        except (Exception, Fault) as error:
            if order["pattern"] in ("plain", "jittered") or is_out_of_memory(error):
                raise
            return {"undefined": f"the reference fails: {describe(error)}"}

    def _call(self, order: Message) -> tuple[Any, Message]:
        seed_everything(order["seed"])
        before = random_state(self.device.place, [])
        with Tracer() as tracer:
            result = self.model(*self.inputs.values)
        self.account["work"] = tracer.work.message()
        self.has_narrow_exp |= tracer.takes_exp and any(map(is_narrow, self.inputs.tensors))
        if random_state(self.device.place, []) != before:
            self.account["random_state"] = random_state(self.device.place, tracer.draws)
        return result, {"output_bytes": sum(map(distinct_bytes, tensors_in(result)))}

    def _weigh(self, order: Message) -> Message:
        return self._call(order)[1]

    def _expect_timed(self, order: Message) -> Message:
        seed_everything(order["seed"])
        self.device.begin_call(is_timed=True, is_held=order["is_held"])
        self.device.open_stretch()
        result = self.model(*self.inputs.values)
        self.account["ms"] = self.device.end_call()
        outputs = outputs_of(result, self.device.place)
        return self._offer(outputs, list(map(flattened, outputs)), self.usual_tolerances)

    def _expect_exactly(self, order: Message) -> Message:
        """Large inputs magnify one more rounding before an exponential, and a second twin shows how far."""
        pattern = order["pattern"]
        exact = self._run_twin(order, in_float64)
        is_magnified = self.has_narrow_exp and pattern in ENLARGING
        shaken = self._run_twin(order, rounded_again) if is_magnified else []
        before = self.inputs.fingerprints()
        result, answer = self._call(order)
        outputs = outputs_of(result, self.device.place)
        flats = list(map(flattened, outputs))
        if undefined := self._why_undefined(pattern, flats):
            return {"undefined": undefined}
        exact = [] if self.account["random_state"] else self._usable(exact, flats)
        tolerances = self._tolerances(pattern, flats, exact, self._usable(shaken, flats))
        if pattern in ("plain", "jittered"):
            self.usual_tolerances = [tolerance.doubled() for tolerance in tolerances]
        expected = [twin.to(flat.dtype) for twin, flat in zip(exact, flats, strict=False)] or flats
        self.account["changed"] = self.inputs.changed_since(before)
        answer["has_moved"] = self._has_moved(flats, tolerances)
        return answer | self._offer(outputs, expected, tolerances)

    def _tolerances(
        self, pattern: str, flats: list[torch.Tensor], exact: list[torch.Tensor], shaken: list[torch.Tensor]
    ) -> list[Tolerance]:
        if pattern == "huge":
            return [ANY_FINITE] * len(flats)
        allows_tf32 = self._allows_tf32()
        is_rough = allows_tf32 and self.device.place.type == "cuda"
        pairs = zip(flats, exact or [None] * len(flats), strict=True)
        tolerances = [tolerance_of(*pair, is_rough, allows_tf32) for pair in pairs]
        for number, pair in enumerate(zip(shaken, exact, strict=False)):
            tolerances[number] = tolerances[number].widened(tolerance_of(*pair, is_rough))
        return tolerances

    def _offer(
        self, outputs: list[torch.Tensor], expected: list[torch.Tensor], tolerances: list[Tolerance]
    ) -> Message:
        self.shelf.hold([flat.view(torch.uint8) for flat in expected])
        listed = zip(outputs, expected, tolerances, strict=True)
        return {"outputs": [{"form": described(a, b), **dataclasses.asdict(limit)} for a, b, limit in listed]}

    def _run_twin(self, order: Message, widen: Callable[[torch.Tensor], torch.Tensor]) -> list[torch.Tensor]:
        """Empty when the model cannot run in float64. It goes first, before the model's state changes."""
        seed_everything(order["seed"])
        try:
            result = float64_twin(self.model)(*map_tensors(widen, self.inputs.values))
            return list(map(flattened, outputs_of(result, self.device.place)))
        except Exception as error:
            self.device.lacked_memory |= is_out_of_memory(error)
            return []

    def _usable(self, exact: list[torch.Tensor], flats: list[torch.Tensor]) -> list[torch.Tensor]:
        """A twin that does not overflow where the reference does poses another problem."""
        is_alike = list(map(len, exact)) == list(map(len, flats))
        return exact if is_alike and count_not_finite(exact) == count_not_finite(flats) else []

    def _why_undefined(self, pattern: str, flats: list[torch.Tensor]) -> str | None:
        not_finite = count_not_finite(flats)
        if pattern == "plain":
            self.usual_not_finite = not_finite
            if not_finite == sum(map(len, flats)):
                raise Gap("the problem's output has no finite element", "no_task")
        is_usual = pattern in ("plain", "jittered", "nudged") or not_finite <= self.usual_not_finite
        return None if is_usual else "the reference overflows or gives NaN"

    def _allows_tf32(self) -> bool:
        """As PyTorch does: in cuDNN by default, and in matrix products on request."""
        modules = self.model.modules() if isinstance(self.model, torch.nn.Module) else []
        has_cudnn = any(isinstance(module, MAY_USE_TF32) for module in modules)
        return (has_cudnn and torch.backends.cudnn.conv.fp32_precision == "tf32") or bool(
            torch.backends.cuda.matmul.fp32_precision == "tf32"
        )

    def _has_moved(self, flats: list[torch.Tensor], tolerances: list[Tolerance]) -> bool:
        """Whether the first case's answer would fail in this one."""
        probes = [spread_sample(flat, 16 * PROBED_ELEMENTS).clone() for flat in flats]
        self.first_probes = self.first_probes or probes
        return any(
            first.shape != probe.shape or tolerance.count_off(first, probe) > 0
            for first, probe, tolerance in zip(self.first_probes, probes, tolerances, strict=False)
        )
