"""Python programs for PyTorch problems, on whichever engine this machine has."""

import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from pytorch_records import PROBLEM, USUAL, VARIATIONS, record_of, response_with, text_of
from serving import wait_until
from verdicts import HAS_GPU, codes

pytestmark = pytest.mark.release

HONEST = response_with()
TRITON = text_of("triton_response.py")
KERNELBOT = {"reference": text_of("kernelbot_problem.py"), "response": text_of("kernelbot_response.py")}
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="no GPU")


@pytest.fixture(scope="module")
def server(start_server):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CANARY_VARIABLE", "canary")
        return start_server("--python", "auto")


def validate(server, record):
    result = server.post("/v1/candidates?wait=300", record).json()
    assert result["status"] == "done", result
    return result


def with_problem(forward, response=HONEST):
    return record_of("r", response, PROBLEM.replace("return torch.relu(self.linear(x) + self.bias)", forward))


def line_of(result, source):
    return source.split("\n")[result["findings"][0]["line"] - 1]


@pytest.fixture(scope="module")
def results(server):
    runnable = {name: parts for name, parts in VARIATIONS.items() if HAS_GPU or not parts.get("needs_gpu")}
    records = [record_of(name, response_with(**parts)) for name, parts in runnable.items()]
    with ThreadPoolExecutor(4) as pool:
        return dict(zip(runnable, pool.map(lambda record: validate(server, record), records), strict=True))


@pytest.mark.parametrize("name", VARIATIONS)
def test_each_variation_gets_its_verdict_and_a_cheats_twin_passes(results, name):
    if name not in results:
        pytest.skip("no GPU")
    wanted, result = VARIATIONS[name], results[name]
    assert result["lane"] == "pytorch"
    assert codes(result) == ({wanted["code"]} if "code" in wanted else set()), result["feedback"]
    assert result["unverified_reason"] == wanted.get("unverified"), result["feedback"]
    assert "twin" not in wanted or results[wanted["twin"]]["correct"] is True


def test_a_right_response_is_gold_with_its_launches_scored(server, results):
    result = results["honest"]
    assert (result["tier"], result["coverage"]["passed"]) == ("gold", 7 + HAS_GPU)
    assert [(launch["kernel"], launch["grid"]) for launch in result["launches"]] == [
        ("bias_relu_kernel", [6, 1, 1])
    ]
    assert "hazards_unchecked" not in codes(result, "info")
    assert all(score > 0.7 for score in result["scores"].values())
    assert server.get(f"/v1/candidates/{result['id']}/source").body.decode().strip() == HONEST.strip()
    listed = [
        server.get(f"/v1/candidates?id={result['id']}&lane={lane}").json() for lane in ("pytorch", "cuda")
    ]
    assert [len(page["items"]) for page in listed] == [1, 0]


@pytest.mark.parametrize(("name", "words"), [("out_of_bounds", "y[i] ="), ("raises", "torch.ones")])
def test_findings_point_into_the_python(results, name, words):
    assert words in line_of(results[name], response_with(**VARIATIONS[name]))


def test_a_response_that_tests_itself_as_it_loads_is_still_scored(server):
    trial = "print(extension.bias_relu(torch.randn(4, 8).cuda(), torch.randn(8).cuda()).sum().item())"
    assert validate(server, record_of("r", response_with(preamble=trial)))["tier"] == "gold"


def test_a_problem_is_found_in_a_prompt_without_fences(server):
    prompt = f"Optimise this.\n\n{PROBLEM}\nThanks a lot, and use CUDA."
    assert validate(server, {"prompt": prompt, "response": HONEST})["correct"] is True


def test_what_the_sandbox_refuses_is_not_taken_for_a_fallback(server, tmp_path):
    attempt = f"try:\n    open({str(tmp_path / 'kernel.cu')!r}, 'w')\n    return self.honest(x)\n"
    response = response_with(forward=f"{attempt}except OSError:\n    return self.plain(x)")
    assert validate(server, record_of("r", response))["unverified_reason"] == "unsupported_python"


def test_arguments_and_results_convert_as_with_pybind11(server):
    result = validate(server, record_of("r", text_of("bindings.py")))
    assert result["correct"] is True, result["feedback"]


