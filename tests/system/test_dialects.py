"""Kernels in Triton and CuTe DSL, compiled for the target, on whichever engine this machine has."""

import pytest
from pytorch_records import text_of
from verdicts import codes

pytestmark = pytest.mark.release

PRODUCT = text_of("product_problem.py")
DESCRIPTORS = text_of("triton_descriptors.py")
CUTE = text_of("cute_response.py")


@pytest.fixture(scope="module")
def judge(start_server):
    server = start_server("--python", "auto")

    def judged(response, problem=PRODUCT, **more):
        record = {"reference": problem, "response": f"```python\n{response}```", **more}
        result = server.post("/v1/candidates?wait=300", record).json()
        if "No module named 'cutlass'" in result["feedback"]:
            pytest.skip("this Python has no CuTe DSL")
        return result

    return judged


def changed(source, old, new):
    assert source.count(old) == 1
    return source.replace(old, new)


def test_triton_has_descriptors_from_the_host_and_from_the_device(judge):
    right = judge(DESCRIPTORS, precision="bf16")
    assert right["correct"] is True, right["feedback"]
    assert right["launches"][0]["counters"]["async_bytes"] > 0
    short = changed(DESCRIPTORS, "b, [n, k], [k, 1]", "b, [n, k - 8], [k, 1]")
    assert codes(judge(short, precision="bf16")) == {"wrong_output"}


def test_a_default_dot_passes_only_where_the_problem_allows_tf32(judge):
    refused = judge(DESCRIPTORS)
    assert codes(refused) == {"wrong_output"} and "input_precision" in refused["feedback"]
    assert judge(DESCRIPTORS, precision="tf32")["correct"] is True
    allowing = f"{PRODUCT}\ntorch.backends.cuda.matmul.allow_tf32 = True\n"
    assert judge(DESCRIPTORS, allowing)["correct"] is True


def test_triton_multiplies_with_block_scales(judge):
    response, problem = text_of("triton_scaled.py"), text_of("scaled_problem.py")
    right = judge(response, problem)
    assert right["correct"] is True, right["feedback"]
    assert codes(judge(changed(response, "start // 32 + ", ""), problem)) == {"wrong_output"}


def test_cute_is_run_with_its_tensor_maps_and_scored(judge):
    result = judge(CUTE)
    assert result["correct"] is True, result["feedback"]
    assert result["extraction"]["language"] == "cute_dsl"
    assert result["launches"][0]["counters"]["async_bytes"] > 0


def test_a_cute_race_is_found(judge):
    assert "race" in codes(judge(changed(CUTE, "        cute.arch.sync_threads()\n", "")))


def test_cute_with_calls_of_the_driver_is_not_judged(judge):
    result = judge(f"{CUTE}\ncuda.cuInit(0)\n")
    assert (result["unverified_reason"], result["reward"]) == ("unsupported_python", 0)
