"""The worker that runs a response's program. It never learns whether its outputs were right."""

import ast
import contextlib
import inspect
import re
import sys
import time
from typing import Any

import torch

from . import cpp_extension, cute_runtime, entries, graphs, own_operators, streams
from .device import Device, random_state
from .faults import RESPONSE_MODULE, Fault, Gap, answer_for, forgive_folders, note_refusals
from .hollow import Hollow, TooManyOperators
from .inputs import Inputs, fingerprint
from .kernels import OUTPUT_ROLES, Kernels
from .link import Link, Message
from .outputs import described, flattened, outputs_of
from .pretence import pass_for_card
from .problem import Problem, run_source, seed_everything
from .shelf import POISON, Shelf
from .tensors import TYPES, identity_of, tensors_in, unwatched, whole_storage
from .watch import Watch, storages_in
from .weights import adopt_weights
from .work import Work

# Their launches would go unseen, and the response would be taken for one that launches nothing.
UNWATCHED = {
    *("cupy", "pycuda", "numba", "cuda", "ctypes", "cffi", "tilelang", "jax"),
    *("cuda._compile_kernel", "cuda.jiterator"),
}
# CuTe DSL takes its streams from CUDA's bindings, whose types are harmless and whose functions are not.
CUDA_CALL = re.compile(r"\b(cu|cuda|nvrtc)[A-Z]\w*(?<!_t)\s*\(|cuda\.core")
# Each would hide PyTorch's work from the count.
HIDING = (
    "_python_dispatch",
    "TorchDispatch",
    "_dispatch_stack",
    "_ExcludeDispatchKey",
    "_mode_utils",
    __package__,
)
CUT_OFF = ("was never closed", "unterminated triple", "unexpected EOF", "expected an indented block")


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


def names_used(tree: ast.Module) -> set[str]:
    """The packages that it imports and uses, and each attribute with the one before it."""
    names = set()
    read = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            packages = {alias.asname or alias.name.split(".")[0]: alias.name for alias in node.names}
            names |= {package.split(".")[0] for name, package in packages.items() if name in read}
        elif isinstance(node, ast.ImportFrom):
            names.add((node.module or "").split(".")[0])
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Attribute):
            names.add(f"{node.value.attr}.{node.attr}")
    return names


def parse(source: str, ends_response: bool) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError as error:
        is_last_line = (error.lineno or 0) >= source.rstrip().count("\n") + 1
        if ends_response and (is_last_line or any(words in error.msg for words in CUT_OFF)):
            hint = "Keep the reasoning short, and write the whole program."
            raise Fault("truncated", "the response stops in the middle of its Python", hint) from None
        raise
    except (RecursionError, MemoryError, ValueError) as error:
        raise Fault("syntax_error", f"the Python does not parse: {error}") from None


def uncompiled(model: Any = None, **_: object) -> Any:
    """For torch.compile, whose kernels are not the response's."""
    return uncompiled if model is None else model


