"""What a model returned, in the form in which the judge compares it."""

from typing import Any

import torch

from .faults import Fault
from .link import Message
from .tensors import TYPE_NUMBERS, tensors_in

# The judge has no element type for these.
WIDENED = {torch.int16: torch.int32, torch.uint16: torch.int32, torch.uint64: torch.int64}


def outputs_of(result: Any, place: torch.device) -> list[torch.Tensor]:
    outputs = [torch.tensor(result)] if isinstance(result, int | float) else tensors_in(result)
    for output in outputs:
        if type(output) not in (torch.Tensor, torch.nn.Parameter):
            kind = type(output).__name__
            message = f"forward returns a {kind}, which could put off its work until it is read"
            raise Fault("wrong_output", message, "Return plain tensors.")
        if output.is_meta or output.layout != torch.strided:
            raise Fault("wrong_output", "forward returns a sparse tensor, or one with no data")
    return [output.detach().to(place) for output in outputs]


def flattened(output: torch.Tensor) -> torch.Tensor:
    if output.is_complex():
        output = torch.view_as_real(output.resolve_conj())
    dtype = WIDENED.get(output.dtype, output.dtype)
    if dtype not in TYPE_NUMBERS:
        output, dtype = output.view(torch.uint8), torch.uint8
    return output.resolve_neg().to(dtype).contiguous().view(-1)


def described(output: torch.Tensor, flat: torch.Tensor) -> Message:
    return {
        "dtype": str(output.dtype).removeprefix("torch."),
        "shape": list(output.shape),
        "type": TYPE_NUMBERS[flat.dtype],
        "count": len(flat),
    }
