"""The CUDA runtime of CuTe DSL, replaced. Its host code is compiled and runs here, and each launch goes to
the judge with the kernel's PTX, as Triton's do."""

import ctypes
import functools
import os
import re
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import torch

from .cute_addresses import Addresses, Exported
from .faults import Gap
from .kernels import Kernels, Module
from .launch import Kernel, Launch, assemble, find_kernel
from .link import Message
from .pretence import guise

NEWEST_PTX = (9, 0)
CONFIGURATION, ATTRIBUTE = struct.Struct("3I3IQPPI"), struct.Struct("I4x3I52x")
COOPERATIVE, CLUSTER = 2, 4  # Of cudaLaunchAttributeID.
SM_COUNT, MOST_SHARED_BYTES = 16, 97  # Of cudaDeviceAttr.
Callback = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_size_t] * 3)


def shape_of(configuration: int) -> Message:
    *sides, shared_bytes, _stream, attributes, count = CONFIGURATION.unpack(
        ctypes.string_at(configuration, CONFIGURATION.size)
    )
    listed = ATTRIBUTE.iter_unpack(ctypes.string_at(attributes, count * ATTRIBUTE.size))
    given = {kind: values for kind, *values in listed}
    return {
        "grid": sides[:3],
        "block": sides[3:],
        "cluster": given.get(CLUSTER, [1, 1, 1]),
        "shared_bytes": shared_bytes,
        "cooperative": bool(given.get(COOPERATIVE, [0])[0]),
    }


class Runtime:
    """Nothing can be raised through the compiled host code, so its launches wait until it has returned."""

    def __init__(self, kernels: Kernels) -> None:
        self.kernels, self.addresses = kernels, Addresses()
        self.waiting: list[tuple[Launch, Message]] = []
        self.failure: BaseException | None = None
        self.handles: list[Kernel] = []
        self.callbacks: list[Any] = []

    def link(self, engine: Any, names: list[str], ptx: str) -> None:
        module = functools.cache(lambda: self._assemble(ptx))
        served: dict[str, Callable[..., None]] = {
            "_cudaLibraryGetKernel": lambda to, _, name: self._find_kernel(module(), ptx, to, name),
            "_cudaDeviceGetAttribute": self._tell_attribute,
            "_cudaLaunchKernelEx": self._note_launch,
            "_cudaGetDevice": lambda to, *_: give(to, 0),
            "_cuKernelGetAttribute": lambda to, *_: give(to, 0),
            "_cudaOccupancyMaxActiveBlocksPerMultiprocessor": lambda to, *_: give(to, 1),
            "_cudaLibraryLoadData": lambda to, *_: give(to, 1, ctypes.c_size_t),
            "_cudaFuncSetAttribute": lambda *_: None,
            "_cudaKernelSetAttributeForDevice": lambda *_: None,
        }
        for name in names:
            function = served.get(name, functools.partial(refuse, f"the runtime's {name.lstrip('_')}"))
            self.callbacks.append(Callback(functools.partial(self._guarded, function)))
            engine.raw_register_runtime(name, ctypes.cast(self.callbacks[-1], ctypes.c_void_p))

    def around(self, host_code: Callable[..., Any]) -> Callable[..., Any]:
        def run(*args: Any) -> Any:
            try:
                result = host_code(*args)
            finally:
                waiting, failure = self.waiting, self.failure
                self.waiting, self.failure = [], None
                if failure:
                    raise failure
            for launch, shape in waiting:
                launch.run(self.kernels, shape)
                self.addresses.held.clear()
            return result

        return run

    def _guarded(self, function: Callable[..., None], *arguments: int) -> int:
        try:
            function(*arguments)
        except BaseException as error:
            self.failure = self.failure or error
        return int(self.failure is not None)

    def _assemble(self, ptx: str) -> Module:
        if tuple(map(int, re.findall(r"\.version (\d+)\.(\d+)", ptx)[0])) > NEWEST_PTX:
            refuse("PTX that is newer than CUDA 13.0")
        return assemble(self.kernels, ptx)

    def _find_kernel(self, module: Module, ptx: str, to: int, name: int) -> None:
        self.handles.append(find_kernel(module, ptx, ctypes.string_at(name).decode()))
        give(to, len(self.handles), ctypes.c_size_t)

    def _tell_attribute(self, to: int, attribute: int, _device: int) -> None:
        known = {SM_COUNT: self.kernels.sm_count, MOST_SHARED_BYTES: self.kernels.most_shared_bytes}
        attribute = ctypes.c_int(attribute).value
        if attribute not in known:
            refuse(f"the device's attribute {attribute}")
        give(to, known[attribute])

    def _note_launch(self, configuration: int, handle: int, arguments: int) -> None:
        launch = Launch(self.handles[handle - 1])
        values = ctypes.cast(arguments, ctypes.POINTER(ctypes.c_void_p))
        for number, parameter in enumerate(launch.kernel.parameters):
            launch.put(parameter.start, ctypes.string_at(values[number], parameter.size))
            self.addresses.relocate(launch, parameter)
        self.waiting.append((launch, shape_of(configuration)))


