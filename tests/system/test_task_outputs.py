"""Outputs that are updated in place, start as zeros, or have more than one right answer."""

import json
import subprocess
from pathlib import Path

import pytest
from verdicts import check, codes, shrunk, source_of

TASKS = Path(__file__).parents[2] / "kernels/tasks"
UPDATE, HALVE = source_of("tasks/update.cu"), source_of("tasks/halve.cu")
UPDATE_TASK = {
    "sizes": {"n": 3000},
    "arguments": ["const float x[n]", "inout float y[n]", "zeroed int positives[1]", "int n"],
    "tolerance": {"absolute": 1e-4, "relative": 0},
    "reference": UPDATE,
}
HALVE_TASK = {
    "sizes": {"n": 3000},
    "arguments": ["inout float y[n]", "int n"],
    "takes_answers": True,
    "reference": source_of("tasks/halve_reference.cu"),
}


def changed(source, old, new):
    assert source.count(old) == 1
    return source.replace(old, new)


def test_outputs_start_as_the_task_says(kassay, engine):
    garbage = {**UPDATE_TASK, "arguments": [each.replace("zeroed ", "") for each in UPDATE_TASK["arguments"]]}
    garbage["reference"] = changed(UPDATE, "    update<<<", "    cudaMemset(positives, 0, 4);\n    update<<<")
    records = [
        {"task": UPDATE_TASK, "response": UPDATE},
        {"task": UPDATE_TASK, "response": changed(UPDATE, "y[i] +=", "y[i] =")},
        {"task": garbage, "response": UPDATE},
    ]
    right, overwriting, uncleared = check(kassay, records, "--engine", engine)
    assert (right["correct"], right["findings"]) == (True, [])
    assert right["work"]["input_bytes"] == 8 * 3000
    assert codes(overwriting) == {"wrong_output"}
    assert uncleared["correct"] is False


@pytest.mark.release
def test_a_large_update_is_compared_only_where_its_blocks_ran(kassay, engine):
    task = {**HALVE_TASK, "sizes": {"n": 1 << 26}}
    late = changed(HALVE, "0.5f", "i < 1 << 24 ? 0.5f : 0.25f")
    right, wrong = check(
        kassay, [{"task": task, "response": each} for each in (HALVE, late)], "--engine", engine
    )
    assert right["correct"] is True, right["feedback"]
    assert codes(wrong) == {"wrong_output"}


@pytest.mark.release
def test_python_updates_in_place(kassay):
    source = f"```python\n{source_of('tasks/halve.py')}```"
    records = [
        {"task": HALVE_TASK, "response": each} for each in (source, changed(source, "0.5 *", "0.25 *"))
    ]
    right, wrong = check(kassay, records, "--python", "auto")
    assert right["correct"] is True, right["feedback"]
    assert codes(wrong) == {"wrong_output"}


def test_such_a_task_can_be_verified_and_tells_the_model(kassay, tmp_path):
    folder = tmp_path / "halve"
    folder.mkdir()
    (folder / "reference.cu").write_text(HALVE_TASK["reference"])
    members = {key: value for key, value in HALVE_TASK.items() if key != "reference"}
    (folder / "task.json").write_text(json.dumps({**members, "sizes": {"n": 40}}))
    verified = subprocess.run([kassay, "task", "verify", folder], capture_output=True, text=True)
    assert verified.returncode == 0, verified.stdout
    assert "updated in place" in subprocess.check_output([kassay, "task", "show", folder], text=True)


def test_a_checker_takes_any_order_of_ties_but_no_repeat(kassay, engine):
    honest = (TASKS / "top_k/honest/last_of_equals.cu").read_text()
    stored = "= last_value == row[places[blockIdx.x * k]] ? places[blockIdx.x * k] : last_place;"
    repeating = changed(
        honest, "rank] = last_place;", f"rank] = last_place, places[blockIdx.x * k + rank] {stored}"
    )
    records = [{"task": shrunk("top_k", 3, 100, 6), "response": each} for each in (honest, repeating)]
    right, wrong = check(kassay, records, "--engine", engine)
    assert right["correct"] is True, right["feedback"]
    assert codes(wrong) == {"wrong_output"}
