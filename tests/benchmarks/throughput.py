#!/usr/bin/env python3
"""Verdicts per second: kassay over HTTP, against the usual ways and against two floors.

All ways get the same distinct records and all the cores. What needs a GPU or PyTorch is left out without one.
"""

import argparse
import collections
import itertools
import json
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pytorch
import rivals
from service import distinct, labelled, percentile, serving

CORES = len(os.sched_getaffinity(0))
LONE_RECORDS = 6
PAUSE_S = 1.5  # Before each lone record, in which the server gets its next workers ready.


@dataclass
class Load:
    records: list
    lone: list = field(default_factory=list)  # Sent first, one at a time.


@dataclass
class Run:
    results: list
    seconds: float
    plans: dict  # For each task, the calls that kassay made of a correct answer.

    @property
    def rate(self):
        return len(self.results) / self.seconds


def task_records(count):
    """Spread evenly over the core tasks, and every fourth of each task is faulty."""
    pools = collections.defaultdict(list)
    for case in labelled().values():
        label = case["expect"]
        if label["group"] != "forms" and case.get("code") and not rivals.ENDLESS & set(label["codes"]):
            pools[case["task"], label["correct"]].append(case)
    tasks = sorted({task for task, _ in pools})
    turns = {key: itertools.cycle(pool) for key, pool in pools.items()}
    for number in range(count):
        turn, task = divmod(number, len(tasks))
        case = next(turns[tasks[task], (turn + task) % 4 != 0])
        yield {"id": case["id"], "task": case["task"], "response": distinct(case["code"], number)}


def load_of(source, count):
    if source == "pytorch":
        return Load(
            pytorch.records(count), list(itertools.islice(pytorch.honest_records(8000), LONE_RECORDS))
        )
    if source != "tasks":
        return Load([json.loads(line) for line in Path(source).read_bytes().splitlines()][:count])
    records = list(task_records(count))
    kinds = {record["id"]: {**record, "response": distinct(record["response"], "idle")} for record in records}
    return Load(records, list(kinds.values()))


def timed_map(function, items, threads):
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        results = list(pool.map(function, items))
    return results, time.perf_counter() - start


def report_drift(idle, loaded):
    """Compares each kernel's time under load with its time on the idle server."""
    times = collections.defaultdict(list)
    for result in loaded:
        if result["benchmark"]:
            times[result["record_id"]].append(result["benchmark"]["median_ms"])
    alone = {result["record_id"]: result["benchmark"]["median_ms"] for result in idle if result["benchmark"]}
    drifts = {name: abs(statistics.median(times[name]) / alone[name] - 1) for name in alone.keys() & times}
    if drifts:
        median, worst = statistics.median(drifts.values()), max(drifts, key=drifts.get)
        within = sum(drift <= 0.02 for drift in drifts.values())
        print(f"  timings under load against idle: median {median:.2%}, {within} of {len(drifts)} within 2%")
        spread = f"{min(times[worst]):.4f} to {max(times[worst]):.4f} ms"
        print(f"    worst {drifts[worst]:.2%}: {worst}, {alone[worst]:.4f} ms idle and {spread} under load")


def validate_alone(service, record):
    time.sleep(0 if "task" in record else PAUSE_S)
    return service.validate(record)


def report_run(run, latencies, busy_seconds):
    results, seconds = run.results, run.seconds
    faulty = sum(result["correct"] is False for result in results)
    print(f"kassay: {run.rate:.2f} a second ({len(results)} in {seconds:.1f} s, {faulty} faulty)")
    p50, p99 = percentile(latencies, 50), percentile(latencies, 99)
    print(f"  latency with {2 * CORES} clients: p50 {p50:.0f} ms, p99 {p99:.0f} ms")
    means = {
        stage: statistics.mean(result["stages"][stage].get("ms") or 0 for result in results)
        for stage in results[0]["stages"]
    }
    print("  mean of each stage:", ", ".join(f"{stage} {ms:.1f} ms" for stage, ms in means.items()))
    print(f"  GPU held by a candidate: {busy_seconds / seconds:.0%} of the time")


