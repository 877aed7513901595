#!/usr/bin/env python3
"""Prints a record for each kernel of a KernelBench run, with its problem as the reference."""

import argparse
import json
import re
import sys
from pathlib import Path

KERNEL_NAME = re.compile(r"level_(\d+)_problem_(\d+)_sample_(\d+)_kernel\.py")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the run's folder, such as runs/monday")
    parser.add_argument("problems", type=Path, help="the folder that holds level1, level2 and so on")
    options = parser.parse_args()

    names = [name for path in sorted(options.run.glob("*.py")) if (name := KERNEL_NAME.fullmatch(path.name))]
    if not names:
        sys.exit(f"{options.run} has no file with a name like level_1_problem_1_sample_0_kernel.py")
    for name in names:
        level, number, _ = name.groups()
        problem = next(options.problems.glob(f"level{level}/{number}_*.py"), None)
        if problem is None:
            sys.exit(f"{options.problems} has no level{level}/{number}_*.py, which {name[0]} answers")
        record = {
            "id": name[0],
            "run": options.run.resolve().name,
            "reference": problem.read_text(encoding="utf-8"),
            "response": (options.run / name[0]).read_text(encoding="utf-8"),
            "meta": {"level": int(level), "problem": problem.stem},
        }
        print(json.dumps(record))


if __name__ == "__main__":
    main()
