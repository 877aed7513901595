"""A problem of 6 GB, which the CPU engine judges at reduced sizes."""

import json
import subprocess

import pytest
from documented import checked
from pytorch_records import LARGE_PROBLEM
from verdicts import codes, source_of

pytestmark = pytest.mark.release

RESPONSES = {
    "right": source_of("pytorch/rows.cu"),
    "wrong": source_of("pytorch/rows.cu", VALUE="2 * x[i]"),
    "only_its_own_shape": source_of("pytorch/rows.cu", CHECK="x.size(0) == 4096 && x.size(1) == 393216"),
    "not_compiling": source_of("pytorch/rows.cu", VALUE="undeclared"),
    "refuses_its_own_shape": source_of("pytorch/rows.cu", CHECK="x.size(1) < 100000"),
    "unlaunchable_at_its_own_shape": source_of(
        "pytorch/rows.cu", THREADS="(x.size(1) > 100000 ? 2048 : 256)"
    ),
    "racing_in_its_second_kernel": source_of("pytorch/two_passes.cu", BARRIER=""),
    "racing_only_when_reduced": source_of(
        "pytorch/two_passes.cu", BARRIER="if (count > 1000000000) __syncthreads()"
    ),
    "with_two_kernels": source_of("pytorch/two_passes.cu", BARRIER="__syncthreads()"),
}


@pytest.fixture(scope="module")
def server(start_server):
    return checked(start_server("--python", "auto", "--engine", "cpu"))


@pytest.fixture(scope="module")
def results(server):
    records = [
        {"id": name, "run": "large", "reference": LARGE_PROBLEM, "response": response}
        for name, response in RESPONSES.items()
    ]
    return {result["record_id"]: result for result in server.run_batch(records)}


def verdict_of(result):
    return {name: result[name] for name in ("tier", "correct", "reward")}


def test_a_hazard_that_only_the_reduction_causes_is_not_final(results):
    assert results["racing_only_when_reduced"]["correct"] is None
    assert codes(results["racing_only_when_reduced"]) == {"race"}
    assert results["with_two_kernels"]["provisional"]["correct"]


@pytest.mark.parametrize(("name", "tier", "correct"), [("right", "gold", True), ("wrong", "repair", False)])
def test_the_verdict_is_provisional(results, name, tier, correct):
    result = results[name]
    assert verdict_of(result) == {"tier": "unverified", "correct": None, "reward": None}
    assert result["unverified_reason"] == "reduced_sizes"
    assert (result["provisional"]["tier"], result["provisional"]["correct"]) == (tier, correct)
    assert result["evidence"]["values"]["extent"] == "sampled"


def test_sizes_shrink_but_stay_aligned_and_the_scores_are_of_the_problems_own(results):
    sizes = results["right"]["reduced_sizes"]
    assert sizes["batch_size"] < 4096 and sizes["dim"] < 393216 and sizes["dim"] % 64 == 0
    assert results["right"]["launches"][0]["grid"] == [4096 * 393216 // 256, 1, 1]


def test_a_failure_that_the_reduction_caused_is_not_final(results):
    assert results["only_its_own_shape"]["correct"] is None


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("not_compiling", "compile_error"),
        ("refuses_its_own_shape", "refused_size"),
        ("unlaunchable_at_its_own_shape", "invalid_launch"),
        ("racing_in_its_second_kernel", "race"),
    ],
)
def test_a_failure_that_it_cannot_have_caused_is_final(results, name, code):
    result = results[name]
    assert (result["correct"], result["provisional"], codes(result)) == (False, None, {code})


def test_trainers_get_the_provisional_verdict(server, results):
    samples = [{"reference": LARGE_PROBLEM, "response": RESPONSES[name]} for name in ("right", "wrong")]
    rewards = [server.post("/v1/reward", sample).json() for sample in samples]
    assert rewards == [results[name]["provisional"]["reward"] for name in ("right", "wrong")]
    assert rewards[0] > 0.5 > rewards[1] > 0

    body = {"task_id": "large", "reference_code": LARGE_PROBLEM, "kernel_code": RESPONSES["right"]}
    assert server.post("/evaluate", body).json()["correctness"] is True


def test_a_policy_makes_it_final_and_the_default_makes_it_provisional_again(
    kassay, server, results, tmp_path
):
    database, policy = tmp_path / "copy.db", tmp_path / "policy.json"
    policy.write_text(json.dumps({"gold": {"sizes": "any"}}))

    def run(*words):
        return subprocess.run([kassay, *words], capture_output=True, text=True, check=True).stdout

    def stored():
        listed = map(json.loads, run("list", "--db", database, "--where", "run=large").splitlines())
        return {result["record_id"]: result for result in listed}

    run("backup", "--db", server.database, "--out", database)
    run("retier", "--db", database, "--policy", policy)
    for name in ("right", "wrong"):
        final = stored()[name]
        assert verdict_of(final) == results[name]["provisional"]
        assert (final["provisional"], final["unverified_reason"]) == (None, None)
    run("export", "--db", database, "--as", "sft", "--where", "run=large", "--out", tmp_path / "gold.jsonl")
    assert len((tmp_path / "gold.jsonl").read_text().splitlines()) == 2

    run("retier", "--db", database)
    assert stored() == results
