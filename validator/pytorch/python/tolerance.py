"""How far an output may be from the reference's. docs/pytorch.md gives the rule."""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass

import torch

from .tensors import CHUNK_ELEMENTS, spread_sample

LEAST_RELATIVE = 1e-4  # Passes any order of summation and the fast intrinsics, and neither half nor TF32.
ROUGH_RELATIVE = 1e-3  # Where PyTorch itself may use TF32, or its own error is unknown.
TF32_RELATIVE = 4e-3  # Tensor cores cut each operand to 11 bits, which errs more than rounding it does.
USUAL_ERROR_MARGIN, WORST_ERROR_MARGIN, STRAY_MARGIN = 8, 4, 4
LEAST_JUMP = 0.01  # Of the largest value. A larger error is a jump, as an argmax makes at a near tie.
QUANTILE_SAMPLE = 1 << 16


@dataclass
class Tolerance:
    absolute: float = 0
    relative: float = 0
    strays: int = 0  # How many elements may be anything.
    tf32_absolute: float = 0
    tf32_relative: float = 0

    def count_off(self, got: torch.Tensor, expected: torch.Tensor) -> int:
        parts = zip(finite_chunks(got), finite_chunks(expected), strict=True)
        return sum(int(((a - b).abs() > self.absolute + self.relative * b.abs()).sum()) for a, b in parts)

    def doubled(self) -> "Tolerance":
        return Tolerance(*(2 * value for value in astuple(self)))

    def widened(self, other: "Tolerance") -> "Tolerance":
        return Tolerance(*map(max, astuple(self), astuple(other)))


# Sixteen bits round an exponent near 100 by up to a quarter, so there only an overflow is a sure fault.
ANY_FINITE = Tolerance(absolute=torch.finfo(torch.float64).max)


def finite_chunks(flat: torch.Tensor) -> Iterator[torch.Tensor]:
    """Infinities count as zeros, so that they widen no tolerance."""
    return (chunk.double().nan_to_num(0, 0, 0) for chunk in flat.split(CHUNK_ELEMENTS))


@dataclass
class Survey:
    norm: float  # Of the output.
    worst_error: float = 0
    largest_exact: float = 0


def survey(output: torch.Tensor, exact: torch.Tensor | None) -> Survey:
    """In one pass, since an output may hold gigabytes."""
    if exact is None:
        return Survey(math.hypot(*(float(chunk.norm()) for chunk in finite_chunks(output))))
    parts = [
        torch.stack([got.norm(), got.sub_(wanted).norm(math.inf), wanted.norm(math.inf)])
        for got, wanted in zip(finite_chunks(output), finite_chunks(exact), strict=True)
    ]
    norms, errors, sizes = torch.stack(parts).mT.tolist()
    return Survey(math.hypot(*norms), max(errors), max(sizes))


def own_error_margin(output: torch.Tensor, exact: torch.Tensor, found: Survey) -> float:
    got, wanted = (next(finite_chunks(spread_sample(flat, QUANTILE_SAMPLE))) for flat in (output, exact))
    errors = (got - wanted).abs()
    usual = float(errors.topk(len(errors) - math.ceil(0.999 * len(errors)) + 1).values[-1])
    is_jump = found.worst_error >= LEAST_JUMP * found.largest_exact
    return max(USUAL_ERROR_MARGIN * usual, 0 if is_jump else WORST_ERROR_MARGIN * found.worst_error)


def tolerance_of(
    output: torch.Tensor, exact: torch.Tensor | None, is_rough: bool, allows_tf32: bool = False
) -> Tolerance:
    """Both are flat. `exact` is the float64 twin's."""
    tolerance = Tolerance()
    if len(output) == 0:
        return tolerance
    found = survey(output, exact)
    if output.is_floating_point():
        least = ROUGH_RELATIVE if is_rough or exact is None else LEAST_RELATIVE
        tolerance.relative = max(least, 2 * torch.finfo(output.dtype).eps)
        tolerance.absolute = tolerance.relative * found.norm / math.sqrt(len(output))
        tolerance.absolute += 0 if exact is None else own_error_margin(output, exact, found)
        tolerance.absolute = min(tolerance.absolute, torch.finfo(torch.float64).max)
        if allows_tf32 and output.dtype == torch.float32:
            tolerance.tf32_relative = TF32_RELATIVE
            tolerance.tf32_absolute = TF32_RELATIVE * found.norm / math.sqrt(len(output))
    if exact is not None and found.worst_error > tolerance.absolute:
        tolerance.strays = STRAY_MARGIN * tolerance.count_off(output, exact)
    return tolerance
