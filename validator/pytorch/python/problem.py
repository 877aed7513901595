"""The two forms that a problem comes in: KernelBench's Model, and KernelBot's pair of functions."""

import ast
import contextlib
import inspect
import os
import random
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch

from .faults import PROBLEM_MODULE, Gap, is_out_of_memory
from .knobs import turn_knobs, values_of
from .link import Message
from .tensors import map_tensors
from .weights import varied_initialisers

PRECISIONS = {"fp32": torch.float32, "tf32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


def stand_in_for_kernelbot() -> None:
    """Its files import their types and their checker from two modules that a prompt does not show."""
    for name in ("task", "utils"):
        sys.modules[name] = mock.MagicMock(name=name)


def run_source(source: str, tree: ast.Module, name: str, given: Message) -> types.ModuleType:
    """Triton reads a function's text, so the module has a file."""
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = os.path.abspath(f"{name}.py")
    with open(module.__file__, "w", encoding="utf-8") as file:
        file.write(source)
    vars(module).update({key: value for key, value in given.items() if not key.startswith("__")})
    exec(compile(tree, module.__file__, "exec", dont_inherit=True), vars(module))
    return module


def seed_everything(seed: int) -> None:
    """torch.manual_seed would also leave a stack trace for each kind of device that is not there."""
    for generator in (torch.default_generator, *torch.cuda.default_generators):
        generator.manual_seed(seed)
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % 2**32)


@contextlib.contextmanager
def empties_filled() -> Iterator[None]:
    """KernelBot's inputs hold empty buffers for the result. In this mode PyTorch fills those with NaN."""
    torch._C._set_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch._C._set_deterministic_algorithms(False)


class Problem:
    """`posing` is a Posing of validator/judge/python/messages.h."""

    def __init__(self, posing: Message, place: torch.device) -> None:
        self.place, self.seed = place, posing["seed"]
        self.dtype = PRECISIONS.get(posing["precision"])
        if posing["precision"] == "tf32":
            torch.backends.cuda.matmul.allow_tf32 = True
        self.reduced: dict[str, int] = posing["reduced"]
        tree = ast.parse(posing["source"])
        self.own = values_of(tree)
        seed_everything(self.seed)
        self.module = run_source(posing["source"], self.resized(tree), PROBLEM_MODULE, {})
        self.is_kernelbot = hasattr(self.module, "ref_kernel")
        if self.is_kernelbot:
            self.keywords = kernelbot_keywords(self.module.generate_input, posing["sizes"] or {})
            self.own = {name: value for name, value in self.keywords.items() if type(value) is int}
            self.own.pop("seed", None)

    def resized(self, tree: ast.Module) -> ast.Module:
        return turn_knobs(tree, self.own, self.reduced)

    def constructor_arguments(self) -> tuple[list[Any], Message]:
        seed_everything(self.seed)
        given = list(self.module.get_init_inputs()) if hasattr(self.module, "get_init_inputs") else []
        has_keywords = len(given) == 2 and isinstance(given[0], list) and isinstance(given[1], dict)
        return (given[0], given[1]) if has_keywords else (given, {})

    def build(self, make: Callable[..., Any], varies_weights: bool = True) -> Any:
        """On the CPU and in training mode, as KernelBench does."""
        args, kwargs = self.constructor_arguments()
        seed_everything(self.seed)
        with varied_initialisers(self.seed) if varies_weights else contextlib.nullcontext():
            model = make(*args, **kwargs)
        if not isinstance(model, torch.nn.Module):
            return model
        model = model.to(device=self.place, dtype=self.dtype)
        if any(map(torch.nn.parameter.is_lazy, model.parameters())):
            model(*self.inputs(self.seed))  # Its first call makes its weights.
        return model

    def reference(self) -> Any:
        return self.module.ref_kernel if self.is_kernelbot else self.build(self.module.Model)

    def inputs(self, seed: int) -> list[Any]:
        """Making them on the card is far quicker, where the problem allows it."""
        try:
            with self.place:
                values = self._make_inputs(seed)
        except Exception as error:
            if is_out_of_memory(error):
                raise
            values = self._make_inputs(seed)
        return list(map_tensors(self._placed, values))

    def _make_inputs(self, seed: int) -> list[Any]:
        seed_everything(seed)
        if not self.is_kernelbot:
            return list(self.module.get_inputs())
        seeded = {"seed": seed % 2**31} if "seed" in self.keywords else {}
        with empties_filled():
            return [self.module.generate_input(**{**self.keywords, **self.reduced, **seeded})]

    def _placed(self, tensor: torch.Tensor) -> torch.Tensor:
        return tensor.detach().to(self.place, self.dtype if tensor.is_floating_point() else None)


def kernelbot_keywords(generate: Callable[..., Any], sizes: Message) -> Message:
    parameters = inspect.signature(generate).parameters
    keywords = {name: {"seed": 0, **sizes}.get(name, found.default) for name, found in parameters.items()}
    if missing := [name for name, value in keywords.items() if value is inspect.Parameter.empty]:
        raise Gap(f"generate_input needs {', '.join(missing)}: give them in the record's `sizes`", "no_task")
    return keywords
