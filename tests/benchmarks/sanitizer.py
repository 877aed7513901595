#!/usr/bin/env python3
"""The CPU engine's hazards beside compute-sanitizer's, on the labelled set. Needs a GPU."""

import argparse
import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor

import rivals
from service import labelled, serving

HAZARDS = {"out_of_bounds", "misaligned", "input_modified", "race", "uninitialized_read"}
TOOLS = ["memcheck", "racecheck", "initcheck"]
SUMMARY = re.compile(r"SUMMARY: (?:\d+ hazards? displayed \()?(\d+) errors?(?:, (\d+) warning)?")


def complaints(case, plan):
    """The tools that report something, or None when the source does not build."""
    with tempfile.TemporaryDirectory() as folder:
        if not rivals.build_with_nvcc(case["code"], folder):
            return None
        found = []
        for tool in TOOLS:
            under = ["compute-sanitizer", "--tool", tool, "--report-api-errors", "no"]
            summary = SUMMARY.search(rivals.in_fresh_process(folder, "sanitizer", plan, under).stdout)
            if summary is None or any(int(count or 0) for count in summary.groups()):
                found.append(tool if summary else f"{tool} (did not finish)")
        return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kassay", default="build/kassay")
    arguments = parser.parse_args()
    cases = [
        case
        for case in labelled().values()
        if case.get("code")
        and case["expect"]["group"] != "forms"
        and not rivals.ENDLESS & set(case["expect"]["codes"])
    ]
    with serving(arguments.kassay, "--engine", "cpu") as service, ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(
            pool.map(lambda c: service.validate({"task": c["task"], "response": c["code"]})[0], cases)
        )
        plans = {
            r["task"]: rivals.plan_of(service.request(f"/v1/tasks/{r['task']}"), r)
            for r in results
            if r["correct"]
        }
        theirs = list(pool.map(lambda case: complaints(case, plans[case["task"]]), cases))
    clean = 0
    for case, result, tools in zip(cases, results, theirs, strict=True):
        ours = sorted({f["code"] for f in result["findings"] if f["severity"] == "error"} & HAZARDS)
        clean += tools == [] and not ours
        if ours or tools:
            print(f"{case['id']:34} kassay: {', '.join(ours):32} sanitizer: {', '.join(tools or [])}")
    print(f"Neither reports anything on {clean} others; {theirs.count(None)} do not build.")


if __name__ == "__main__":
    main()
