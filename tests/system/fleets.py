"""A `nats-server` on loopback, `kassay worker` processes, and a bare client that can play a worker."""

import json
import socket
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from serving import TIMEOUT_SECONDS, wait_until


class Broker:
    def __init__(self, folder: Path, flags: Iterable[object] = ()) -> None:
        folder.mkdir()
        self.folder = folder
        self.flags = list(flags)
        self.port = -1
        self.start()
        self.url = f"nats://127.0.0.1:{self.port}"

    def start(self) -> None:
        """On a free port, and on the same one ever after."""
        command = ["nats-server", "-a", "127.0.0.1", "-p", self.port, "-js", "-sd", self.folder]
        command += ["--ports_file_dir", self.folder, "-l", self.folder / "log", *self.flags]
        self.process = subprocess.Popen(list(map(str, command)))
        ports = self.folder / f"nats-server_{self.process.pid}.ports"
        wait_until(lambda: self.process.poll() is not None or (ports.exists() and ports.stat().st_size))
        self.port = int(json.loads(ports.read_text())["nats"][0].rsplit(":", 1)[1])

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def messages(self, stream: str) -> int:
        with Client(self) as client:
            return json.loads(client.request(f"$JS.API.STREAM.INFO.{stream}")[2])["state"]["messages"]


class Worker:
    def __init__(self, kassay: Path, log_path: Path, flags: Iterable[object]) -> None:
        command = [kassay, "worker", "--engine", "cpu", "--jobs", 1, *flags]
        self.log_path = log_path
        with log_path.open("w") as log:
            self.process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=log)

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(TIMEOUT_SECONDS)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Client:
    """Just enough of the NATS protocol to take an order and answer it."""

    def __init__(self, broker: Broker) -> None:
        self.socket = socket.create_connection(("127.0.0.1", broker.port), TIMEOUT_SECONDS)
        self.lines = self.socket.makefile("rb")
        self.inbox = f"inbox.{self.socket.getsockname()[1]}"
        self.socket.sendall(f'CONNECT {{"verbose": false}}\r\nSUB {self.inbox} 1\r\n'.encode())

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.lines.close()
        self.socket.close()

    def publish(self, subject: str, body: Any = b"", reply: str = "") -> None:
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.socket.sendall(f"PUB {subject} {reply} {len(data)}\r\n".encode() + data + b"\r\n")

    def request(self, subject: str, body: Any = b"") -> tuple[str, str, bytes]:
        self.publish(subject, body, self.inbox)
        return self.receive()

    def receive(self) -> tuple[str, str, bytes]:
        """The next message's subject, reply subject and body."""
        while (words := self.lines.readline().decode().split())[0] != "MSG":
            if words[0] == "PING":
                self.socket.sendall(b"PONG\r\n")
        return words[1], words[3], self.lines.read(int(words[-1]) + 2)[:-2]

    def take_order(self) -> tuple[str, str, Any]:
        """A single POST's ticket, the subject that acknowledges it, and its record."""
        subject, receipt, body = self.request("$JS.API.CONSUMER.MSG.NEXT.KASSAY_ORDERS.sm_120a-urgent")
        return subject.split(".")[-1], receipt, json.loads(body)["record"]
