"""Triton's driver, replaced. Triton compiles for the target and stops at PTX, which then goes the way of an
extension's kernels: through our assembler, the checks of the target, and either engine."""

import inspect
import math
import os
import struct
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia import compiler, driver
from triton.runtime import _allocation, cache

from .faults import Gap
from .kernels import Kernels
from .launch import Kernel, Launch, Parameter, TensorMap, assemble, find_kernel
from .tensors import unwatched

CUDA_VERSION = "13.0"
MOST_THREADS = 1024
PROMOTION_128_BYTES = 2
REAL_TYPES = {"fp16": torch.float16, "bf16": torch.bfloat16}

cache.triton_key()  # It hashes the whole library, which is better done once, before any fork.


def leaves(kinds: Iterable[Any], values: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    """The arguments that are not constants, with their tuples opened."""
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(kind, tuple):
            yield from leaves(kind, value)
        elif kind != "constexpr":
            yield kind, value


def expanded(descriptor: Any, details: Any) -> list[Any]:
    """A tensor map and its sizes. For a card without them, it is a pointer and more numbers."""
    if details and details.get("is_im2col"):
        raise Gap("a Triton kernel with an im2col descriptor")
    extra = len(inspect.signature(driver.make_tensordesc_arg).parameters) - 2
    return list(driver.make_tensordesc_arg(descriptor, details, *[None] * extra))


def packed_number(kind: str, value: Any, size: int) -> bytes:
    if kind in ("fp32", "f32", "fp64"):
        return struct.pack("d" if size == 8 else "f", value)
    if kind in REAL_TYPES:
        with unwatched():
            value = torch.tensor(value, dtype=REAL_TYPES[kind]).view(torch.int16).item()
    return (int(value) % (1 << 8 * size)).to_bytes(size, "little")


def put_argument(launch: Launch, place: Parameter, kind: str, value: Any, base: Any = None) -> None:
    within, value = (value, base) if isinstance(value, TensorMap) else (None, value)
    value = value.base if isinstance(value, triton.TensorWrapper) else value
    if isinstance(value, torch.Tensor):
        launch.put_pointer(place.start, value, value.storage_offset() * value.element_size(), within)
    elif kind.startswith("*") and value is not None:
        raise Gap("a Triton kernel with a pointer that is no tensor")
    elif value is not None:
        launch.put(place.start, packed_number(kind, value, place.size))


class Launcher:
    def __init__(self, kernels: Kernels, source: Any, metadata: Any) -> None:
        self.kernels, self.kinds, self.metadata = kernels, list(source.signature.values()), metadata

    def __call__(self, x: int, y: int, z: int, stream: int, kernel: Kernel, *rest: Any) -> None:
        metadata = self.metadata
        grid = [int(x) * metadata.num_ctas, int(y), int(z)]
        if 0 in grid:
            self.kernels.real.launches += 1  # These data leave the kernel nothing to do.
            return
        launch, places = Launch(kernel), iter(kernel.parameters)
        maps = iter(metadata.tensordesc_meta or [])
        for kind, value in leaves(self.kinds, rest[len(rest) - len(self.kinds) :]):
            if kind.startswith("tensordesc"):
                for part in expanded(value, next(maps, None)):
                    put_argument(launch, next(places), kind, part, value.base)
            else:
                put_argument(launch, next(places), kind, value)
        if size := math.prod(grid) * metadata.global_scratch_size:  # For the maps that the kernel makes.
            scratch = _allocation._allocator.get()(size, metadata.global_scratch_align, stream)
            put_argument(launch, next(places), "*i8", scratch)
        shape = {
            "grid": grid,
            "block": [32 * metadata.num_warps, 1, 1],
            "cluster": [metadata.num_ctas, 1, 1],
            "shared_bytes": metadata.shared,
            "cooperative": bool(metadata.launch_cooperative_grid),
        }
        launch.run(self.kernels, shape)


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

    def load_binary(self, name: str, ptx: bytes, *_: int) -> tuple[Kernel, Kernel, int, int, int]:
        kernel = find_kernel(assemble(self.kernels, ptx.decode()), ptx.decode(), name)
        return kernel, kernel, 0, 0, MOST_THREADS

    def unload_module(self, _kernel: Kernel) -> None:
        pass

    def fill_tma_descriptor(
        self, _address: int, swizzle: int, width: int, kind: int, *rest: Any
    ) -> TensorMap:
        """Triton's dimensions come outermost first."""
        box, sizes, strides, fills_nan = rest
        return TensorMap(
            sizes=sizes[::-1],
            strides=[width * stride for stride in strides[-2::-1]],
            box=box[::-1],
            steps=[1] * len(box),
            type=kind,
            swizzle=swizzle,
            promotion=PROMOTION_128_BYTES,
            fills_nan=fills_nan,
        )

    fill_tma_descriptor_tiled = fill_tma_descriptor  # Its name from Triton 3.7 on.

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


def stand_in(kernels: Kernels, capability: int) -> None:
    os.environ["TRITON_CACHE_DIR"] = os.path.abspath("triton")
    compiler.get_ptxas = lambda *_: types.SimpleNamespace(version=CUDA_VERSION)
    compiler.get_ptxas_version = lambda *_: CUDA_VERSION
    compiler.CUDABackend.make_cubin = lambda _backend, ptx, *_: ptx.encode()
    triton.runtime.driver.set_active(Driver(kernels, capability))
