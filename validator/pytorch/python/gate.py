"""Holds the card's work back until Python has queued all of it, however long the scheduler makes that."""

import ctypes

import torch

KERNEL = b"await_ticket"  # In kernels/harness/harness.cu.


class Gate:
    def __init__(self, harness: bytes) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.pinned = torch.zeros(1, dtype=torch.int64, device="cpu", pin_memory=True)
        self.posted = ctypes.c_uint64.from_address(self.pinned.data_ptr())
        self.ticket = 0
        module, self.kernel = ctypes.c_void_p(), ctypes.c_void_p()
        check(self.driver.cuModuleLoadData(ctypes.byref(module), harness))
        check(self.driver.cuModuleGetFunction(ctypes.byref(self.kernel), module, KERNEL))

    def shut(self, most_ms: float) -> None:
        """On the default stream."""
        self.ticket += 1
        values = (ctypes.c_uint64 * 3)(ctypes.addressof(self.posted), self.ticket, int(1e6 * most_ms))
        arguments = (ctypes.c_void_p * 3)(*(ctypes.addressof(values) + 8 * at for at in range(3)))
        one_thread = (1, 1, 1)
        check(self.driver.cuLaunchKernel(self.kernel, *one_thread, *one_thread, 0, None, arguments, None))

    def open(self) -> None:
        self.posted.value = self.ticket


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"the driver gives error {status} for the timing's gate")
