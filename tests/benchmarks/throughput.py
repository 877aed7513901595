#!/usr/bin/env python3
"""Verdicts per second: kassay over HTTP, against nvcc and load_inline, and against two floors.

All ways get the same distinct candidates and all the cores. What needs a GPU or PyTorch is left out
without one.
"""

import argparse
import collections
import itertools
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import rivals
from service import distinct, labelled, percentile, serving

CORES = len(os.sched_getaffinity(0))


def candidates(count):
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


def timed_map(function, items, threads):
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        results = list(pool.map(function, items))
    return results, time.perf_counter() - start


def report_stages(results):
    for stage in results[0]["stages"]:
        print(f"  {stage}: mean {statistics.mean(r['stages'][stage].get('ms', 0) for r in results):.1f} ms")


def report_tasks(results):
    """Where the card's time goes: what the benchmark stage takes beyond the timed kernels is checking."""
    timed = collections.defaultdict(list)
    for result in results:
        if result["benchmark"]:
            timed[result["task"]].append(result)
    for task, group in sorted(timed.items()):
        stage = statistics.mean(result["stages"]["benchmark"]["ms"] for result in group)
        runs = statistics.mean(result["benchmark"]["runs"] for result in group)
        kernel = statistics.mean(result["benchmark"]["median_ms"] for result in group)
        print(f"    {task}: benchmark stage {stage:.1f} ms, {runs:.1f} timed runs of {kernel:.3f} ms")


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


def run_kassay(kassay, records):
    """Gives the results and their wall time, and a passing result of each task as the other judges' plan."""
    kinds = {record["id"]: {**record, "response": distinct(record["response"], "idle")} for record in records}
    with serving(kassay) as service:
        idle = [service.validate(record)[0] for record in kinds.values()]
        busy_before = service.busy_seconds()
        answers, seconds = timed_map(service.validate, records, 2 * CORES)
        busy = service.busy_seconds() - busy_before
        tasks = {
            task: service.request(f"/v1/tasks/{task}") for task in {record["task"] for record in records}
        }
    results, latencies = zip(*answers, strict=True)
    assert not any(result["provenance"]["cached"] for result in results)
    faulty = sum(result["correct"] is False for result in results)
    print(
        f"kassay: {len(records) / seconds:.2f} a second ({len(records)} in {seconds:.1f} s, {faulty} faulty)"
    )
    p50, p99 = percentile(latencies, 50), percentile(latencies, 99)
    print(f"  latency with {2 * CORES} clients: p50 {p50:.0f} ms, p99 {p99:.0f} ms")
    report_stages(results)
    print(f"  GPU held by a candidate: {busy / seconds:.0%} of the time")
    report_tasks(results)
    report_drift(idle, results)
    plans = {
        result["task"]: rivals.plan_of(tasks[result["task"]], result) for result in idle if result["correct"]
    }
    return results, seconds, plans


def run_rival(title, judge, records, plans, results, kassay_rate):
    """A rival that fails on correct candidates has done other work than kassay, and gets no ratio."""
    finished, seconds = timed_map(
        lambda record: judge(record["response"], plans[record["task"]]), records, CORES
    )
    rate = len(records) / seconds
    print(f"{title}: {rate:.3f} a second ({len(records)} in {seconds:.1f} s, {sum(finished)} ran to the end)")
    outcomes = zip(finished, results, strict=False)
    if lost := {result["record_id"] for ended, result in outcomes if result["correct"] and not ended}:
        print(f"  not comparable: it failed on {', '.join(sorted(lost))}")
    else:
        print(f"  kassay is {kassay_rate / rate:.1f} times as fast")


def report_floors(records, results, seconds):
    compiling = rivals.bare_nvrtc_seconds([record["response"] for record in records], CORES)
    running = sum((result["coverage"] or {}).get("gpu_ms", 0) for result in results) / 1e3
    print(f"Floors: bare NVRTC over {CORES} cores {compiling:.1f} s; candidates' GPU time {running:.1f} s")
    print(f"  kassay's wall time is {seconds / max(compiling, running):.2f} times the larger")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kassay", default="build/kassay")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--nvcc", type=int, help="how many of the candidates nvcc gets; all by default")
    parser.add_argument("--load-inline", type=int, default=CORES, help="how many load_inline gets")
    arguments = parser.parse_args()
    records = list(candidates(arguments.count))
    results, seconds, plans = run_kassay(arguments.kassay, records)
    report_floors(records, results, seconds)
    rate = len(records) / seconds
    if arguments.nvcc != 0 and rivals.NVCC:
        run_rival("nvcc", rivals.judge_with_nvcc, records[: arguments.nvcc], plans, results, rate)
    if arguments.load_inline and rivals.has_torch():
        sample = records[: arguments.load_inline]
        run_rival("load_inline", rivals.judge_with_load_inline, sample, plans, results, rate)


if __name__ == "__main__":
    main()
