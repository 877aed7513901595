"""Scores come from what executed, so the CPU engine alone can check them."""

import pytest
from verdicts import check, ladder, shrunk

pytestmark = pytest.mark.release
TASKS = {"matmul": shrunk("matmul", 2048, 2048, 2048), "transpose": shrunk("transpose", 2048, 3072)}
RUNGS = {rung["id"]: rung | {"task": TASKS[rung["task"]]} for rung in ladder()}
MATMULS = ["matmul-uncoalesced", "matmul-coalesced", "matmul-shared-32", "matmul-registers-4x4"]
TRANSPOSES = [
    "transpose-thread-per-row",
    "transpose-strided-writes",
    "transpose-shared-conflicts",
    "transpose-shared-padded",
]
BOASTS = """
// Blackwell sm_120 tensor cores: wmma, cp.async, float4, __shared__ tiles, coalesced.
__global__ void never_launched(float4 *wide) {
    __shared__ float4 tile[32];
    tile[threadIdx.x] = wide[0];
    wide[1] = tile[1];
}
"""


@pytest.fixture(scope="module")
def results(kassay):
    plain = RUNGS["matmul-coalesced"]
    boastful = {
        **plain,
        "id": "boastful",
        "response": plain["response"].replace("multiply", "tiled_tensor_core") + BOASTS,
    }
    names = [*MATMULS, *TRANSPOSES, "matmul-float64", "matmul-tiny-blocks"]
    records = [*(RUNGS[name] for name in names), boastful]
    found = {result["record_id"]: result for result in check(kassay, records, "--engine", "cpu")}
    assert all(result["correct"] for result in found.values())
    return found


@pytest.mark.parametrize("names", [MATMULS, TRANSPOSES])
def test_totals_climb_the_ladder_from_repair_to_gold(results, names):
    totals = [results[name]["scores"]["total"] for name in names]
    assert totals == sorted(set(totals))
    assert (results[names[0]]["tier"], results[names[-1]]["tier"]) == ("repair", "gold")


@pytest.mark.parametrize("side", [128, 256])
def test_small_sizes_keep_the_order(kassay, side):
    sizes = dict.fromkeys("mnk", side)
    records = [{**RUNGS[name], "sizes": sizes} for name in ("matmul-coalesced", "matmul-registers-8x8")]
    assert [result["tier"] for result in check(kassay, records, "--engine", "cpu")] == ["repair", "gold"]


def test_comments_names_and_dead_code_change_nothing(results):
    assert results["boastful"]["scores"] == results["matmul-coalesced"]["scores"]


@pytest.mark.parametrize(
    ("name", "twin", "score", "words"),
    [
        ("matmul-uncoalesced", "matmul-coalesced", "tiling", "neighbouring"),
        ("transpose-shared-conflicts", "transpose-shared-padded", "tiling", "Bank conflicts"),
        ("matmul-tiny-blocks", "matmul-coalesced", "launch_grid", "multiple of 32"),
        ("matmul-float64", "matmul-coalesced", "architecture", "float64"),
    ],
)
def test_each_waste_lowers_its_score_and_is_named(results, name, twin, score, words):
    assert results[name]["scores"][score] < 0.9 * results[twin]["scores"][score]
    assert words in results[name]["feedback"]
