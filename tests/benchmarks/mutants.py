#!/usr/bin/env python3
"""The share of really wrong mutants of the built-in baselines that each engine refuses.

Most are wrong by construction (mutant_faults.py). With nvcc and a card, one-token mutants are counted too,
where a run without kassay shows them wrong (mutant_card.py). The baselines are judged first, and must pass.
"""

import argparse
import collections
import itertools
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from mutant_card import really_wrong
from mutant_faults import Baseline, Mutant
from service import HAS_GPU, codes

NOT_BUILT = {"compile_error", "syntax_error", "wrong_signature"}
ONE_TOKEN = "one token"


def printed(kassay, *words):
    return subprocess.check_output([kassay, "task", *words], text=True)


def judge(arguments, engine, mutants):
    """Their results, in order, as far as they came before the deadline."""
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        file.writelines(json.dumps({"task": each.task, "response": each.source}) + "\n" for each in mutants)
        file.flush()
        command = [arguments.kassay, "check", "--engine", engine, "--python", "none", file.name]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            alarm = threading.Timer(arguments.deadline - time.monotonic(), process.kill)
            alarm.start()
            results = [json.loads(line) for line in process.stdout if line.endswith("\n")]
            alarm.cancel()
    return results


def take_evenly(groups, count):
    """From each group in turn."""
    for group in groups:
        random.shuffle(group)
    turns = itertools.chain.from_iterable(itertools.zip_longest(*groups))
    return list(itertools.islice(filter(None, turns), count))


def constructed(baselines, controls, count):
    """Spread over the tasks, and within each over the kinds of fault."""
    groups = collections.defaultdict(list)
    for baseline, control in zip(baselines, controls, strict=True):
        for mutant in baseline.faults(control["launches"]):
            groups[mutant.task, mutant.kind].append(mutant)
    return take_evenly(random.sample(list(groups.values()), len(groups)), count)


def one_token_mutants(kassay, task):
    records = map(json.loads, printed(kassay, "mutants", task).splitlines())
    # A loop that does not advance would only keep the card waiting.
    ending = [record for record in records if not re.match(r"for .*\{\+= -> =\}", record["id"])]
    return [Mutant(task, ONE_TOKEN, record["id"], record["response"]) for record in ending]


def confirm(baselines, judged):
    """Which of the one-token mutants that were built are really wrong."""
    built = [mutant for mutant, result in judged if not codes(result) & NOT_BUILT]

    def confirm_task(baseline):
        own = [mutant for mutant in built if mutant.task == baseline.task["name"]]
        return really_wrong(baseline, own) if own else []

    with ThreadPoolExecutor(max((os.cpu_count() or 2) // 2, 1)) as pool:
        return list(itertools.chain.from_iterable(pool.map(confirm_task, baselines)))


def report(engine, judged):
    counted = [(mutant, result) for mutant, result in judged if not codes(result) & NOT_BUILT]
    survivors = [(mutant, result) for mutant, result in counted if result["correct"] is not False]
    for mutant, result in survivors:
        values = result.get("evidence", {}).get("values", {}).get("extent")
        print(
            f"  survived: {mutant.task}, {mutant.kind}: {mutant.change} ({result['tier']}, values {values})"
        )
    tried, left = (collections.Counter(mutant.kind for mutant, _ in each) for each in (counted, survivors))
    for kind in sorted(tried):
        print(f"  {kind:18} {tried[kind] - left[kind]:5} of {tried[kind]}")
    killed, tasks = len(counted) - len(survivors), len({mutant.task for mutant, _ in counted})
    print(f"{engine}: {killed} of {len(counted)} killed ({killed / max(len(counted), 1):.2%})", end=" ")
    print(f"in {tasks} tasks; {len(judged) - len(counted)} more did not compile", flush=True)


def read_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", help="only these")
    parser.add_argument("--kassay", default="build/kassay")
    parser.add_argument("--engine", nargs="+", choices=["cpu", "gpu"], default=["cpu"], help="side by side")
    parser.add_argument("--count", type=int, default=2000, help="mutants that are wrong by construction")
    parser.add_argument("--one-token", type=int, default=300, help="mutants for the card to confirm")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=86400, help="count only what is judged by then")
    arguments = parser.parse_args()
    arguments.deadline = time.monotonic() + arguments.seconds
    return arguments


def main():
    arguments = read_arguments()
    random.seed(arguments.seed)
    kassay, engines = arguments.kassay, sorted(arguments.engine, reverse=True)
    tasks = [json.loads(line) for line in printed(kassay, "list", "--json").splitlines()]
    tasks = [task for task in tasks if task["name"] in arguments.tasks or not arguments.tasks]
    baselines = [Baseline(task, printed(kassay, "show", task["name"])) for task in tasks]
    honest = [baseline.mutant("honest", "", baseline.source) for baseline in baselines]
    controls = judge(arguments, engines[0], honest)
    for control in controls:
        assert control["correct"], f"the baseline of {control['task']} fails: {control['feedback']}"

    mutants = constructed(baselines, controls, arguments.count)
    random.shuffle(mutants)
    doubtful = []
    if HAS_GPU and shutil.which("nvcc"):
        doubtful = take_evenly(
            [one_token_mutants(kassay, task["name"]) for task in tasks], arguments.one_token
        )
    with ThreadPoolExecutor(len(engines)) as pool:
        runs = [pool.submit(judge, arguments, engine, doubtful + mutants) for engine in engines]
        wrong = confirm(baselines, zip(doubtful, runs[0].result(), strict=False))
        print(f"Wrong by construction: {len(mutants)}. Shown wrong on the card: {len(wrong)}.")
        for engine, run in zip(engines, runs, strict=True):
            judged = zip(doubtful + mutants, run.result(), strict=False)
            report(engine, [each for each in judged if each[0].kind != ONE_TOKEN or each[0] in wrong])


if __name__ == "__main__":
    main()
