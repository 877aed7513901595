"""The routes, with every answer checked against the OpenAPI document that the server itself gives."""

import gzip
import hashlib
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from caches import BEFORE, cache
from documented import checked
from openapi_spec_validator import validate as validate_openapi
from serving import json_lines
from small_records import NO_CODE, NO_TASK, RELU, RIGHT, WRONG, refusals


@pytest.fixture(scope="module")
def api(start_server):
    return checked(start_server())


@pytest.fixture(scope="module")
def mended(api):
    """A wrong kernel, and the right one that mends it."""
    wrong = api.validate({**WRONG, "prompt": "Write a ReLU.", "run": "mend", "model": "m"})
    return wrong, api.validate({**RIGHT, "repair_of": wrong["id"], "run": "mend", "model": "m"})


def test_every_documented_get_is_served_with_its_parameters(api, mended):
    document = api.get("/openapi.json").json()
    validate_openapi(document)
    batch = api.post("/v1/batches", [NO_CODE]).json()["id"]
    api.post("/v1/sweeps/relu/cache", cache(BEFORE))
    api.post("/evaluate", {"task_id": "index.html", "reference_code": "pass", "kernel_code": ""})
    required = {"/v1/compare": "?a=relu&b=mend"}
    for template, operations in document["paths"].items():
        if "get" not in operations:
            continue
        path = template.replace("{id}", batch if "batches" in template else mended[0]["id"])
        path = re.sub(r"\{\w+\}", "relu" if template.startswith("/v1") else "index.html", path)
        assert api.get(path + required.get(path, "")).status == 200, path
        for parameter in operations["get"].get("parameters", []):
            shared = document["components"]["parameters"].get(parameter.get("$ref", "").split("/")[-1])
            if (shared or parameter)["in"] == "query":
                assert b"has no parameter" not in api.get(f"{path}?{(shared or parameter)['name']}=1").body


def test_a_result_carries_the_records_labels_and_hashes(api):
    record = {**RIGHT, "id": 7, "prompt": "é", "author": "a", "meta": [0.1 + 0.2], "unknown": True}
    result = api.validate(record)
    assert (result["record_id"], result["author"], result["meta"]) == (7, "a", [0.1 + 0.2])
    assert (result["tier"], result["correct"], result["round"]) == ("gold", True, 0)
    assert result["sha256"]["prompt"] == hashlib.sha256("é".encode()).hexdigest()
    path = f"/v1/candidates/{result['id']}"
    assert api.get(path).json() == result
    assert api.get(f"{path}/record").json() == record
    assert hashlib.sha256(api.get(f"{path}/source").body).hexdigest() == result["sha256"]["source"]
    assert b".entry" in api.get(f"{path}/ptx").body
    found = api.get(f"/v1/candidates?sha256={result['sha256']['prompt']}").json()
    assert found == {"items": [result], "next": None}


def test_without_wait_the_id_comes_first(api):
    response = api.post("/v1/candidates", {**WRONG, "response": RELU.replace("0.0f", "1.0f")})
    assert (response.status, response.json()["tier"]) == (202, None)
    assert api.get(response.headers["Location"] + "?wait=100").json()["correct"] is False


def test_a_repair_is_linked_and_prompted(api, mended):
    wrong, right = mended
    assert (right["round"], right["repair_of"]) == (1, wrong["id"])
    assert api.get(f"/v1/candidates/{wrong['id']}/chain").json()["items"] == [wrong, right]
    assert api.get("/v1/candidates?run=mend&repaired=true").json()["items"] == [right]
    prompt = api.get(f"/v1/candidates/{wrong['id']}/repair-prompt").body.decode()
    assert prompt.startswith("Write a ReLU.") and "fminf" in prompt and wrong["feedback"].strip() in prompt
    (group,) = api.get("/v1/stats?by=model,task&run=mend").json()["groups"]
    assert (group["model"], group["task"], group["pass_rate"], group["repaired"]) == ("m", "relu", 0.5, 1)


@pytest.mark.parametrize(
    ("key", "kept", "rest"), [("day", 10, ""), ("hour", 13, ":00:00Z"), ("minute", 16, ":00Z")]
)
def test_stats_by_time(api, mended, key, kept, rest):
    (group,) = api.get(f"/v1/stats?by={key}&id={mended[0]['id']}").json()["groups"]
    assert group[key] == mended[0]["created_at"][:kept] + rest


def test_a_fault_of_ours_is_tried_three_times_and_blames_nobody(api):
    task = {"name": "broken", "sizes": {"n": 64}, "arguments": ["const float x[n]", "float y[n]", "int n"]}
    task["reference"] = 'extern "C" void reference() { missing(); }'
    result = api.validate({"task": task, "response": RELU, "run": "fault"})
    assert (result["status"], result["tier"], result["reward"]) == ("error", None, None)
    assert api.log().count("service_fault") == 3
    tally = api.get("/v1/stats?run=fault").json()["overall"]
    assert (tally["errors"], tally["pass_rate"]) == (1, None)