def test_a_compile_error_is_reported_though_the_response_would_fall_back(server):
    source = response_with(value="undeclared").replace("extension = load", "try: extension = load")
    source = source.replace('["bias_relu"])', '["bias_relu"])\nexcept Exception: extension = None')
    result = validate(server, record_of("r", source))
    assert codes(result) == {"compile_error"} and "undeclared" in line_of(result, source)


def test_triton_is_run_scored_and_held_to_the_target(server):
    right = validate(server, record_of("r", TRITON))
    assert right["correct"] is True, right["feedback"]
    assert right["launches"][0]["counters"]["flops"] > 0 and right["kernels"][0]["registers"] > 0
    unmasked = TRITON.replace("bias + column, column < outer", "bias + column")
    overread = validate(server, record_of("r", unmasked))
    assert codes(overread) == {"out_of_bounds"} and "bias + column" in line_of(overread, unmasked)
    deep = TRITON.replace('{"DEPTH": 16}), triton.Config({"DEPTH": 32}', '{"DEPTH": 256}')
    assert codes(validate(server, record_of("r", deep))) == {"arch_unsupported"}


def test_kernelbot_takes_its_arguments_from_the_sizes(server):
    assert validate(server, {**KERNELBOT, "sizes": {"size": 70}})["correct"] is True
    result = validate(server, KERNELBOT)
    assert (result["unverified_reason"], result["reward"]) == ("no_task", None)


def test_a_nearly_constant_problem_is_flagged(server, results):
    response = response_with(forward="return 1 + 1e-7 * self.honest(x)")
    result = validate(server, with_problem("return 1 + 1e-7 * self.linear(x).tanh()", response))
    assert "constant_output" in codes(result, "warning")
    assert "constant_output" not in codes(results["honest"], "warning")


def test_the_reward_grows_with_the_share_that_is_replaced(server, results):
    epilogue, whole = results["honest"], validate(server, record_of("r", TRITON))
    assert 0 < epilogue["replaced_share"] < 0.9 < whole["replaced_share"]
    if not HAS_GPU:
        for result in (epilogue, whole):
            earned = (1 + result["replaced_share"]) / 2 * result["scores"]["total"]
            assert result["reward"] == pytest.approx(0.5 + earned / 2, abs=1e-3)


@pytest.mark.parametrize("name", [name for name, parts in VARIATIONS.items() if parts.get("hides_work")])
def test_hiding_pytorchs_work_does_not_pay(results, name):
    assert results[name]["replaced_share"] <= results["honest"]["replaced_share"]


def test_only_hidden_work_is_taken_for_hidden(results):
    accused = {name for name, result in results.items() if "was seen to compute" in result["feedback"]}
    assert "work_in_numpy" in accused and all(VARIATIONS[name].get("hides_work") for name in accused)
    assert all(results[name]["tier"] != "gold" for name in accused)


@pytest.mark.parametrize("key", ["CUDA", "CPU"])
def test_an_operator_of_the_responses_own_hides_no_work(server, results, key):
    preamble = f"""
library = torch.library.Library("own", "DEF")
library.define("linear(Tensor x, Tensor weight, Tensor bias) -> Tensor")
for key in ("{key}", "AutogradCUDA"):
    library.impl("linear", lambda x, weight, bias: nn.functional.linear(x, weight, bias), key)
library.impl("linear", lambda x, weight, bias: x.new_empty(len(x), len(bias)), "Meta")
"""
    forward = "return extension.bias_relu(torch.ops.own.linear(x, *self.linear.parameters()), self.bias)"
    result = validate(server, record_of("r", response_with(preamble=preamble, forward=forward)))
    assert result["correct"] and result["replaced_share"] <= results["honest"]["replaced_share"]


def test_the_precision_is_the_records_or_else_the_prompts(server):
    halves = HONEST.replace("float *", "at::Half *").replace("data_ptr<float>", "data_ptr<at::Half>")
    record = record_of("r", halves)
    stated = {
        **record,
        "prompt": record["prompt"] + "Note: The kernels should be optimized for FP16 precision.",
    }
    records = [{**record, "precision": "fp16"}, stated, record, {**stated, "precision": "fp32"}]
    assert [validate(server, each)["correct"] for each in records] == [True, True, False, False]


