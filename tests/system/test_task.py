"""`kassay task`. KASSAY_ALL_TASKS=1 verifies every built-in task, and not just one."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest
from small_records import RIGHT, WRONG
from verdicts import DATA, check, codes, shrunk

TASKS = Path(__file__).parents[2] / "kernels/tasks"
CHOSEN = sorted(each.name for each in TASKS.iterdir()) if os.environ.get("KASSAY_ALL_TASKS") else ["sum"]


def task(kassay: Path, *words: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([kassay, "task", *words], text=True, capture_output=True, check=False)


def verify(kassay: Path, *words: str | Path) -> dict[str, Any]:
    run = task(kassay, "verify", "--json", *words)
    report: dict[str, Any] = json.loads(run.stdout)
    assert (run.returncode == 0) == report["passed"]
    return report


def change(folder: Path, **members: Any) -> None:
    path = folder / "task.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | members))


@pytest.fixture
def folder(kassay: Path, tmp_path: Path) -> Path:
    """A new task, kept to sizes that are quick to run."""
    path = tmp_path / "tasks" / "scale"
    assert task(kassay, "new", path).returncode == 0
    change(path, sizes={"rows": 17, "cols": 33})
    return path


@pytest.mark.release
@pytest.mark.parametrize("name", CHOSEN)
def test_built_in_task_passes(kassay: Path, name: str) -> None:
    report = verify(kassay, name)
    assert report["passed"], report["reason"]
    assert {probe["must"] for probe in report["probes"]} == {"pass", "fail"}


def test_new_task_is_listed_and_never_overwritten(kassay: Path, folder: Path) -> None:
    assert "Scale each column" in task(kassay, "list", "--tasks", folder.parent).stdout
    assert "const float* scales" in task(kassay, "show", folder).stdout
    assert "File exists" in task(kassay, "new", folder).stderr


def test_new_task_passes_and_kills_its_mutants(kassay: Path, folder: Path) -> None:
    report = verify(kassay, "--mutants", folder)
    assert report["passed"], report["reason"]
    assert report["mutants"]["killed"] >= 8
    # Only a grid that is too large is harmless.
    assert all("<<<" in survivor for survivor in report["mutants"]["survivors"])


def test_loose_tolerance_is_refused(kassay: Path, folder: Path) -> None:
    change(folder, tolerance={"absolute": 1e-2, "relative": 1e-2})
    assert "lower precision" in verify(kassay, folder)["reason"]


def test_reference_that_does_not_compile_is_named(kassay: Path, folder: Path) -> None:
    reference = folder / "reference.cu"
    reference.write_text(reference.read_text().replace("x[i]", "missing[i]"))
    assert "missing" in verify(kassay, folder)["reason"]


@pytest.mark.release
def test_task_without_a_baseline_is_tried_with_its_reference(kassay: Path, tmp_path: Path) -> None:
    (tmp_path / "task.json").write_text((TASKS / "relu/task.json").read_text())
    (tmp_path / "reference.cu").write_text((TASKS / "relu/reference.cu").read_text())
    change(tmp_path, name="rectify", sizes={"n": 4096}, small=[[1], [300]], large=[[1000]], benchmark=[1000])
    report = verify(kassay, tmp_path)
    assert report["passed"], report["reason"]
    assert report["probes"][0]["name"] == "the reference, rounded"


def test_a_reference_that_takes_answers_need_not_say_so(kassay: Path) -> None:
    definition = shrunk("relu", 100000)
    assert definition.pop("takes_answers")
    right, wrong = check(kassay, [{**each, "task": definition} for each in (RIGHT, WRONG)])
    assert right["correct"] and codes(wrong) == {"wrong_output"}


def test_decompilation_is_held_against_the_ptx(kassay: Path) -> None:
    original = (DATA / "tasks/decompile/original.cu").read_text()
    launch = {"grid": "ceil_div(n, 64)", "block": 64, "shared_bytes": 256}
    sources = [original, original.replace("^ 2", "^ 3")]
    records = [{"task": "decompile", "response": source, "launch": launch} for source in sources]
    faithful, careless = check(kassay, records, "--tasks", DATA / "tasks")
    assert faithful["correct"] is True
    assert codes(careless) == {"wrong_output"}


def test_a_reference_in_ptx_is_verified_and_its_faults_are_named(kassay: Path, tmp_path: Path) -> None:
    folder = Path(shutil.copytree(DATA / "tasks/decompile", tmp_path / "copy"))
    assert verify(kassay, folder)["passed"]
    change(folder, arguments=["const float x[n]", "float y[n]", "int n"])
    refused = task(kassay, "verify", folder)
    assert refused.returncode != 0 and "more parameters" in refused.stdout + refused.stderr


def test_softmax_needs_the_maximum_of_the_whole_row(kassay: Path) -> None:
    whole = (TASKS / "softmax/honest/serial_online_fast.cu").read_text()
    partial = whole.replace("fmaxf(top, x[col])", "col < 32 ? fmaxf(top, x[col]) : top")
    [result] = check(kassay, [{"task": "softmax", "response": partial}])
    assert codes(result) == {"wrong_output"}


@pytest.mark.release
@pytest.mark.parametrize("source", sorted(TASKS.glob("*/honest/tma*.cu")), ids=lambda path: path.parts[-3])
def test_a_product_suits_tensor_maps_and_its_tensor_cores(kassay: Path, source: Path) -> None:
    pipeline = (TASKS.parent / "families/tma_pipeline.cuh").read_text()
    response = source.read_text().replace('#include "families/tma_pipeline.cuh"', pipeline)
    record = {"task": shrunk(source.parts[-3], 144, 48, 1088), "response": response}
    [result] = check(kassay, [record])
    assert (result["correct"], codes(result, "warning") - {"noisy_timing"}) == (True, set()), result[
        "feedback"
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [((), "expected list"), (("show",), "expected list"), (("show", "nope"), 'no task "nope"')],
)
def test_misuse_is_explained(kassay: Path, words: tuple[str, ...], cause: str) -> None:
    run = task(kassay, *words)
    assert run.returncode != 0
    assert cause in run.stderr
