"""`kassay doctor`, on this machine and with parts of it taken away."""

import os
import subprocess

import pytest
from verdicts import HAS_GPU

pytestmark = pytest.mark.release


def doctor(kassay, *flags):
    """The exit status, each part's mark, and the whole report."""
    done = subprocess.run([kassay, "doctor", *flags], capture_output=True, text=True, timeout=120)
    rows = [line.split() for line in done.stdout.split("\n\n")[0].splitlines() if not line.startswith(" ")]
    return done.returncode, {part: mark for mark, part, *_ in rows}, done.stdout


def test_a_working_machine_passes_a_trial(kassay):
    status, marks, report = doctor(kassay, "--engine", "cpu")
    assert status == 0, report
    assert marks["toolkit"] == marks["seccomp"] == marks["trial"] == "ok"
    assert "on the cpu engine" in report


def test_a_missing_toolkit_has_a_remedy_and_the_rest_is_still_examined(kassay, tmp_path):
    status, marks, report = doctor(kassay, "--cuda", tmp_path)
    assert status == 1
    assert marks["toolkit"] == "BROKEN"
    assert "kassay-get-toolkit" in report
    assert {"driver", "seccomp", "Landlock"} <= marks.keys()
    assert "trial" not in marks


def test_a_toolkit_of_wrapper_scripts_is_passed_over_or_named(kassay, toolkit, tmp_path, monkeypatch):
    for part in set(os.listdir(toolkit)) - {"bin"}:
        (tmp_path / part).symlink_to(toolkit / part)
    wrapper = tmp_path / "bin/ptxas"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\nexec {toolkit}/bin/ptxas "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    status, _, report = doctor(kassay, "--engine", "cpu")
    assert status == 0, report
    _, marks, report = doctor(kassay, "--cuda", tmp_path)
    assert marks["toolkit"] == "BROKEN" and "only a script" in report


def test_a_wrong_setting_is_named(kassay):
    status, marks, report = doctor(kassay, "--target", "sm_12")
    assert (status, marks["start"]) == (1, "BROKEN")
    assert "sm_12" in report


@pytest.mark.skipif(HAS_GPU, reason="this machine has a GPU")
@pytest.mark.parametrize(("engine", "expected"), [("auto", (0, "limited")), ("gpu", (1, "BROKEN"))])
def test_a_missing_card_is_fatal_only_to_the_gpu_engine(kassay, engine, expected):
    status, marks, report = doctor(kassay, "--engine", engine)
    assert (status, marks["driver"]) == expected
    assert "remedy:" in report.split("driver", 1)[1].splitlines()[1]
