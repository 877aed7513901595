"""`kassay compare` and GET /v1/compare."""

import csv
import io
import subprocess

import pytest
from caches import AFTER, BEFORE, cache
from small_records import NO_CODE, RIGHT, WRONG


@pytest.fixture(scope="module")
def filled(server):
    for name, times in {"before": BEFORE, "after": AFTER, "apart": {7: 1}}.items():
        assert server.post(f"/v1/sweeps/{name}/cache", cache(times)).status == 200
    server.post("/v1/sweeps/elsewhere/cache", cache(BEFORE, size=64))
    answers = {"small": [RIGHT, WRONG, NO_CODE], "large": [RIGHT, RIGHT, NO_CODE]}
    server.run_batch(
        {**record, "task": "relu", "id": name, "model": model, "run": f"of-{model}"}
        for model, records in answers.items()
        for name, record in zip(["kept", "mended", "=1+1"], records, strict=True)
    )
    runs = {"monday": [WRONG, NO_CODE, NO_CODE], "tuesday": [RIGHT, RIGHT, WRONG]}
    server.run_batch(
        {**record, "id": f"{run}-{index}", "run": run}
        for run, records in runs.items()
        for index, record in enumerate([*records, {**NO_CODE, "task": "sum"}])
    )
    server.validate({**NO_CODE, "task": "matmul", "run": "tuesday"})
    return server


def compare(kassay, server, *words):
    return subprocess.run(
        [kassay, "compare", "--db", server.database, *words], capture_output=True, text=True
    )


def test_overlap_near_ties_and_ratios(filled):
    report = filled.get("/v1/compare?a=before&b=after&top=2").json()
    [overlap] = report["overlap"]
    assert (overlap["top"], overlap["shared"], overlap["near_ties"], overlap["best_ratio"]) == (2, 1, 1, 1.1)
    assert overlap["jaccard"] == pytest.approx(1 / 3, abs=1e-4)
    assert overlap["mean_ratio"] == pytest.approx((1.1 * 1.01 * 0.5) ** 0.25, abs=1e-6)
    ranks = [(each["rank_a"], each["rank_b"], each["near_tie"]) for each in report["leaders"]]
    assert ranks == [(1, 1, False), (2, 3, True), (3, 2, False)]
    assert (
        filled.get("/v1/compare?a=before&b=after&top=2&tie_percent=0.5").json()["overlap"][0]["near_ties"]
        == 0
    )


def test_flips_and_rejections(filled):
    report = filled.get("/v1/compare?a=before&b=after").json()
    assert [(each["name"], each["verdict_a"], each["verdict_b"]) for each in report["flips"]] == [
        ("block_size=512 vector=float4", "passed", "failed (RuntimeFailedConfig)")
    ]
    counts = {each["reason"]: (each["count_a"], each["count_b"]) for each in report["reasons"]}
    assert counts == {"InvalidConfig": (1, 1), "RuntimeFailedConfig": (0, 1)}


def test_what_only_one_side_has_is_counted(filled):
    assert [side["unpaired"] for side in filled.get("/v1/compare?a=before&b=apart").json()["sides"]] == [6, 1]


def test_models_and_runs_are_paired_by_record(filled):
    report = filled.get("/v1/compare?a=model=small,task=relu&b=of-large").json()
    assert report["paired"] == 3
    assert [(each["name"], each["verdict_a"]) for each in report["flips"]] == [
        ("mended", "failed (wrong_output)")
    ]
    assert {(each["error_a"], each["error_b"]) for each in report["parity"]} == {(0, 0)}


@pytest.mark.parametrize("by", ["", "&by=problem"])
def test_runs_without_a_record_in_common_compare_problem_by_problem(filled, by):
    report = filled.get(f"/v1/compare?a=monday&b=tuesday{by}").json()
    rows = [(each["problem"], each["pass_at_1_a"], each["pass_at_1_b"]) for each in report["problems"]]
    assert rows == [("relu", 0, 0.666667), ("sum", 0, 0), ("matmul", None, 0)]
    summary = report["over_problems"]
    assert [summary[name] for name in ["shared", "unshared", "better", "worse", "flipped"]] == [2, 1, 1, 0, 1]
    assert summary["change_interval"][0] < 0 < summary["change"] < summary["change_interval"][1]
    assert [(side["total"], side["passed"]) for side in report["sides"]] == [(4, 0), (5, 2)]


@pytest.mark.parametrize("ending", ["", "-wal", "-shm"])
def test_the_report_never_replaces_the_database(kassay, filled, ending):
    done = compare(kassay, filled, "before", "before", "--out", f"{filled.database}{ending}")
    assert done.returncode == 2
    assert compare(kassay, filled, "before", "before").returncode == 0


def test_a_comparison_that_cannot_be_made_leaves_the_old_report(kassay, filled, tmp_path):
    (tmp_path / "report.md").write_text("Earlier.")
    assert compare(kassay, filled, "before", "typo", "--out", tmp_path / "report.md").returncode == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Earlier."]


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        ("before before --max-slowdown-percent 0 --min-overlap 1", 0, "Passed: 6 paired"),
        ("before after", 1, "1 verdict flipped"),
        ("before after --max-flips 1 --max-slowdown-percent 11 --top 2 --min-overlap 1", 0, "Passed"),
        ("before after --max-flips 1 --max-slowdown-percent 9", 1, "B is 10.0% slower"),
        ("before after --max-flips 1 --top 2 --min-overlap 1 --tie-percent 0", 1, "keeps 1 of A's top 2"),
        ("before apart", 1, "no configuration or record in common"),
        ("before elsewhere --min-overlap 0", 1, "B has no times at a size"),
        ("before before --max-error 1", 1, "no measured errors"),
        ("of-large of-large --max-error 0", 0, "Passed"),
        ("run=monday,task=relu tuesday", 1, "pass@1 goes from 0% to 67%"),
        ("tuesday monday --by problem", 1, "1 problem is solved by one side only"),
        ("monday tuesday --by problem --max-flips 1", 0, "Problems: 2 shared, 1 better, 0 worse"),
        ("monday task=matmul --by problem", 1, "no decided problem in common"),
        ("monday tuesday --by problem --max-slowdown-percent 5", 1, "no times"),
        ("before typo", 2, "selects nothing"),
        ("before colour=red", 2, "colour"),
        ("before after --top 0", 2, "top must be"),
    ],
)
def test_the_exit_status_gates(kassay, filled, words, status, text):
    done = compare(kassay, filled, *words.split())
    assert (done.returncode, text in done.stdout + done.stderr) == (status, True), done


def test_the_command_and_the_route_write_the_same_markdown(kassay, filled):
    report = compare(kassay, filled, "before", "after", "--top", "2").stdout
    assert report == filled.get("/v1/compare?a=before&b=after&top=2&format=markdown").body.decode()
    assert "| relu | x=1024 | block_size=64 vector=float4 | 2 | 3 | 2.000 | 2.020 | yes |\n" in report


def test_the_csv_is_one_table_without_formulas(kassay, filled):
    text = compare(kassay, filled, "of-small", "of-large", "--format", "csv").stdout
    rows = [row for row in csv.DictReader(io.StringIO(text)) if row["section"] == "Rejections"]
    assert [(row["reason"], row["name"], row["count_b"]) for row in rows] == [
        ("wrong_output", "mended", "0"),
        ("no_code", "'=1+1", "1"),
    ]
