"""`kassay check`, the commands that work on what it stored, and the settings."""

import json
import os
import pty
import subprocess

import pytest
from serving import json_lines
from small_records import NO_CODE, RIGHT, refusals


def run(kassay, *words, records=(), **environment):
    command = [kassay, *words]
    return subprocess.run(
        command, input=json_lines(records), capture_output=True, env=os.environ | environment
    )


def results_of(done, status=0):
    assert done.returncode == status, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_results_keep_the_order_of_the_input_and_a_bad_line_its_place(kassay):
    records = [{**RIGHT, "id": "slow", "repair_of": "late"}, {"task": "relu"}, *refusals(20)]
    done = run(kassay, "check", "--jobs", "3", records=[*records, {**NO_CODE, "id": "late", "repair_of": 0}])
    slow, invalid, *quick, late = results_of(done, status=1)
    assert (slow["tier"], slow["round"], slow["repair_of"]) == ("gold", 2, late["id"])
    assert (invalid["status"], invalid["line"]) == ("invalid", 2) and b"line 2: " in done.stderr
    assert [result["record_id"] for result in quick] == list(range(20))


def test_a_pipe_is_answered_line_by_line(kassay):
    with subprocess.Popen(
        [kassay, "check"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        for record in refusals(2):
            process.stdin.write(json_lines([record]))
            assert json.loads(process.stdout.readline())["record_id"] == record["id"]
    assert process.returncode == 0


def test_a_folder_is_read_in_order_and_names_its_tasks(kassay, tmp_path):
    for name in ("10.md", "9.cu", "21_Sigmoid.py", "notes.txt", ".hidden.cu"):
        (tmp_path / name).write_text("Nothing yet.")
    results = results_of(run(kassay, "check", "--model", "m", tmp_path))
    assert [(os.path.basename(r["record_id"]), r["task"], r["model"]) for r in results] == [
        ("9.cu", None, "m"),
        ("10.md", None, "m"),
        ("21_Sigmoid.py", "sigmoid", "m"),
    ]
    assert results[2]["task_found_by"] == "problem_name"


def test_a_terminal_gets_a_table_without_the_records_escape_codes(kassay):
    ours, theirs = pty.openpty()
    record = {**NO_CODE, "id": "a\x1b]0;title\x07"}
    subprocess.run([kassay, "check"], input=json_lines([record]), stdout=theirs, check=True)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        shown = b""
        while b"1 reject" not in shown:
            shown += terminal.read(4096)
    assert b"TIER" in shown and b"no_code" in shown and b"\x1b]" not in shown


def test_a_corrected_plan_gives_prompts_their_tasks(kassay, tmp_path):
    records = [{"prompt": prompt, "response": "No."} for prompt in ("Rare.", "Common.", "Common.")]
    plan = json.loads(run(kassay, "check", "--plan", records=records).stdout)
    assert [(step["prompt"], step["count"]) for step in plan.values()] == [("Common.", 2), ("Rare.", 1)]
    next(iter(plan.values()))["task"] = "sum"
    (tmp_path / "plan").write_text(json.dumps(plan))
    results = results_of(run(kassay, "check", "--task-map", tmp_path / "plan", records=records))
    assert [result["task"] for result in results] == [None, "sum", "sum"]


def test_stored_results_are_retiered_and_run_again(kassay, tmp_path):
    database, policy = ["--db", tmp_path / "db"], tmp_path / "policy"
    gold, _ = results_of(run(kassay, "check", *database, records=[RIGHT, NO_CODE]))
    policy.write_text(json.dumps({"gold": {"least_speedup": 1000}}))
    assert run(kassay, "retier", *database, "--policy", policy).stdout == b"1 of 2 results changed tier\n"
    (again,) = results_of(run(kassay, "rerun", *database, "--where", "tier=repair"))
    assert (again["id"], again["tier"]) == (gold["id"], "gold")
    assert again["provenance"]["seed"] != gold["provenance"]["seed"]


def test_a_flag_beats_the_environment_which_beats_the_config_file(kassay, tmp_path):
    (tmp_path / "config").write_text('# For `serve` too.\nlisten = 127.0.0.1:1\ntarget = "sm_80"\n')

    def target(*flags, **environment):
        done = run(kassay, "check", "--config", tmp_path / "config", *flags, records=[NO_CODE], **environment)
        return results_of(done)[0]["target"]

    assert target() == "sm_80"
    assert target(KASSAY_TARGET="sm_89") == "sm_89"
    assert target("--target=sm_90a", KASSAY_TARGET="sm_89") == "sm_90a"
    (tmp_path / "config").write_text("\ntraget = sm_80\n")
    assert (
        b'config:2: unknown setting "traget"' in run(kassay, "check", "--config", tmp_path / "config").stderr
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["chekc"], b"unknown command"),
        (["check", "--engine", "tpu"], b"auto|gpu|cpu"),
        (["check", "--jobs"], b"needs a value"),
        (["check", "missing.jsonl"], b"missing.jsonl"),
        (["rerun"], b"--db PATH is required"),
        (["retier", "--db", "db", "--where", "colour=red"], b"no filter is named"),
    ],
)
def test_misuse_is_explained(kassay, words, cause):
    done = run(kassay, *words)
    assert done.returncode == 2 and cause in done.stderr