def give(to: int, value: int, kind: Any = ctypes.c_int) -> None:
    kind.from_address(to).value = value


def refuse(what: str, *_: object) -> NoReturn:
    raise Gap(f"the response uses CuTe DSL with {what}, which kassay lacks")


def stand_in_for_engine(runtime: Runtime) -> None:
    from cutlass._mlir.execution_engine import ExecutionEngine
    from cutlass.base_dsl import compiler, jit_executor
    from cutlass.cutlass_dsl import CuTeDSL, cuda_jit_executor

    def jit(_compiler: Any, module: Any, opt_level: int = 2, _libraries: Any = ()) -> Any:
        engine = ExecutionEngine(module, opt_level=opt_level)
        dumped = Path(CuTeDSL._get_dsl().compile_options.full_ptx_path or "")
        ptx = dumped.read_text().rstrip("\0") if dumped.is_file() else ""
        runtime.link(engine, re.findall(r"llvm\.func @(_cu\w+|cuda_dialect_\w+)\(", str(module)), ptx)
        return engine

    compiler.Compiler.jit = jit
    compiler.CompileOptions.enable_tvm_ffi = property(
        lambda options: options.options[compiler.EnableTVMFFI].value and refuse("TVM-FFI")
    )
    executor, function = jit_executor.JitExecutor, cuda_jit_executor.CudaDialectJitCompiledFunction
    executor.run_compiled_program = runtime.around(executor.run_compiled_program)
    function._load_cuda_library = runtime.around(function._load_cuda_library)
    function.num_devices = 1
    cuda_jit_executor.CudaDialectJitModule.unload = lambda _: None


def stand_in_for_tensors(addresses: Addresses) -> None:
    from cutlass.cute.runtime import _Tensor

    construct = _Tensor.__init__

    def from_dlpack(self: Any, tensor: Any, *args: Any, enable_tvm_ffi: bool = False, **kwargs: Any) -> None:
        if enable_tvm_ffi or not isinstance(tensor, torch.Tensor):
            refuse("TVM-FFI" if enable_tvm_ffi else "tensors that are not PyTorch's")
        self.exported = Exported(tensor, addresses.of(tensor))
        construct(self, self.exported, *args, **kwargs)

    _Tensor.__init__ = from_dlpack
    torch.Tensor.data_ptr = guise(torch.Tensor.data_ptr, addresses.of)


def stand_in(kernels: Kernels, capability: int) -> None:
    """CuTe DSL reads its settings as it is imported. That takes seconds, so only its own responses wait."""
    os.environ.update(
        CUTE_DSL_ARCH=f"sm_{capability}{'a' if capability >= 90 else ''}",
        CUTE_DSL_KEEP="ptx",
        CUTE_DSL_LINEINFO="1",
        CUTE_DSL_DISABLE_FILE_CACHING="1",
    )
    from cutlass.utils import HardwareInfo

    runtime = Runtime(kernels)
    stand_in_for_engine(runtime)
    stand_in_for_tensors(runtime.addresses)
    HardwareInfo.__init__ = lambda *_, **__: None
    HardwareInfo.get_device_multiprocessor_count = lambda _: kernels.sm_count
    HardwareInfo.get_max_active_clusters = lambda _, cluster_size, *__, **___: (
        kernels.sm_count // cluster_size
    )
