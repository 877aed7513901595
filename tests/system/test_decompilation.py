"""Pairs of PTX and CUDA, exported and then read back as tasks: does this CUDA do what that PTX does?"""

import json

import pytest
from stored import Stored

KERNELS = {
    "in_place": """__global__ void scale(float* x, const float* y, float a, size_t n) {
        size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
        if (i < n) x[i] = a * x[i] + y[i];
    }""",
    "two_sizes": """__global__ void __launch_bounds__(64) flip(const int* x, int* y, int rows, int cols) {
        int r = blockIdx.y * blockDim.y + threadIdx.y, c = blockIdx.x * blockDim.x + threadIdx.x;
        if (r < rows && c < cols) y[c * rows + r] = x[r * cols + c];
    }""",
    "far": "__global__ void far(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x + 70000]; }",
    "to_f16": "__global__ void to_f16(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x] * 2.0f; }",
    "reduces": """__global__ void total(const float* x, float* y) {
        asm volatile("red.add.f32 [%0], %1;" : : "l"(y), "f"(x[threadIdx.x] * 2.0f));
    }""",
    "two_kernels": "__global__ void a(int* y) { *y = 1; }\n__global__ void b(int* y) { *y = 2; }",
}

# The kernel, a change to its CUDA, and the verdict or the reason for having none.
CASES = [
    ("in_place", ("", ""), True),
    ("in_place", ("a * x[i] + y[i]", "fmaf(x[i], a, y[i])"), True),
    ("in_place", ("a * x[i] + y[i]", "x[i] + a * y[i]"), False),
    ("in_place", ("i < n", "i <= n"), False),
    ("in_place", ("float a, ", "float a, int more, "), "failed_under_guess"),
    ("two_sizes", ("flip", "renamed"), True),
    ("two_sizes", ("c * rows", "c * cols"), False),
    ("far", ("", ""), "failed_under_guess"),
    ("far", (" + 70000", ""), "failed_under_guess"),
    ("to_f16", ("2.0f", "2.005f"), False),
    ("reduces", ("", ""), True),
    ("reduces", ("2.0f", "3.0f"), "failed_under_guess"),
    ("two_kernels", ("", ""), "no_task"),
]


@pytest.fixture(scope="module")
def results(kassay, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    originals = Stored(kassay, folder / "a.db", [{"id": k, "response": v} for k, v in KERNELS.items()])
    originals.run("export", "--as", "ptx-pairs", "--keep", "all", "--out", folder / "pairs.jsonl")
    pairs = dict(
        zip(KERNELS, map(json.loads, (folder / "pairs.jsonl").read_text().splitlines()), strict=True)
    )
    rows = [{**pairs[name], "output": pairs[name]["output"].replace(*change)} for name, change, _ in CASES]
    return Stored(kassay, folder / "b.db", rows).lines("list", "--order", "oldest")


@pytest.mark.parametrize(
    "index", range(len(CASES)), ids=[f"{name}: {change[1]}" for name, change, _ in CASES]
)
def test_a_decompilation_is_compared_with_its_original(results, index):
    result = results[index]
    assert (result["unverified_reason"] or result["correct"]) == CASES[index][2], result["findings"]


def test_ptx_that_gives_no_task_says_why(results):
    assert "more than one kernel" in results[-1]["meta"]["ptx_refused"]
