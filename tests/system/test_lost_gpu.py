"""A GPU that fails or goes away never decides a verdict. The card is tests/idle_driver."""

import time

import pytest
from verdicts import labelled, record_of

RIGHT = record_of(labelled()["relu-struct-argument"])
WRONG = record_of(labelled()["relu-identity"])


@pytest.fixture
def server(kassay, start_server, tmp_path, monkeypatch):
    driver = kassay.parent / "tests/idle_driver"
    if not driver.is_dir():
        pytest.skip("the stand-in driver is built with the unit tests")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(driver))
    monkeypatch.chdir(tmp_path)
    return start_server("--engine", "gpu")


def await_state(server, state):
    deadline = time.monotonic() + 100
    while server.get("/healthz").json()["devices"][0]["state"] != state:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_sm12x_card_is_its_own_target(server):
    assert server.get("/healthz").json()["target"] == "sm_121a"


def test_a_card_that_runs_nothing_passes_nothing(server):
    result = server.post("/v1/candidates?wait=100", RIGHT).json()
    assert (result["status"], result.get("tier")) == ("error", None)


def test_each_in_a_line_for_that_card_gets_its_own_answer(server):
    sizes = range(100, 106)
    posted = [server.post("/v1/candidates", {**RIGHT, "sizes": {"n": n}}).json()["id"] for n in sizes]
    assert {server.get(f"/v1/candidates/{each}?wait=100").json()["status"] for each in posted} == {"error"}


def test_work_waits_for_a_lost_card(server, tmp_path):
    (tmp_path / "lost").touch()
    right = server.post("/v1/candidates", RIGHT).json()["id"]
    await_state(server, "lost")
    assert server.get("/healthz").json()["ready"] is False
    wrong = server.post("/v1/candidates?wait=1", WRONG).json()
    assert wrong["status"] in ("queued", "running")
    assert server.get(f"/v1/candidates/{right}").json()["status"] in ("queued", "running")

    (tmp_path / "lost").unlink()
    assert server.get(f"/v1/candidates/{wrong['id']}?wait=100").json()["correct"] is False
    assert server.get("/healthz").json()["ready"] is True
