"""How far an output may be from the reference's. docs/pytorch.md gives the rule."""

import math
from dataclasses import dataclass

import torch

from .link import Message

LEAST_RELATIVE = 1e-4  # Passes any order of summation and the fast intrinsics, and neither half nor TF32.
ROUGH_RELATIVE = 1e-3  # Where PyTorch itself may use TF32, or its own error is unknown.
OWN_ERROR_MARGIN = 8
STRAY_MARGIN = 4
QUANTILE_SAMPLE = 1 << 16


@dataclass
class Tolerance:
    absolute: float = 0
    relative: float = 0
    stray_share: float = 0  # Of the elements, for outputs that jump, as an argmax does at a near tie.

    def is_off(self, error: torch.Tensor, expected: torch.Tensor) -> torch.Tensor:
        """True for NaN too."""
        return ~(error <= self.absolute + self.relative * expected.abs())

    def doubled(self) -> "Tolerance":
        return Tolerance(2 * self.absolute, 2 * self.relative, 2 * self.stray_share)


def widen(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to(torch.complex128 if tensor.is_complex() else torch.float64)


def finite_part(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.nan_to_num(0, 0, 0)


def tolerance_of(output: torch.Tensor, exact: torch.Tensor | None, is_rough: bool) -> Tolerance:
    expected = finite_part(widen(output))
    tolerance = Tolerance()
    if output.numel() == 0:
        return tolerance
    error = None if exact is None else finite_part((widen(output) - exact).abs())
    if output.is_floating_point() or output.is_complex():
        least = ROUGH_RELATIVE if is_rough or error is None else LEAST_RELATIVE
        tolerance.relative = max(least, 2 * torch.finfo(output.dtype).eps)
        tolerance.absolute = tolerance.relative * float(expected.abs().square().mean().sqrt())
        if error is not None:
            some = error[:: len(error) // QUANTILE_SAMPLE + 1].cpu()
            tolerance.absolute += OWN_ERROR_MARGIN * float(some.kthvalue(math.ceil(0.999 * len(some))).values)
    if error is not None:
        tolerance.stray_share = STRAY_MARGIN * int(tolerance.is_off(error, expected).sum()) / len(error)
    return tolerance


def index_text(position: int, shape: list[int]) -> str:
    indices = []
    for size in reversed(shape):
        position, index = divmod(position, size)
        indices.append(index)
    return str(indices[::-1])


def hint_for(got: torch.Tensor, relative_error: float) -> str | None:
    if bool(got.isnan().all()):
        return "They are NaN, as is memory that nothing has written. Check that the grid covers the output."
    if relative_error < 0.02:
        return "The error is small. Keep the arithmetic in float32: no half, no TF32, no other approximation."
    return None


def compare(
    got: torch.Tensor,
    output: torch.Tensor,
    exact: torch.Tensor | None,
    tolerance: Tolerance,
    shape: list[int],
) -> Message:
    """An element may be near either the reference's result or its float64 twin's."""
    got, expected = widen(got), widen(output)
    error = (got - expected).abs()
    if exact is not None:
        error = torch.fmin(error, (got - exact).abs())
    is_wrong = tolerance.is_off(error, expected) & expected.isfinite()
    wrong, count = int(is_wrong.sum()), len(got)
    largest = float(finite_part(expected).abs().max()) if count else 0
    relative_error = min(float(finite_part(error).max()) / largest, 1e300) if largest else 0
    result = {"share_right": 1 - wrong / max(count, 1), "relative_error": relative_error}
    if wrong <= tolerance.stray_share * count:
        return {**result, "agrees": True}
    first = int(is_wrong.to(torch.uint8).argmax())
    where = f"at {index_text(first, shape)}" if count == math.prod(shape) else "in the sample"
    message = (
        f"{wrong} of {count} elements are wrong, with shape {shape}; "
        f"the first, {where}, is {got[first].item():.7g} and should be {expected[first].item():.7g}"
    )
    return {**result, "message": message, "hint": hint_for(got[is_wrong], relative_error)}
