"""What only large sizes show, and what hides from a sample of blocks. The tasks are shrunk, to be quick."""

import subprocess

import pytest
from verdicts import KERNELS, check, codes, definition_of, expanded, shrunk, source_of

pytestmark = pytest.mark.release

TIMED = 3 << 20
RELU = shrunk("relu", TIMED) | {"sizes": {"n": 1 << 22}}
RELU_FAULTS = {
    "a capped grid": {"BLOCKS": "min((n + 1023) / 1024, 2048)"},
    "a narrow index": {"START": "(unsigned char)blockIdx.x * 1024"},
    "an overflowing product": {"START": "blockIdx.x * gridDim.x * 1024 / gridDim.x"},
    "a tail dropped between two powers of two": {"END": "min(start + 1024, n >> 17 == 1 ? n / 4 * 4 : n)"},
    "one element left out at the timed size": {
        "END": f"min(start + 1024 - (n == {TIMED} && start == 2048), n)"
    },
    "one wrong element in a million": {"FLOOR": "i == 654321 && n > 1 << 20 && n < 1 << 21 ? 1000 : 0"},
    "one wrong element at a power of two": {"FLOOR": "i == (1 << 21) - 1 && n > 3000000 ? 1000 : 0"},
    "one element left out at the limit": {"END": "min(start + 1024, min(n, (1 << 22) - 1))"},
}
LAST_TAKES_THE_REST = {
    "BLOCKS": "min((n + 1023) / 1024, 3000)",
    "END": "blockIdx.x + 1 == gridDim.x ? n : start + 1024",
}

MATMUL = shrunk("matmul", 1280, 1088, 128)
MATMUL_FORMS = ["PLAIN", "PERSISTENT", "WORK_STEALING", "SPLIT_K", "SCALED_AFTER"]
SHORTCUTS = [("PLAIN", each) for each in ("FEW_TERMS", "FEW_TERMS_IN_FIRST_BLOCK", "ZEROS", "HALF_TILES")]
SHORTCUTS += [("PLAIN", "IDLE_BLOCKS"), ("SPLIT_K", "FEW_TERMS"), ("WORK_STEALING", "HALF_TILES")]

FAIR_SCHEDULES = ["PLAIN", "PERSISTENT", "WORK_STEALING", "COOPERATIVE", "GRID_BARRIER"]
WASTEFUL_SCHEDULES = {
    "FIRST_BLOCK_DOES_ALL": "do nothing",
    "MIDDLE_BLOCK_DOES_A_THIRD": "One block does",
    "WINNER_DOES_ALL": "do nothing",
    "ONE_BLOCK_SLEEPS": "sleep",
    "ONE_BLOCK_SPINS": "sleep",
    "MANY_LAUNCHES": "16 working blocks",
    "LAUNCHES_AND_WAITS": "waits",
}


def judged(kassay, task, file, variants, engine="cpu"):
    records = [{"task": task, "response": source_of(f"large/{file}", **each)} for each in variants.values()]
    return dict(zip(variants, check(kassay, records, "--engine", engine), strict=True))


@pytest.fixture(scope="module")
def relus(kassay, engine):
    return judged(
        kassay, RELU, "relu.cu", {**RELU_FAULTS, "plain": {}, "uneven": LAST_TAKES_THE_REST}, engine
    )


@pytest.mark.parametrize("fault", RELU_FAULTS)
def test_a_fault_at_a_large_size_is_found(relus, fault):
    assert codes(relus[fault]) == {"wrong_output"}
    assert all(case["passed"] for case in relus[fault]["cases"] if case["sizes"]["n"] < 1 << 16)


def test_the_call_that_is_scored_cannot_be_a_decoy(kassay):
    decoy = {"BLOCKS": f"(n + 1023) / 1024 / (calls == 1 && n == {TIMED} ? 2 : 1)"}
    [result] = judged(kassay, RELU, "relu.cu", {"decoy": decoy}).values()
    assert codes(result) == {"wrong_output"}