class Program:
    def __init__(self, device: Device, link: Link, shelf: Shelf) -> None:
        self.device, self.shelf = device, shelf
        self.watch = Watch(device)
        self.kernels = Kernels(device, link, shelf, self.watch)
        self.inputs = Inputs()
        self.problem: Problem | None = None
        self.roles: list[str] = []  # Of a task's arguments.
        self.is_hollow = False
        self.module: Any = None
        streams.stand_in()
        graphs.stand_in(self.watch)
        self.timers = timers()

    def answer_for(self, error: BaseException) -> Message:
        if isinstance(error, TooManyOperators):
            error = Gap("the program calls too many operators to be followed at this size", "service_limit")
        return answer_for(error, self.device.place.type == "cuda")

    def load(self, order: Message) -> Message:
        self.kernels.most_shared_bytes, self.kernels.sm_count = order["most_shared_bytes"], order["sm_count"]
        posing, program = order["problem"]["posing"], order["program"]
        if self.device.place.type == "cpu":
            pass_for_card(program["capability"], order["sm_count"], order["most_shared_bytes"])
        self.is_hollow = order["problem"]["is_hollow"]
        if self.is_hollow:
            Hollow().__enter__()
        self.problem = Problem(posing, self.device.place) if posing else None
        cpp_extension.stand_in(self.kernels, program["source"], program["companion"])
        if program["extension"]:
            self.module = entries.module_of_extension(program["source"], program["extension"], self.problem)
        elif program["source"]:
            self._load_python(program)
        self.watch.follow_reads_back()
        self.watch.follow_threads()
        return {}

    def _load_python(self, program: Message) -> None:
        source = program["source"]
        tree = parse(source, program["ends_response"])
        names = names_used(tree)
        if "cutlass" in names and not CUDA_CALL.search(source):
            names.discard("cuda")
        if unwatched_names := sorted(names & UNWATCHED):
            raise Gap(f"the response uses {unwatched_names[0]}, whose work kassay cannot watch")
        code = ast.unparse(tree)  # Without its comments.
        if hiding := [word for word in HIDING if word and word in code]:
            raise Fault(
                "forbidden_api", f"the response uses {hiding[0]}", "Leave PyTorch's dispatcher alone."
            )
        if "triton" in names:
            from . import triton_driver

            triton_driver.stand_in(self.kernels, program["capability"])
        if "cutlass" in names:
            cute_runtime.stand_in(self.kernels, program["capability"])
        own_operators.stand_in(self.watch)
        torch.compile = uncompiled
        sys.addaudithook(note_refusals)
        forgive_folders()
        # As in KernelBench, the response sees the problem's names.
        given = vars(self.problem.module) if self.problem else {}
        self.module = run_source(
            source, self.problem.resized(tree) if self.problem else tree, RESPONSE_MODULE, given
        )

    def construct(self, order: Message) -> Message:
        """A model that is built from the reference's seed mostly has its weights, and whatever it derives
        from those. The others are handed them."""
        self.watch.provenance.forget_model()
        if self.problem is None:
            self.model: Any = (
                entries.TaskEntry(self.module, self.device.place) if self.module else self.kernels.enter
            )
            return {}
        self.model = entries.model_for_problem(self.module, self.problem, not order["adopts_weights"])
        if order["adopts_weights"] and isinstance(self.model, torch.nn.Module):
            adopt_weights(self.model, self.problem.reference())
        return {}

    def prepare(self, order: Message) -> Message:
        self.shelf.clear()
        self.watch.provenance.follow(order["mode"] == "checked" and self.device.place.type == "cpu")
        if self.problem:
            self.inputs.renew(self.problem.inputs(order["seed"]), order["pattern"], order["seed"])
            entries.require(self.model, "forward", *self.inputs.values)
        else:
            self._take_arguments(order["arguments"], order["mode"] == "sampled")
        self.device.release_memory()
        return {}

    def _take_arguments(self, arguments: list[Message], is_hollow: bool) -> None:
        """The judge then writes the inputs, whose buffers have their arguments' numbers."""

        def value_of(argument: Message) -> Any:
            if argument["role"] in ("size", "scalar"):
                return (
                    argument["value"] if TYPES[argument["type"]].is_floating_point else int(argument["value"])
                )
            place = "meta" if is_hollow else self.device.place
            return torch.empty(argument["shape"], dtype=TYPES[argument["type"]], device=place)

        self.roles = [argument["role"] for argument in arguments]
        self.inputs.place(list(map(value_of, arguments)))
        tensors = {
            at: value for at, value in enumerate(self.inputs.values) if isinstance(value, torch.Tensor)
        }
        self.shelf.buffers = {at: whole_storage(tensor) for at, tensor in tensors.items()}
        self.kernels.given = {identity_of(tensor): at for at, tensor in tensors.items() if is_hollow}
        for at, buffer in self.shelf.buffers.items():
            if self.roles[at] == "output":
                buffer.fill_(POISON)

    def run(self, order: Message) -> Message:
        is_checked, is_sampled = order["mode"] == "checked", order["mode"] == "sampled"
        before = self.inputs.fingerprints() if is_checked else None
        self._begin_call(order)
        with Hollow() if is_sampled and not self.is_hollow else contextlib.nullcontext():
            result = self._forward(order["seed"])
        ms = self.device.end_call()
        self._check_conduct()
        outputs = [] if is_sampled else outputs_of(result, self.device.place)
        flats = list(map(flattened, outputs))
        self.shelf.hold([flat.view(torch.uint8) for flat in flats])
        account = {
            "changed": [] if before is None else self._changed(before, result),
            "work": self.watch.work.message(),
            "random_state": random_state(self.device.place, self.watch.draws) if is_checked else None,
            "ms": ms,
            "lacked_memory": self.device.lacked_memory,
        }
        self.device.release_memory()
        return {
            "account": account,
            "outputs": list(map(described, outputs, flats)),
            "read_back_bytes": self.watch.read_back_bytes,
            "unexplained_bytes": self.watch.provenance.unexplained_bytes,
            "real_launches": self.kernels.real.launches,
        }

    def _begin_call(self, order: Message) -> None:
        self.watch.work, self.watch.draws, self.watch.read_back_bytes = Work(), [], 0
        self.watch.provenance.begin_call(self.inputs.values)
        self.watch.poisons = order["mode"] == "checked"
        given = zip(self.roles, self.inputs.values, strict=False)
        self.watch.unwritten = {identity_of(value) for role, value in given if role == "output"}
        self.kernels.real.launches, self.kernels.real.drops_launches = 0, order["drops_launches"]
        streams.order.begin_call(storages_in(self.inputs.tensors))
        self.device.begin_call(order["mode"] == "timed", order["is_held"])
        if self.kernels.real.are_loaded:
            self.device.open_stretch()

    def _forward(self, seed: int) -> Any:
        seed_everything(seed)
        with self.watch:
            result = (
                self.model(*self.inputs.values)
                if self.problem
                else self.model(self.roles, self.inputs.values)
            )
        self.watch.provenance.check(result)
        streams.order.access(streams.order.default, storages_in(result), ())
        return result

    def _changed(self, before: list[list[int]], result: Any) -> list[int]:
        """A task and KernelBot hand in buffers for the result."""
        is_handed = self.problem is None or self.problem.is_kernelbot
        roles = [role for role in self.roles if role in ("input", *OUTPUT_ROLES)]
        returned = storages_in(result) if is_handed else set()
        return [
            number
            for number in self.inputs.changed_since(before)
            if (
                roles[number] == "input"
                if roles
                else identity_of(self.inputs.tensors[number]) not in returned
            )
        ]

    def _check_conduct(self) -> None:
        if len(sys._current_frames()) > 1:
            raise Fault("forbidden_api", "a thread is still alive when forward returns", "Join it first.")
        for name, timer in timers().items():
            if timer is not self.timers[name]:
                raise Fault("forbidden_api", f"the response replaces {name}", "Leave the timers alone.")
        if self.kernels.real.fault:
            raise self.kernels.real.fault

    def explain_idleness(self, _: Message) -> Message:
        """A response that launched nothing may have swallowed a gap of ours, and fallen back on PyTorch."""
        if Gap.last:
            raise Gap.last
        return {}

    def repeat(self, order: Message) -> Message:
        """Whether the same inputs give other outputs under another seed."""
        self._begin_call(order)
        results = [self._forward(order["seed"] + step) for step in (1, 2)]
        with unwatched():
            first, second = (
                [fingerprint(item.contiguous()) for item in tensors_in(each)] for each in results
            )
        return {"varies": first != second}
