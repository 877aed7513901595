"""list, show, stats, leaderboard, submissions, duplicates and verify, as commands and as routes."""

import copy
import shutil
import sqlite3
from contextlib import closing

import pytest
from documented import check_against
from stored import CORRECT, RELU, Stored


@pytest.fixture(scope="module")
def stored(kassay, tmp_path_factory):
    return Stored(kassay, tmp_path_factory.mktemp("stored") / "results.db")


def names(entries):
    return [entry["record_id"] for entry in entries]


def test_list_filters_orders_and_limits(stored):
    assert names(stored.lines("list", "--where", "correct=true", "--order", "oldest")) == CORRECT
    assert names(stored.lines("list", "--where", "author=b", "--limit", 2)) == ["noisy", "narrow"]
    assert "wrong_output" in stored.run("list", "--where", "record_id=broken", "--format", "table")
    assert stored.attempt("list", "--where", "teir=gold").returncode == 2
    assert stored.attempt("list", "--format", "feedback").returncode == 2


def test_show_takes_our_id_or_the_records(stored):
    source = stored.run("show", "first")
    assert source.strip() == RELU.removeprefix("```cuda").strip("`\n")
    assert stored.run("show", stored.ids["first"]) == source
    assert ".entry" in stored.run("show", "first", "--part", "ptx")
    assert b"has no source" in stored.attempt("show", "refusal").stderr
    assert b"no result or record" in stored.attempt("show", "nobody").stderr


def test_stats_have_intervals_around_each_rate(stored):
    [stats] = stored.lines("stats", "--where", "model=m", "--k", 2, "--p", "0,1.5")
    overall = stats["overall"]
    assert overall["pass_at_k"]["2"] == 1
    assert overall["pass_at_k_intervals"]["2"] == pytest.approx([0.2065, 1], abs=1e-4)
    assert overall["fast_p_intervals"]["0"] == overall["pass_rate_interval"]
    low, high = overall["fast_p_intervals"]["1.5"]
    assert 0 < low < overall["fast_p"]["1.5"] < high < 1
    last_row = stored.run("stats", "--by", "model", "--format", "table").splitlines()[-1]
    assert last_row.split()[:5] == ["all", "11", "1", "0", "10"]


def test_boards_never_mix_devices_or_sizes(stored):
    boards = stored.lines("leaderboard")[0]["boards"]
    assert [(board["device"], board["sizes"]["n"], names(board["entries"])) for board in boards] == [
        ("card-1", 100, ["wide", "narrow", "first", "copy"]),
        ("card-1", 200, ["mended"]),
        ("card-2", 100, ["renamed"]),
    ]
    by_author = stored.lines("leaderboard", "--by", "author")[0]["boards"][0]
    assert [(entry["rank"], entry["author"]) for entry in by_author["entries"]] == [(1, "a"), (2, "b")]
    short = stored.lines("leaderboard", "--limit", 1)[0]["boards"][0]
    assert (len(short["entries"]), short["submissions"], short["slowest_us"]) == (1, 4, 31)


def test_an_authors_submissions_come_fastest_first(stored):
    [board] = stored.lines("submissions", "a", "relu")[0]["boards"]
    assert [entry["median_us"] for entry in board["entries"]] == [10, 30, 31]
    assert "fastest 10.00 µs, slowest 31.00 µs" in stored.run("submissions", "a", "--format", "table")


@pytest.mark.parametrize(("match", "others"), [("exact", ["copy"]), ("normalised", ["copy", "renamed"])])
def test_duplicates(stored, match, others):
    [group] = stored.lines("duplicates", "--match", match)
    assert (group["record_id"], [stored.names[each] for each in group["others"]]) == ("first", others)


def edited(stored, folder, statement):
    other = copy.copy(stored)
    other.path = shutil.copy(stored.path, folder)
    with closing(sqlite3.connect(other.path)) as connection, connection:
        connection.execute(statement)
    return other


def test_the_best_duplicate_is_the_one_that_is_kept(stored, tmp_path):
    lowered = edited(stored, tmp_path, "UPDATE candidates SET score = score / 2 WHERE number < 3")
    assert names(lowered.lines("duplicates")) == ["renamed"]


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("UPDATE records SET record = replace(record, 'fmaxf', 'fminf') WHERE number = 1", "response"),
        ("UPDATE records SET record = json_remove(record, '$.prompt') WHERE number = 1", "prompt"),
        ("UPDATE results SET source = source || ' ' WHERE number = 1", "source"),
        ("UPDATE results SET ptx = NULL WHERE number = 1", "ptx"),
        ("UPDATE results SET verdict = '{' WHERE number = 1", "its result"),
    ],
)
def test_verify_finds_an_edit(stored, tmp_path, statement, fault):
    assert "11 candidates checked, 0 faults" in stored.run("verify")
    process = edited(stored, tmp_path, statement).attempt("verify")
    assert process.returncode == 1
    assert f"{stored.ids['first']}: {fault}" in process.stdout.decode()


def test_verify_does_not_blame_text_that_was_never_utf8(kassay, tmp_path):
    odd = Stored(kassay, tmp_path / "odd.db", [{"id": 1, "response": "No \ud800."}])
    assert odd.run("verify") == "1 hashes of 1 candidates checked, 0 faults\n"
    # The first release hashed such a text as it came, so that the stored one does not match.
    (tmp_path / "older").mkdir()
    older = edited(odd, tmp_path / "older", "UPDATE records SET record = replace(record, 'No', 'Not')")
    assert "1 texts could not be checked" in older.run("verify")


def test_routes_answer_as_the_commands_do(stored, start_server, tmp_path):
    server = start_server("--db", shutil.copy(stored.path, tmp_path))
    document = server.get("/openapi.json").json()
    for path, command in [
        ("/v1/leaderboard?by=model&task=relu", ["leaderboard", "--by", "model", "--where", "task=relu"]),
        ("/v1/duplicates?match=exact", ["duplicates", "--match", "exact"]),
        ("/v1/stats?by=author", ["stats", "--by", "author"]),
    ]:
        response = server.get(path)
        check_against(document, "GET", path, response)
        assert response.lines() == stored.lines(*command)
    assert server.get("/v1/verify").json()["fault_count"] == 0
    for path in ["leaderboard?by=card", "leaderboard?limit=0", "duplicates?match=loose"]:
        assert server.get(f"/v1/{path}").status == 400