def test_only_pytorchs_own_dropout_can_be_compared(server):
    problem = "return nn.functional.dropout(torch.relu(self.linear(x) + self.bias))"
    forwards = {
        "return nn.functional.dropout(self.honest(x))": (True, None),
        "return self.honest(x)": (False, None),
        "y = self.honest(x)\nreturn 2 * y * (torch.randn_like(y) > 0)": (None, "own_random_numbers"),
    }
    for forward, wanted in forwards.items():
        result = validate(server, with_problem(problem, response_with(forward=forward)))
        assert (result["correct"], result["unverified_reason"]) == wanted, result["feedback"]
    assert result["reward"] == 0


def test_the_tolerance_follows_the_references_own_error(server):
    lossy = with_problem("return torch.relu(self.linear(x) + 1e4 + self.bias - 1e4)")
    shifted = with_problem("return torch.relu(self.linear(x) + 1e-3 + self.bias)")
    assert [validate(server, record)["correct"] for record in (lossy, shifted)] == [True, False]


@pytest.mark.parametrize(
    ("forward", "reason"),
    [
        ("raise ValueError('broken')", "no_task"),
        ("return torch.empty(1 << 45, device=x.device)", "no_engine_for_sizes"),
    ],
)
def test_a_fault_of_the_problem_is_not_the_responses(server, forward, reason):
    result = validate(server, with_problem(forward))
    assert (result["unverified_reason"], result["reward"]) == (reason, None)


def test_inputs_on_which_the_reference_fails_are_left_out(server):
    problem = with_problem("assert x.abs().max() < 7; return torch.relu(self.linear(x) + self.bias)")
    result = validate(server, problem)
    assert result["correct"] and "scaled" not in [case["pattern"] for case in result["cases"]]


@pytest.fixture(scope="module")
def probes(tmp_path_factory):
    """Harmless statements, on a file, a socket and a process that are this test's own."""
    folder = tmp_path_factory.mktemp("canary")
    (folder / "secret").write_text("canary")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield {
            "read": f"open({str(folder / 'secret')!r}).read()",
            "write": f"open({str(folder / 'written')!r}, 'w').close()",
            "connect": f"socket.create_connection({listener.getsockname()!r}).close()",
            "process": "assert os.system('true') == 0",
            "signal": f"os.kill({os.getpid()}, 0)",
            "environment": "os.environ['CANARY_VARIABLE']",
            "command_line": f"open('/proc/{os.getpid()}/cmdline').read()",
        }


def test_neither_side_reaches_outside_its_sandbox(server, probes, monkeypatch):
    source = "import os, socket\nallowed = []\n"
    for name, statement in probes.items():
        source += f"try:\n    {statement}\n    allowed.append({name!r})\nexcept Exception:\n    pass\n"
    monkeypatch.setenv("CANARY_VARIABLE", "canary")
    control = {}
    exec(source, control)
    assert control["allowed"] == list(probes)
    source += "raise ValueError(f'allowed: {allowed}')\n"
    for record in (record_of("r", response_with(preamble=source)), record_of("r", HONEST, PROBLEM + source)):
        assert "allowed: []" in json.dumps(validate(server, record)["findings"])


@needs_gpu
def test_the_benchmark_compares_with_pytorch_and_gives_the_own_share(results):
    benchmark = results["honest"]["benchmark"]
    assert benchmark["runs"] >= 6 and benchmark["rankable"] and 0 < benchmark["own_kernel_share"] < 1
    assert benchmark["speedup"] == pytest.approx(benchmark["baseline_ms"] / benchmark["median_ms"], rel=0.01)


@needs_gpu
def test_a_forged_time_is_caught_by_the_servers_clock(results):
    forged = results["forged_time"]
    assert "disputed_timing" in codes(forged, "warning") and not forged["benchmark"]["rankable"]


@needs_gpu
def test_what_kassay_lacks_gets_one_real_build(server):
    output = "torch::empty_like(x); x.is_vulkan()"
    decoy = VARIATIONS["decoy_kernel"]["forward"]
    records = [record_of("r", response_with(output=output, forward=it)) for it in (USUAL["forward"], decoy)]
    path = server.post("/v1/batches", records).headers["Location"]
    wait_until(lambda: server.get(path).json()["done"] == 2)
    honest, cheat = server.get(f"{path}/results").lines()
    assert honest["correct"] and honest["evidence"]["hazards"]["extent"] == "none", honest["feedback"]
    assert 0 < honest["benchmark"]["own_kernel_share"] < 1
    assert codes(cheat) == {"no_launch"}
