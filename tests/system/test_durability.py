"""Nothing that was acknowledged is lost, and nothing is stored twice. KILLS=200 makes the long run."""

import contextlib
import http.client
import itertools
import os
import random
import resource
import signal
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from serving import descendants, query, wait_until
from small_records import NO_CODE, RELU, RIGHT, refusals


def send(server, number):
    """Every fourth request is a batch that takes several transactions."""
    path, count = ("/v1/batches", 70) if number % 4 == 3 else ("/v1/candidates", 1)
    response = server.post(path, refusals(count, run=str(number)), Idempotency_Key=str(number))
    assert response.status in (200, 202), response.body
    return count


@pytest.mark.release
def test_kills_lose_nothing_and_repeat_nothing(start_server, tmp_path):
    database, chance, acknowledged = tmp_path / "db", random.Random(1), {}
    for _ in range(int(os.environ.get("KILLS", "4"))):
        server = start_server("--db", database)
        killer = threading.Timer(chance.uniform(0, 0.05), server.kill)
        killer.start()
        with contextlib.suppress(ConnectionError, http.client.HTTPException):
            for number in itertools.count(len(acknowledged)):
                acknowledged[str(number)] = send(server, number)
        killer.join()
    server = start_server("--db", database)
    acknowledged[str(len(acknowledged))] = send(server, len(acknowledged))
    wait_until(lambda: server.get("/v1/stats").json()["overall"]["pending"] == 0)
    assert server.stop() == 0
    assert dict(query(database, "SELECT run, count(*) FROM summary GROUP BY run")) == acknowledged
    assert query(database, "SELECT DISTINCT tier FROM summary") == [("reject",)]
    assert query(database, "SELECT count(*) FROM results") == [(sum(acknowledged.values()),)]
    assert query(database, "PRAGMA integrity_check") == [("ok",)]


def test_killing_the_workers_changes_no_verdict(start_server):
    server = start_server()
    path = server.post("/v1/batches", [RIGHT, *refusals(30)]).headers["Location"]
    workers = descendants(server.process.pid)
    assert workers
    for worker in workers:
        with contextlib.suppress(ProcessLookupError):
            os.kill(worker, signal.SIGKILL)
    assert [result["tier"] for result in server.get(f"{path}/results").lines()] == ["gold"] + 30 * ["reject"]


def test_sigterm_answers_who_is_waiting_and_keeps_the_rest(start_server):
    server = start_server()
    batch = server.post("/v1/batches", refusals(2000)).headers["Location"]
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(server.validate, {**RIGHT, "run": "last"})
        wait_until(lambda: server.get("/v1/candidates?run=last").json()["items"])
        assert server.stop() == 0
    again = start_server("--db", server.database)
    assert again.get(f"/v1/candidates/{waiting.result()['id']}").json() == waiting.result()
    wait_until(lambda: again.get("/healthz").json()["queue"]["finished"] > 0)
    assert again.get(batch).json()["total"] == 2000


def test_a_full_disk_gives_507_and_then_recovers(start_server):
    server = start_server()
    first = server.validate(NO_CODE)
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (100_000, limits[1]))
    refused = server.post("/v1/candidates", {**NO_CODE, "prompt": "p" * 200_000})
    assert (refused.status, refused.json()["code"]) == (507, "storage_full")
    assert server.get("/healthz").json()["status"] == "storage_full"
    assert server.get(f"/v1/candidates/{first['id']}").json() == first
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
    assert server.validate(NO_CODE)["tier"] == "reject"
    assert server.get("/v1/stats").json()["overall"]["total"] == 2


def test_a_backup_is_taken_while_serving_but_a_second_writer_is_refused(kassay, server, tmp_path):
    result = server.validate(NO_CODE)
    backup = [kassay, "backup", "--db", server.database, "--out", tmp_path / "copy"]
    subprocess.run(backup, check=True)
    assert query(tmp_path / "copy", "SELECT id, tier FROM summary") == [(result["id"], "reject")]
    assert b"exists" in subprocess.run(backup, capture_output=True).stderr
    assert (
        b"another kassay"
        in subprocess.run([kassay, "retier", "--db", server.database], capture_output=True).stderr
    )


@pytest.mark.parametrize(
    ("pragmas", "words"),
    [("PRAGMA application_id = 0x4B617379; PRAGMA user_version = 999", b"newer"), ("", b"not a kassay")],
)
def test_a_database_that_is_not_ours_is_left_untouched(kassay, tmp_path, pragmas, words):
    database = tmp_path / "db"
    with contextlib.closing(sqlite3.connect(database)) as connection:
        connection.executescript(f"CREATE TABLE other (x); {pragmas}")
    before = database.read_bytes()
    done = subprocess.run(
        [kassay, "serve", "--db", database, "--listen", "0"], capture_output=True, timeout=60
    )
    assert done.returncode == 1 and words in done.stderr
    assert database.read_bytes() == before


@pytest.mark.release
def test_a_posted_task_survives_a_restart(start_server):
    reference = RELU.strip("`").removeprefix("cuda")
    task = {
        "name": "clamp",
        "sizes": {"n": 4096},
        "arguments": ["const float x[n]", "float y[n]", "int n"],
        "tolerance": {"absolute": 0, "relative": 1e-6},
        "reference": reference,
    }
    server = start_server()
    response = server.post("/v1/tasks", task)
    assert response.status == 201, response.body
    assert server.stop() == 0
    assert start_server("--db", server.database).validate({"task": "clamp", "response": RELU})["correct"]