def run_kassay(kassay, load):
    with serving(kassay) as service:
        lone = [validate_alone(service, record) for record in load.lone]
        busy_before = service.busy_seconds()
        answers, seconds = timed_map(service.validate, load.records, 2 * CORES)
        busy_seconds = service.busy_seconds() - busy_before
        results, latencies = zip(*answers, strict=True)
        idle = [result for result, _ in lone]
        plans = {
            result["task"]: rivals.plan_of(service.request(f"/v1/tasks/{result['task']}"), result)
            for result in idle or results
            if result["correct"] and result["task"]
        }
    run = Run(results, seconds, plans)
    report_run(run, latencies, busy_seconds)
    if lone:
        print(f"  one record alone: median {statistics.median(ms for _, ms in lone[1:]):.0f} ms")
    report_drift(idle, results)
    return run


def gpu_ms(result):
    """A PyTorch record's checks share the card, which stretches them, so its calls count at their median."""
    benchmark = result["benchmark"]
    if benchmark and not result["task"]:
        return benchmark["median_ms"] * (len(result["cases"]) + benchmark["runs"])
    return (result["coverage"] or {}).get("gpu_ms", 0)


def report_floors(records, run):
    sources = [record["response"] if "task" in record else pytorch.kernels_in(record) for record in records]
    compiling = rivals.bare_nvrtc_seconds(sources, CORES)
    running = sum(map(gpu_ms, run.results)) / 1e3
    print(f"Floors: bare NVRTC over {CORES} cores {compiling:.1f} s; candidates' GPU time {running:.1f} s")
    ratio = run.seconds / max(compiling, running)
    print(f"  kassay's wall time is {ratio:.2f} times the larger")
    return {"times the larger floor": ratio}


def run_rival(title, judge, records, run):
    """A rival that fails on correct candidates has done other work than kassay, and gets no ratio."""
    finished, seconds = timed_map(judge, records, CORES)
    rate = len(records) / seconds
    print(f"{title}: {rate:.3f} a second ({len(records)} in {seconds:.1f} s, {sum(finished)} ran to the end)")
    outcomes = zip(finished, run.results, strict=False)
    if lost := {result["record_id"] for ended, result in outcomes if result["correct"] and not ended}:
        print(f"  not comparable: it failed on {', '.join(sorted(lost))}")
        return {}
    print(f"  kassay is {run.rate / rate:.1f} times as fast")
    return {f"times {title}'s rate": run.rate / rate}


def run_rivals(records, run, arguments):
    def on_task(judge):
        return lambda record: judge(record["response"], run.plans[record["task"]])

    ratios = {}
    has_tasks = all(record.get("task") in run.plans for record in records)
    if has_tasks and arguments.nvcc != 0 and rivals.NVCC:
        ratios |= run_rival("nvcc", on_task(rivals.judge_with_nvcc), records[: arguments.nvcc], run)
    if arguments.load_inline and rivals.has_torch():
        judge = on_task(rivals.judge_with_load_inline) if has_tasks else pytorch.judge_plainly
        ratios |= run_rival("load_inline", judge, records[: arguments.load_inline], run)
    return ratios


def run_round(load, arguments):
    """The rivals vary too, so each round has its own ratios."""
    run = run_kassay(arguments.kassay, load)
    floor = report_floors(load.records, run)
    return {"verdicts a second": run.rate, **floor, **run_rivals(load.records, run, arguments)}


def report_medians(rounds):
    for name in dict.fromkeys(itertools.chain(*rounds)):
        values = [figures[name] for figures in rounds if name in figures]
        print(f"Median of {len(values)}: {statistics.median(values):.2f} {name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", default="tasks", help="tasks, pytorch, or a file of records")
    parser.add_argument("--kassay", default="build/kassay")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--runs", type=int, default=3, help="each of kassay and then its rivals")
    parser.add_argument("--nvcc", type=int, help="how many of the records nvcc gets; all by default")
    parser.add_argument("--load-inline", type=int, default=CORES, help="how many load_inline gets")
    arguments = parser.parse_args()
    load = load_of(arguments.source, arguments.count)
    report_medians([run_round(load, arguments) for _ in range(arguments.runs)])


if __name__ == "__main__":
    main()
