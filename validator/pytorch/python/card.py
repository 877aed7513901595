"""A GPU: its clock, and the driver's calls that run a launcher's work in PyTorch's own context."""

import ctypes
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

import torch

from .link import Message

# The driver's numbers.
CLOCK_KHZ, MEMORY_CLOCK_KHZ, MEMORY_BUS_BITS = 13, 36, 37
MOST_DYNAMIC_SHARED_BYTES = 8
PARAMETER_END, PARAMETER_BUFFER, PARAMETER_SIZE = 0, 1, 2


class Card:
    """It keeps time through the driver, so that no patch of PyTorch's timers reaches it."""

    def __init__(self) -> None:
        self.place = torch.device("cuda", 0)
        self.properties = torch.cuda.get_device_properties(0)
        self.flush = torch.zeros(self.properties.L2_cache_size // 2, device=self.place)
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.context = c_void_p()
        self._call("cuCtxGetCurrent", byref(self.context))
        self.started, self.ended = self.new_event(), self.new_event()
        self.clock_khz = self._attribute(CLOCK_KHZ)
        self.was_live = False
        self._load_libraries()

    def _load_libraries(self) -> None:
        """While the worker is still a spare."""
        square = torch.ones(1, 8, 8, 8, device=self.place)
        torch.nn.functional.conv2d(square @ square, square)
        torch.cuda.synchronize()

    def _call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self.driver, name)(*arguments):
            text = ctypes.c_char_p()
            self.driver.cuGetErrorString(status, byref(text))
            raise RuntimeError(f"CUDA error: {(text.value or b'unknown').decode()}")

    def _attribute(self, number: int) -> int:
        value = c_int()
        self._call("cuDeviceGetAttribute", byref(value), number, 0)
        return value.value

    def _stream(self) -> c_void_p:
        self._call("cuCtxSetCurrent", self.context)
        return c_void_p(torch._C._cuda_getCurrentRawStream(0))

    def facts(self) -> Message:
        bytes_per_s = 2e3 * self._attribute(MEMORY_CLOCK_KHZ) * self._attribute(MEMORY_BUS_BITS) / 8
        return {"sm_count": self.properties.multi_processor_count, "bytes_per_s": bytes_per_s or None}

    def new_event(self) -> c_void_p:
        event = c_void_p()
        self._call("cuEventCreate", byref(event), 0)
        return event

    def record(self, event: c_void_p) -> c_void_p:
        self._call("cuEventRecord", event, self._stream())
        return event

    def ms_between(self, start: c_void_p, end: c_void_p) -> float:
        ms = ctypes.c_float()
        self._call("cuEventElapsedTime", byref(ms), start, end)
        return ms.value

    def hold(self, ms: float) -> None:
        torch.cuda.set_stream(torch.cuda.default_stream())
        if ms > 0:
            torch._C._cuda_sleep(int(ms * self.clock_khz))

    def start_clock(self, flushes: bool) -> None:
        if flushes:
            self.flush.sum()
        self.record(self.started)

    def stop_clock(self) -> None:
        torch.cuda.set_stream(torch.cuda.default_stream())
        self.was_live = self.driver.cuEventQuery(self.started) == 0
        self.record(self.ended)

    def read_clock(self) -> Message:
        self._call("cuCtxSynchronize")
        return {"ms": self.ms_between(self.started, self.ended), "was_live": self.was_live}

    def read(self, address: int, size: int) -> bytes:
        data = ctypes.create_string_buffer(size)
        self._call("cuMemcpyDtoHAsync_v2", data, c_uint64(address), c_size_t(size), self._stream())
        self._call("cuStreamSynchronize", self._stream())
        return data.raw

    def write(self, address: int, data: bytes) -> None:
        self._call("cuMemcpyHtoDAsync_v2", c_uint64(address), data, c_size_t(len(data)), self._stream())

    def copy(self, to: int, source: int, size: int) -> None:
        self._call("cuMemcpyDtoDAsync_v2", c_uint64(to), c_uint64(source), c_size_t(size), self._stream())

    def fill(self, address: int, pattern: int, width: int, count: int) -> None:
        value = ctypes.c_uint(pattern & (1 << 8 * width) - 1)
        self._call(f"cuMemsetD{8 * width}Async", c_uint64(address), value, c_size_t(count), self._stream())

    def load(self, cubin: bytes) -> c_void_p:
        module = c_void_p()
        self._call("cuCtxSetCurrent", self.context)
        self._call("cuModuleLoadData", byref(module), cubin)
        return module

    def find_variable(self, module: c_void_p, symbol: str) -> int:
        """0 when the module lacks it."""
        address = c_uint64()
        self.driver.cuModuleGetGlobal_v2(byref(address), None, module, symbol.encode())
        return address.value

    def launch(self, module: c_void_p, launch: Message, parameters: bytes) -> None:
        stream, function, shared_bytes = self._stream(), c_void_p(), launch["size"]
        self._call("cuModuleGetFunction", byref(function), module, launch["symbol"].encode())
        if shared_bytes > 0:
            self._call("cuFuncSetAttribute", function, MOST_DYNAMIC_SHARED_BYTES, shared_bytes)
        buffer, size = ctypes.create_string_buffer(parameters), c_size_t(len(parameters))
        packed = (c_void_p * 5)(
            PARAMETER_BUFFER, ctypes.addressof(buffer), PARAMETER_SIZE, ctypes.addressof(size), PARAMETER_END
        )
        extra = packed if parameters else None
        self._call("cuLaunchKernel", function, *launch["extents"], shared_bytes, stream, None, extra)
