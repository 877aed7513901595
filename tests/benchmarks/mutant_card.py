"""Shows on a card, with nvcc and without kassay, which one-token mutants of a baseline are really wrong.

A mutant is wrong when it faults, stores beside its buffers, or is far from the baseline on one of the task's
small cases. One that hangs, or whose task has inputs that cannot be drawn here, is not counted.
"""

import ctypes
import math
import multiprocessing
import random
import re
import struct
import subprocess
import tempfile
from pathlib import Path

from mutant_faults import count_of, evaluate
from service import definition_of

RUNTIME = Path(__file__).with_suffix(".cuh").read_text()
FORMATS = {"f32": "f", "f64": "d", "f16": "e", "i32": "i", "u32": "I", "i64": "q", "u8": "B", "i8": "b"}
SCALARS = {"f32": ctypes.c_float, "f64": ctypes.c_double, "i32": ctypes.c_int, "i64": ctypes.c_longlong}
DRAWS = {
    "wide": lambda low, high: lambda: random.choice((-1, 1)) * low * (high / low) ** random.random(),
    "uniform": lambda low, high: lambda: random.uniform(low, high),
    "integer": lambda low, high: lambda: random.randint(low, high),
}
GUARD = b"\xff" * 65536
FAR = 0.01  # Of the largest expected magnitude.
PATIENCE_SECONDS = 10


def build(sources, folder):
    """A library with `solve_0` and so on, or None."""
    parts = [RUNTIME]
    for number, source in enumerate(sources):
        source = re.sub(r"\bsolve\b", f"solve_{number}", re.sub(r"#pragma once|#include <.*>", "", source))
        parts.append(f"namespace mutant_{number} {{\n{source}\n}}\n")
    (folder / "all.cu").write_text("".join(parts))
    flags = ["-std=c++17", "--expt-relaxed-constexpr", "--extended-lambda", "-arch=native", "-w"]
    command = ["nvcc", *flags, "-shared", "-Xcompiler", "-fPIC", "-o", folder / "all.so", folder / "all.cu"]
    return folder / "all.so" if subprocess.run(command, check=False).returncode == 0 else None


def draw_case(task, case):
    """The bytes of each buffer, and the value of each other argument."""
    sizes = dict(zip(task["sizes"], case, strict=False))
    pattern = next(iter(definition_of(task["name"])["patterns"].values()))
    for argument in task["arguments"]:
        if "shape" not in argument:
            yield evaluate(argument["expression"], sizes) if "expression" in argument else argument["value"]
            continue
        count = evaluate(count_of(argument), sizes)
        layout = f"{count}{FORMATS[argument['type']]}"
        if argument["role"] == "output":
            yield b"\xff" * struct.calcsize(layout)
        else:
            draw = evaluate(pattern.get(argument["name"]) or pattern["*"], DRAWS | sizes)
            yield struct.pack(layout, *(draw() for _ in range(count)))


def outputs_of(library, number, task, case, buffers):
    """None when it faults or stores beside a buffer."""
    passed = []
    for argument, value, buffer in zip(task["arguments"], case, buffers, strict=True):
        if buffer:
            ctypes.memmove(buffer, GUARD + value + GUARD, len(value) + 2 * len(GUARD))
        passed.append(ctypes.c_void_p(buffer + len(GUARD)) if buffer else SCALARS[argument["type"]](value))
    library[f"solve_{number}"](*passed)
    if library.finish() != 0:
        return None
    outputs = []
    for argument, value, buffer in zip(task["arguments"], case, buffers, strict=True):
        held = ctypes.string_at(buffer, len(value) + 2 * len(GUARD)) if buffer else GUARD
        if not (held.startswith(GUARD) and held.endswith(GUARD)):
            return None
        if buffer and argument["role"] != "input":
            elements = struct.iter_unpack(FORMATS[argument["type"]], held[len(GUARD) : -len(GUARD)])
            outputs += [element for (element,) in elements]
    return outputs


def is_far(got, expected):
    allowed = FAR * max(map(abs, expected))
    return got is None or not all(abs(a - b) <= allowed for a, b in zip(got, expected, strict=True))


def run_from(first, path, count, task, cases, answers):
    """Answers for each mutant in turn, and ends after one that spoils this process's context."""
    library = ctypes.CDLL(str(path))
    library.allocate.restype, library.allocate.argtypes = ctypes.c_void_p, [ctypes.c_size_t]
    runs = []
    for case in cases:
        buffers = [isinstance(each, bytes) and library.allocate(len(each) + 2 * len(GUARD)) for each in case]
        expected = outputs_of(library, 0, task, case, buffers)
        assert expected and all(map(math.isfinite, expected)), f"the baseline of {task['name']} failed"
        runs.append((case, buffers, expected))
    for number in range(first, count):
        verdicts = (is_far(outputs_of(library, number, task, *run[:2]), run[2]) for run in runs)
        is_wrong, goes_on = any(verdicts), library.finish() == 0
        answers.send((is_wrong, goes_on))
        if not goes_on:
            return


def answers_from(first, *arguments):
    """What one process says of mutant `first` and those after it. Silence counts as "not shown"."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("spawn").Process(target=run_from, args=(first, *arguments, sender))
    process.start()
    sender.close()
    try:
        goes_on = True
        while goes_on:
            is_wrong, goes_on = receiver.recv() if receiver.poll(PATIENCE_SECONDS) else (False, False)
            yield is_wrong
    except EOFError:
        yield False
    finally:
        process.kill()
        process.join()


def really_wrong(baseline, mutants):
    """Those of the mutants, which must all compile, that the card shows to be wrong."""
    task, definition = baseline.task, definition_of(baseline.task["name"])
    try:
        cases = [list(draw_case(task, case)) for case in [definition["repeat"], *definition["small"][-4:]]]
    except (KeyError, NameError):
        return []
    with tempfile.TemporaryDirectory() as folder:
        path = build([baseline.source, *(mutant.source for mutant in mutants)], Path(folder))
        answers = []
        while path and len(answers) < len(mutants):
            answers += answers_from(len(answers) + 1, path, len(mutants) + 1, task, cases)
    return [mutant for mutant, is_wrong in zip(mutants, answers, strict=False) if is_wrong]
