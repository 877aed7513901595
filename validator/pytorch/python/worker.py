"""A worker's life: it gets its device ready, is confined, and only then reads its orders."""

import os
import tempfile
from collections.abc import Callable

import torch

from . import builder
from .card import Card
from .cpu import Cpu, pass_for_cuda
from .link import Link
from .parcels import Post
from .problem import stand_in_for_kernelbot
from .reference import Reference
from .response import Response


def choose_card(card: int) -> None:
    visible = os.getenv("CUDA_VISIBLE_DEVICES")
    os.environ["CUDA_VISIBLE_DEVICES"] = (
        "" if card < 0 else visible.split(",")[card] if visible else str(card)
    )


def serve(confine: Callable[[bool], None], link: Link, is_builder: bool, card: int) -> None:
    tempfile.tempdir = os.getcwd()
    choose_card(card)
    torch.set_grad_enabled(False)
    device = Card() if card >= 0 else Cpu()
    confine(is_builder)
    if card < 0 and not is_builder:
        pass_for_cuda()
    stand_in_for_kernelbot()
    order, _ = link.receive()
    if is_builder:
        link.send(*builder.build(order["request"], order["targets"]))
        return
    post = Post(link, device.place)
    role = Reference(device, post) if order["order"] == "be_reference" else Response(device, post)
    link.send({"version": torch.__version__, "has_cuda": torch.version.cuda is not None, **device.facts()})
    while True:
        order, blob = link.receive()
        if order.get("ask") == "piece":
            post.pieces.append(blob)
        else:
            link.send(role.carry_out(order))
