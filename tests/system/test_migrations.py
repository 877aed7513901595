"""What a released kassay stored opens whole. tests/data/databases/make.py wrote these databases."""

import json
import lzma
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from serving import query, wait_until
from small_records import NO_CODE, RELU
from verdicts import DATA

pytestmark = pytest.mark.release
RELEASES = sorted(path.name.split(".")[0] for path in (DATA / "databases").glob("*.db.xz"))


def unpacked(name):
    return lzma.decompress((DATA / "databases" / f"{name}.xz").read_bytes())


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def database(release, tmp_path):
    path = tmp_path / "data" / "old ?#%.db"
    path.parent.mkdir()
    path.write_bytes(unpacked(f"{release}.db"))
    return path


def within(new, old):
    """`new`, less the members that `old` did not have."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {name: within(new[name], value) for name, value in old.items() if name in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(within, new, old))
    return new


def test_every_reply_still_has_all_that_it_had(start_server, release, database):
    server = start_server("--db", database)
    replies = json.loads(unpacked(f"{release}.json"))
    assert len(replies) > 40
    for path, old in replies.items():
        new = server.get(path)
        if new.body.decode() == old:
            continue
        wanted = json.loads(old)
        if path.startswith("/v1/tasks/"):
            wanted.pop("sha256", None)  # It is not stored, and covers kassay's own headers.
        assert within(new.json(), wanted) == wanted, path


def test_work_goes_on_in_it(start_server, database):
    server = start_server("--db", database)
    wait_until(lambda: server.get("/v1/stats?run=left").json()["overall"]["correct"] == 5)
    assert server.validate({**NO_CODE, "run": "monday", "repair_of": "mended"})["round"] == 2
    assert server.validate({"task": "clamp", "response": RELU})["correct"]
    assert server.get("/v1/verify").json()["fault_count"] == 0
    by_problem = server.get("/v1/stats?problem=relu&k=1").json()["overall"]
    assert by_problem["pass_at_k_problems"] == {"1": 1}


def test_old_results_are_found_by_problem_step_and_meta(start_server, database):
    server = start_server("--db", database)

    def selected(terms):
        return [
            item["record_id"] for item in server.get(f"/v1/candidates?order=oldest&{terms}").json()["items"]
        ]

    [result] = server.get("/v1/candidates?record_id=by-reference").json()["items"]
    assert result["problem"] == "pytorch:" + result["sha256"]["task"][:12]
    assert selected(f"problem={result['problem']}") == ["in-prompt", "by-reference"]
    assert selected("problem=clamp") == ["own-task"]
    assert selected("min_step=2") == ["mended", "orphan"]
    assert selected("meta.sampling.top_k=40&meta.note=mod%C3%A8le&meta.greedy=false") == ["wrong"]
    rewards = [item["reward"] for item in server.get("/v1/candidates?run=monday").json()["items"]]
    assert server.get("/v1/stats?run=monday").json()["overall"]["mean_reward"] == pytest.approx(
        sum(rewards) / 2
    )


def test_a_posted_task_keeps_what_the_order_of_its_keys_meant(start_server, database):
    task = {
        "name": "turned",
        "sizes": {"cols": 64, "rows": 64},
        "arguments": ["float y[rows][cols]", "int rows", "int cols"],
        "patterns": {"first": {}, "second": {}},
        "benchmark": [3, 5],
        "reference": "// Never compiled.",
    }
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("INSERT INTO tasks VALUES ('turned', ?)", [json.dumps(task)])
    server = start_server("--db", database)
    assert server.get("/v1/tasks/turned").json()["benchmark_sizes"] == {"cols": 3, "rows": 5}


def test_a_task_that_named_a_pytorch_function_still_judges(start_server, database):
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(
            "UPDATE tasks SET definition = json_set(definition, '$.torch', json_array('relu'))"
        )
        [(received,)] = connection.execute(
            "UPDATE records SET received = NULL, record = json_set(record, '$.task', "
            "json((SELECT definition FROM tasks))) WHERE record_id = 'own-task' RETURNING record"
        )
    server = start_server("--db", database)
    assert server.validate({"task": "clamp", "response": RELU})["correct"]

    [inline] = server.get("/v1/candidates?record_id=own-task").json()["items"]
    server.post("/v1/rerun?record_id=own-task")
    again = server.get(f"/v1/candidates/{inline['id']}?wait=100").json()
    assert again["correct"] and again["finished_at"] > inline["finished_at"]
    assert server.get(f"/v1/candidates/{inline['id']}/received").body.decode() == received


def test_a_migration_that_fails_leaves_the_old_schema(kassay, database, tmp_path):
    with closing(sqlite3.connect(path := shutil.copy(database, tmp_path / "blocked.db"))) as connection:
        connection.execute("CREATE TABLE candidates_by_problem (x)")  # A late step makes this name.
    before = query(path, "SELECT sql FROM sqlite_master")
    assert subprocess.run([kassay, "retier", "--db", path], capture_output=True).returncode == 1
    assert query(path, "SELECT sql FROM sqlite_master") == before


def run_without_privilege(*command):
    """Root would write to a read-only folder."""
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    return subprocess.run([*prefix, *command], capture_output=True, text=True)


@pytest.mark.parametrize("state", ["old", "current", "with_log"])
def test_stats_and_export_read_a_read_only_folder(kassay, start_server, database, tmp_path, state):
    total = 13
    if state != "old":
        server = start_server("--db", database)
        total += len(server.run_batch([NO_CODE]))
        (server.kill if state == "with_log" else server.stop)()
        database.with_name(f"{database.name}-shm").unlink(missing_ok=True)
    before = {path: path.read_bytes() for path in database.parent.iterdir()}
    for path in [*before, database.parent]:
        path.chmod(0o555)
    assert run_without_privilege("touch", database.parent / "probe").returncode != 0

    stats = run_without_privilege(kassay, "stats", "--db", database, "--by", "problem")
    assert json.loads(stats.stdout or "{}").get("overall", {}).get("total") == total, stats.stderr
    out = tmp_path / "monday.jsonl"
    run_without_privilege(
        kassay, "export", "--db", database, "--as=results", "--where=run=monday", "--out", out
    )
    assert len(out.read_text().splitlines()) == 2
    assert {path: path.read_bytes() for path in database.parent.iterdir()} == before


def test_reading_and_backing_up_leave_the_old_version(kassay, database, tmp_path):
    before = database.read_bytes()
    subprocess.run([kassay, "stats", "--db", database], capture_output=True, check=True)
    subprocess.run([kassay, "backup", "--db", database, "--out", tmp_path / "copy.db"], check=True)
    assert database.read_bytes() == before
    assert query(tmp_path / "copy.db", "PRAGMA user_version") == [(int.from_bytes(before[60:64], "big"),)]
