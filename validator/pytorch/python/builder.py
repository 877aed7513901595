"""A real build, by PyTorch and nvcc. It is the only worker that may start programs, and it has no card."""

import os
import re
from pathlib import Path

import torch.utils.cpp_extension as real

from .faults import Fault, Gap, answer_for
from .link import Message

WRAPPED = (
    "__cudaLaunchKernel cudaLaunchKernel cudaLaunchCooperativeKernel cudaLaunchKernelExC "
    "cudaMalloc cudaMallocManaged cudaMallocAsync"
)
ADDITIONS = ("watch_launches.inc", "old_dispatch.inc")
FIRST_ERROR = re.compile(r"(cuda\.cu|main\.cpp)[(:](\d+)[):][\d:]* error: (.*)")


def architecture(target: str) -> str:
    """From sm_120a to 12.0, and from sm_90a to 9.0a, which are among those that PyTorch knows."""
    digits = target.removeprefix("sm_").removesuffix("a")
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


def build(request: Message, targets: list[str]) -> tuple[Message, bytes]:
    os.environ["TORCH_CUDA_ARCH_LIST"] = ";".join(sorted({architecture(target) for target in targets}))
    folder = Path.cwd()
    watcher, old_dispatch = (Path(__file__).with_name(name).read_text() for name in ADDITIONS)
    cuda_flags = [flag for flag in request["extra_cuda_cflags"] if not re.search("arch|gencode", flag)]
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
