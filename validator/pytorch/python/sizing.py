"""The worker that finds sizes at which a problem fits an engine, before anything large is run.

It turns the problem's size constants down, the batch first, and weighs each try on hollow tensors. A new
value leaves the same remainder as the old one, so a kernel meets the same tails and the same alignment.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

import torch

from .faults import Gap, describe
from .hollow import Hollow, TooManyOperators
from .inputs import PATTERNS, Inputs
from .link import Message
from .outputs import outputs_of
from .problem import Problem
from .tensors import distinct_bytes, tensors_in
from .work import Tracer, Work

CPU = torch.device("cpu")
# For the batch, and for the other sizes: the remainder by this is kept, and none goes below it.
STAGES = ((32, 64), (2, 64), (2, 32), (2, 16), (2, 8), (2, 4))
# For one case: the reference's cost, and the warp instructions of the response's kernels. A problem within
# the margin keeps its own sizes, since that makes its verdict final.
AIMED_COST, AIMED_STEPS, MARGIN = 1e6, 1e6, 6
COST_OF_OPERATOR = 1000
UNWEIGHED_FACTOR = 32  # For a model that hollow tensors did not get through.
# What PyTorch itself can be asked to do on one core.
MOST_CPU_FLOPS, MOST_CPU_BYTES = 20e9, 0.7e9
# Both workers and the judge hold a copy, and the float64 twin a wider one for a while.
COPIES_ON_CARD = 4
# What a trial that shares the card is expected to take. Allocators keep more than is in use.
SHARED_COPIES, WORKERS_BYTES = 6, 2.5e9
MOST_CALL_BYTES = 15 << 30  # That the GPU engine can map at once.

Sizes = dict[str, int]


@dataclasses.dataclass
class Weight:
    work: Work
    held_bytes: float = 0  # Of the inputs and the weights.
    failure: str | None = None
    is_endless: bool = False

    def cost(self) -> float:
        """Roughly the warp instructions of plain kernels."""
        size = self.held_bytes + self.work.computing_bytes + self.work.moving_bytes
        cost = self.work.flops / 8 + size / 16 + COST_OF_OPERATOR * self.work.operators
        return UNWEIGHED_FACTOR * cost if self.is_endless or self.failure else cost

    def footprint(self) -> float:
        return self.held_bytes + self.work.largest_bytes


def held_bytes(model: Any, inputs: list[Any]) -> int:
    weights = list(model.state_dict().values()) if isinstance(model, torch.nn.Module) else []
    return sum(map(distinct_bytes, tensors_in((weights, inputs))))


def shrunk(value: int, least: int) -> int:
    return min(value, max(least, value // 2 // least * least) + value % least)


class Sizer:
    def __init__(self, posing: Message) -> None:
        self.posing = posing
        with Hollow():
            self.own = Problem(posing, CPU).own
        self.weights: dict[str, Weight] = {}
        # Some operators need their data, and then a failure says nothing against a try.
        self.can_be_weighed = self.weigh({}).failure is None

    def weigh(self, reduced: Sizes) -> Weight:
        if repr(reduced) not in self.weights:
            self.weights[repr(reduced)] = self._weigh(reduced)
        return self.weights[repr(reduced)]

    def _weigh(self, reduced: Sizes) -> Weight:
        tracer = Tracer()
        weight = Weight(tracer.work)
        try:
            with Hollow():
                problem = Problem({**self.posing, "reduced": reduced}, CPU)
                inputs = problem.inputs(0)
                weight.held_bytes = held_bytes(None, inputs)
                model = problem.reference()
                weight.held_bytes = held_bytes(model, inputs)
                with tracer:
                    model(*inputs)
        except TooManyOperators:
            weight.is_endless = True
        except Exception as error:
            weight.failure = describe(error)
        return weight

    def _groups(self) -> list[list[str]]:
        """Equal sizes shrink together, since a model may need them equal. The batch is a group of its own."""
        groups: dict[int, list[str]] = {0: []}
        for name, value in self.own.items():
            if "batch" in name.lower() or value > STAGES[-1][1]:
                groups.setdefault(0 if "batch" in name.lower() else value, []).append(name)
        return list(groups.values())

    def _try(self, reduced: Sizes, names: list[str], least: int) -> Sizes:
        """Gives `reduced` again when these sizes cannot be halved."""
        halved = {name: shrunk(reduced.get(name, self.own[name]), least) for name in names}
        tried = {name: value for name, value in (reduced | halved).items() if value != self.own[name]}
        return reduced if self.can_be_weighed and self.weigh(tried).failure else tried

    def _halve(self, reduced: Sizes, groups: list[list[str]], least: int) -> Sizes:
        """All at once, or else those that allow it. The others leave `groups`."""
        if (
            together := self._try(reduced, [name for group in groups for name in group], least)
        ) is not reduced:
            return together
        for group in list(groups):
            if (alone := self._try(reduced, group, least)) is reduced:
                groups.remove(group)
            reduced = alone
        return reduced

    def reduce(self, fits: Callable[[Weight], bool]) -> Sizes:
        """The first sizes that fit, or else the least."""
        reduced: Sizes = {}
        for stage in STAGES:
            batch, *others = self._groups()
            for groups, least in zip(([batch], others), stage, strict=True):
                before = None
                while before != reduced and not fits(self.weigh(reduced)):
                    before, reduced = reduced, self._halve(reduced, groups, least)
        return reduced


def undefined_patterns(posing: Message, patterns: tuple[str, ...]) -> list[str]:
    """Those on which the reference fails. On a card, a failed assertion would end its context."""
    problem = Problem(posing, CPU)
    model, inputs, again = problem.reference(), Inputs(), Inputs()
    for copy in (inputs, again):
        copy.renew(problem.inputs(0), "plain", 0)
    if inputs.fingerprints() != again.fingerprints():
        raise Gap("the problem's inputs do not follow from the seed of torch, random or numpy", "no_task")
    outputs_of(model(*inputs.values), CPU)
    undefined = []
    for pattern in patterns:
        inputs.renew(problem.inputs(0), pattern, 0)
        try:
            model(*inputs.values)
        except Exception:
            undefined.append(pattern)
    return undefined


def size(order: Message) -> Message:
    sizer = Sizer(order["posing"])
    own_cost = max(sizer.weigh({}).cost(), 1)

    def fits(weight: Weight, margin: float = 1) -> bool:
        steps = order["own_steps"] * weight.cost() / own_cost
        return bool(weight.cost() <= margin * AIMED_COST and steps <= margin * AIMED_STEPS)

    def fits_card(weight: Weight) -> bool:
        has_room = COPIES_ON_CARD * weight.footprint() <= order["card_bytes"]
        return has_room and weight.work.largest_bytes <= MOST_CALL_BYTES

    for_cpu = {} if fits(sizer.weigh({}), MARGIN) else sizer.reduce(fits)
    for_card = sizer.reduce(fits_card) if order["card_bytes"] else {}
    weight = sizer.weigh(for_cpu)
    fits_cpu = weight.work.flops <= MOST_CPU_FLOPS and weight.footprint() <= MOST_CPU_BYTES
    undefined: list[str] = []
    try:
        if fits_cpu and (order["card_bytes"] or weight.cost() <= MARGIN * AIMED_COST):
            undefined = undefined_patterns({**order["posing"], "reduced": for_cpu}, PATTERNS[1:-2])
    except Exception:
        if not for_cpu and not order["card_bytes"]:
            raise
        fits_cpu = False
    return {
        "for_cpu": for_cpu,
        "for_card": for_card,
        "fits_cpu": fits_cpu,
        "fits_card": fits_card(sizer.weigh(for_card)),
        "card_bytes": WORKERS_BYTES + SHARED_COPIES * sizer.weigh(for_card).footprint(),
        "is_dear": not fits(weight, MARGIN),
        "undefined": undefined,
    }
