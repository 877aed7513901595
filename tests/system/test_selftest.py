"""What `kassay selftest` says of a machine. The card is tests/idle_driver."""

import json
import subprocess
from pathlib import Path

import pytest
from small_records import SMALL_RELU
from verdicts import check, labelled

ROOT = Path(__file__).parents[2]
CASES = {case["id"]: case for case in json.loads((ROOT / "validator/data/selftest/cases.json").read_text())}


def test_it_describes_the_card_before_it_judges(kassay, tmp_path, monkeypatch):
    driver = kassay.parent / "tests/idle_driver"
    if not driver.is_dir():
        pytest.skip("the stand-in driver is built with the unit tests")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(driver))
    command = [kassay, "selftest", "--engine", "gpu", "--jobs", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as selftest:
        line = selftest.stdout.readline()
        selftest.terminate()
    assert "16384 GiB of addresses" in line and "It has a watchdog" in line


def test_without_a_card_it_skips_only_what_needs_one(kassay):
    needs = [case["expect"].get("needs") for case in [*CASES.values(), *labelled().values()]]
    of_a_card = sum(need in ("gpu", "has_watchdog", "shares_host_memory") for need in needs)
    with subprocess.Popen([kassay, "selftest", "--engine", "cpu"], stdout=subprocess.PIPE, text=True) as run:
        line = run.stdout.readline()
        run.terminate()
    assert f"Judging the {len(needs) - of_a_card} of {len(needs)} " in line


@pytest.mark.parametrize("name", ["signed-char", "large-scratch", "watchdog"])
def test_its_kernels_are_right_at_a_small_size(kassay, name):
    [result] = check(kassay, [{**SMALL_RELU, "response": (ROOT / CASES[name]["file"]).read_text()}])
    assert result["correct"] is True, result["feedback"]
