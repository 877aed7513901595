"""Operators that a response registers itself, from Python or with TORCH_LIBRARY.

Behind PyTorch's dispatcher one would count as PyTorch's work, and the CPU would find no kernel for it. So
torch.ops calls the response's function for CUDA directly.
"""

import functools
import re
from collections.abc import Callable
from typing import Any

import torch

from .faults import Fault
from .watch import Watch

CUDA_KEYS = ("CUDA", "CompositeExplicitAutograd", "CompositeImplicitAutograd", "")
REGISTRATION = re.compile(
    r'\bTORCH_LIBRARY(?!_IMPL)\w*\s*\(\s*(?P<space>\w+)|\.def\s*\(\s*(?P<schema>(?:"[^"]*"\s*)+)'
    r"""|//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'"'"""  # Comments and strings are passed over.
)


def bypass_dispatcher(space: str, name: str, function: Callable[..., Any]) -> None:
    name, _, overload = name.partition(".")
    packet = getattr(getattr(torch.ops, space), name)
    getattr(packet, overload or "default")._op = function
    if len(packet.overloads()) == 1:
        packet._op = function


def by_position(schema: Any, function: Callable[..., Any]) -> Callable[..., Any]:
    """C++ has neither the schema's names nor its defaults."""

    def call(*values: Any, **keywords: Any) -> Any:
        rest = schema.arguments[len(values) :]
        given = {each.name: each.default_value for each in rest if each.has_default_value()} | keywords
        if given.keys() != {each.name for each in rest}:
            raise RuntimeError(f"the arguments do not fit {schema}")
        return function(*values, *(given[each.name] for each in rest))

    return call


def define(space: str, declaration: str, extension: Any) -> None:
    """A bare name stands for its function's parameters, which only the extension knows."""
    declaration = declaration.removeprefix(f"{space}::")
    name, has_parameters, _ = map(str.strip, declaration.partition("("))
    if hasattr(getattr(torch.ops, space), name):
        return
    try:
        schema = torch._C.parse_schema(declaration if has_parameters else f"{name}(Tensor x) -> Tensor")
    except RuntimeError as error:
        raise Fault("compile_error", f"PyTorch refuses an operator's schema: {error}") from None
    torch.library.define(f"{space}::{name}", str(schema).removeprefix(name))
    function = getattr(extension, name)
    bypass_dispatcher(space, name, by_position(schema, function) if has_parameters else function)


def define_those_in(source: str, extension_name: str, extension: Any) -> None:
    space = None
    for found in REGISTRATION.finditer(source):
        if found["space"]:
            space = found["space"].replace("TORCH_EXTENSION_NAME", extension_name)
        elif space and found["schema"]:
            define(space, "".join(found["schema"].split('"')[1::2]), extension)


def stand_in(watch: Watch) -> None:
    register = torch.library.Library.impl
    for_cuda: set[str] = set()

    @functools.wraps(register)
    def impl(library: Any, op_name: Any, fn: Callable[..., Any], dispatch_key: str = "", **more: Any) -> None:
        key = dispatch_key or library.dispatch_key
        is_kernel = key != "Meta" and fn is not torch.library.fallthrough_kernel
        register(library, op_name, watch.seeing_into(fn) if is_kernel else fn, dispatch_key, **more)
        name = (op_name if isinstance(op_name, str) else op_name.name()).split("::")[-1]
        full_name = f"{library.ns}::{name}"
        if key not in CUDA_KEYS or more.get("with_keyset") or full_name not in torch.library._defs:
            return
        if key == "CUDA":
            for_cuda.add(full_name)
        if key == "CUDA" or full_name not in for_cuda:
            bypass_dispatcher(library.ns, name, fn)

    torch.library.Library.impl = impl
