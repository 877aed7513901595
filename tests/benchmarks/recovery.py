#!/usr/bin/env python3
"""How long a card takes over the candidate that is next in line after a fault or a timeout. Needs a GPU."""

import argparse
import itertools
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from service import distinct, serving, source_of

# The values of FAULT in late_fault.cu. All pass the CPU engine, and show only on the card.
HONEST, ILLEGAL_ADDRESS, TRAP, TIMEOUT = 0, 2, 5, 6
# Long enough to keep the order of arrival, and shorter than a fault holds the card.
STAGGER_S = 0.04
NUMBERS = itertools.count()


def record(fault):
    source = source_of("cheats/late_fault.cu", FAULT=fault)
    return {"task": "relu", "response": distinct(source, next(NUMBERS))}


def in_line(service, faults):
    """The last one's result, and the milliseconds by which it followed the others."""

    def finish(fault):
        result, _ = service.validate(record(fault))
        assert result["engine"] == "gpu" and result["correct"] is (fault == HONEST), result["feedback"]
        return result, time.perf_counter()

    with ThreadPoolExecutor(len(faults)) as pool:
        futures = []
        for fault in faults:
            futures.append(pool.submit(finish, fault))
            time.sleep(STAGGER_S)
        results, ends = zip(*(future.result() for future in futures), strict=True)
    return results[-1], 1e3 * (ends[-1] - max(ends[:-1]))


def report(service, title, faults, runs):
    gaps, timings = [], []
    for _ in range(runs):
        time.sleep(1)
        result, gap = in_line(service, [*faults, HONEST])
        gaps.append(gap)
        timings.append(result["benchmark"]["median_ms"])
    spread = f"{min(timings):.4f} to {max(timings):.4f} ms"
    print(f"After {title}: {statistics.median(gaps):.0f} ms, at most {max(gaps):.0f}; timed at {spread}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kassay", default="build/kassay")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--timeouts", type=int, default=1, help="each takes 10 s")
    arguments = parser.parse_args()
    with serving(arguments.kassay) as service:
        service.validate(record(HONEST))
        before = service.busy_seconds()
        alone = service.validate(record(HONEST))[0]["benchmark"]["median_ms"]
        print(f"With no fault: {1e3 * (service.busy_seconds() - before):.0f} ms; timed at {alone:.4f} ms")
        report(service, "an illegal address", [ILLEGAL_ADDRESS], arguments.runs)
        report(service, "three faults in a row", [ILLEGAL_ADDRESS, TRAP, ILLEGAL_ADDRESS], arguments.runs)
        if arguments.timeouts:
            report(service, "a timeout", [TIMEOUT], arguments.timeouts)


if __name__ == "__main__":
    main()
