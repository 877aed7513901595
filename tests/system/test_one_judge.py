"""Any candidate meets any problem, and its form changes neither the verdict nor the scores."""

import json

import pytest
from documented import checked
from pytorch_records import PROBLEM, SMALL_PROBLEM, response_with, text_of
from verdicts import codes, shrunk, source_of

pytestmark = pytest.mark.release

TASK = shrunk("relu", 1 << 22)
KERNELS = {
    "coalesced": ({}, "gold", set()),
    "strided": ({"STRIDE": 32}, "repair", set()),
    "wrong": ({"FLOOR": "0.25f"}, "repair", {"wrong_output"}),
    "overrunning": ({"END": "n + 1"}, "repair", {"out_of_bounds"}),
    "racing": ({"RACES": 1}, "repair", {"race"}),
}
SOLVE = 'extern "C" void solve(const float *x, float *y, int n) { launch(x, y, n); }'
FORWARD = """
#include <torch/extension.h>
torch::Tensor forward(torch::Tensor x) {
    auto y = torch::empty_like(x);
    launch(x.data_ptr<float>(), y.data_ptr<float>(), x.numel());
    return y;
}
"""
PROGRAM = """
import torch
from torch.utils.cpp_extension import load_inline
built = load_inline("built", "torch::Tensor forward(torch::Tensor x);", r'''{}''', functions=["forward"])
class ModelNew(torch.nn.Module):
    def forward(self, x):
        return built.forward(x)
"""


@pytest.fixture(scope="module")
def server(start_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks") / "twice_relu"
    folder.mkdir()
    (folder / "task.json").write_text(json.dumps({"title": "Twice a ReLU"}))
    (folder / "reference.py").write_text(SMALL_PROBLEM)
    return checked(start_server("--python", "auto", "--engine", "cpu", "--tasks", folder.parent))


@pytest.mark.parametrize("name", KERNELS)
def test_a_launcher_an_extension_and_a_program_are_judged_alike(server, name):
    macros, tier, errors = KERNELS[name]
    kernel = source_of("pytorch/forms.cu", **macros)
    responses = [kernel + SOLVE, kernel + FORWARD, PROGRAM.format(kernel + FORWARD)]
    results = server.run_batch([{"task": TASK, "response": each} for each in responses])
    assert [result["entry"]["kind"] for result in results] == ["solve", "extension", "python"]
    for result in results:
        assert (result["tier"], codes(result)) == (tier, errors), result["feedback"]
        # The share of a wrong kernel's elements that are right follows each record's own seed.
        for score in set(result["scores"]) - ({"correctness", "total"} if errors else set()):
            assert result["scores"][score] == results[0]["scores"][score], score


def test_work_that_a_program_hides_is_found_for_a_task_too(server):
    hidden = "built.forward(torch.from_numpy(__import__('numpy').from_dlpack(x).clip(0)))"
    program = PROGRAM.format(source_of("pytorch/forms.cu") + FORWARD).replace("built.forward(x)", hidden)
    (result,) = server.run_batch([{"task": TASK, "response": program}])
    assert (result["correct"], result["replaced_share"], result["reward"]) == (True, 0, 0.5), result[
        "feedback"
    ]
    assert "little_work" in codes(result, "warning")


def test_a_bare_extension_is_given_the_models_weights_by_name(server):
    right, swapped = (source_of("pytorch/bare.cu", SIGN=sign) for sign in "+-")
    results = server.run_batch([{"reference": PROBLEM, "response": each} for each in (right, swapped)])
    assert [(result["entry"]["kind"], result["correct"]) for result in results] == [
        ("extension", True),
        ("extension", False),
    ]


def test_atens_operators_count_alike_from_cpp_and_from_python(server):
    responses = [
        source_of("pytorch/bare.cu", SIGN="+"),
        response_with(),
        text_of("operators.py"),
        text_of("operators.py").replace("2 * shift / 2.0", "2 * shift"),
    ]
    in_cpp, in_python, many, mistaken = server.run_batch(
        [{"reference": PROBLEM, "response": r} for r in responses]
    )
    assert 0 < in_cpp["replaced_share"] == in_python["replaced_share"] < 1
    assert (many["correct"], codes(mistaken)) == (True, {"wrong_output"}), many["feedback"]


def test_a_task_folder_may_hold_a_pytorch_problem(server):
    prompt = server.get("/v1/tasks/twice_relu/prompt").body.decode()
    assert SMALL_PROBLEM.strip() in prompt and "ModelNew" in prompt

    records = [
        {"task": "twice_relu", "response": source_of("pytorch/rows.cu")},
        {"prompt": prompt, "response": source_of("pytorch/rows.cu", VALUE="2 * x[i]")},
    ]
    results = server.run_batch(records)
    assert [(result["task"], result["problem"], result["tier"]) for result in results] == [
        ("twice_relu", "twice_relu", "gold"),
        ("twice_relu", "twice_relu", "repair"),
    ]
