"""The usual ways to judge a kernel, and the bare compiler. As a script, one candidate's process.

The rivals are favoured: they build for the card alone, call the candidate on kassay's sizes without making inputs,
a reference or a comparison, and share the card instead of taking turns on it.
"""

import ctypes
import functools
import importlib.util
import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
NVCC = shutil.which("nvcc") or shutil.which(TOOLKIT / "bin/nvcc")
HAS_GPU = any(Path("/dev").glob("nvidia[0-9]*"))
FLAGS = ["-std=c++17", "--expt-relaxed-constexpr", "--extended-lambda"]


def has_torch():
    return HAS_GPU and importlib.util.find_spec("torch") is not None


def plan_of(task, result):
    """The calls that kassay made of a correct candidate, each as the task's arguments."""
    sizes = [case["sizes"] for case in result["cases"]]
    if result["benchmark"]:
        sizes += [result["benchmark"]["sizes"]] * (2 + result["benchmark"]["runs"])
    return [[argument_at(argument, call) for argument in task["arguments"]] for call in sizes]


def argument_at(argument, sizes):
    if argument["role"] in ("input", "output"):
        width = int(argument["type"][1:]) // 8
        return "buffer", width * math.prod(int(sizes.get(extent, extent)) for extent in argument["shape"])
    return ("size", sizes[argument["name"]]) if argument["role"] == "size" else ("scalar", argument["value"])


def in_fresh_process(folder, way, plan):
    command = [sys.executable, __file__, way, folder, json.dumps(plan)]
    return subprocess.run(command, capture_output=True).returncode == 0


def judge_with_nvcc(source, plan):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "solution.cu").write_text(source)
        architecture = "-arch=native" if HAS_GPU else "-arch=sm_120"
        command = [
            NVCC,
            *FLAGS,
            architecture,
            "-shared",
            "-Xcompiler",
            "-fPIC",
            "solution.cu",
            "-o",
            "solution.so",
        ]
        built = subprocess.run(command, cwd=folder, capture_output=True).returncode == 0
        return built and (not HAS_GPU or in_fresh_process(folder, "nvcc", plan))


def judge_with_load_inline(source, plan):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "solution.cu").write_text(source)
        return in_fresh_process(folder, "load_inline", plan)


def build_extension(folder):
    from torch.utils.cpp_extension import load_inline

    source = Path(folder, "solution.cu").read_text()
    flags = [*FLAGS, "-U__CUDA_NO_HALF_OPERATORS__", "-U__CUDA_NO_HALF_CONVERSIONS__"]
    return load_inline("solution", "", source, [], extra_cuda_cflags=flags, build_directory=folder).__file__


def call_all(library, plan):
    """Gives the driver's status at the end."""
    driver = ctypes.CDLL("libcuda.so.1")
    context = ctypes.c_void_p()
    driver.cuInit(0)
    driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    driver.cuCtxSetCurrent(context)
    solve = ctypes.CDLL(library).solve
    buffers = {}
    for position, (kind, _) in enumerate(plan[0]):
        if kind == "buffer":
            size = ctypes.c_size_t(max(call[position][1] for call in plan))
            buffers[position] = ctypes.c_void_p()
            driver.cuMemAlloc_v2(ctypes.byref(buffers[position]), size)
            driver.cuMemsetD8_v2(buffers[position], 0, size)
    for call in plan:
        numbers = [ctypes.c_float(value) if kind == "scalar" else value for kind, value in call]
        solve(*(buffers.get(position, number) for position, number in enumerate(numbers)))
        if status := driver.cuCtxSynchronize():
            return status
    return 0


@functools.cache
def nvrtc():
    return ctypes.CDLL(str(next(TOOLKIT.glob("lib*/libnvrtc.so.*"))))


def compile_kernels(source):
    """To a cubin, with no launcher and no header but CUDA's own: less than any judge must do."""
    kernels = re.split(r'extern "C"', source)[0]
    kernels = re.sub(r"#include <(?!cuda_fp16|mma|cooperative|cub/).*", "", kernels)
    options = [
        "--no-cache",
        "-default-device",
        "-arch=sm_120a",
        f"-I{TOOLKIT}/include",
        f"-I{TOOLKIT}/include/cccl",
    ]
    program = ctypes.c_void_p()
    nvrtc().nvrtcCreateProgram(ctypes.byref(program), kernels.encode(), b"solution.cu", 0, None, None)
    nvrtc().nvrtcCompileProgram(
        program, len(options), (ctypes.c_char_p * len(options))(*map(str.encode, options))
    )
    nvrtc().nvrtcDestroyProgram(ctypes.byref(program))


def bare_nvrtc_seconds(sources, cores):
    with ProcessPoolExecutor(cores, initializer=compile_kernels, initargs=("",)) as pool:
        list(pool.map(time.sleep, [0.5] * cores))
        start = time.perf_counter()
        list(pool.map(compile_kernels, sources))
        return time.perf_counter() - start


if __name__ == "__main__":
    way, folder, plan = sys.argv[1:]
    sys.exit(
        bool(
            call_all(f"{folder}/solution.so" if way == "nvcc" else build_extension(folder), json.loads(plan))
        )
    )
