"""A warp-specialised matmul whose tensor maps come from the host, whole and with one thing changed."""

import pytest
from verdicts import check, codes, source_of

SOURCE = source_of("tma/pipeline.cu")
SIZES = {"m": 80, "n": 48, "k": 208}

# What is replaced, by what, and the finding that follows.
CHANGES = {
    "direct call": ("((PFN_cuTensorMapEncodeTiled_v12000)encode)", "cuTensorMapEncodeTiled", None),
    "no barrier after init": ("__syncthreads();", "", "race"),
    "no fence after init, which one block does not need": ("fence.mbarrier_init.release.cluster;", "", None),
    "no wait for a free stage": ("wait(&shared.empty[i % STAGES], (i / STAGES + 1) % 2);", "", "race"),
    "no wait for a full stage": ("wait(&shared.full[i % STAGES], i / STAGES % 2);", "", "timeout"),
    "one consumer uncounted": ("[threadIdx.x], CONSUMERS)", "[threadIdx.x], CONSUMERS - 1)", "race"),
    "no proxy fence": ("fence.proxy.async.shared::cta;", "", "race"),
    "no barrier before the store": ("bar.sync 1, 128;", "", "race"),
    "no wait for the store": ("cp.async.bulk.wait_group.read 0;", "", "undefined_behaviour"),
    "too many bytes expected": ('"n"(TILE_BYTES)', '"n"(2 * TILE_BYTES)', "timeout"),
    "no swizzle": ("SWIZZLE_128B", "SWIZZLE_NONE", "wrong_output"),
    "box wider than its swizzle": ("SWIZZLE_128B", "SWIZZLE_64B", "invalid_launch"),
    "stride in elements": ("columns * sizeof(half)", "(cuuint64_t)columns + 1", "invalid_launch"),
    "map copied to the stack": ("const __grid_constant__ CUtensorMap a", "CUtensorMap a", "out_of_bounds"),
    "another entry point": ('"cuTensorMapEncodeTiled"', '"cuTensorMapEncodeIm2col"', "unsupported"),
}


def record_with(name):
    old, new, _ = CHANGES[name]
    assert SOURCE.count(old) == 1
    return {"id": name, "task": "matmul_f16", "sizes": SIZES, "response": SOURCE.replace(old, new)}


@pytest.fixture(scope="module")
def results(kassay):
    return {
        result["record_id"]: result
        for result in check(kassay, list(map(record_with, CHANGES)), "--engine", "cpu")
    }


def test_the_pipeline_is_correct(kassay, engine):
    (result,) = check(
        kassay, [{"task": "matmul_f16", "sizes": SIZES, "response": SOURCE}], "--engine", engine
    )
    assert (result["correct"], result["findings"]) == (True, [])


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_gets_its_finding(results, name):
    result, code = results[name], CHANGES[name][2]
    found = codes(result) | codes(result, "warning")
    assert code in found if code else result["correct"] and not found, result["feedback"]
    assert code is None or result["tier"] != "gold"


def test_a_refused_map_names_the_rule(results):
    assert (
        "128 bytes, which is more than the swizzle's 64" in results["box wider than its swizzle"]["feedback"]
    )
