"""Records from tests/data, and their results from `kassay check`."""

import json
import math
import re
import subprocess
from pathlib import Path

DATA = Path(__file__).parents[1] / "data"
KERNELS = Path(__file__).parents[2] / "kernels"
HAS_GPU = any(Path("/dev").glob("nvidia[0-9]*"))


def check(kassay, records, *flags):
    lines = "".join(json.dumps(record) + "\n" for record in records)
    done = subprocess.run([kassay, "check", *flags], input=lines, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr + done.stdout[-2000:]
    results = [json.loads(line) for line in done.stdout.split("\n") if line]
    assert len(results) == len(records)
    return results


def codes(result, severity="error"):
    return {finding["code"] for finding in result["findings"] if finding["severity"] == severity}


def source_of(path, **macros):
    definitions = "".join(f"#define {name} {value}\n" for name, value in macros.items())
    return definitions + (DATA / path).read_text()


def expanded(path, seen):
    """The source, with each family header in place of its first #include."""

    def paste(include):
        is_new = include[1] not in seen
        seen.add(include[1])
        return expanded(KERNELS / include[1], seen) if is_new else ""

    return re.sub(r'#include "(families/.*)"', paste, path.read_text().replace("#pragma once\n", ""))


def definition_of(name):
    """A built-in task's task.json, with what it takes from its family."""
    own = json.loads((KERNELS / f"tasks/{name}/task.json").read_text())
    family = KERNELS / f"families/{own.get('family')}.json"
    return json.loads(family.read_text()) | own if family.exists() else own


def shrunk(name, *timed):
    """A built-in task with lower limits, since the CPU engine takes seconds over a right kernel at its own.

    It is timed at these sizes, or else at its largest small case.
    """
    task = definition_of(name)
    small = [case for case in task["small"] if isinstance(case[-1], int) or case[-1] in task["patterns"]]
    repeat = max((case[: len(task["sizes"])] for case in small), key=math.prod)
    timed = timed or repeat
    limits = {
        size: (limit if isinstance(limit, dict) else {}) | {"most": max(case[i] for case in [*small, timed])}
        for i, (size, limit) in enumerate(task["sizes"].items())
    }
    cases = {"sizes": limits, "small": small, "large": [timed], "repeat": repeat, "benchmark": timed}
    return task | cases | {"name": name, "reference": (KERNELS / f"tasks/{name}/reference.cu").read_text()}


def labelled():
    with (DATA / "labelled.jsonl").open() as lines:
        return {case["id"]: case for case in map(json.loads, lines)}


def record_of(case):
    return {"id": case["id"], "task": case["task"], "response": case["response"]}


def ladder():
    """Matmuls and transposes from uncoalesced to tuned."""
    return [
        {
            "id": rung["id"],
            "task": rung["id"].split("-")[0],
            "response": source_of(f"ladder/{rung['file']}", **rung["macros"]),
        }
        for rung in json.loads((DATA / "ladder/rungs.json").read_text())
    ]
