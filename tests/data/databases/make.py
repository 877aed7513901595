"""Has a build of kassay write a database with a row in every table, and saves what that build reads from it.

usage: make.py KASSAY PYTHON_WITH_TORCH NAME     Writes NAME.db.xz and NAME.json.xz beside this file.

Run it once for each released version of the schema. test_migrations.py opens what it wrote.
"""

import json
import lzma
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "system"))
from caches import BEFORE, cache
from pytorch_records import PROBLEM, record_of, response_with
from serving import Server, json_lines
from small_records import NO_CODE, NO_TASK, RELU, RIGHT, WRONG

HERE = Path(__file__).parent
TASK = {
    "name": "clamp",
    "sizes": {"n": 4096},
    "arguments": ["const float x[n]", "float y[n]", "int n"],
    "tolerance": {"absolute": 0, "relative": 1e-6},
    "reference": RELU.strip("`").removeprefix("cuda"),
}
META = {"temperature": 0.7, "greedy": False, "note": "modèle", "sampling": {"top_k": 40}, "tags": ["a"]}
RECORDS = [
    {"id": "wrong", **WRONG, "model": "m", "run": "monday", "step": 1, "meta": META},
    {"id": "mended", **RIGHT, "model": "m", "run": "monday", "step": "2", "repair_of": "wrong"},
    {"id": "pinned", **NO_CODE, "task": "matmul", "sizes": {"n": 8, "m": 4, "k": 2}, "meta": "a word"},
    {"id": "orphan", **NO_CODE, "repair_of": "never-sent", "step": 3.0, "meta": {"temperature": 1.0}},
    {"id": "unjudged", **NO_TASK, "prompt": "Do something."},
    {"ID": "own-task", "Task": "clamp", "Completion": RELU, "author": "a"},
    record_of("in-prompt", response_with()),
    {"id": "by-reference", "reference": PROBLEM, "response": response_with()},
]


def fill(server):
    assert server.post("/v1/tasks", TASK).status == 201
    assert server.post("/v1/sweeps/imported/cache", cache(BEFORE)).status == 200
    batch = server.post("/v1/batches", json_lines(RECORDS) + b"{\n", Idempotency_Key="key").json()["id"]
    server.get(f"/v1/batches/{batch}/results")
    server.post("/v1/rerun?record_id=wrong")
    items = server.get("/v1/candidates?order=oldest").json()["items"]
    server.get(f"/v1/candidates/{items[0]['id']}?wait=100")
    paths = [f"/v1/candidates?batch={batch}", f"/v1/batches/{batch}", "/v1/tasks/clamp"]
    paths += ["/v1/sweeps/imported", "/v1/sweeps/imported/cache"]
    parts = ["record", "received", "source", "ptx", "chain", "history"]
    paths += [f"/v1/candidates/{item['id']}/{part}" for item in items for part in parts]
    replies = {path: server.get(path) for path in paths}
    # The server is stopped before it has finished these.
    server.post("/v1/batches", json_lines({**RIGHT, "run": "left", "id": i} for i in range(5)))
    return {path: reply.body.decode() for path, reply in replies.items() if reply.status == 200}


def main():
    kassay, python, name = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(kassay), Path(folder), ["--engine", "cpu", "--python", python])
        try:
            replies = fill(server)
        finally:
            server.stop()
        (HERE / f"{name}.db.xz").write_bytes(lzma.compress(server.database.read_bytes()))
        (HERE / f"{name}.json.xz").write_bytes(lzma.compress(json.dumps(replies).encode()))


main()
