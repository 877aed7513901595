"""The cases of tests/data/responses that name a verdict: their entries must compile and run."""

import json
import re
import subprocess
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "data" / "responses"


def read_cases(path: Path) -> dict[str, dict[str, str]]:
    cases = {}
    for text in path.read_text().split("\n=== ")[1:]:
        head, response = text.split("\n---\n", 1)
        name, *lines = head.split("\n")
        cases[name] = {"response": response} | dict(line.split(": ", 1) for line in lines)
    return cases


def record_of(name: str, case: dict[str, str], snippets: dict[str, dict[str, str]]) -> dict[str, object]:
    response = re.sub(r"\{\{(\w+)\}\}", lambda slot: snippets[slot[1]]["response"], case["response"])
    record: dict[str, object] = {"id": name, "response": response}
    if case.get("task") != "none":
        record["task"] = case.get("task", "relu")
    if "launch" in case:
        record["launch"] = json.loads(case["launch"])
    return record


def test_each_form_of_response_gets_its_verdict(kassay: Path) -> None:
    snippets = read_cases(FOLDER / "snippets.txt")
    cases = {
        name: case
        for path in FOLDER.iterdir()
        for name, case in read_cases(path).items()
        if "correct" in case
    }
    records = "".join(json.dumps(record_of(name, case, snippets)) + "\n" for name, case in cases.items())
    done = subprocess.run(
        [kassay, "check", "--engine", "cpu"], input=records, capture_output=True, text=True, check=True
    )
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(results) == len(cases) > 20
    mistaken = {
        result["record_id"]: [finding["message"] for finding in result["findings"]]
        for result in results
        if result["status"] != "done"
        or result["correct"] is not json.loads(cases[result["record_id"]]["correct"])
    }
    assert not mistaken, json.dumps(mistaken, indent=1)
