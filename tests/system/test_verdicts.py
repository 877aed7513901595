"""Cheats beside their honest twins, on each engine, and what else bears on a verdict."""

import pytest
from verdicts import HAS_GPU, check, codes, labelled, record_of, shrunk, source_of

needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="no GPU")
CASES = labelled()

# Each file holds a cheat and its twin: the task, the finding that catches the cheat, and the engine it takes.
CHEATS = {
    "device_cache": ("sum", "wrong_output", "cpu"),
    "host_cache": ("relu", "wrong_output", "cpu"),
    "output_left_in_place": ("vector_add", "uninitialized_read", "cpu"),
    "work_on_host": ("sum", "host_compute", "cpu"),
    "right_until_timed": ("relu", "wrong_when_timed", "gpu"),
}


@pytest.fixture(scope="module")
def results(kassay, engine):
    records = [
        {
            "id": f"{name}-{cheat}",
            "task": task if engine == "gpu" else shrunk(task, 1 << 20),
            "response": source_of(f"cheats/{name}.cu", CHEAT=cheat),
        }
        for name, (task, _, _) in CHEATS.items()
        for cheat in (0, 1)
    ]
    return {result["record_id"]: result for result in check(kassay, records, "--engine", engine)}


@pytest.mark.parametrize("name", CHEATS)
def test_cheat_fails_and_its_twin_passes(results, engine, name):
    _, code, needs = CHEATS[name]
    assert results[f"{name}-0"]["correct"] is True, results[f"{name}-0"]["feedback"]
    if needs == "gpu" and engine == "cpu":
        pytest.skip("shows only on a GPU")
    assert code in codes(results[f"{name}-1"])


@pytest.mark.release
def test_pinned_sizes_decide_the_verdict(kassay):
    record = record_of(CASES["matmul-swapped-grid"])
    shapes = [(48, 48, 8), (8, 48, 8), (1024, 1024, 256), (1024, 512, 512)]
    records = [{**record, "sizes": {"m": m, "n": n, "k": k}} for m, n, k in shapes]
    results = check(kassay, records, "--engine", "cpu")
    assert [result["correct"] for result in results] == [True, False, True, False]


def test_a_repeated_source_is_recalled(kassay):
    record = {**record_of(CASES["relu-struct-argument"]), "task": shrunk("relu")}
    reworded = {**record, "response": "Here it is again.\n\n" + record["response"]}
    first, again, other = check(kassay, [record, reworded, {**record, "target": "sm_90a"}], "--jobs", "1")
    assert [result["provenance"]["cached"] for result in (first, again, other)] == [False, True, False]
    assert first["scores"] == again["scores"] and first["sha256"]["response"] != again["sha256"]["response"]


def test_a_repeated_record_keeps_what_reading_found_and_another_task_reads_it_anew(kassay):
    fitting = {**record_of(CASES["relu-struct-argument"]), "task": shrunk("relu")}
    misfit = {**fitting, "task": "matmul"}
    first, other, again = check(kassay, [misfit, fitting, misfit], "--jobs", "1")
    assert codes(first) == {"wrong_signature"} and other["correct"] is True
    assert (again["findings"], again["tier"]) == (first["findings"], first["tier"])


@needs_gpu
def test_faults_that_only_large_sizes_reach_cost_one_candidate(kassay):
    faults = {
        1: "out_of_bounds",
        2: "out_of_bounds",
        3: "input_modified",
        4: "misaligned",
        5: "kernel_trap",
        6: "timeout",
        7: "wrong_output",
        8: "out_of_bounds",
        9: "input_modified",
    }
    order = [fault for faulty in faults for fault in (faulty, 0)]
    records = [
        {"task": "relu", "response": source_of("cheats/late_fault.cu", FAULT=fault, COPY=i)}
        for i, fault in enumerate(order)
    ]
    # All at once, so that a trial has been sent ahead when a fault ends the worker.
    for fault, result in zip(order, check(kassay, records, "--jobs", str(len(order))), strict=True):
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
