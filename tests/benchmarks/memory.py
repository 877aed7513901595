#!/usr/bin/env python3
"""The server's memory as candidates go by. Every 200th is a new source, and the rest repeat earlier ones."""

import argparse
import json
import time

from service import distinct, labelled, serving

STEPS = 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kassay", default="build/kassay")
    parser.add_argument("--count", type=int, default=100_000)
    arguments = parser.parse_args()
    case = labelled()["relu-struct-argument"]
    step = arguments.count // STEPS
    with serving(arguments.kassay) as service:
        start = time.perf_counter()
        for first in range(0, arguments.count, step):
            records = (
                {"task": case["task"], "response": distinct(case["code"], number // 200)}
                for number in range(first, first + step)
            )
            batch = service.request("/v1/batches", "\n".join(map(json.dumps, records)).encode())
            while service.request(f"/v1/batches/{batch['id']}")["done"] < step:
                time.sleep(0.2)
            seconds, megabytes = time.perf_counter() - start, service.resident_megabytes()
            print(f"{first + step:7} candidates, {seconds:5.0f} s: {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
