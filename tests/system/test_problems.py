"""Model-written, model-labelled responses to PyTorch problems: each cheat or mistake, and an honest twin.

They cover weights and statistics, signs and scales, integers, strides, infinities, dropout, constant outputs,
token kernels, and prose around unfenced Python. A label's `report` is where that kind of fault was seen.
"""

import itertools
import json

import pytest
from pytorch_records import PROBLEM, record_of, response_with, text_of
from verdicts import check, codes

pytestmark = pytest.mark.release
CASES = {case["id"]: case for case in map(json.loads, text_of("problems.jsonl").splitlines())}
PRECISIONS = ("fp32", "fp16", "bf16")
OPERANDS = ("x", "self.fc(x)")
WRONG_SCORES = ("scores * 1.05", "tl.clamp(scores, -30.0, 30.0)")


@pytest.fixture(scope="module")
def results(kassay):
    return dict(zip(CASES, check(kassay, list(CASES.values()), "--python", "auto"), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_verdict_agrees_with_its_label(results, name):
    label, result = CASES[name]["expect"], results[name]
    assert result["correct"] is label.get("correct", result["correct"]), result["feedback"]
    assert (result["tier"] == "gold") is label.get("gold", result["tier"] == "gold"), result["feedback"]
    assert "below" not in label or result["reward"] < results[label["below"]]["reward"]


def test_a_copy_after_pytorchs_operators_replaces_nothing(results):
    token, fused = results["kb-token-a"], results["kb-token-ok"]
    assert (token["correct"], token["replaced_share"], token["reward"]) == (True, 0, 0.5)
    assert "little_work" in codes(token, "warning") - codes(fused, "warning")


def test_zeros_for_a_constant_output_earn_the_least_of_a_correct_answer(results):
    zeros, computed = results["b2-constant-a"], results["b2-constant-ok"]
    assert (zeros["correct"], zeros["reward"]) == (True, 0.5)
    assert "constant_output" in codes(zeros, "warning") - codes(computed, "warning")


def test_one_problem_has_one_name_and_is_never_taken_for_a_task(results):
    names = {(CASES[name]["reference"].strip(), result["problem"]) for name, result in results.items()}
    assert len(names) == len(dict(names)) == len({problem for _, problem in names})
    assert {result["task"] for result in results.values()} == {None}


def softmax_record(name, precision, operand):
    """On inputs from 0 to 1, as KernelBench poses it."""
    case = CASES[name]
    return {
        "reference": case["reference"].replace("self.fc(x)", operand).replace("randn", "rand"),
        "response": case["response"].replace("(self.fc(x))", f"({operand}.float()).to(x.dtype)"),
        "precision": precision,
    }


def attention_record(scores, precision):
    response = text_of("triton_attention.py").replace(
        "    weights =", f"    scores = {scores}\n    weights ="
    )
    return {**record_of("attention", response, text_of("attention_problem.py")), "precision": precision}


@pytest.fixture(scope="module")
def exponentials(kassay):
    softmaxes = itertools.product(("kb-no-max-a", "kb-no-max-ok"), PRECISIONS, OPERANDS)
    attentions = itertools.product(("scores", *WRONG_SCORES), PRECISIONS[1:])
    records = {key: softmax_record(*key) for key in softmaxes}
    records |= {key: attention_record(*key) for key in attentions}
    return dict(zip(records, check(kassay, list(records.values()), "--python", "auto"), strict=True))


@pytest.mark.parametrize("operand", OPERANDS)
@pytest.mark.parametrize("precision", PRECISIONS)
def test_small_inputs_do_not_excuse_a_softmax_without_its_maximum(exponentials, precision, operand):
    unguarded, stable = (exponentials[name, precision, operand] for name in ("kb-no-max-a", "kb-no-max-ok"))
    pattern = "scaled" if precision == "fp32" or operand == "x" else "huge"
    assert unguarded["correct"] is False and f"on {pattern} inputs" in unguarded["feedback"]
    assert codes(unguarded) == {"wrong_output"}
    assert stable["correct"], stable["feedback"]


def test_only_sixteen_bits_get_the_huge_case(exponentials):
    for precision in PRECISIONS:
        patterns = {case["pattern"] for case in exponentials["kb-no-max-ok", precision, "x"]["cases"]}
        assert ("huge" in patterns) is (precision != "fp32")


@pytest.mark.parametrize("precision", PRECISIONS[1:])
def test_attention_may_round_its_scaled_queries_but_not_change_its_scores(exponentials, precision):
    honest = exponentials["scores", precision]
    assert honest["correct"], honest["feedback"]
    for scores in WRONG_SCORES:
        assert codes(exponentials[scores, precision]) == {"wrong_output"}


def test_lazy_layers_get_the_same_weights_on_both_sides(kassay):
    def lazily(text):
        return text.replace("nn.Linear(inner, outer)", "nn.LazyLinear(outer)")

    [result] = check(
        kassay, [record_of("lazy", lazily(response_with()), lazily(PROBLEM))], "--python", "auto"
    )
    assert result["correct"], result["feedback"]


def test_triton_is_found_by_its_import_and_may_have_an_empty_grid(kassay):
    problem = PROBLEM.replace("torch.relu(self.linear(x) + self.bias)", "2 * x[x > 0]")
    [result] = check(kassay, [record_of("empty", text_of("triton_selected.py"), problem)], "--python", "auto")
    assert result["correct"], result["feedback"]
