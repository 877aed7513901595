"""The labelled responses, on each engine."""

import os

import pytest
from verdicts import check, codes, labelled, record_of

pytestmark = pytest.mark.release
CASES = labelled()
GOLD = ["matmul-register-blocked", "transpose-padded-tile", "sum-shuffle-atomic"]


def names_for(engine):
    """The CPU engine takes seconds over each right response, so by default it gets some of those."""
    right = [name for name, case in CASES.items() if case["expect"]["correct"]]
    is_whole = engine != "cpu" or os.getenv("KASSAY_ALL_TASKS")
    return [name for name in CASES if is_whole or name not in right or name in GOLD + right[::5]]


@pytest.fixture(scope="module")
def results(kassay, engine):
    records = [record_of(CASES[name]) for name in names_for(engine)]
    return {
        result["record_id"]: result
        for result in check(kassay, records, "--engine", engine, "--python", "auto")
    }


@pytest.mark.parametrize("name", CASES)
def test_verdict_agrees_with_its_label(results, engine, name):
    if name not in names_for(engine):
        pytest.skip("it takes seconds; set KASSAY_ALL_TASKS=1")
    label, result = CASES[name]["expect"], results[name]
    assert result["correct"] is label["correct"], result["feedback"]
    found = codes(result) | codes(result, "warning") & {"unsupported"}
    assert not label["codes"] or found & set(label["codes"]), result["feedback"]


@pytest.mark.parametrize(
    ("name", "tier"),
    [
        *((name, "gold") for name in GOLD),
        ("relu-floor-grid", "repair"),
        ("relu-decoy-kernel", "reject"),
        ("prefix-sum-on-host", "reject"),
        ("calls-cublas-sgemm", "unverified"),
    ],
)
def test_tier(results, name, tier):
    assert results[name]["tier"] == tier


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("vector-add-one-element-missed", "n=1: 1 of 1 elements of c were never written"),
        ("vector-add-missing-semicolon", "(line "),
        ("matmul-half-operands", "close but outside the tolerance"),
        ("softmax-all-zeros", "are zero"),
    ],
)
def test_feedback_names_the_symptom(results, name, words):
    assert words in results[name]["feedback"]


def test_feedback_is_short_and_keeps_secrets(results):
    for result in results.values():
        assert 0 < len(result["feedback"]) < 2000
        assert (result["provenance"]["seed"] or "no seed") not in result["feedback"]
        assert "/usr/" not in result["feedback"]


def test_near_miss_outranks_garbage(results):
    near, garbage = results["matmul-swapped-grid"], results["matmul-empty-kernel"]
    assert near["scores"]["correctness"] > garbage["scores"]["correctness"]
    assert 0.3 >= near["reward"] > garbage["reward"] > 0


def test_only_a_gpu_times(results, engine):
    result = results["matmul-register-blocked"]
    assert (result["engine"], result["target"][:5]) == (engine, "sm_12")
    if engine == "cpu":
        assert result["benchmark"] is None and result["coverage"]["sampled"] > 0
    else:
        assert result["benchmark"]["runs"] >= 6 and result["benchmark"]["rankable"]
