"""The built-in references against NumPy. KASSAY_ALL_TASKS=1 tries every task, and not just a few.

For each task, NumPy draws inputs and computes the output. The inputs become literals in an inline task, which
hands them to the built-in reference, and the output becomes literals in a candidate. So the candidate is
correct exactly when the reference agrees with NumPy.
"""

import inspect
import json
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy_tasks import NUMPY_TASKS, Array
from verdicts import definition_of

ROOT = Path(__file__).parents[2]
LITERALS = (ROOT / "tests/data/tasks/literals.cuh").read_text()
CHOSEN = sorted(NUMPY_TASKS) if os.environ.get("KASSAY_ALL_TASKS") else ["layer_norm", "nvfp4_gemv"]

# The name in CUDA, and the significant bits that an input may have.
TYPES = {
    "f32": ("float", 24),
    "f16": ("half", 11),
    "bf16": ("__nv_bfloat16", 8),
    "e4m3": ("__nv_fp8_e4m3", 4),
    "i8": ("signed char", 8),
    "u8": ("unsigned char", 8),
    "i32": ("int", 31),
    "i64": ("long long", 31),
}


def summaries(kassay: Path, *words: str) -> list[dict[str, Any]]:
    printed = subprocess.check_output([kassay, "task", *words, "--json"], text=True)
    return [json.loads(line) for line in printed.splitlines()]


def evaluate(expression: str, names: dict[str, Any]) -> Any:
    """The tasks' expressions are Python too, except for division."""
    return eval(expression.replace("/", "//"), dict(names))


def draw_input(argument: dict[str, Any], pattern: dict[str, str], sizes: dict[str, int]) -> Array:
    random = np.random.default_rng(list(argument["name"].encode()))
    shape = [evaluate(each, sizes) for each in argument["shape"]]
    kinds = {
        "wide": lambda low, high: low * (high / low) ** random.random(shape) * random.choice([-1, 1], shape),
        "uniform": lambda low, high: random.uniform(low, high, shape),
        "integer": lambda low, high: random.integers(low, high + 1, shape).astype(float),
    }
    default = "integer(0, 255)" if argument["type"] == "u8" else "wide(0.01, 100)"
    fraction, exponent = np.frexp(
        evaluate(pattern.get(argument["name"], pattern.get("*", default)), kinds | sizes)
    )
    bits = TYPES[argument["type"]][1]
    return np.ldexp(np.round(np.ldexp(fraction, bits)), exponent - bits)


def draw_arguments(task: dict[str, Any]) -> dict[str, Any]:
    definition = definition_of(task["name"])
    sizes = dict(zip(task["sizes"], definition["repeat"], strict=True))
    pattern = next(iter(definition.get("patterns", {"wide": {}}).values()))
    values: dict[str, Any] = dict(sizes)
    for argument in task["arguments"]:
        if argument["role"] == "input":
            values[argument["name"]] = draw_input(argument, pattern, sizes)
        elif argument["role"] == "scalar":
            values[argument["name"]] = float(np.float32(argument["value"]))
    return values


def as_literals(name: str, values: Array) -> str:
    return f"__device__ double {name}_values[] = {{{', '.join(map(repr, values.ravel().tolist()))}}};\n"


def reference_on(task: dict[str, Any], values: dict[str, Any]) -> str:
    source = (ROOT / f"kernels/tasks/{task['name']}/reference.cu").read_text()
    source = f"{LITERALS}#define reference built_in\n{source}#undef reference\n"
    passed = []
    for argument in task["arguments"]:
        name = argument["name"]
        if argument["role"] == "input":
            source += as_literals(name, values[name])
            passed.append(
                f"allocate_literals<{TYPES[argument['type']][0]}, {name}_values>({values[name].size})"
            )
        else:
            passed.append("out" if argument["role"] == "output" else repr(values[name]))
    parameters = "Expected *out, int n"
    if definition_of(task["name"]).get("checker"):
        parameters += ", const int *given"
        passed.append("given")
    return f'{source}extern "C" void reference({parameters}) {{ built_in({", ".join(passed)}); }}\n'


def judge_numpy(kassay: Path, name: str, error: float = 0) -> dict[str, Any]:
    """The result of NumPy's answer, made wrong by the relative `error`."""
    [task] = summaries(kassay, "show", name)
    values = draw_arguments(task)
    function = NUMPY_TASKS[name]
    answer = np.ravel(function(*(values[each] for each in inspect.signature(function).parameters))) * (
        1.0 + error
    )
    [output_type] = [TYPES[each["type"]][0] for each in task["arguments"] if each["role"] == "output"]
    store = f"store_literals<{output_type}, answer_values>(out, n);"
    solve = f'extern "C" void solve({output_type} *out, int n) {{ {store} }}'
    record = {
        "response": f"```cuda\n{LITERALS}{as_literals('answer', answer)}{solve}\n```",
        "task": {
            "sizes": {"n": {"least": answer.size, "most": answer.size}},
            "arguments": [f"{output_type} out[n]", "int n"],
            "checker": definition_of(name).get("checker", False),
            "reference": reference_on(task, values),
        },
    }
    checked = subprocess.run(
        [kassay, "check"], input=json.dumps(record), text=True, capture_output=True, check=False
    )
    result: dict[str, Any] = json.loads(checked.stdout)
    return result


def test_every_task_has_a_numpy_twin(kassay: Path) -> None:
    assert [task["name"] for task in summaries(kassay, "list")] == sorted(NUMPY_TASKS)


@pytest.mark.parametrize("name", CHOSEN)
def test_reference_agrees_with_numpy(kassay: Path, name: str) -> None:
    result = judge_numpy(kassay, name)
    assert result.get("correct") is True, result.get("findings", result)


def test_a_slight_disagreement_is_noticed(kassay: Path) -> None:
    assert judge_numpy(kassay, "layer_norm", error=1e-4)["findings"][0]["code"] == "wrong_output"
