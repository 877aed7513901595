"""PyTorch loads each kernel when it is first used. A worker that still waits does that for kassay's own."""

import torch

from .inputs import PATTERNS, Inputs
from .reference import count_not_finite
from .shelf import POISON
from .tolerance import tolerance_of


def warm_up(place: torch.device) -> None:
    """What most trials need."""
    inputs = Inputs()
    for pattern in PATTERNS:
        inputs.renew([torch.randn(64, 64, device=place), torch.rand(1 << 14, device=place)], pattern, 0)
    inputs.fingerprints()
    torch.empty(64, dtype=torch.uint8, device=place).fill_(POISON)
    square = torch.rand(256, 256, device=place)
    torch.nn.functional.linear(square, square, square[0]).relu().sum()


def warm_up_fully(place: torch.device) -> None:
    """What only some need, and a busy machine has no cores for."""
    image = torch.rand(1, 1, 128, 128, device=place)
    flat = torch.nn.functional.conv2d(image, image[..., :3, :3]).flatten()
    count_not_finite([flat, flat.double()])
    tolerance_of(flat, flat.double(), is_rough=False).count_off(flat, flat)