def test_a_batch_reports_bad_lines_and_goes_on(api):
    body = json_lines(refusals(2)) + b"{broken\n" + json_lines([{**NO_CODE, "task": "nope"}, NO_TASK])
    response = api.post("/v1/batches?run=lines", gzip.compress(body))
    assert response.status == 202
    assert [line["line"] for line in response.json()["invalid"]] == [3, 4]
    batch = api.get(response.headers["Location"] + "?wait=100").json()
    assert (batch["status"], batch["total"], batch["done"]) == ("done", 3, 3)
    results = api.get(response.headers["Location"] + "/results").lines()
    assert [(r["record_id"], r["run"]) for r in results] == [(0, "lines"), (1, "lines"), (None, "lines")]
    assert batch["tiers"] == {"gold": 0, "repair": 0, "reject": 2, "unverified": 1}


def test_pages_cover_every_match_once(api):
    api.run_batch(refusals(7, run="pages"))
    seen, cursor = [], ""
    while cursor is not None:
        page = api.get(f"/v1/candidates?run=pages&limit=3&total=true&cursor={cursor}").json()
        assert page["total"] == 7
        seen, cursor = seen + [item["record_id"] for item in page["items"]], page["next"]
    assert seen == [6, 5, 4, 3, 2, 1, 0]
    streamed = api.get("/v1/candidates?run=pages&format=jsonl&order=oldest").lines()
    assert [result["record_id"] for result in streamed] == seen[::-1]


def test_a_single_record_overtakes_a_batch_which_can_be_cancelled(api):
    path = api.post("/v1/batches", refusals(5000)).headers["Location"]
    api.validate(NO_CODE)
    batch = api.post(f"{path}/cancel").json()
    assert (batch["status"], batch["done"]) == ("cancelled", 5000)
    assert batch["cancelled"] > 0 and batch["cancelled"] + batch["tiers"]["reject"] == 5000
    assert api.get("/healthz").json()["queue"]["waiting"] == 0


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("POST", "/v1/candidates", b"", 400, "empty"),
        ("POST", "/v1/candidates", b"hello", 400, "not JSON"),
        ("POST", "/v1/candidates", {"task": "relu"}, 400, "response"),
        ("POST", "/v1/candidates", [NO_CODE, NO_CODE], 400, "/v1/batches"),
        ("POST", "/v1/candidates", {**NO_CODE, "task": "nope"}, 422, "nope"),
        ("POST", "/v1/candidates", {"response": "x" * (9 << 20)}, 413, "limit"),
        ("POST", "/v1/candidates?wait=soon", NO_CODE, 400, "wait"),
        ("POST", "/v1/batches", [{"x": 1}], 422, "line 1"),
        ("POST", "/v1/tasks", {"name": "t"}, 422, ""),
        ("POST", "/v1/reward", {"query": ["a"], "prompts": ["b"], "labels": ["relu"]}, 422, "its prompt"),
        ("POST", "/v1/reward", {"query": ["a"], "labels": []}, 422, "as long as"),
        ("POST", "/v1/reward?on_null=never", NO_CODE, 400, "auto"),
        ("POST", "/evaluate", {"task_id": "t", "kernel_code": "k"}, 422, "reference_code"),
        ("POST", "/evaluate", b"hello", 422, ""),
        ("GET", "/status/nope", None, 404, "nope"),
        ("GET", "/v1/candidates?teir=gold", None, 400, "teir"),
        ("GET", "/v1/candidates?tier=silver", None, 400, "gold, repair"),
        ("GET", "/v1/stats?by=colour", None, 400, "model"),
        ("GET", "/v1/candidates/nope", None, 404, "nope"),
        ("GET", "/v1/batches/nope", None, 404, "nope"),
        ("GET", "/v2", None, 404, "/openapi.json"),
        ("DELETE", "/v1/stats", None, 405, "GET"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_is_refused_with_its_cause(api, method, path, body, status, words):
    response = api.request(method, path, body)
    assert response.status == status
    assert words in response.json()["detail"]


@pytest.mark.parametrize("path", ["/v1/candidates", "/v1/batches"])
def test_an_idempotency_key_stores_once(api, path):
    record = {**NO_CODE, "run": path}
    with ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(lambda _: api.post(path, record, Idempotency_Key=path).json()["id"], range(8)))
    assert len(ids) == 1
    assert api.get(f"/v1/stats?run={path}").json()["overall"]["total"] == 1
    assert api.post(path, NO_CODE, Idempotency_Key=path).json()["code"] == "key_reused"


def test_rerun_and_retier_work_while_serving(api):
    path = f"/v1/candidates/{api.validate({**NO_CODE, 'run': 'again'})['id']}"
    assert api.post("/v1/rerun?run=again").json() == {"queued": 1}
    api.get(f"{path}?wait=100")
    assert len(api.get(f"{path}/history").json()["items"]) == 2
    assert api.post("/v1/retier?run=again").json() == {"examined": 1, "changed": 0}


def test_metrics_count_results(api):
    def rejects():
        return int(
            re.search(rb'^kassay_results_total\{tier="reject"\} (\d+)$', api.get("/metrics").body, re.M)[1]
        )

    before = rejects()
    api.validate(NO_CODE)
    assert rejects() == before + 1
