"""A kassay server that lasts as long as a `with` block."""

import ctypes
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from kassay.transport import KassayError

_PR_SET_PDEATHSIG = 1


def _find_program() -> str:
    program = shutil.which(os.environ.get("KASSAY") or "kassay")
    if program is None:
        raise KassayError(
            "the program kassay was not found: put it on PATH, give its path in $KASSAY, "
            "or give a running server's address in $KASSAY_URL"
        )
    return program


def _end_with_parent() -> None:
    """An agent may kill its tools outright, and a server left behind would hold the GPU."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


@contextmanager
def local_server(flags: Sequence[str] = ()) -> Iterator[str]:
    """Starts `kassay serve`, and gives its address. Its database is temporary unless `flags` name one."""
    with tempfile.TemporaryDirectory(prefix="kassay-mcp-") as folder:
        database = str(Path(folder, "kassay.db"))
        command = [_find_program(), "serve", "--db", database, "--listen", "127.0.0.1:0", *flags]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, preexec_fn=_end_with_parent
        ) as server:
            try:
                greeting = server.stdout.readline() if server.stdout else ""
                if not greeting.startswith("listening on "):
                    raise KassayError("kassay serve did not start; it says why on standard error")
                yield greeting.split()[-1]
            finally:
                server.terminate()
