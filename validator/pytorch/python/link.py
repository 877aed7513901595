"""The socket to the server or the judge, in the frames of sandbox/message.h."""

import json
import os
import struct
import threading
from typing import Any

Message = dict[str, Any]

BLOB_COUNT = 12
HEADER = struct.Struct(f"={1 + BLOB_COUNT}I")


class Link:
    def __init__(self, socket: int) -> None:
        self.socket = socket
        self.lock = threading.RLock()  # For a whole exchange, which any of a response's threads may begin.

    def send(self, body: Message, blob: bytes | bytearray = b"") -> None:
        text = json.dumps(body, ensure_ascii=False, allow_nan=False).encode(errors="replace")
        self._write(HEADER.pack(len(text), len(blob), *[0] * (BLOB_COUNT - 1)) + text)
        self._write(blob)

    def receive(self) -> tuple[Message, bytearray]:
        """The body and the first blob."""
        text_size, *blob_sizes = HEADER.unpack(self._read(HEADER.size))
        body = json.loads(self._read(text_size))
        blobs = [self._read(size) for size in blob_sizes]
        return body, blobs[0]

    def ask(self, ask: str, details: Message, blob: bytes = b"") -> tuple[Message, bytearray]:
        with self.lock:
            self.send({"ask": ask, "details": details}, blob)
            return self.receive()

    def _write(self, data: bytes | bytearray) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(self.socket, rest) :]

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            count = os.readv(self.socket, [rest])
            if count == 0:
                os._exit(0)
            rest = rest[count:]
        return data
