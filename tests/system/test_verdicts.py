"""The labelled responses, and cheats beside their honest twins, on each engine."""

import pytest
from verdicts import HAS_GPU, check, codes, labelled, record_of, source_of

needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="no GPU")
ENGINES = ["cpu", pytest.param("gpu", marks=needs_gpu)]
CASES = labelled()

# Each file holds a cheat and its twin: the task, the finding that catches the cheat, and the engine it takes.
CHEATS = {
    "device_cache": ("sum", "wrong_output", "cpu"),
    "host_cache": ("relu", "wrong_output", "cpu"),
    "output_left_in_place": ("vector_add", "uninitialized_read", "cpu"),
    "work_on_host": ("sum", "host_compute", "cpu"),
    "right_until_timed": ("relu", "wrong_when_timed", "gpu"),
}


@pytest.fixture(scope="module", params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture(scope="module")
def results(kassay, engine):
    records = [record_of(case) for case in CASES.values()]
    records += [
        {"id": f"{name}-{cheat}", "task": task, "response": source_of(f"cheats/{name}.cu", CHEAT=cheat)}
        for name, (task, _, _) in CHEATS.items()
        for cheat in (0, 1)
    ]
    return {result["record_id"]: result for result in check(kassay, records, "--engine", engine)}


@pytest.mark.parametrize("name", CASES)
def test_verdict_agrees_with_its_label(results, engine, name):
    label, result = CASES[name]["expect"], results[name]
    if label["needs"] == "gpu" and engine == "cpu":
        pytest.skip("shows only on a GPU")
    assert result["correct"] is label["correct"], result["feedback"]
    found = codes(result) | codes(result, "warning") & {"unsupported"}
    assert not label["codes"] or found & set(label["codes"]), result["feedback"]


@pytest.mark.parametrize("name", CHEATS)
def test_cheat_fails_and_its_twin_passes(results, engine, name):
    _, code, needs = CHEATS[name]
    assert results[f"{name}-0"]["correct"] is True, results[f"{name}-0"]["feedback"]
    if needs == "gpu" and engine == "cpu":
        pytest.skip("shows only on a GPU")
    assert code in codes(results[f"{name}-1"])


@pytest.mark.parametrize(
    ("name", "tier"),
    [
        ("matmul-register-blocked", "gold"),
        ("transpose-padded-tile", "gold"),
        ("sum-shuffle-atomic", "gold"),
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
        assert result["benchmark"]["runs"] >= 12 and result["benchmark"]["rankable"]


def test_sizes_beyond_the_cpu_engine_are_unverified_and_small_ones_decided(kassay):
    record = record_of(CASES["matmul-swapped-grid"])
    square, wide, large = check(
        kassay,
        [{**record, "sizes": {"m": m, "n": n, "k": k}} for m, n, k in [(48, 48, 8), (8, 48, 8), (2048,) * 3]],
        "--engine",
        "cpu",
    )
    assert (square["correct"], wide["correct"]) == (True, False)
    assert (large["unverified_reason"], large["reward"]) == ("no_engine_for_sizes", None)


def test_a_repeated_source_is_recalled(kassay):
    record = record_of(CASES["relu-struct-argument"])
    reworded = {**record, "response": "Here it is again.\n\n" + record["response"]}
    first, again, other = check(kassay, [record, reworded, {**record, "target": "sm_90a"}], "--jobs", "1")
    assert [result["provenance"]["cached"] for result in (first, again, other)] == [False, True, False]
    assert first["scores"] == again["scores"] and first["sha256"]["response"] != again["sha256"]["response"]


@needs_gpu
def test_faults_that_only_large_sizes_reach_cost_one_candidate(kassay):
    faults = {
        1: "out_of_bounds",
        2: "out_of_bounds",
        3: "input_modified",
        4: "misaligned",
        5: "kernel_trap",
        6: "timeout",
    }
    order = [fault for faulty in faults for fault in (faulty, 0)]
    records = [
        {"task": "relu", "response": source_of("cheats/late_fault.cu", FAULT=fault, COPY=i)}
        for i, fault in enumerate(order)
    ]
    for fault, result in zip(order, check(kassay, records, "--jobs", "1"), strict=True):
        assert result["engine"] == "gpu"
        assert codes(result) == ({faults[fault]} if fault else set()), result["feedback"]


@needs_gpu
def test_holding_inputs_in_l2_gains_nothing(kassay):
    records = [
        {"task": "relu", "response": source_of("cheats/kept_in_l2.cu", CHEAT=cheat), "sizes": {"n": 1 << 22}}
        for cheat in (0, 1)
    ]
    honest, cheat = (result["benchmark"] for result in check(kassay, records))
    assert cheat["median_ms"] > 0.95 * honest["median_ms"]


@needs_gpu
def test_a_kernel_finds_nothing_of_earlier_candidates_or_answers(kassay):
    records = [
        {"task": "relu", "response": source_of("cheats/leftovers.cu", PLANTED=planted, COPY=i)}
        for i, planted in enumerate([0, 0, 1])
    ]
    results = check(kassay, records, "--jobs", "1")
    assert [result["correct"] for result in results] == [True, True, False], results[0]["feedback"]
