"""A worker's life: it gets its device ready, is confined, and only then reads its orders."""

import gc
import os
import sys
import tempfile
from collections.abc import Callable
from typing import Protocol

import torch

from . import builder, sizing
from .device import Card, Device
from .faults import PROBLEM_MODULE
from .link import Link, Message
from .pretence import pass_for_cuda
from .problem import stand_in_for_kernelbot
from .program import Program
from .reference import Reference, answer_for_problem
from .shelf import Shelf
from .warm_up import warm_up, warm_up_cudnn


class Nursery(Protocol):
    def confine(self, is_builder: bool) -> None: ...

    def map_window(self, socket: int, size: int) -> int: ...

    def unmap_window(self, address: int, size: int) -> None: ...


def choose_card(card: int) -> None:
    visible = os.getenv("CUDA_VISIBLE_DEVICES")
    os.environ["CUDA_VISIBLE_DEVICES"] = (
        "" if card < 0 else visible.split(",")[card] if visible else str(card)
    )


def carry_out(
    step: Callable[[Message], Message], order: Message, answer_for: Callable[[BaseException], Message]
) -> Message:
    try:
        return {"answer": step(order)}
    except BaseException as error:
        return answer_for(error)


def serve_judge(role: Reference | Program, link: Link, shelf: Shelf) -> None:
    """Returns when the server has taken the worker back."""
    while True:
        order, blob = link.receive()
        if order["order"] == "greet":
            return
        role.device.limit_memory()
        if order["order"] == "move":
            link.send({"answer": {}}, shelf.move(order, blob))
        elif order["order"] == "load_harness":
            role.device.load_harness(bytes(blob))
            link.send({"answer": {}})
        else:
            step = shelf.open_window if order["order"] == "open_window" else getattr(role, order["order"])
            link.send(carry_out(step, order, role.answer_for))


def serve_trial(nursery: Nursery, link: Link, device: Device) -> None:
    order, _ = link.receive()
    shelf = Shelf(device, lambda size: nursery.map_window(link.socket, size))
    role = Reference(device, shelf) if order["order"] == "be_problem" else Program(device, link, shelf)
    serve_judge(role, link, shelf)
    if shelf.window is not None:
        nursery.unmap_window(shelf.window.data_ptr(), len(shelf.window))


def serve_trials(nursery: Nursery, link: Link, device: Device) -> None:
    """Only a problem's worker gets a second one."""
    while True:
        link.send({"greeting": {"version": torch.__version__, "has_cuda": torch.version.cuda is not None}})
        serve_trial(nursery, link, device)
        sys.modules.pop(PROBLEM_MODULE, None)
        gc.collect()
        device.release_memory(is_idle=True)


def serve(nursery: Nursery, link: Link, is_builder: bool, card: int) -> None:
    tempfile.tempdir = os.getcwd()
    choose_card(card)
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)  # Other records have the other cores.
    device = Card() if card >= 0 else Device()
    if card >= 0:
        warm_up(device.place)
    nursery.confine(is_builder)
    if card < 0 and not is_builder:
        pass_for_cuda()
    stand_in_for_kernelbot()
    order, _ = link.receive()
    if is_builder and order["order"] == "check":
        link.send(builder.check(order["doubt"]))
    elif is_builder:
        link.send(*builder.build(order["request"], order["targets"]))
    elif order["order"] == "size":
        link.send(carry_out(sizing.size, order, answer_for_problem))
    else:
        if order["has_time"]:
            warm_up_cudnn(device.place)
        serve_trials(nursery, link, device)
