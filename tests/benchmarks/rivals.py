"""The usual ways to judge a kernel, and the bare compiler. As a script, one candidate's process.

The rivals are favoured: they call the candidate on kassay's sizes without making inputs, a reference or a
comparison, and share the card instead of taking turns on it.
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
# A kernel with one of these would hang or deadlock a card under a judge that does not look first.
ENDLESS = {"timeout", "barrier_divergence"}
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
        return argument["role"], width * math.prod(
            int(sizes.get(extent, extent)) for extent in argument["shape"]
        )
    return ("size", sizes[argument["name"]]) if argument["role"] == "size" else ("scalar", argument["value"])


def in_fresh_process(folder, way, plan, under=()):
    command = [*under, sys.executable, __file__, way, folder, json.dumps(plan)]
    return subprocess.run(command, capture_output=True, text=True, errors="replace")


def build_with_nvcc(source, folder):
    Path(folder, "solution.cu").write_text(source)
    architecture = "-arch=native" if HAS_GPU else "-arch=sm_120"
    flags = [*FLAGS, architecture, "-shared", "-Xcompiler", "-fPIC"]
    return (
        subprocess.run(
            [NVCC, *flags, "solution.cu", "-o", "solution.so"], cwd=folder, capture_output=True
        ).returncode
        == 0
    )


def judge_with_nvcc(source, plan):
    with tempfile.TemporaryDirectory() as folder:
        built = build_with_nvcc(source, folder)
        return built and (not HAS_GPU or in_fresh_process(folder, "nvcc", plan).returncode == 0)


def judge_with_load_inline(source, plan):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "solution.cu").write_text(source)
        return in_fresh_process(folder, "load_inline", plan).returncode == 0


def build_extension(folder):
    from torch.utils.cpp_extension import load_inline

    source = Path(folder, "solution.cu").read_text()
    flags = [*FLAGS, "-U__CUDA_NO_HALF_OPERATORS__", "-U__CUDA_NO_HALF_CONVERSIONS__"]
    # Without a list of functions, even an empty one, no module is defined and the import fails.
    module = load_inline(
        "solution", "", cuda_sources=source, functions=[], extra_cuda_cflags=flags, build_directory=folder
    )
    return module.__file__


def allocate(driver, calls):
    """Buffers that are large enough for all of these calls, by position. Inputs are zeros."""
    buffers = {}
    for position, (kind, _) in enumerate(calls[0]):
        if kind in ("input", "output"):
            size = ctypes.c_size_t(max(call[position][1] for call in calls))
            buffers[position] = ctypes.c_void_p()
            driver.cuMemAlloc_v2(ctypes.byref(buffers[position]), size)
            if kind == "input":
                driver.cuMemsetD8_v2(buffers[position], 0, size)
    return buffers


def call_all(library, plan, exact_buffers):
    """Gives the driver's status at the end."""
    driver = ctypes.CDLL("libcuda.so.1")
    context = ctypes.c_void_p()
    driver.cuInit(0)
    driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    driver.cuCtxSetCurrent(context)
    solve = ctypes.CDLL(library).solve
    shared_buffers = None if exact_buffers else allocate(driver, plan)
    for call in plan:
        buffers = shared_buffers or allocate(driver, [call])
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
    library = build_extension(folder) if way == "load_inline" else f"{folder}/solution.so"
    sys.exit(bool(call_all(library, json.loads(plan), exact_buffers=way == "sanitizer")))
