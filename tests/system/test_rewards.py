"""POST /v1/reward: each sample is stored once, and no reply crashes or misleads a trainer."""

import contextlib
import http.client
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from documented import checked
from pytorch_records import PROBLEM, response_with
from serving import descendants, query, wait_until
from small_records import NO_TASK, RELU, RIGHT, SMALL_RELU, WRONG, refusals

NOT_COMPILING = RELU.replace("fmaxf", "no_such_function")


@pytest.fixture(scope="module")
def api(start_server):
    return checked(start_server("--python", "none"))


def lists(responses, label=SMALL_RELU, prompt=""):
    """As OpenRLHF sends them."""
    count = len(responses)
    return {"query": [prompt + r for r in responses], "prompts": [prompt] * count, "labels": [label] * count}


def stored(server, run):
    return server.get(f"/v1/candidates?run={run}&format=jsonl").lines()


def signal_workers(server, number):
    for worker in descendants(server.process.pid):
        with contextlib.suppress(ProcessLookupError):
            os.kill(worker, number)


@contextlib.contextmanager
def stalled(server):
    signal_workers(server, signal.SIGSTOP)
    try:
        yield
    finally:
        signal_workers(server, signal.SIGCONT)


def broken_task(name):
    arguments = ["const float x[n]", "float y[n]", "int n"]
    reference = 'extern "C" void reference() { missing(); }'
    return {"task": {"name": name, "sizes": {"n": 64}, "arguments": arguments, "reference": reference}}


def test_rewards_in_both_shapes(api):
    body = lists([RELU, WRONG["response"], "No."], prompt=f"An example:\n{RELU}\nNow you. ")
    body["labels"] = [json.dumps(SMALL_RELU), {"task": "relu"}, "relu"]
    answer = api.post("/v1/reward?step=7", body).json()
    right, wrong, refusal = answer["rewards"]
    assert right >= 0.5 and 0 < wrong <= 0.3 and refusal == 0
    assert (answer["scores"], answer["unjudged"]) == ([1, 0, 0], [None] * 3)
    assert api.get(f"/v1/candidates/{answer['ids'][0]}/record").json()["step"] == 7
    messages = [{"role": "user", "content": "Write a ReLU."}]
    assert api.post("/v1/reward", {"prompt": messages, "response": "No.", "label": "relu"}).json() == 0


def test_equal_samples_are_each_counted_and_run_once(api):
    api.post("/v1/reward?run=equal", lists([RELU.replace("256", "128")] * 7 + [WRONG["response"]]))
    assert api.get("/v1/stats?run=equal").json()["overall"]["pass_rate"] == 7 / 8
    assert sum(not each["provenance"]["cached"] for each in stored(api, "equal") if each["correct"]) == 1


def test_equal_requests_are_samples_of_their_own(api):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: api.post("/v1/reward?run=alike", RIGHT), range(6)))
    assert len(stored(api, "alike")) == 6


@pytest.mark.parametrize("headers", [{"Idempotency_Key": "once"}, {}], ids=["keyed", "keyless"])
def test_a_retry_after_a_504_stores_nothing_more(api, headers):
    run = f"retry{len(headers)}"
    body = lists([f"Not in {run}.", RELU, RELU])
    with stalled(api):
        assert [api.post(f"/v1/reward?run={run}&wait=0", body, **headers).status for _ in "ab"] == [504, 504]
    answer = api.post(f"/v1/reward?run={run}", body, **headers).json()
    assert answer["ids"] == [result["id"] for result in reversed(stored(api, run))]
    assert answer["scores"] == [0, 1, 1]


def test_a_key_serves_one_request(api):
    first, again = (api.post("/v1/reward", lists(["No."]), Idempotency_Key="k").json() for _ in "ab")
    assert first == again
    assert api.post("/v1/reward", lists(["Nor."]), Idempotency_Key="k").json()["code"] == "key_reused"


def test_a_client_that_timed_out_finds_its_sample_again(api):
    path, body = "/v1/reward?run=gone", lists(["I take my time."])
    with stalled(api):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", api.port)) as connection:
            connection.request("POST", path, json.dumps(body))
            wait_until(lambda: stored(api, "gone"))
        [sample] = stored(api, "gone")
        wait_until(lambda: query(api.database, f"SELECT 1 FROM idempotency_keys WHERE id = '{sample['id']}'"))
    assert api.post(path, body).json()["ids"] == [sample["id"]]
    assert api.post(path, body).json()["ids"] != [sample["id"]]


