#!/usr/bin/env python3
"""One tiled matmul from POST to result on a warm server, a repeat of it, and how well its timings agree."""

import argparse
import statistics

from service import distinct, ladder, serving


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kassay", default="build/kassay")
    parser.add_argument("--runs", type=int, default=20)
    arguments = parser.parse_args()
    (matmul,) = (rung for rung in ladder() if rung["id"] == "matmul-shared-32")
    records = [{**matmul, "response": distinct(matmul["response"], i)} for i in range(arguments.runs + 2)]
    with serving(arguments.kassay) as service:
        results, fresh = zip(*[service.validate(record) for record in records][2:], strict=True)
        repeats = [service.validate(record)[1] for record in records]
    assert all(result["correct"] and not result["provenance"]["cached"] for result in results)

    print(f"Ran on: {results[0]['ran_on']['device']}")
    print(f"POST to result: median {statistics.median(fresh):.0f} ms, slowest {max(fresh):.0f} ms")
    for stage in results[0]["stages"]:
        print(f"  {stage}: {statistics.median(r['stages'][stage].get('ms', 0) for r in results):.1f} ms")
    print(
        f"  the candidate's own kernels: {statistics.median(r['coverage']['gpu_ms'] for r in results):.1f} ms"
    )
    print(f"A repeat: median {statistics.median(repeats):.1f} ms")
    medians = [result["benchmark"]["median_ms"] for result in results if result["benchmark"]]
    if medians:
        least, most = min(medians), max(medians)
        print(f"Its measured times: {least:.4f} to {most:.4f} ms, {most / least - 1:.2%} apart")


if __name__ == "__main__":
    main()
