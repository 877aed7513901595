#!/usr/bin/env python3
"""How long the CPU engine takes over the labelled responses, one at a time on a warm server."""

import argparse
import collections
import contextlib
import os
import statistics
from pathlib import Path

from service import descendants, labelled, serving


def cpu_seconds(pid):
    """Of the server, its workers, and those that have ended."""
    ticks = 0
    for each in [pid, *descendants(pid)]:
        with contextlib.suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{each}/stat").read_text().rsplit(")", 1)[1].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kassay", default="build/kassay")
    arguments = parser.parse_args()
    times = collections.defaultdict(list)
    with serving(arguments.kassay, "--engine", "cpu", "--python", "none") as service:
        for case in labelled().values():
            before = cpu_seconds(service.process.pid)
            result, ms = service.validate({"task": case["task"], "response": case["response"]})
            group = "wrong" if result["correct"] is False else result["tier"]
            times[group].append((ms / 1e3, cpu_seconds(service.process.pid) - before, case["id"]))
    for group in ("gold", "wrong"):
        walls, cpus, _ = zip(*times[group], strict=True)
        print(f"{len(walls)} {group}: median {statistics.median(walls):.2f} s", end=" ")
        print(f"({statistics.median(cpus):.2f} s of CPU); the slowest:")
        for wall, cpu, name in sorted(times[group], reverse=True)[:3]:
            print(f"  {name}: {wall:.2f} s ({cpu:.2f} s of CPU)")


if __name__ == "__main__":
    main()
