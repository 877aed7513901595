#!/usr/bin/env python3
"""The memory of the server and all its workers, as records go by.

Of a task's records every 200th is a new source, and the rest repeat earlier ones. PyTorch's are all new.
"""

import argparse
import json
import time

import pytorch
from service import distinct, labelled, serving

STEPS = 10


def task_records(count, first):
    case = labelled()["relu-struct-argument"]
    numbers = range(first, first + count)
    return [{"task": case["task"], "response": distinct(case["code"], number // 200)} for number in numbers]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", choices=["tasks", "pytorch"], default="tasks")
    parser.add_argument("--kassay", default="build/kassay")
    parser.add_argument("--count", type=int, default=100_000)
    arguments = parser.parse_args()
    make = pytorch.records if arguments.source == "pytorch" else task_records
    step = arguments.count // STEPS
    with serving(arguments.kassay) as service:
        start = time.perf_counter()
        for first in range(0, arguments.count, step):
            batch = service.request("/v1/batches", "\n".join(map(json.dumps, make(step, first))).encode())
            while service.request(f"/v1/batches/{batch['id']}")["done"] < step:
                time.sleep(0.2)
            seconds, (server, workers) = time.perf_counter() - start, service.megabytes()
            print(
                f"{first + step:7} records, {seconds:5.0f} s: {server:.0f} MB, workers {workers:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