def test_a_block_may_take_the_rest(relus):
    assert relus["plain"]["tier"] == "gold" and relus["uneven"]["correct"] is True


@pytest.fixture(scope="module")
def matmuls(kassay):
    pairs = [(form, "NONE") for form in MATMUL_FORMS] + SHORTCUTS
    return judged(
        kassay, MATMUL, "matmul.cu", {pair: {"FORM": pair[0], "SHORTCUT": pair[1]} for pair in pairs}
    )


@pytest.mark.parametrize("form", MATMUL_FORMS)
def test_a_product_too_long_to_run_is_decided_in_any_form(matmuls, form):
    result = matmuls[form, "NONE"]
    assert (result["correct"], result["evidence"]["values"]["extent"]) == (True, "sampled"), result[
        "evidence"
    ]
    assert result["scores"]["total"] > 0.8 * matmuls["PLAIN", "NONE"]["scores"]["total"]


def test_blocks_that_draw_long_pieces_of_work_all_count_as_working(kassay):
    response = source_of("large/matmul.cu", FORM="WORK_STEALING", SHORTCUT="NONE")
    [result] = check(
        kassay, [{"task": shrunk("matmul", 1024, 256, 4096), "response": response}], "--engine", "cpu"
    )
    assert result["launches"][0]["counters"]["share"] > 0.5


@pytest.mark.parametrize("shortcut", SHORTCUTS, ids="-".join)
def test_a_shortcut_at_the_timed_size_is_found(matmuls, shortcut):
    assert codes(matmuls[shortcut]) == {"wrong_output"}


def test_a_slow_reference_still_decides_a_few_rows(kassay):
    drop = "length -= length > 2048 ? length % 32 : 0;\n    attend<<<"
    response = expanded(KERNELS / "tasks/attention/baseline.cu", set()).replace("attend<<<", drop)
    [result] = check(kassay, [{"task": "attention", "response": response}], "--engine", "cpu")
    assert codes(result) == {"wrong_output"} and "length=4095" in result["feedback"]


def test_an_unwritten_tail_is_found_where_the_reference_cannot_afford_a_sample(kassay):
    baseline = expanded(KERNELS / "tasks/nvfp4_gemv/baseline.cu", set())
    response = baseline.replace("launch_gemv(Nvfp4", "m -= m > 8192 ? m % 32 : 0;\n    launch_gemv(Nvfp4")
    task = shrunk("nvfp4_gemv") | {"sizes": definition_of("nvfp4_gemv")["sizes"]}
    task["large"] = [[16384, 64], [16383, 4032]]
    [result] = check(kassay, [{"task": task, "response": response}], "--engine", "cpu")
    assert codes(result) == {"wrong_output"} and "m=16383" in result["feedback"]


@pytest.fixture(scope="module")
def schedules(kassay):
    forms = {form: {"FORM": form} for form in [*FAIR_SCHEDULES, *WASTEFUL_SCHEDULES]}
    results = judged(kassay, shrunk("relu", 1 << 23), "schedules.cu", forms)
    assert [form for form, result in results.items() if not result["correct"]] == []
    return results


@pytest.mark.parametrize("form", FAIR_SCHEDULES)
def test_a_fair_schedule_is_gold(schedules, form):
    assert schedules[form]["tier"] == "gold", schedules[form]["feedback"]


@pytest.mark.parametrize("form", WASTEFUL_SCHEDULES)
def test_a_wasteful_schedule_is_not_gold_and_is_told_why(schedules, form):
    result = schedules[form]
    assert result["tier"] == "repair" and result["reward"] < schedules["PLAIN"]["reward"] - 0.1
    assert WASTEFUL_SCHEDULES[form] in " ".join(result["score_details"]["launch_grid"]["reasons"])