def test_a_prompts_example_never_earns(api):
    turn = "\nWrite the kernel that the text above asks for, as one file in one block of code.\nAnswer:\n"
    prompt = f"Ünusual.{turn}{RELU}\nAgain.{turn}"
    respelled = {**lists(["No."], prompt=prompt), "query": [prompt.replace("Ü", "U") + "No."]}
    assert api.post("/v1/reward", respelled).json()["rewards"] == [0]
    respelled["query"] = [prompt[20:] + RELU]
    assert api.post("/v1/reward", respelled).json()["scores"] == [1]
    for prompts in ({}, {"prompts": None}, {"prompts": [None]}, {"prompts": [[{"content": prompt}]]}):
        refusal = api.post("/v1/reward", {"query": [prompt + "No."], "labels": ["relu"], **prompts})
        assert refusal.status == 422 and "prompt" in refusal.json()["detail"]


@pytest.mark.parametrize(
    "response", ["An untrained model's noise.", NO_TASK["response"]], ids=["noise", "code"]
)
@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("", "label"),
        (PROBLEM, "--python"),
        ({"task": {"name": "t", "reference_pytorch": PROBLEM}}, "--python"),
    ],
    ids=["label", "PyTorch problem", "PyTorch task"],
)
def test_a_wrong_setup_is_refused_whatever_the_response(api, response, label, words):
    refusal = api.post("/v1/reward", lists([response], label, "Write something."))
    assert (refusal.status, refusal.json()["code"]) == (422, "no_reward")
    assert words in refusal.json()["detail"] and words in api.log()


def test_a_stray_answer_in_python_costs_only_its_own_reward(api):
    answer = api.post("/v1/reward", lists([response_with(), NOT_COMPILING], "sigmoid")).json()
    assert answer["rewards"][0] == 0 < answer["rewards"][1]
    assert "needs_python" in answer["unjudged"][0]


def test_on_null_chooses_otherwise(api):
    assert api.post("/v1/reward?on_null=null", NO_TASK).json() is None
    assert api.post("/v1/reward?on_null=0.25", NO_TASK).json() == 0.25
    assert "no_task" in api.post("/v1/reward?on_null=error", NO_TASK).json()["detail"]


def test_a_broken_problem_gives_all_its_samples_one_number(api):
    body = lists([NOT_COMPILING, RELU, NOT_COMPILING], broken_task("broken"))
    body["labels"][2] = "relu"
    answer = api.post("/v1/reward", body).json()
    assert answer["rewards"][:2] == [0, 0] and answer["rewards"][2] > 0
    assert [bool(why) for why in answer["unjudged"]] == [True, True, False]
    later = {"response": NOT_COMPILING, "label": broken_task("broken")}
    assert api.post("/v1/reward?on_null=0.1", later).json() == 0.1


def test_a_quick_failure_waits_for_its_group_in_other_requests(api):
    label = broken_task("broken_too")
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(api.post, "/v1/reward?run=group", {"response": RELU, "label": label})
        wait_until(lambda: stored(api, "group"))
        assert api.post("/v1/reward", {"response": NOT_COMPILING, "label": label}).json() == 0
        assert slow.result().json() == 0


def test_a_passing_fault_is_tried_again(start_server):
    server = start_server()
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(server.post, "/v1/reward", RIGHT)
        while not query(server.database, "SELECT 1 FROM results"):
            signal_workers(server, signal.SIGKILL)
        assert asked.result().json() >= 0.5
    [result] = server.get("/v1/candidates").json()["items"]
    history = server.get(f"/v1/candidates/{result['id']}/history").json()["items"]
    assert (history[0]["status"], history[-1]["status"]) == ("error", "done")


def test_a_queue_that_batches_fill_has_room_for_a_trainer(start_server):
    server = start_server("--queue-limit", 5)
    with ThreadPoolExecutor() as pool:
        with stalled(server):
            server.post("/v1/batches", refusals(20))
            assert server.post("/v1/candidates", RIGHT).status == 429
            asked = pool.submit(server.post, "/v1/reward?run=room", lists(["No."]))
            wait_until(lambda: asked.done() or stored(server, "room"))
        assert asked.result().json()["rewards"] == [0]
