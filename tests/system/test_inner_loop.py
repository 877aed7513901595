"""`kassay check` as a person or an agent runs it after each edit of one kernel."""

import json
import sqlite3
import subprocess

import pytest
from small_records import RIGHT, WRONG


def check_file(kassay, tmp_path, record, *flags):
    (tmp_path / "relu.md").write_text(record["response"])
    command = [kassay, "check", tmp_path / "relu.md", "--engine", "cpu", *flags]
    return subprocess.run(command, capture_output=True, text=True)


def test_feedback_is_the_tier_and_the_text_for_the_model(kassay, tmp_path):
    result = json.loads(check_file(kassay, tmp_path, WRONG).stdout)
    done = check_file(kassay, tmp_path, WRONG, "--format", "feedback")
    assert done.returncode == 0
    assert done.stdout.splitlines()[:2] == ["repair", result["feedback"].splitlines()[0]]


@pytest.mark.parametrize(
    ("record", "bar", "least_speedup", "status"),
    [(RIGHT, "gold", 0, 0), (RIGHT, "gold", 1000, 3), (RIGHT, "correct", 1000, 0), (WRONG, "correct", 0, 3)],
)
def test_the_exit_status_says_whether_the_bar_is_met(kassay, tmp_path, record, bar, least_speedup, status):
    (tmp_path / "policy").write_text(json.dumps({"gold": {"least_speedup": least_speedup}}))
    command = [kassay, "check", "--engine", "cpu", "--fail-under", bar, "--policy", tmp_path / "policy"]
    done = subprocess.run(command, input=json.dumps(record), capture_output=True, text=True)
    assert done.returncode == status, done.stderr


def test_a_task_may_be_a_folder(kassay, tmp_path):
    subprocess.run([kassay, "task", "new", tmp_path / "scaling"], check=True)
    done = check_file(kassay, tmp_path, RIGHT, "--task", tmp_path / "scaling")
    assert json.loads(done.stdout)["task"] == "scaling"


def test_a_reference_beats_the_name_of_the_file(kassay, tmp_path):
    (tmp_path / "model.py").write_text("class Model: ...\n")
    check_file(
        kassay, tmp_path, {"response": "No."}, "--reference", tmp_path / "model.py", "--db", tmp_path / "db"
    )
    [(stored,)] = sqlite3.connect(tmp_path / "db").execute("SELECT record FROM records")
    assert json.loads(stored)["reference"] == "class Model: ...\n" and "task" not in json.loads(stored)
