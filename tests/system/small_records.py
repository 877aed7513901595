"""Small records with known verdicts."""

from typing import Any

RELU = """```cuda
__global__ void relu(const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = fmaxf(x[i], 0.0f);
}
extern "C" void solve(const float* x, float* y, int n) { relu<<<(n + 255) / 256, 256>>>(x, y, n); }
```"""
# Without pinned sizes, the CPU engine takes seconds over a right kernel's values at the largest ones.
SMALL_RELU = {"task": "relu", "sizes": {"n": 3001}}
RIGHT = {**SMALL_RELU, "response": RELU}
WRONG = {**SMALL_RELU, "response": RELU.replace("fmaxf", "fminf")}
NO_CODE = {**SMALL_RELU, "response": "I would rather not."}
NO_TASK = {
    "response": RELU.replace("solve", "launch").replace("int n)", "int n, char)").replace("y, n)", "y, n, 0)")
}


def refusals(count: int, **fields: object) -> list[dict[str, Any]]:
    """Distinct records that are judged in a few milliseconds each."""
    return [{"id": i, **SMALL_RELU, "response": f"Refusal {i}.", **fields} for i in range(count)]
