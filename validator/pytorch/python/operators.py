"""ATen's operators as C++ calls them: every argument by position, and `{}` for whatever is left out."""

from typing import Any

import torch

from .faults import Gap
from .link import Message
from .shelf import Shelf
from .tensors import TYPES

OPTIONS = ("dtype", "layout", "device", "pin_memory")
KINDS: dict[str, Any] = {
    "Tensor": torch.Tensor,
    "number": int | float,
    "float": int | float,
    "int": int,
    "SymInt": int,
    "bool": int,
    "str": str,
    "ScalarType": torch.dtype,
}


class Misfit(Exception):
    pass


def decode(value: Any, shelf: Shelf) -> Any:
    if isinstance(value, list):
        return [decode(item, shelf) for item in value]
    if not isinstance(value, dict):
        return value
    if "options" in value:
        return {"dtype": TYPES.get(value["options"]), "device": shelf.device.place}
    return float(value["real"]) if "real" in value else shelf.tensor(value)


def converted(value: Any, wanted: Any) -> Any:
    if isinstance(wanted, torch.OptionalType):
        return None if value is None else converted(value, wanted.getElementType())
    if isinstance(wanted, torch.ListType):
        items = value if isinstance(value, list) else [] if value is None else [value]
        return [converted(item, wanted.getElementType()) for item in items]
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, dict):
        value = value["dtype"]
    if not isinstance(value, KINDS.get(str(wanted), ())):
        raise Misfit
    return bool(value) if str(wanted) == "bool" else value


def bind(schema: Any, values: list[Any]) -> Message:
    names = [argument.name for argument in schema.arguments]
    bound: Message = {}
    remaining = list(values)
    for argument in schema.arguments:
        if argument.is_out:
            raise Misfit
        if "pin_memory" in names and argument.name in OPTIONS:
            if argument.name == "dtype" and remaining and isinstance(remaining[0], dict):
                bound |= remaining.pop(0)
            continue
        value = remaining.pop(0) if remaining else None
        if value is not None or not argument.has_default_value():
            bound[argument.name] = converted(value, argument.real_type)
    if any(value is not None for value in remaining):
        raise Misfit
    return bound


def call(name: str, arguments: list[Any], shelf: Shelf) -> Any:
    values = decode(arguments, shelf)
    packet = getattr(torch.ops.aten, name)
    for overload in (getattr(packet, suffix) for suffix in packet.overloads()):
        try:
            bound = bind(overload._schema, values)
        except Misfit:
            continue
        if any(argument.name == "pin_memory" for argument in overload._schema.arguments):
            bound.setdefault("device", shelf.device.place)
        return overload(**bound)
    raise Gap(f"kassay finds no form of ATen's {name} that takes these arguments", "unsupported_library")
