"""The nursery. It imports PyTorch once, and hands itself to C, which forks and confines each worker."""

import contextlib
import ctypes
import functools
import gc
import importlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from unittest import mock

from .link import Link, Message
from .paths import readable_paths

Work = ctypes.PYFUNCTYPE(None, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_char_p)


class Nursery:
    """validator/pytorch/nursery/, loaded from memory, since the temporary folder may not allow code."""

    def __init__(self) -> None:
        ctypes.CDLL("libseccomp.so.2", mode=ctypes.RTLD_GLOBAL)
        with open(ctypes.CDLL(None).memfd_create(b"nursery", 0), "wb", buffering=0) as copy:
            copy.write(Path(__file__).with_name("nursery.so").read_bytes())
            self.library = ctypes.PyDLL(f"/proc/self/fd/{copy.fileno()}")
        self.library.kassay_confine_calls.restype = ctypes.c_char_p
        self.library.kassay_map_window.restype = ctypes.c_uint64

    def serve(self, folder: str, paths: list[str], start: Callable[..., None]) -> None:
        listed = (ctypes.c_char_p * (len(paths) + 1))(*map(os.fsencode, paths))
        self.library.kassay_serve(os.fsencode(folder), listed, Work(functools.partial(work, start)))

    def confine(self, is_builder: bool) -> None:
        if fault := self.library.kassay_confine_calls(is_builder):
            raise RuntimeError(fault.decode())
        scratch, path = os.getcwd(), f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin"
        os.environ.clear()
        os.environ.update({"HOME": scratch, "TMPDIR": scratch, "USER": "kassay", "PATH": path})

    def map_window(self, socket: int, size: int) -> int:
        return int(self.library.kassay_map_window(socket, ctypes.c_size_t(size)))

    def unmap_window(self, address: int, size: int) -> None:
        self.library.kassay_unmap_window(ctypes.c_uint64(address), ctypes.c_size_t(size))


def work(
    start: Callable[..., None],
    socket: int,
    is_builder: int,
    card: int,
    has_all_queues: int,
    fault: bytes | None,
) -> None:
    ctypes.pythonapi.PyOS_AfterFork_Child()
    link = Link(socket)
    try:
        if fault:
            raise RuntimeError(fault.decode())
        if not has_all_queues:
            os.environ["CUDA_DEVICE_MAX_CONNECTIONS"] = "1"
        start(link, bool(is_builder), card)
    except BaseException as error:
        refusal: Message = {"error": f"{type(error).__name__}: {error}"}
        with contextlib.suppress(OSError):
            link.send(refusal)
            while os.read(socket, 4096):
                pass
    os._exit(0)


def import_worker() -> ModuleType:
    """A fork of a process that has started the driver cannot use it, and some modules ask it for cards."""
    gc.disable()  # The imports leave little garbage, and looking for it takes a sixth of their time.
    with mock.patch("torch.cuda.is_available", return_value=False):
        worker = importlib.import_module(f"{__package__}.worker")
        importlib.import_module("torch._dynamo")  # Hollow tensors need it, and it takes seconds.
        with contextlib.suppress(ImportError):
            importlib.import_module(f"{__package__}.triton_driver")
    gc.freeze()  # Otherwise each fork's collector would copy all of PyTorch's pages.
    gc.enable()
    return worker


def refuse(cause: Exception, *_: object) -> None:
    raise RuntimeError(f"{sys.executable} cannot load PyTorch: {cause}")


def main() -> None:
    folder, toolkit = sys.argv[1:]
    # TorchScript would fuse operators out of sight. A pool of threads does not survive a fork.
    os.environ.update(CUDA_HOME=toolkit, PYTORCH_JIT="0", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    nursery = Nursery()
    start: Callable[..., None]
    try:
        start = functools.partial(import_worker().serve, nursery)
    except Exception as cause:
        start = functools.partial(refuse, cause)
    nursery.serve(folder, readable_paths(toolkit), start)
    os._exit(0)


main()
