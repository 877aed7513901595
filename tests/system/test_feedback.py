"""Feedback goes to the model, so it leaves out what only the operator can mend."""

import re

import pytest
from pytorch_records import record_of, response_with
from small_records import NO_TASK, RELU, SMALL_RELU
from verdicts import codes

FOR_THE_OPERATOR = re.compile(r"--\w|\brecord\b")
BAD_LAUNCH = {
    "task": "relu",
    "launch": {"grid": "n +", "block": 32},
    "response": RELU.split("extern")[0] + "```",
}


@pytest.fixture(scope="module")
def server(start_server):
    return start_server("--python", "none")


@pytest.mark.parametrize(
    "record", [NO_TASK, record_of("any", response_with()), BAD_LAUNCH], ids=["task", "PyTorch", "launch"]
)
def test_advice_for_the_operator_stays_in_the_findings(server, record):
    result = server.validate(record)
    findings = " ".join(f"{each['message']} {each['hint']}" for each in result["findings"])
    assert FOR_THE_OPERATOR.search(findings)
    assert result["feedback"] == "The solution could not be judged."
    assert result["reward"] is None


@pytest.mark.parametrize("floor", ["0.0f", "1.0f"], ids=["right", "wrong"])
def test_undefined_behaviour_is_mentioned_only_once_the_errors_are_mended(server, floor):
    kernel = f"""
    __global__ void relu(const float *x, float *y, int n) {{
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        const float value = __shfl_sync(1, fmaxf(x[min(i, n - 1)], {floor}), threadIdx.x % 32);
        if (i < n) y[i] = fmaxf(x[i], {floor}) + 0 * (value > 0 && i < 0);
    }}
    extern "C" void solve(const float *x, float *y, int n) {{ relu<<<(n + 255) / 256, 256>>>(x, y, n); }}
    """
    result = server.validate({**SMALL_RELU, "response": kernel})
    assert "undefined_behaviour" in codes(result, "warning")
    assert ("undefined_behaviour" in result["feedback"]) is result["correct"] is (floor == "0.0f")