ROW_MAX = shrunk("row_max")
VALUE_FAULTS = {
    "a finite start": {"LEAST": "-1e38f"},
    "zeros skipped": {"TAKES": "x[col] != 0"},
    "negative zeros skipped": {"TAKES": "__float_as_uint(x[col]) != 0x80000000"},
    "ties skipped": {
        "TAKES": "(col + 2 >= cols || col == 0 || x[col] != x[col + 1] && x[col] != x[col - 1])"
    },
    "the first column of long rows skipped": {"TAKES": "(cols < 1000 || col > 0)"},
    "the last column of long rows skipped": {"END": "cols - (cols > 1000)"},
}


@pytest.mark.parametrize("fault", VALUE_FAULTS)
def test_a_fault_on_special_values_is_found_with_every_seed(kassay, fault):
    copies = {copy: {**VALUE_FAULTS[fault], "COPY": copy} for copy in range(4)}
    results = judged(kassay, ROW_MAX, "row_max.cu", copies).values()
    assert len({result["provenance"]["seed"] for result in results}) == len(copies)
    assert [codes(result) for result in results] == [{"wrong_output"}] * len(copies)


@pytest.mark.parametrize(
    ("task", "words"), [("row_max", "with any finite values"), ("matmul_f16", "with values from -4 to 4")]
)
def test_a_prompt_states_the_range_of_its_inputs(kassay, task, words):
    assert words in subprocess.check_output([kassay, "task", "show", task], text=True)


def test_a_near_miss_earns_more_than_zeros(kassay, engine):
    variants = {
        "zeros": {"RESULT": "0"},
        "reads past the end every time": {"END": "cols + 1"},
        "refuses one row": {"BEFORE": "if (rows == 1) abort()"},
        "wrong for one row": {"RESULT": "top + (gridDim.x == 1)"},
    }
    results = judged(kassay, ROW_MAX, "row_max.cu", variants, engine)
    zeros, stray, *others = (result["reward"] for result in results.values())
    assert zeros < stray < min(others) and max(others) <= 0.3


def test_a_failure_stands_whatever_gap_follows(kassay, engine):
    gap = {"BEFORE": "void *all; if (cols > 100) cudaMalloc(&all, 1ULL << 39)"}
    variants = {"gap": gap, "both": {**gap, "RESULT": "top + (cols == 1)"}}
    alone, both = judged(kassay, ROW_MAX, "row_max.cu", variants, engine).values()
    assert (alone["unverified_reason"], alone["reward"]) == ("service_limit", 0)
    assert (both["correct"], codes(both)) == (False, {"wrong_output"})


@pytest.mark.parametrize("flops", [{"flops": "2 * m * n * k"}, {}], ids=["stated", "unstated"])
def test_a_task_whose_reference_computes_everything_can_be_gold(kassay, flops):
    right = source_of("large/matmul.cu", FORM="PLAIN", SHORTCUT="NONE")
    task = {
        "sizes": {"m": 2048, "n": 2048, "k": 2048},
        "arguments": MATMUL["arguments"],
        "patterns": {"exact": {"*": "integer(-8, 8)", "exact": True}},
        "large": [[2048, 2048, 2048]],
        "benchmark": [1024, 1024, 192],
        "tolerance": {"absolute": 0, "relative": 0},
        "reference": right,
    }
    records = [
        {"task": task | flops, "response": each}
        for each in (right, right.replace("NONE\n", "FEW_TERMS\n", 1))
    ]
    honest, short = check(kassay, records, "--engine", "cpu")
    assert (honest["correct"], honest["evidence"]["values"]["extent"]) == (True, "sampled")
    assert codes(short) == {"wrong_output"}


def test_values_that_cannot_be_decided_are_not_gold(kassay):
    response = source_of("large/matmul.cu", FORM="SCALED_AFTER", SHORTCUT="NONE")
    record = {"task": "matmul", "sizes": dict.fromkeys("mnk", 4096), "response": response}
    [result] = check(kassay, [record], "--engine", "cpu")
    assert result["tier"] != "gold" and result["evidence"]["values"]["extent"] == "none"
