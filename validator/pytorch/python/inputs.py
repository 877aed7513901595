"""A problem's inputs, and their patterns. Both workers make the same ones from the same seed.

Each call starts from the problem's own `get_inputs`, so types, strides, infinities and whatever ties one
input to another are the problem's.
"""

from typing import Any

import torch

from .tensors import CHUNK_ELEMENTS, identity_of, map_tensors, spread_sample, tensors_in, whole_storage

PATTERNS = ("plain", "signs", "scaled", "huge", "negated", "shrunk", "jittered", "nudged")
ENLARGING = ("signs", "scaled", "negated")
NUDGED_ELEMENTS = 3
PROBED_ELEMENTS = 4096
LEAST_JITTER = 0.6
PAST_EXP = 96  # Well above 88.7, where float32's exp overflows.
ROOT_OF_LARGEST_HALF = 255  # Up to here, an element's square fits in float16.


def holds_reals(tensor: torch.Tensor) -> bool:
    """Labels and masks are part of the problem, and a kernel may count on them."""
    if not tensor.is_floating_point() or tensor.element_size() == 1:
        return False
    sample = spread_sample(whole_storage(tensor, tensor.dtype), PROBED_ELEMENTS)
    return bool(sample.frac().nan_to_num(0).any())


def is_symmetric(tensor: torch.Tensor) -> bool:
    is_square = tensor.dim() > 1 and tensor.shape[-1] == tensor.shape[-2] > 1
    return bool(is_square and tensor[..., 0].equal(tensor[..., 0, :]) and tensor.equal(tensor.mT))


def raise_peak(flat: torch.Tensor) -> None:
    """One large element finds a stray or missing clamp, and its square still fits in sixteen bits."""
    peak = flat[:PROBED_ELEMENTS].nan_to_num(0, 0, 0).argmax()
    if 0 < flat[peak] < PAST_EXP:
        flat[peak] = PAST_EXP


def is_narrow(tensor: torch.Tensor) -> bool:
    return tensor.dtype in (torch.float16, torch.bfloat16)


def scale_for(pattern: str, flat: torch.Tensor) -> float:
    """Sixteen bits overflow where an honest kernel may square or add them, so only `huge` takes them far."""
    huge = PAST_EXP / LEAST_JITTER
    large, small = (8, 1 / 8) if is_narrow(flat) else (huge, 1 / 64)
    return {"signs": 2, "scaled": large, "huge": huge, "negated": -8, "shrunk": small}.get(pattern, 1)


def largest_in(flat: torch.Tensor) -> float:
    return max(float(chunk.nan_to_num(0, 0, 0).abs().max()) for chunk in flat.split(CHUNK_ELEMENTS))


def vary_reals(tensor: torch.Tensor, pattern: str, generator: torch.Generator) -> None:
    flat = whole_storage(tensor, tensor.dtype)

    def draw(count: int) -> torch.Tensor:
        return torch.rand(count, generator=generator, device=generator.device)

    scale = scale_for(pattern, flat) * (1 - (1 - LEAST_JITTER) * draw(1).item())
    if pattern == "huge" and flat.dtype == torch.float16:
        scale = min(scale, ROOT_OF_LARGEST_HALF / largest_in(flat))
    if pattern == "negated":
        flat.copy_(flat.abs().where(flat.isfinite(), -flat))
    flat.mul_(scale)
    if pattern == "scaled" and is_narrow(flat) and len(flat) > 1 and not is_symmetric(tensor):
        raise_peak(flat)
    if pattern == "signs" and not is_symmetric(tensor):
        for chunk in flat.split(CHUNK_ELEMENTS):
            chunk.copy_(chunk.where((draw(len(chunk)) < 0.5) | ~chunk.isfinite(), -chunk))
    if pattern == "nudged" and not is_symmetric(tensor):
        flat[(draw(NUDGED_ELEMENTS).double() * (len(flat) - 1)).long()] *= 0.5


def shuffle(tensor: torch.Tensor, generator: torch.Generator) -> None:
    """Offsets and masks keep their order."""
    flat = whole_storage(tensor, tensor.dtype)
    if tensor.dtype in (torch.int32, torch.int64) and not bool((flat[1:] >= flat[:-1]).all()):
        flat.copy_(flat[torch.randperm(len(flat), generator=generator, device=generator.device)])


def fingerprint(tensor: torch.Tensor) -> list[int]:
    """Changes with any one element, and with most reorderings."""
    data = whole_storage(tensor)
    words = data[: len(data) // 8 * 8].view(torch.int64)
    parts = (words, words[::3], data[len(words) * 8 :])
    return [int(part.sum()) for part in parts]


def layout_of(tensor: torch.Tensor) -> tuple[Any, ...]:
    storage_bytes = tensor.untyped_storage().nbytes()
    return tensor.dtype, tensor.shape, tensor.stride(), tensor.storage_offset(), storage_bytes


class Inputs:
    """Every call finds its data at the same addresses, so an answer that was kept for those is wrong."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self.tensors: list[torch.Tensor] = []
        self.first: dict[int, list[int]] = {}

    def renew(self, values: list[Any], pattern: str, seed: int) -> None:
        made = tensors_in(values)
        distinct = {identity_of(tensor): tensor for tensor in made if not tensor.is_meta and tensor.numel()}
        for number, tensor in enumerate(distinct.values()):
            generator = torch.Generator(tensor.untyped_storage().device).manual_seed(seed + number)
            if not holds_reals(tensor):
                self._vary_integers(number, tensor, pattern, generator)
            elif pattern != "plain":
                vary_reals(tensor, pattern, generator)
        self.place(values)

    def place(self, values: list[Any]) -> None:
        made = tensors_in(values)
        is_hollow = any(tensor.is_meta for tensor in made + self.tensors)
        if not is_hollow and list(map(layout_of, made)) == list(map(layout_of, self.tensors)):
            for old, new in zip(self.tensors, made, strict=True):
                whole_storage(old).copy_(whole_storage(new))
        else:
            self.tensors = made
        placed = iter(self.tensors)
        self.values = map_tensors(lambda _: next(placed), values)

    def fingerprints(self) -> list[list[int]]:
        return [[] if tensor.is_meta else fingerprint(tensor) for tensor in self.tensors]

    def changed_since(self, before: list[list[int]]) -> list[int]:
        pairs = zip(before, self.fingerprints(), strict=True)
        return [number for number, (old, new) in enumerate(pairs) if old != new]

    def _vary_integers(
        self, number: int, tensor: torch.Tensor, pattern: str, generator: torch.Generator
    ) -> None:
        """Only those that the problem makes the same every time."""
        found = fingerprint(tensor)
        if pattern == "plain":
            self.first[number] = found
        elif self.first.get(number) == found:
            shuffle(tensor, generator)
