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
    flat = torch.nn.functional.linear(square, square, square[0]).relu().flatten()
    count_not_finite([flat, flat.double()])
    tolerance_of(flat, flat.double(), is_rough=False).count_off(flat, flat)


def warm_up_cudnn(place: torch.device) -> None:
    """Only some need it, and a busy machine has no cores to spare."""
    image = torch.rand(1, 1, 64, 64, device=place)
    torch.nn.functional.conv2d(image, image[..., :3, :3])
