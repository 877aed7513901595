"""PyTorch loads each kernel when it is first used. A worker that still waits does that for kassay's own."""

import torch

from .inputs import PATTERNS, Inputs
from .reference import count_not_finite
from .shelf import POISON
from .tolerance import tolerance_of


def warm_up(place: torch.device) -> None:
    inputs = Inputs()
    for pattern in PATTERNS:
        inputs.renew([torch.randn(64, 64, device=place), torch.rand(1 << 14, device=place)], pattern, 0)
    inputs.fingerprints()
    square, flat = inputs.tensors
    torch.empty(64, dtype=torch.uint8, device=place).fill_(POISON)
    torch.addmm(square[0], square, square.mT).relu()
    torch.nn.functional.conv2d(square[None, None], square[None, None, :3, :3])
    count_not_finite([flat, flat.double()])
    tolerance_of(flat, flat.double(), is_rough=False).count_off(flat, flat)
