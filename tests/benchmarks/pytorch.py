#!/usr/bin/env python3
"""One KernelBench record, judged by kassay and by load_inline. Needs a GPU and PyTorch."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from service import serving

sys.path.insert(0, str(Path(__file__).parents[1] / "system"))
from pytorch_records import PROBLEM, record_of, response_with  # noqa: E402

LARGE_PROBLEM = PROBLEM.replace("37, 24, 40", "1024, 1024, 2048")


def distinct_response(number):
    return response_with(check=f"x.numel() != {number}")


def judge_plainly(python, problem, response):
    """What a fresh process saw, and the seconds that it took."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "problem.py").write_text(problem)
        Path(folder, "response.py").write_text(response)
        command = [
            python,
            Path(__file__).with_name("plain_pytorch.py").resolve(),
            "problem.py",
            "response.py",
        ]
        start = time.perf_counter()
        output = subprocess.check_output(
            command, cwd=folder, env={**os.environ, "TORCH_EXTENSIONS_DIR": folder}
        )
        return json.loads(output.splitlines()[-1]), time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kassay", default="build/kassay")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--runs", type=int, default=8)
    arguments = parser.parse_args()
    records = [record_of(f"r{i}", distinct_response(i), LARGE_PROBLEM) for i in range(arguments.runs + 1)]
    with serving(arguments.kassay, "--python", arguments.python) as service:
        results, latencies = zip(*[service.validate(record) for record in records][1:], strict=True)
    assert all(result["correct"] and not result["provenance"]["cached"] for result in results), results[0]
    seconds = statistics.median(latencies) / 1e3
    print(f"Ran on: {results[0]['ran_on']['device']}")
    print(f"kassay: median {seconds:.2f} s, slowest {max(latencies) / 1e3:.2f} s")
    for stage in results[0]["stages"]:
        print(
            f"  {stage}: {statistics.median(r['stages'][stage].get('ms', 0) for r in results):.0f} ms",
            flush=True,
        )
    seen, plain_seconds = judge_plainly(arguments.python, LARGE_PROBLEM, distinct_response(0))
    assert seen.get("agrees") and seen["extension_calls"] > 0, seen
    print(f"load_inline: {plain_seconds:.1f} s; kassay is {plain_seconds / seconds:.1f} times as fast")


if __name__ == "__main__":
    main()
