#!/usr/bin/env python3
"""Times the server's own work: filtered pages and statistics over a million results, and taking records in.

The results of tests/data/labelled.jsonl are spread over more models, runs, tasks and days with SQL. Each
copy has its own rows in every table that a filter reads, and shares its original's verdict.
"""

import argparse
import json
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "tests/system"))
from serving import Server, json_lines  # noqa: E402

RUNS = 7
QUERIES = [
    "candidates",
    "candidates?tier=gold",
    "candidates?tier=gold&task=matmul&model=model-3",
    "candidates?tier=reject&author=author-17",
    "candidates?finding=race&run=run-40",
    "candidates?stage=compile_execute&min_score=0.5",
    "candidates?repaired=true",
    "candidates?since=2026-01-20&until=2026-01-21&correct=false",
    "candidates?sha256={sha256}",
    "candidates?model=nobody",
    "candidates?min_score=1.5",
    "candidates?round=9",
    "candidates?tier=gold&total=true",
    "stats",
    "stats?by=model",
    "stats?by=model,task",
    "stats?by=day&tier=gold",
]


def fill(kassay: Path, database: Path, count: int) -> str:
    """Gives the hash of some response."""
    seed = [kassay, "check", "--engine", "cpu", "--db", database, ROOT / "tests/data/labelled.jsonl"]
    results = subprocess.run(seed, stdout=subprocess.PIPE, check=False).stdout.splitlines()
    with sqlite3.connect(database) as connection:
        connection.execute("CREATE TEMP TABLE wanted AS SELECT ? AS count", [count])
        connection.executescript(Path(__file__).with_name("store_fill.sql").read_text())
    connection.close()
    return str(json.loads(results[0])["sha256"]["response"])


def cpu_ms(server: Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return 1000 * (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def time_queries(server: Server, sha256: str) -> None:
    for query in QUERIES:
        times, cpu_before = [], cpu_ms(server)
        for _ in range(RUNS):
            start = time.perf_counter()
            response = server.get("/v1/" + query.format(sha256=sha256))
            times.append(1000 * (time.perf_counter() - start))
            assert response.status == 200, response.body
        cpu = (cpu_ms(server) - cpu_before) / RUNS
        print(f"{statistics.median(times):8.1f} ms, {cpu:4.0f} ms of CPU  {query}")


def time_intake(server: Server, count: int) -> None:
    body = json_lines({"id": i, "task": "relu", "response": f"{i} " + "word " * 800} for i in range(count))
    start = time.perf_counter()
    batch = server.post("/v1/batches", body).json()
    print(
        f"{count / (time.perf_counter() - start):8.0f} records of 4 kB a second, from POST to acknowledgement"
    )
    server.post(f"/v1/batches/{batch['id']}/cancel")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kassay", type=Path, default=ROOT / "build/kassay")
    parser.add_argument("--results", type=int, default=1_000_000)
    parser.add_argument("--database", type=Path, help="keep the database here, or reuse it")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        database = arguments.database or Path(folder) / "million.db"
        sha256 = "0" * 64 if database.exists() else fill(arguments.kassay, database, arguments.results)
        server = Server(arguments.kassay, Path(folder), ["--db", database])
        try:
            time_queries(server, sha256)
            time_intake(server, 20_000)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
