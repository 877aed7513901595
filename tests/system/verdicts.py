"""Records from tests/data, and their results from `kassay check`."""

import json
import subprocess
from pathlib import Path

DATA = Path(__file__).parents[1] / "data"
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
