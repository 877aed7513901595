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
