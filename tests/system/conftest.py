"""The built program, and servers of it on free ports."""

import os
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from serving import Server
from verdicts import HAS_GPU

ROOT = Path(__file__).parents[2]

# PyTorch takes seconds to start, so the tests that need it ask for it.
os.environ["KASSAY_PYTHON"] = "none"


@pytest.fixture(scope="session")
def kassay() -> Path:
    path = Path(os.environ.get("KASSAY") or os.environ.get("KASSAY_BINARY") or ROOT / "build/kassay")
    assert path.is_file(), f"{path} is missing: build it, or name the program in $KASSAY"
    return path.resolve()


@pytest.fixture(scope="session")
def toolkit(kassay: Path) -> Path:
    """The one that kassay finds. The nvcc on the PATH may be another's, or only a script."""
    report = subprocess.run([kassay, "doctor", "--engine", "cpu"], capture_output=True, text=True).stdout
    return Path(re.findall(r"^ok +toolkit +(.*)", report, re.MULTILINE)[0])


@pytest.fixture(scope="module", params=["cpu", "gpu"])
def engine(request: pytest.FixtureRequest) -> str:
    if request.param == "gpu" and not HAS_GPU:
        pytest.skip("no GPU")
    return request.param


@pytest.fixture(scope="module")
def start_server(kassay: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Server]]:
    """Starts a server with these flags, on a new database unless they name one. It must end cleanly."""
    servers: list[Server] = []

    def start(*flags: object) -> Server:
        servers.append(Server(kassay, tmp_path_factory.mktemp("server"), flags))
        return servers[-1]

    yield start
    endings = [(server.stop(), server.log()) for server in servers if not server.is_ended]
    assert [log for status, log in endings if status != 0] == []


@pytest.fixture(scope="module")
def server(start_server: Callable[..., Server]) -> Server:
    """One server for all the tests of a file."""
    return start_server()


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    from browser import Browser  # Selenium is slow to import, and most tests need none.

    browser = Browser(tmp_path_factory.mktemp("downloads"))
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    chromium.resize(1400)
    yield chromium
    assert chromium.errors() == []
