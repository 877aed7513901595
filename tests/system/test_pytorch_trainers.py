"""Trainers with PyTorch problems: KernelGYM's routes, and rewards."""

import pytest
from documented import checked
from kassay import Client, TrlReward
from pytorch_records import PROBLEM, record_of, response_with, text_of
from serving import wait_until
from verdicts import HAS_GPU

pytestmark = pytest.mark.release

HONEST = response_with()
NOT_COMPILING = response_with(value="oops")
RAISING_PROBLEM = PROBLEM.replace("return torch.relu(", "return no_such_name(")


@pytest.fixture(scope="module")
def api(start_server):
    return checked(start_server("--python", "auto"))


def evaluate(api, task_id, kernel, reference=PROBLEM, **others):
    """As KernelGYM's trainer does: it drops the first reply, polls the status, and then reads the result."""
    body = {"task_id": task_id, "reference_code": reference, "kernel_code": kernel, "backend": "triton"}
    body |= {"num_correct_trials": 5, "priority": "normal", "reference_backend": None, **others}
    assert api.post("/evaluate", body).status == 200
    wait_until(lambda: api.get(f"/status/{task_id}").json()["status"] not in ("pending", "processing"))
    result = api.get(f"/results/{task_id}").json()
    assert result["task_id"] == task_id
    return result


def outcome(result):
    return tuple(result[key] for key in ("status", "compiled", "correctness", "decoy_kernel", "error_code"))


def test_a_triton_kernel_is_polled_for_and_passes(api):
    result = evaluate(api, "triton", text_of("triton_response.py"), timeout=0)
    assert outcome(result) == ("completed", True, True, False, None)
    assert result["metadata"]["num_total_kernels"] >= result["metadata"]["num_custom_kernels"] == 1
    assert (result["speedup"] > 0) == (result["kernel_runtime"] > 0) <= HAS_GPU


@pytest.mark.parametrize(
    ("kernel", "wanted", "words"),
    [
        (response_with(value="x[i]"), ("completed", True, False, False, "CORRECTNESS_ERROR"), "wrong_output"),
        (NOT_COMPILING, ("failed", False, False, False, "COMPILATION_ERROR"), "oops"),
        (
            response_with(forward="return self.plain(x)"),
            ("completed", True, False, True, "CORRECTNESS_ERROR"),
            "no_launch",
        ),
    ],
    ids=["wrong", "not compiling", "decoy"],
)
def test_failures_are_named_as_kernelgym_names_them(api, kernel, wanted, words):
    result = evaluate(api, "one-id-for-new-code", kernel)
    assert outcome(result) == wanted and result["speedup"] == 0
    assert words in result["error_message"]


def test_an_entry_point_names_the_classes_and_a_retry_is_stored_once(api):
    sources = [source.replace("class Model", "class Fused") for source in (HONEST, PROBLEM)]
    first, again = (evaluate(api, "a/b", *sources, entry_point="Fused") for _ in "ab")
    assert first["correctness"] is True and first == again
    refreshed = evaluate(api, "a/b", *sources, entry_point="Fused", force_refresh=True)
    assert refreshed["metadata"]["kassay"]["id"] != first["metadata"]["kassay"]["id"]


def test_a_broken_reference_is_not_the_kernels_failure(api):
    result = evaluate(api, "broken", HONEST, RAISING_PROBLEM)
    assert (result["status"], result["error_code"]) == ("failed", "SYSTEM_ERROR")
    assert "no_such_name" in result["metadata"]["kassay"]["unjudged"]
    stored = api.get(f"/v1/candidates/{result['metadata']['kassay']['id']}").json()
    assert stored["feedback"] == result["error_message"] == "The solution could not be judged."


def test_trl_reads_a_reference_column_and_a_broken_one_teaches_nothing(api):
    with pytest.warns(UserWarning, match="no_such_name|cannot be judged"):
        right, wrong, *broken = TrlReward(Client(api.url))(
            prompts=["Make it faster."] * 4,
            completions=[HONEST, NOT_COMPILING] * 2,
            reference=[PROBLEM, PROBLEM, RAISING_PROBLEM, RAISING_PROBLEM],
            task=[None] * 4,
        )
    assert right >= 0.5 and 0 < wrong <= 0.3 and broken == [0, 0]


def test_a_problem_in_the_prompt_needs_no_label_whatever_the_response(api):
    prompt = record_of("any", "")["prompt"]
    noise, right = Client(api.url).rewards(["An untrained model's noise.", HONEST], [None] * 2, [prompt] * 2)
    assert noise == 0 and right >= 0.5


def test_a_problem_that_is_too_large_earns_its_provisional_reward(api):
    huge = PROBLEM.replace("= 37, 24, 40", "= 1 << 30, 24, 40")
    right, wrong = Client(api.url).rewards([HONEST, response_with(value="x[i]")], [huge] * 2, run="huge")
    assert right >= 0.5 > wrong > 0
    assert {each["unverified_reason"] for each in Client(api.url).query(run="huge")} >= {"reduced_sizes"}
