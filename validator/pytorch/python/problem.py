"""The two forms that a problem comes in: KernelBench's Model, and KernelBot's pair of functions."""

import ast
import copy
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from unittest import mock

import torch

from .calls import run_source
from .faults import PROBLEM_MODULE, Gap, is_out_of_memory
from .inputs import map_tensors
from .link import Message


@dataclass
class Problem:
    model: Any
    constructor_arguments: list[Any] | None  # None for KernelBot.
    inputs: list[Any]


def stand_in_for_kernelbot() -> None:
    """Its files import their types and their checker from two modules that a prompt does not show."""
    for name in ("task", "utils"):
        sys.modules[name] = mock.MagicMock(name=name)


def build_model(make: Callable[..., Any], arguments: list[Any], seed: int, place: torch.device) -> Any:
    """On the CPU and in training mode, as KernelBench does."""
    torch.manual_seed(seed)
    model = make(*copy.deepcopy(arguments))
    return model.to(place) if isinstance(model, torch.nn.Module) else model


def make_inputs(get_inputs: Callable[[], Any], place: torch.device) -> list[Any]:
    """Making them on the card is far quicker, where the problem allows it."""
    try:
        with place:
            return list(get_inputs())
    except Exception as error:
        if is_out_of_memory(error):
            raise
        return list(get_inputs())


def kernelbot_input(generate: Callable[..., Any], sizes: Message, seed: int) -> Any:
    parameters = inspect.signature(generate).parameters
    given = {name: value for name, value in {**sizes, "seed": seed % 2**31}.items() if name in parameters}
    missing = [
        name for name, found in parameters.items() if name not in given and found.default is found.empty
    ]
    if missing:
        raise Gap(f"generate_input needs {', '.join(missing)}: give them in the record's `sizes`", "no_task")
    return generate(**given)


def without_closing_prose(source: str) -> str:
    """A prompt without fences may go on after its code."""
    try:
        ast.parse(source)
    except SyntaxError as error:
        lines = source.split("\n")
        first = (error.lineno or 1) - 1
        if not any(line.startswith((" ", "\t", "def ", "class ")) for line in lines[first:]):
            return "\n".join(lines[:first])
    return source


def pose(source: str, sizes: Message, seed: int, place: torch.device) -> Problem:
    module = run_source(without_closing_prose(source), PROBLEM_MODULE)
    torch.manual_seed(seed + 1)
    if hasattr(module, "ref_kernel"):
        problem = Problem(module.ref_kernel, None, [kernelbot_input(module.generate_input, sizes, seed)])
    else:
        inputs = make_inputs(module.get_inputs, place)
        arguments = list(module.get_init_inputs()) if hasattr(module, "get_init_inputs") else []
        problem = Problem(build_model(module.Model, arguments, seed, place), arguments, inputs)
    problem.inputs = map_tensors(lambda tensor: tensor.detach().to(place), problem.inputs)
    return problem
