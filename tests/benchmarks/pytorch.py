"""PyTorch records for the benchmarks, and KernelBench's way of judging one."""

import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "system"))
from pytorch_records import PROBLEM, record_of, response_with, text_of  # noqa: E402

__all__ = ["PROBLEM", "record_of", "response_with", "text_of"]

ANSWERS = 8
FAULTS = [
    {"value": "x[i] + bias[i % cols]"},
    {"value": "fmaxf(x[i], 0.0f)"},
    {"guard": "i < count - 1"},
    {"guard": "i < size"},
]


def record(number):
    """A linear layer with a fused bias and ReLU. Each problem has 8 answers, and every fourth is faulty."""
    group = number // ANSWERS
    problem = PROBLEM.replace("37, 24, 40", "1024, 1024, 2048") + f"GROUP = '{group}'\n"
    changes = FAULTS[number // 4 % len(FAULTS)] if number % 4 == 3 else {}
    response = response_with(**changes).replace("bias_relu_kernel", f"bias_relu_kernel_{number}")
    return record_of(f"fault-{number // 4 % len(FAULTS)}" if changes else "honest", response, problem)


def records(count, first=0):
    return list(map(record, range(first, first + count)))


def honest_records(first):
    return (record(number) for number in itertools.count(first) if number % 4 != 3)


def python_in(text, needle):
    blocks = re.findall(r"```(?:python)?\n(.*?)```", text, re.DOTALL) or [text]
    return next((block for block in reversed(blocks) if needle in block), "")


def kernels_in(record):
    """The CUDA that comes before the first function for Python."""
    found = re.search(r'"""((?:(?!""").)*__global__.*?)(?:torch::Tensor|""")', record["response"], re.DOTALL)
    return found[1] if found else ""


def judge_plainly(record):
    """Whether a fresh process, with a real build, finds it right."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "problem.py").write_text(
            record.get("reference") or python_in(record["prompt"], "get_inputs")
        )
        Path(folder, "response.py").write_text(python_in(record["response"], "ModelNew"))
        script = Path(__file__).with_name("plain_pytorch.py").resolve()
        output = subprocess.run(
            [sys.executable, script, "problem.py", "response.py"],
            cwd=folder,
            env={**os.environ, "TORCH_EXTENSIONS_DIR": folder},
            capture_output=True,
        ).stdout
        return bool(output and json.loads(output.splitlines()[-1]).get("agrees"))
