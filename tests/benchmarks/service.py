"""What the benchmarks share: a server of their own, and the tests' records."""

import contextlib
import http.client
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "system"))
from serving import descendants  # noqa: E402
from verdicts import HAS_GPU, KERNELS, check, codes, definition_of, expanded, labelled, ladder, source_of  # noqa: E402

__all__ = [
    "HAS_GPU",
    "KERNELS",
    "Service",
    "check",
    "codes",
    "definition_of",
    "descendants",
    "distinct",
    "expanded",
    "labelled",
    "ladder",
    "percentile",
    "serving",
    "source_of",
]


class Service:
    def __init__(self, process, address):
        self.process = process
        self.address = address

    def read(self, path, body=None):
        with contextlib.closing(http.client.HTTPConnection(self.address)) as connection:
            connection.request("POST" if body else "GET", path, body, {"Content-Type": "application/json"})
            return connection.getresponse().read()

    def request(self, path, body=None):
        return json.loads(self.read(path, body))

    def validate(self, record):
        """The result, and the milliseconds from the POST to its arrival."""
        body = json.dumps(record).encode()
        start = time.perf_counter()
        result = self.request("/v1/candidates?wait=900", body)
        assert result.get("status") == "done", result
        return result, 1e3 * (time.perf_counter() - start)

    def busy_seconds(self):
        return sum(device["busy_seconds"] for device in self.request("/healthz")["devices"])

    def megabytes(self):
        """The server's, and its workers'. A page that several share counts once."""
        server, *workers = map(proportional_megabytes, family_of(self.process.pid))
        return server, sum(workers)


def family_of(process):
    yield process
    for children in Path(f"/proc/{process}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in children.read_text().split():
                yield from family_of(child)


def proportional_megabytes(process):
    with contextlib.suppress(OSError, IndexError):
        return int(Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
    return 0


@contextlib.contextmanager
def serving(kassay, *flags):
    with tempfile.TemporaryDirectory() as folder:
        command = [kassay, "serve", "--db", f"{folder}/results.db", "--listen", "127.0.0.1:0", *flags]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as process:
            try:
                yield Service(process, process.stdout.readline().split("//")[1].strip())
            finally:
                process.terminate()


def distinct(source, number):
    """The same kernels in a source, PTX and cubin that no cache has seen."""
    return f"{source}\n__global__ void variation_{number}() {{}}\n"


def percentile(values, percent):
    return statistics.quantiles(values, n=100, method="inclusive")[percent - 1]
