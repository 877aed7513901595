"""The cases of tests/data/responses that name a verdict: their entries must compile and run."""

import json
import re

import pytest
from verdicts import DATA, check, codes, shrunk

FOLDER = DATA / "responses"


def read_cases(name):
    cases = {}
    for text in (FOLDER / name).read_text().split("\n=== ")[1:]:
        head, response = text.split("\n---\n", 1)
        name, *lines = head.split("\n")
        cases[name] = {"response": response} | dict(line.split(": ", 1) for line in lines)
    return cases


SNIPPETS = read_cases("snippets.txt")


def record_of(case, is_at_full_size):
    record = {
        "response": re.sub(r"\{\{(\w+)\}\}", lambda slot: SNIPPETS[slot[1]]["response"], case["response"])
    }
    if case.get("task") != "none":
        name = case.get("task", "relu")
        record["task"] = name if is_at_full_size else shrunk(name)
    if "prompt" in case:
        record["prompt"] = case["prompt"]
    if "launch" in case:
        record["launch"] = json.loads(case["launch"])
    return record


def holds(case, result):
    found = codes(result) | codes(result, "warning")
    has_finding = all(case[key] in found for key in ("finding", "later") if key in case)
    return result["status"] == "done" and result["correct"] is json.loads(case["correct"]) and has_finding


@pytest.mark.parametrize(
    ("files", "python"),
    [
        (["entries.txt", "extraction.txt", "rules.txt"], "none"),
        pytest.param(["sizes.txt"], "none", marks=pytest.mark.release),
        pytest.param(["python.txt"], "auto", marks=pytest.mark.release),
    ],
    ids=["cuda", "sizes", "python"],
)
def test_each_form_of_response_gets_its_verdict(kassay, files, python):
    cases = {name: case for file in files for name, case in read_cases(file).items() if "correct" in case}
    records = [record_of(case, is_at_full_size="sizes.txt" in files) for case in cases.values()]
    results = check(kassay, records, "--engine", "cpu", "--python", python)
    assert len(results) > 5
    mistaken = {
        name: result["feedback"]
        for (name, case), result in zip(cases.items(), results, strict=True)
        if not holds(case, result)
    }
    assert not mistaken, json.dumps(mistaken, indent=1)
