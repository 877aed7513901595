"""`kassay submit`, against a real server."""

import gzip
import json
import os
import pty
import socket
import subprocess

import pytest
from samples import NO_CODE, RIGHT_RELU
from small_records import SMALL_RELU


def lines_of(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def submit(kassay, server):
    """Gives the exit status, the JSON values printed, and standard error."""

    def run(*words, url=server.url, text="", token=None):
        environment = os.environ | ({"KASSAY_TOKEN": token} if token else {})
        command = [kassay, "submit", "--url", url, *words]
        done = subprocess.run(
            command, input=text, capture_output=True, text=True, env=environment, timeout=120
        )
        return done.returncode, [json.loads(line) for line in done.stdout.splitlines()], done.stderr

    return run


def test_a_compressed_file_gets_its_results_in_order(submit, tmp_path):
    records = lines_of(
        {"id": "slow", "answer": RIGHT_RELU, "sizes": {"n": 99}}, {"id": "quick", "answer": NO_CODE}
    )
    (tmp_path / "in.gz").write_bytes(gzip.compress(records.encode()))
    flags = ["--map", "response=answer", "--task", "relu", "--model", "a b&c=é"]
    status, results, _ = submit(tmp_path / "in.gz", *flags)
    assert status == 0
    assert [(each["record_id"], each["correct"]) for each in results] == [("slow", True), ("quick", False)]
    assert results[0]["model"] == "a b&c=é"


def test_a_bad_line_is_reported_and_the_others_go_on(submit):
    status, results, complaint = submit(text=lines_of({"response": NO_CODE}, {"prompt": "only"}))
    assert status == 1
    assert [each["status"] for each in results] == ["done", "invalid"]
    assert "line 2" in complaint


def test_a_batch_can_be_left_then_cancelled_and_followed(submit):
    slow = [{**SMALL_RELU, "response": RIGHT_RELU.replace("256>>>", f"256, {n}>>>")} for n in range(200)]
    _, [batch], _ = submit("--no-wait", text=lines_of(*slow))
    _, [cancelled], _ = submit("--cancel", batch["id"])
    status, results, _ = submit("--follow", batch["id"])
    assert (status, len(results)) == (1, 200)
    assert sum(each["status"] == "cancelled" for each in results) >= cancelled["cancelled"] > 0


def test_a_terminal_gets_a_table_and_a_progress_bar(kassay, server, tmp_path):
    (tmp_path / "in.jsonl").write_text(lines_of({"id": "first", "response": NO_CODE}))
    screen, terminal = pty.openpty()
    command = [kassay, "submit", tmp_path / "in.jsonl", "--url", server.url]
    subprocess.run(command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    shown = b""
    while b"1 reject" not in shown:
        shown += os.read(screen, 4096)
    os.close(terminal)
    os.close(screen)
    assert b"0/1" in shown
    assert b"no_code" in shown


def test_a_token_comes_from_the_environment(submit, kassay, start_server, tmp_path):
    tokens = tmp_path / "tokens"
    token = subprocess.check_output(
        [kassay, "token", "--tokens", tokens, "--scope", "submit", "me"], text=True
    )
    request = {"url": start_server("--tokens", tokens).url, "text": lines_of({"response": NO_CODE})}
    status, _, complaint = submit(**request)
    assert status == 1
    assert "KASSAY_TOKEN" in complaint
    assert submit(**request, token=token.strip())[0] == 0


def test_each_failure_names_its_cause(submit, tmp_path):
    assert "missing.jsonl: No such file" in submit(tmp_path / "missing.jsonl")[2]
    assert "has no source file" in submit(tmp_path)[2]
    assert "404" in submit("--follow", "nobody")[2]
    assert submit("a.jsonl", "b.jsonl")[0] == 2
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        assert "nothing answers" in submit(url=f"http://127.0.0.1:{unheard.getsockname()[1]}")[2]
