"""A problem's inputs, and their variations. Both workers make the same ones from the same seed."""

from collections.abc import Callable
from typing import Any

import torch

SCALES = {"negated": -1.0, "scaled": 8.0}
NUDGED_ELEMENTS = 3
ALWAYS_SAMPLED = 1024


def map_tensors(change: Callable[[torch.Tensor], Any], value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return change(value)
    if isinstance(value, dict):
        return {key: map_tensors(change, item) for key, item in value.items()}
    if isinstance(value, list | tuple) and not isinstance(value, torch.Size):
        items = [map_tensors(change, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value


def tensors_in(value: Any) -> list[torch.Tensor]:
    found: list[torch.Tensor] = []
    map_tensors(found.append, value)
    return found


def sample(tensor: torch.Tensor, most: int, seed: int) -> torch.Tensor:
    """A copy of all its elements, or else of the last ones and of others that the seed chooses."""
    count, place = tensor.numel(), tensor.device
    if count <= most:
        return tensor.detach().clone(memory_format=torch.contiguous_format).view(-1)
    generator = torch.Generator(place).manual_seed(seed)
    positions = torch.randint(count, (most,), generator=generator, device=place)
    positions[-ALWAYS_SAMPLED:] = torch.arange(count - ALWAYS_SAMPLED, count, device=place)
    bytes_of_elements = tensor.detach().contiguous().view(-1, 1).view(torch.uint8)
    return bytes_of_elements[positions].view(tensor.dtype).view(-1)


class Input:
    """Every call finds its data at the same address, so an answer that was kept for it is wrong."""

    def __init__(self, base: torch.Tensor) -> None:
        self.base = base
        self.placed = base.clone()
        # Labels, masks and symmetry are part of the problem, and a kernel may count on them.
        self.is_real = base.is_floating_point() and base.element_size() > 1 and bool(base.frac().any())
        self.is_symmetric = base.dim() > 1 and torch.equal(base, base.mT)
        self.factors: list[torch.Tensor | float] = [1.0]
        self.nudged: list[tuple[int, ...]] = []
        self.rolled = 0

    def choose(self, kind: str, generator: torch.Generator) -> None:
        shape = self.base.shape
        self.nudged = []
        if kind == "nudged" and not self.is_symmetric:
            places = torch.rand(NUDGED_ELEMENTS, len(shape), generator=generator, device=generator.device)
            self.nudged = [
                tuple(int(at * (size - 1)) for at, size in zip(row, shape, strict=True))
                for row in places.tolist()
            ]
        elif kind == "jittered":
            self.factors = [self._noise(extents, generator) for extents in self._noise_shapes()]
        elif kind != "nudged":
            self.factors = [SCALES.get(kind, 1.0)]

    def place(self) -> None:
        if not self.is_real:
            self.placed.copy_(
                self.base.roll(self.rolled, 0) if self.rolled and self.base.dim() else self.base
            )
            return
        torch.mul(self.base, self.factors[0], out=self.placed)
        for factor in self.factors[1:]:
            self.placed.mul_(factor)
        for index in self.nudged:
            self.placed[index].mul_(0.5)

    def _noise_shapes(self) -> list[tuple[int, ...]]:
        shape = self.base.shape
        if self.is_symmetric or len(shape) == 0:
            return [()]
        return [(shape[-1],), (shape[0],) + (1,) * (len(shape) - 1)]

    def _noise(self, extents: tuple[int, ...], generator: torch.Generator) -> torch.Tensor:
        noise = torch.rand(extents, generator=generator, device=generator.device)
        return noise.mul_(-0.4).add_(1).to(self.base.dtype)


class Inputs:
    def __init__(self, values: list[Any], place: torch.device) -> None:
        self.items: list[Input] = []
        self.values = map_tensors(self._add, values)
        self.generator = torch.Generator(place)

    def _add(self, base: torch.Tensor) -> torch.Tensor:
        self.items.append(Input(base))
        return self.items[-1].placed

    def choose(self, kind: str, seed: int) -> None:
        self.generator.manual_seed(seed)
        has_reals = any(item.is_real for item in self.items)
        for item in self.items:
            if item.is_real:
                item.choose(kind, self.generator)
            elif not has_reals:
                item.rolled = 0 if kind == "plain" else seed % 1021

    def place(self) -> None:
        """It only queues work, so it can follow a gate."""
        for item in self.items:
            item.place()
