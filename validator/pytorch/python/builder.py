"""A real build, by PyTorch and nvcc. It is the only worker that may start programs, and it has no card."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import torch.utils.cpp_extension as real

from .faults import Fault, Gap, answer_for
from .link import Message

TOOLKIT = os.environ["CUDA_HOME"]
WRAPPED = (
    "__cudaLaunchKernel cudaLaunchKernel cudaLaunchCooperativeKernel cudaLaunchKernelExC "
    "cudaMalloc cudaMallocManaged cudaMallocAsync"
)
ADDITIONS = ("watch_launches.inc", "old_dispatch.inc")
HEADER_FOLDERS = ("ATen", "THC", "c10", "pybind11", "torch")
# A PyTorch for the CPU has all of the headers but one, which the last definition does without.
CHECK_OPTIONS = """-ptx cuda.cu -w --expt-relaxed-constexpr --extended-lambda --pre-include=torch/extension.h
    -DTORCH_EXTENSION_NAME=extension -DC10_CUDA_NO_CMAKE_CONFIGURE_FILE"""
FIRST_ERROR = re.compile(r"(cuda\.cu|main\.cpp)[(:](\d+)[):][\d:]* error: (.*)")


def architecture(target: str) -> str:
    """From sm_120a to 12.0, and from sm_90a to 9.0a, which are among those that PyTorch knows."""
    digits = target.removeprefix("sm_").rstrip("af")
    return f"{digits[:-1]}.{digits[-1]}{'a' if target.endswith('a') else ''}"


def answer_for_failure(log: str) -> Message:
    if found := FIRST_ERROR.search(log):
        answer = answer_for(Fault("compile_error", found[3][:600]), False)
        if found[1] == "cuda.cu":
            answer["findings"][0]["line"] = int(found[2])
        return answer
    if found := re.search(
        r"undefined symbol: \S+|multiple definition of .*|does not define module export", log
    ):
        return answer_for(Fault("compile_error", f"the extension does not load: {found[0][:600]}"), False)
    found = re.search(r"fatal error: .*", log)
    cause = found[0] if found else "it needs ninja, g++ and a full CUDA toolkit"
    return answer_for(
        Gap(f"the extension needs a real build, which failed: {cause}", "unsupported_library"), False
    )


def mentions(folders: list[str], name: str) -> bool:
    paths = (Path(folder, part) for folder in folders for part in HEADER_FOLDERS)
    parts = [str(path) for path in paths if path.is_dir()]
    search = ["grep", "--recursive", "--quiet", "--word-regexp", "--fixed-strings", "-e", name, *parts]
    return not parts or subprocess.run(search).returncode != 1


def check(doubt: Message) -> Message:
    """Whether a source that the stand-in headers refuse compiles with the real ones."""
    folders = real.include_paths()
    if doubt["name"] and not mentions(folders, doubt["name"]):
        return {"lacks_name": True}
    Path("cuda.cu").write_text(Path(__file__).with_name("old_dispatch.inc").read_text() + doubt["source"])
    command = [
        f"{TOOLKIT}/bin/nvcc",
        *CHECK_OPTIONS.split(),
        f"-arch={doubt['target']}",
        *(f"-I{folder}" for folder in (*folders, sysconfig.get_path("include"))),
        *doubt["options"],
    ]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return answer_for_failure(done.stderr) if FIRST_ERROR.search(done.stderr) else {}


def build(request: Message, targets: list[str]) -> tuple[Message, bytes]:
    os.environ["TORCH_CUDA_ARCH_LIST"] = ";".join(sorted({architecture(target) for target in targets}))
    folder = Path.cwd()
    watcher, old_dispatch = (Path(__file__).with_name(name).read_text() for name in ADDITIONS)
    cuda_flags = [
        flag for flag in request["extra_cuda_cflags"] if not re.search("arch|code|^(sm|compute)_", flag)
    ]
    try:
        real.load_inline(
            request["name"],
            [request["cpp_sources"], watcher],
            old_dispatch + request["cuda_sources"],
            functions=request["functions"] if request["has_functions"] else None,
            extra_cflags=["-fsigned-char", *request["extra_cflags"]],
            extra_cuda_cflags=["-Xcompiler=-fsigned-char", *cuda_flags],
            extra_ldflags=request["extra_ldflags"] + [f"-Wl,--wrap={name}" for name in WRAPPED.split()],
            build_directory=str(folder),
            with_cuda=True,
            is_python_module=request["is_python_module"],
        )
    except Exception as error:
        return answer_for_failure(str(error).replace(f"{folder}/", "")), b""
    return {}, (folder / f"{request['name']}.so").read_bytes()
