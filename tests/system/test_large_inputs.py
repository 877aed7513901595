"""Whatever is sent, the server's memory stays within 512 MB."""

import json
import re
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.release

MIB = 1 << 20


@pytest.fixture(autouse=True)
def memory_stays_within_the_cap(server):
    yield
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024 < 512e6


def filled(opening, item, size):
    return opening + item * ((size - len(opening) - 8) // len(item)) + b"0]}"


@pytest.mark.parametrize("item", [b"{},", b"0,"])
@pytest.mark.parametrize(
    ("path", "size"),
    [
        ("/v1/candidates", 8 * MIB),
        ("/v1/batches", 8 * MIB),
        ("/v1/tasks", 8 * MIB),
        ("/v1/sweeps", 8 * MIB),
        ("/v1/sweeps/name/cache", 64 * MIB),
        ("/v1/reward", 128 * MIB),
    ],
)
def test_too_many_values_are_refused(server, path, size, item):
    answer = server.post(path, filled(b'{"response": "No.", "meta": [', item, size))
    assert answer.status in (400, 422) and "values, or of" in answer.json()["detail"]


def test_values_that_hide_in_a_string_or_a_cell_are_counted(server):
    hidden = filled(b"{'n': [", b"{},", 7 * MIB)
    for body in (b'{"response": "No.", "sizes": "%s"}' % hidden, b'response,sizes\nNo.,"%s"' % hidden):
        assert "values, or of" in server.post("/v1/candidates", body).json()["detail"]
    assert "cells" in server.post("/v1/candidates", b"id,response\n" + b"," * 7 * MIB).json()["detail"]


def test_the_labels_of_a_reward_request_are_counted_together(server):
    label = json.dumps({"task": "relu", "meta": [{}] * 99_000})
    body = {"query": ["No."] * 60, "prompts": [""] * 60, "labels": [label] * 60}
    assert "together" in server.post("/v1/reward", body).json()["detail"]


def test_the_most_values_that_are_allowed(server):
    meta = [{f"k{i}": "v" for i in range(4)}] * 99_000
    assert server.validate({"task": "relu", "response": "No.", "meta": meta})["meta"] == meta


def test_the_largest_reward_request(server):
    """It has the most values too, and a NaN, which is dearer to parse. Only its last sample is bad."""
    queries = ["x" * MIB] * 120 + [0]
    meta = [dict.fromkeys("abcd", "")] * 95_000
    body = {"query": queries, "prompts": [""] * len(queries), "meta": meta, "loss": float("nan")}
    assert "query 120" in server.post("/v1/reward?task=relu", body).json()["detail"]
    assert "limit" in server.post("/v1/reward", b'"%s"' % (b"x" * 127 * MIB)).json()["detail"]


def test_a_million_bad_lines_are_each_reported(kassay, tmp_path):
    """Into a file, since reading a pipe line by line takes Python longer than the check."""
    path = tmp_path / "results.jsonl"
    with path.open("wb") as results:
        done = subprocess.run(
            [kassay, "check"], input=b"{]\n" * 1_000_000, stdout=results, stderr=subprocess.DEVNULL
        )
    assert done.returncode == 1 and path.read_bytes().count(b'"invalid"') == 1_000_000
