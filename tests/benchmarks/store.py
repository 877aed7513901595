#!/usr/bin/env python3
"""Times the server's own work: pages, statistics and exports of a million results, and taking records in.

The results of tests/data/labelled.jsonl are spread over more models, runs, problems, steps and days with
SQL. Each copy has its own rows in every table that a filter reads, and shares its original's verdict.
Its prompt and response are cut to 200 characters, to keep the database near a gigabyte.
"""

import argparse
import contextlib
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
    "candidates?problem=pytorch:000000000007&step=40",
    "candidates?meta.temperature=0.5&min_replaced_share=0.9",
    "labels",
    "stats",
    "stats?by=model",
    "stats?by=model,task",
    "stats?by=run",
    "stats?by=problem",
    "stats?by=step",
    "stats?by=meta.temperature",
    "stats?by=step&meta.temperature=0.5",
    "stats?by=run,problem",
    "compare?a=run-3&b=run-4&by=problem",
    "compare?a=max_step=499&b=min_step=500&by=problem",
    # What the dashboard asks for its map, its ranking with fast_p, and its curves with the growing findings.
    "stats?by=model,problem&limit=30,40",
    "stats?by=model&k=1,5&p=0,0.5,0.8,1,1.5,2,3,5&limit=2000",
    "stats?by=meta.temperature&k=1,5&p=0,0.5,0.8,1,1.5,2,3,5&limit=2000",
    "stats?by=run,step&min_step=0&limit=5,100",
    "stats?by=day&tier=gold",
    "leaderboard?problem=pytorch:000000000007",
    "leaderboard?by=model",
]

EXPORTS = [
    ("results.jsonl", "--as results"),
    ("sft.parquet", "--as sft"),
    ("pairs.csv", "--as preference --test-share 0.1"),
    ("best.csv", "--as preference --dedupe normalised --test-share 0.1"),
]


def fill(kassay: Path, database: Path, count: int) -> str:
    """Gives the hash of some response."""
    seed = [kassay, "check", "--engine", "cpu", "--db", database, ROOT / "tests/data/labelled.jsonl"]
    results = subprocess.run(seed, stdout=subprocess.PIPE, check=False).stdout.splitlines()
    with sqlite3.connect(database) as connection:
        connection.execute("CREATE TEMP TABLE wanted AS SELECT ? AS count", [count])
        [(trigger,)] = connection.execute("SELECT sql FROM sqlite_master WHERE name = 'label_candidate'")
        connection.executescript(Path(__file__).with_name("store_fill.sql").read_text())
        connection.execute(trigger)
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


def peak_megabytes(process: int) -> dict[int, float]:
    """Of the process and of its children, which are Parquet's converter."""
    peaks = {}
    with contextlib.suppress(OSError, IndexError):
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
        for each in [process, *map(int, children)]:
            peaks[each] = (
                int(Path(f"/proc/{each}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024e-6
            )
    return peaks


def time_exports(kassay: Path, database: Path, folder: Path) -> None:
    for name, flags in EXPORTS:
        start = time.perf_counter()
        command = [kassay, "export", "--db", database, "--out", folder / name, *flags.split()]
        environment = {**os.environ, "KASSAY_PARQUET_PYTHON": sys.executable}
        export = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
        peaks = {}
        while export.poll() is None:
            peaks |= peak_megabytes(export.pid)
            time.sleep(0.02)
        assert export.returncode == 0
        files = json.loads((folder / f"{name}.manifest.json").read_text())["files"]
        rows = sum(file.get("rows", 0) for file in files)
        memory = " + ".join(f"{peak:.0f}" for peak in peaks.values())
        print(f"{time.perf_counter() - start:8.1f} s, {memory} MB at most, {rows} rows  {flags} --out {name}")
        for file in files:
            (folder / file["name"]).unlink()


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
    parser.add_argument("--no-exports", action="store_true", help="leave out the exports, which take minutes")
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
        if not arguments.no_exports:
            time_exports(arguments.kassay, database, Path(folder))


if __name__ == "__main__":
    main()
