"""A `kassay serve` process, and a client for it that hides nothing."""

import contextlib
import http.client
import json
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TIMEOUT_SECONDS = 120


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)

    def lines(self) -> list[Any]:
        return [json.loads(line) for line in self.body.splitlines()]


def json_lines(records: Iterable[object]) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def query(database: Path, sql: str) -> list[Any]:
    with contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        return connection.execute(sql).fetchall()


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def descendants(pid: int) -> list[int]:
    children: list[int] = []
    for thread in Path(f"/proc/{pid}/task").glob("*"):
        with contextlib.suppress(OSError):
            children += map(int, (thread / "children").read_text().split())
    return children + [found for child in children for found in descendants(child)]


class Server:
    def __init__(self, kassay: Path, folder: Path, flags: Iterable[object]) -> None:
        self.database = folder / "kassay.db"
        self.log_path = folder / "log"
        self.is_ended = False
        command = [kassay, "serve", "--db", self.database, "--listen", "127.0.0.1:0", "--jobs", 2, *flags]
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, command)), stdout=subprocess.PIPE, stderr=log, text=True
            )
        assert self.process.stdout
        with self.process.stdout as output:
            line = output.readline()
        assert line.startswith("listening on "), self.log()
        self.url = line.split()[-1]
        self.port = int(self.url.rsplit(":", 1)[1])

    def request(self, method: str, path: str, body: Any = None, **headers: str) -> Response:
        """A dict or a list is sent as JSON. An underscore in a header's name stands for a hyphen."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)
        try:
            data = json.dumps(body).encode() if isinstance(body, dict | list) else body
            connection.request(method, path, data, {k.replace("_", "-"): v for k, v in headers.items()})
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path: str, **headers: str) -> Response:
        return self.request("GET", path, **headers)

    def post(self, path: str, body: Any = None, **headers: str) -> Response:
        return self.request("POST", path, body, **headers)

    def validate(self, record: dict[str, Any]) -> Any:
        response = self.post("/v1/candidates?wait=100", record)
        assert response.status == 200, response.body
        return response.json()

    def run_batch(self, records: Iterable[object]) -> list[Any]:
        response = self.post("/v1/batches", json_lines(records))
        assert response.status == 202, response.body
        return self.get(f"/v1/batches/{response.json()['id']}/results").lines()

    def log(self) -> str:
        return self.log_path.read_text()

    def stop(self) -> int:
        self.is_ended = True
        self.process.terminate()
        return self.process.wait(TIMEOUT_SECONDS)

    def kill(self) -> None:
        self.is_ended = True
        self.process.kill()
        self.process.wait()
