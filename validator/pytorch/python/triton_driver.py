"""Triton's driver, replaced. Triton compiles for the target and stops at PTX, which then goes the way of an
extension's kernels: through our assembler, the checks of the target, and either engine."""

import os
import re
import struct
import types
from collections.abc import Callable
from typing import Any

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia import compiler
from triton.runtime import cache

from .faults import RESPONSE_MODULE, Gap
from .kernels import Arguments, Kernels, Module

CUDA_VERSION = "13.0"
SOURCE_FILE = "solution.cu"  # PTX_SOURCE_FILE, whose lines findings give.
MOST_THREADS = 1024
FORMATS = {
    **{"i1": "b", "i8": "b", "i16": "h", "i32": "i", "i64": "q", "fp16": "e", "fp32": "f", "fp64": "d"},
    **{"u1": "B", "u8": "B", "u16": "H", "u32": "I", "u64": "Q"},
}

cache.triton_key()  # It hashes the whole library, which is better done once, before any fork.


def pack_pointer(tensor: torch.Tensor) -> bytes:
    """Its offset in its storage. The judge adds where it has put that."""
    return struct.pack("Q", tensor.storage_offset() * tensor.element_size())


class Launcher:
    def __init__(self, kernels: Kernels, source: Any, metadata: Any) -> None:
        self.kernels, self.types, self.metadata = kernels, list(source.signature.values()), metadata
        if metadata.num_ctas > 1 or metadata.launch_cooperative_grid or metadata.global_scratch_size:
            raise Gap("a Triton kernel with clusters, a cooperative grid or tensor descriptors")

    def __call__(self, x: int, y: int, z: int, _stream: int, module: Module, *rest: Any) -> None:
        if x * y * z == 0:
            return
        arguments = Arguments()
        parameters, pointers = bytearray(), []
        for kind, value in zip(self.types, rest[len(rest) - len(self.types) :], strict=True):
            if kind == "constexpr":
                continue
            is_pointer = isinstance(value, torch.Tensor)
            if not is_pointer and kind not in FORMATS:
                raise Gap(f"a Triton kernel with a parameter of type {kind}")
            packed = pack_pointer(value) if is_pointer else struct.pack(FORMATS[kind], value)
            parameters += bytes(-len(parameters) % len(packed))
            if is_pointer:
                pointers.append({"offset": len(parameters), "storage": arguments.storage_of(value)})
            parameters += packed
        metadata = self.metadata
        shape = {
            "grid": [int(x), int(y), int(z)],
            "threads": 32 * metadata.num_warps,
            "shared_bytes": metadata.shared,
        }
        request = {"function": metadata.name, "pointers": pointers, **shape}
        self.kernels.call(module, "launch", request, arguments, bytes(parameters))


class Driver:
    def __init__(self, kernels: Kernels, capability: int) -> None:
        self.kernels, self.capability = kernels, capability
        self.utils = self

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("cuda", self.capability, 32)

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, _device: int) -> int:
        return 0

    def get_active_torch_device(self) -> torch.device:
        return torch.device("cuda", 0)

    def get_device_properties(self, _device: int) -> dict[str, int]:
        limits = {"max_shared_mem": self.kernels.most_shared_bytes, "max_num_regs": 65536, "warpSize": 32}
        return {"multiprocessor_count": self.kernels.sm_count, **limits}

    def launcher_cls(self, source: Any, metadata: Any) -> Launcher:
        return Launcher(self.kernels, source, metadata)

    def load_binary(self, _name: str, ptx: bytes, *_: int) -> tuple[Module, Module, int, int, int]:
        module = Module(self.kernels.link.ask("assemble", {}, ptx)[0]["module"], uses_current_stream=True)
        return module, module, 0, 0, MOST_THREADS

    def get_benchmarker(self) -> Callable[..., list[float]]:
        return self.time_configuration

    def time_configuration(self, launch: Callable[[], None], **_: Any) -> list[float]:
        """For the autotuner. Without a card they all tie, and the first that fits the target wins."""
        self.kernels.is_tuning = True
        try:
            launch()
        finally:
            self.kernels.is_tuning = False
        return [self.kernels.last_ms] * 3


def keep_ptx(_backend: Any, ptx: str, *_: Any) -> bytes:
    """In place of the assembler. Of the debugging data it keeps the lines, and no path of ours."""
    ptx = re.sub(r'(\.file\s+\d+ ")[^"]*/', r"\1", ptx).replace(f'"{RESPONSE_MODULE}.py"', f'"{SOURCE_FILE}"')
    return re.sub(r"\n\s*\.section\s+\.debug\w+\s*\{.*?\}", "", ptx, flags=re.DOTALL).encode()


def stand_in(kernels: Kernels, capability: int) -> None:
    os.environ["TRITON_CACHE_DIR"] = os.path.abspath("triton")
    compiler.get_ptxas = lambda *_: types.SimpleNamespace(version=CUDA_VERSION)
    compiler.get_ptxas_version = lambda *_: CUDA_VERSION
    compiler.CUDABackend.make_cubin = keep_ptx
    triton.runtime.driver.set_active(Driver(kernels, capability))
