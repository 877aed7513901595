#!/usr/bin/env python3
"""Whether time and memory grow linearly: each kind of input at a usual size, and at ten times that."""

import argparse
import contextlib
import ctypes
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "system"))
from small_records import RELU, RIGHT, refusals  # noqa: E402

PR_SET_CHILD_SUBREAPER = 36
PROSE = "Each thread takes one element, so the loads of a warp are coalesced.\n"
KERNEL = "__global__ void scale_{0}(float* y, int n) {{ if (threadIdx.x < n) y[threadIdx.x] *= {0}.5f; }}\n"


def with_kernels(count):
    return RELU.replace("extern", "".join(map(KERNEL.format, range(count))) + "extern")


# What grows, its usual size, and the records of a given size.
INPUTS = [
    ("records in a batch", 300, refusals),
    ("KB of prose in a response", 500, lambda size: [{**RIGHT, "response": size * 14 * PROSE + RELU}]),
    ("KB of prompt", 500, lambda size: [{"prompt": size * 14 * PROSE, "response": RELU}]),
    ("kernels in a source", 100, lambda size: [{**RIGHT, "response": with_kernels(size)}]),
]


def cost(kassay, records):
    """CPU seconds of kassay and its workers, and the megabytes of the largest of those processes."""
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
        file.flush()
        process = subprocess.Popen([kassay, "check", "--jobs", "1", file.name], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    usages = [usage]
    with contextlib.suppress(ChildProcessError):
        while True:
            usages.append(os.wait3(0)[2])
    return sum(use.ru_utime + use.ru_stime for use in usages), max(use.ru_maxrss for use in usages) / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kassay", default="build/kassay")
    kassay = parser.parse_args().kassay
    # The last workers outlive their nursery, and count only if this process collects them.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for name, usual, make in INPUTS:
        for size in (1, usual, 10 * usual):
            seconds, megabytes = cost(kassay, make(size))
            print(f"{size:6} {name:28} {seconds:6.2f} s {megabytes:5.0f} MB", flush=True)


if __name__ == "__main__":
    main()
