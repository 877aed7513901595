"""The Python client and its example, against a real server."""

import json
import os
import pickle
import runpy
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from kassay import Client, KassayError, TrlReward, rewards
from samples import CHECKOUT, NO_CODE, RIGHT_RELU, WRONG_RELU

pytestmark = pytest.mark.release

UNKNOWN_KERNEL = "```cuda\n__global__ void mystery(double* p, char c, short s) { p[0] = c + s; }\n```"


@pytest.fixture
def client(server):
    return Client(server.url)


@contextmanager
def scripted_server(answers):
    """Gives each (status, JSON) in turn, or hangs up for None. Yields its address and its requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            requests.append({"path": self.path, "headers": self.headers, "body": json.loads(body)})
            if answer := answers[len(requests) - 1]:
                self.send_response(answer[0])
                self.end_headers()
                self.wfile.write(json.dumps(answer[1]).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}", requests
        finally:
            listener.shutdown()


def test_validate_waits_for_the_verdict(client):
    result = client.validate(RIGHT_RELU, task="relu", id="mine", model=None)
    assert (result["record_id"], result["correct"]) == ("mine", True)
    assert client.get(result["id"]) == result
    assert "__global__ void relu" in client.source(result["id"])


def test_a_lone_surrogate_does_not_lose_the_response(client):
    assert client.validate(f"{NO_CODE} \ud83d", task="relu")["tier"] == "reject"


def test_a_batch_keeps_its_order_and_a_query_reads_every_page(client, monkeypatch):
    monkeypatch.setattr("kassay.client._PAGE_SIZE", 2)
    responses = [WRONG_RELU, NO_CODE, NO_CODE, RIGHT_RELU, NO_CODE]
    results = client.batch(
        {"id": n, "task": "relu", "run": "a/b &c", "response": r} for n, r in enumerate(responses)
    )
    assert [result["correct"] for result in results] == [False, False, False, True, False]
    assert [result["record_id"] for result in client.query(run="a/b &c", correct=False)] == [4, 2, 1, 0]
    assert len(list(client.query(run="a/b &c", tier=["reject", "repair"]))) == 4
    assert client.stats(run="a/b &c")["overall"]["pass_rate"] == pytest.approx(0.2)
    assert client.batch([]) == []


def test_an_invalid_record_is_named(client):
    records = [{"response": NO_CODE}, {"response": NO_CODE, "task": "no_such_task"}]
    with pytest.raises(KassayError, match=r"record 2 .*no_such_task"):
        client.batch(records)
    batch = client.submit(records)
    assert [line["line"] for line in batch["invalid"]] == [2]
    assert [result["tier"] for result in client.results(batch["id"])] == ["reject"]


def test_a_refusal_has_the_servers_reason(client):
    with pytest.raises(KassayError, match="no_such_task") as refusal:
        client.prompt("no_such_task")
    assert refusal.value.status == 404


def test_a_retry_is_the_same_request():
    full = {"detail": "the queue is full", "code": "queue_full"}
    with scripted_server([(429, full), None, (500, {}), (200, {"status": "done"})]) as (url, requests):
        assert Client(url, "secret").validate(NO_CODE) == {"status": "done"}
    sent = {(each["headers"]["Idempotency-Key"], each["headers"]["Authorization"]) for each in requests}
    [(key, authorization)] = sent
    assert (len(requests), authorization) == (4, "Bearer secret")
    assert key


def test_patience_runs_out():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(KassayError, match="does not answer"):
            Client(f"http://127.0.0.1:{unheard.getsockname()[1]}", patience=0.3).tasks()


def test_trl_gets_a_reward_for_text_and_for_chats(client):
    reward = pickle.loads(pickle.dumps(TrlReward(client, run="trl")))
    prompt = client.prompt("relu")
    right, wrong, none = reward(
        prompts=[prompt] * 3,
        completions=[RIGHT_RELU, WRONG_RELU, NO_CODE],
        task=["relu"] * 3,
        completion_ids=[],
    )
    assert right >= 0.5 > 0.3 >= wrong > none == 0

    [from_chat] = reward(
        prompts=[[{"role": "user", "content": [{"type": "text", "text": prompt}]}]],
        completions=[[{"role": "assistant", "content": RIGHT_RELU}, {"role": "tool", "content": "ok"}]],
    )
    assert from_chat >= 0.5
    assert reward.__name__ == "kassay"


def test_rewards_that_outlast_one_request_are_stored_once(client, monkeypatch):
    monkeypatch.setattr("kassay.client.WAIT_SECONDS", 0.01)
    responses = [NO_CODE, RIGHT_RELU.replace("256", "64")] * 4
    assert [reward > 0 for reward in client.rewards(responses, ["relu"] * 8, run="slow")] == [False, True] * 4
    assert client.stats(run="slow")["overall"]["total"] == 8


def test_trl_gets_back_the_tag_that_the_template_opened(server, client):
    class Trainer:
        eos_token = "<|im_end|>"
        processing_class = property(lambda self: self)

        def apply_chat_template(self, chat, **options):
            return f"{chat[0]['content']}<|im_start|>assistant\n<think>\n"

        def decode(self, token_ids, skip_special_tokens):
            return "".join([RIGHT_RELU, "</think>", self.eos_token][each] for each in token_ids)

        def log_metric(self): ...

    draft, answer = TrlReward(client, run="opened")(
        prompts=[[{"role": "user", "content": "Write it."}]] * 2,
        completions=[[{"role": "assistant", "content": RIGHT_RELU}]] * 2,
        completion_ids=[[0], [1, 0, 2]],
        task=["relu", '{"task": "relu"}'],
        sizes=[None, {"n": 1000}],
        log_metric=Trainer().log_metric,
        trainer_state=SimpleNamespace(global_step=5),
    )
    assert draft == 0 and answer >= 0.5
    record = server.get(f"/v1/candidates/{next(client.query(run='opened'))['id']}/record").json()
    assert (record["step"], record["sizes"]) == (5, {"n": 1000})


def test_a_wrong_setup_raises_unless_on_null_says_otherwise(client):
    sample = {"prompts": ["Write something."], "completions": [UNKNOWN_KERNEL]}
    with pytest.raises(KassayError, match="task"):
        TrlReward(client)(**sample)
    assert TrlReward(client, on_null=None)(**sample) == [None]
    assert TrlReward(client, on_null=0.25)(**sample) == [0.25]


def test_verl_loads_compute_score_from_its_file(server):
    compute_score = runpy.run_path(rewards.__file__)["compute_score"]
    label = {"task": "relu", "sizes": {"n": 1000}}
    assert (
        compute_score(data_source="verl", solution_str=RIGHT_RELU, ground_truth=label, url=server.url) >= 0.5
    )
    assert compute_score("verl", NO_CODE, "relu", {"index": 3}, url=server.url) == 0


def test_the_repair_loop_hands_feedback_back_until_gold(server, client):
    answers = [(200, {"choices": [{"message": {"content": text}}]}) for text in (WRONG_RELU, RIGHT_RELU)]
    package = CHECKOUT / "clients/python"
    with scripted_server(answers) as (llm, requests):
        flags = ["--llm", f"{llm}/v1", "--model", "mock", "--url", server.url, "--run", "loop"]
        printed = subprocess.check_output(
            [sys.executable, package / "examples/repair_loop.py", "relu", *flags],
            env={"PATH": os.environ["PATH"], "PYTHONPATH": str(package)},
            text=True,
        )
    assert printed.splitlines() == [
        "relu, round 0: repair",
        "relu, round 1: gold",
        "1 of 1 tasks reached gold",
    ]
    mended, first = client.query(run="loop")
    assert mended["repair_of"] == first["id"]
    assert mended["sha256"]["prompt"] == first["sha256"]["prompt"]
    assert requests[1]["path"] == "/v1/chat/completions"
    conversation = [message["content"] for message in requests[1]["body"]["messages"]]
    assert conversation == [client.prompt("relu"), WRONG_RELU, first["feedback"]]
