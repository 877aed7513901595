"""Mutants that are wrong by construction: each is a task's baseline, made to fail on some valid input.

Every size of a task shapes its answer, so a baseline that is given a smaller size than the true one is wrong.
So is one that loses blocks, and one whose output is spoilt. A fault is made only where some valid input sets
it off.
"""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from service import KERNELS, expanded

HELPERS = Path(__file__).with_suffix(".cuh").read_text()
GRID = re.compile(r"<<<((?:[^,()]|\((?:[^()]|\([^()]*\))*\))*)")
RANGE = r"`{}` is an input of shape \S.*?, with (?:values from (\S+) to (\S+)|any finite values)\.\n"
FLOATS = ("f32", "f64", "f16", "bf16", "e4m3", "e5m2")

# Sizes with fewer values than this, such as a window's, are bound to the others by constraints.
LEAST_LIMIT = 32


@dataclass
class Mutant:
    task: str
    kind: str
    change: str
    source: str


def evaluate(expression, sizes):
    """A task's expressions are Python too, except for division."""
    return eval(expression.replace("/", "//"), {"ceil_div": lambda a, b: -(-a // b), **sizes})


def powers_between(least, most):
    return [1 << bits for bits in range(31) if least <= 1 << bits < most]


class Baseline:
    def __init__(self, task, prompt):
        """`task` is as `kassay task show --json` prints it."""
        self.task, self.prompt = task, prompt
        self.source = expanded(KERNELS / f"tasks/{task['name']}/baseline.cu", set())
        self.output = next(each for each in task["arguments"] if "shape" in each and each["role"] != "input")
        passed = [each["name"] for each in task["arguments"] if each.get("expression") == each["name"]]
        self.sizes = {name: limits for name, limits in task["sizes"].items() if name in passed}

    def mutant(self, kind, change, source):
        return Mutant(self.task["name"], kind, change, HELPERS + source)

    def wrapped(self, kind, before="", after=""):
        """Its `solve`, between two statements."""
        honest = re.sub(r'extern "C" void solve\b', "static void honest", self.source)
        names = ", ".join(each["name"] for each in self.task["arguments"])
        entry = f"{self.task['signature']} {{\n{before}\nhonest({names});\n{after}\n}}\n"
        return self.mutant(kind, before + after, honest + entry)

    def can_count(self, buffer):
        used = {name for side in buffer["shape"] for name in re.findall(r"\w+", side)}
        return not used & (set(self.task["sizes"]) - set(self.sizes))

    def size_faults(self, name, limits):
        most, step = limits["most"], limits["multiple_of"]
        lose = f"{name} -= {step};"
        yield self.wrapped("threshold", f"if ({name} == {most // step * step}) {lose}")
        for bound in powers_between(max(16, 2 * step, limits["least"]), most - 2 * step):
            yield self.wrapped("threshold", f"if ({name} > {bound}) {lose}")
            yield self.wrapped("threshold", f"if ({name} > {bound} && {name} <= {2 * bound}) {lose}")
            yield self.wrapped("capped size", f"{name} = {name} < {bound} ? {name} : {bound};")
            for tile in (tile for tile in (4, 32, 256) if step < tile <= bound and tile % step == 0):
                yield self.wrapped("dropped tail", f"if ({name} > {bound}) {name} -= {name} % {tile};")
            if 2 * bound <= most and bound >= 128:
                yield self.wrapped("threshold", f"if ({name} > {bound} && {name} % 128 == 0) {lose}")
        for narrow, holds in (("unsigned char", 255), ("short", 32767), ("unsigned short", 65535)):
            if most > holds:
                yield self.wrapped("narrowed index", f"{name} = ({narrow}){name};")
        if most > 1 << 24 and step == 1:
            yield self.wrapped("narrowed index", f"if ((int)(float){name} < {name}) {name} = (float){name};")

    def timed_size_faults(self):
        timed = self.task["benchmark_sizes"]
        is_timed = " && ".join(f"{name} == {timed[name]}" for name in self.sizes)
        for name, limits in self.sizes.items():
            if limits["most"] >= LEAST_LIMIT and timed[name] > limits["least"]:
                yield self.wrapped("threshold", f"if ({is_timed}) {name} -= {limits['multiple_of']};")

    def sparse_faults(self):
        count = count_of(self.output)
        for stride in (4, 1024, 65536):
            timed_count = evaluate(count, self.task["benchmark_sizes"])
            for bound in powers_between(64 * stride, timed_count)[::3] if self.can_count(self.output) else []:
                spoil = f"spoil_some({self.output['name']}, {count}, {stride});"
                yield self.wrapped("sparse errors", after=f"if ({count} > {bound}) {spoil}")

    def grid_faults(self, axis, blocks):
        """`blocks` is the largest side of a grid at the timed size."""
        index = f"blockIdx.{'xyz'[axis]}"
        for most in (most for most in (64, 1024, 4096, 65535) if most < blocks):
            if "gridDim" not in self.source:
                source = GRID.sub(rf"<<<capped(\1, {axis}, {most})", self.source)
                yield self.mutant("capped grid", f"at most {most} blocks", source)
        for bits in (bits for bits in (6, 8, 12, 16) if 1 << bits < blocks):
            narrowed = f"({index} & {(1 << bits) - 1})"
            yield self.mutant("narrowed index", narrowed, self.source.replace(index, narrowed))
        for share in (0.3, 0.6, 0.95):
            factor = math.ceil(2**32 / (share * (blocks - 1)))
            wrapping = f"({index} * {factor}u / {factor}u)"
            yield self.mutant("overflowing index", wrapping, self.source.replace(index, wrapping))

    def value_faults(self, argument):
        """Each trips over something that the prompt allows."""
        stated = re.search(RANGE.format(argument["name"]), self.prompt)
        if not stated or not self.can_count(argument):
            return
        low, high = (float(stated[1]), float(stated[2])) if stated[1] else (-3.4e38, 3.4e38)
        margin = (high - low) / 10
        specials = {"TIE": 0, "CONSTANT_RUN": 0, "ABOVE": high - margin, "BELOW": low + margin}
        specials |= {"ZERO": 0, "NEGATIVE_ZERO": 0} if low <= 0 <= high else {}
        specials |= {"RISING_RUN": 0, "FALLING_RUN": 0} if argument["type"] == "f32" else {}
        for special, bound in specials.items():
            arguments = f"{argument['name']}, {count_of(argument)}, {bound:g}, {self.output['name']}"
            yield self.wrapped("special value", after=f"trip_over<{special}>({arguments});")

    def faults(self, launches):
        """`launches` are the baseline's own at the timed size."""
        for name, limits in self.sizes.items():
            if limits["most"] >= LEAST_LIMIT:
                yield from self.size_faults(name, limits)
        yield from self.timed_size_faults()
        yield from self.sparse_faults()
        blocks, axis = max((side, axis) for launch in launches for axis, side in enumerate(launch["grid"]))
        if blocks > 8 and f"blockIdx.{'xyz'[axis]}" in self.source:
            yield from self.grid_faults(axis, blocks)
        for argument in self.task["arguments"]:
            if argument["role"] == "input" and argument["type"] in FLOATS:
                yield from self.value_faults(argument)


def count_of(buffer):
    return " * ".join(f"({side})" for side in buffer["shape"])
