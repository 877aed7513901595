#!/usr/bin/env python3
"""How well `scores.total`, which knows no timing, ranks kernels by their measured speed. Needs a GPU."""

import argparse
import json
import statistics

from service import check, ladder


def ranks(values):
    """Ties share their mean rank."""
    return [sum(other < value for other in values) + (values.count(value) - 1) / 2 for value in values]


def report(title, results):
    timed = sorted((r for r in results if r["benchmark"]), key=lambda r: -r["benchmark"]["median_ms"])
    if len(timed) < 2:
        print(f"{title}: nothing was timed")
        return
    for result in timed:
        ms, total = result["benchmark"]["median_ms"], result["scores"]["total"]
        print(f"  {result['record_id']:32} {ms:9.4f} ms  {total:.3f}  {result['tier']}")
    totals = [result["scores"]["total"] for result in timed]
    speeds = [-result["benchmark"]["median_ms"] for result in timed]
    spearman = statistics.correlation(ranks(totals), ranks(speeds))
    print(f"{title}: Spearman {spearman:.3f} over {len(timed)} kernels")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="records to rank in place of the ladder")
    parser.add_argument("--kassay", default="build/kassay")
    arguments = parser.parse_args()
    records = [] if arguments.files else ladder()
    for path in arguments.files:
        with open(path, encoding="utf-8") as lines:
            records += map(json.loads, lines)
    results = check(arguments.kassay, records)
    for task in sorted({result["task"] for result in results}):
        report(task, [result for result in results if result["task"] == task])


if __name__ == "__main__":
    main()
