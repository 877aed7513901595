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

Work = ctypes.PYFUNCTYPE(None, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_char_p)


def load_nursery() -> ctypes.PyDLL:
    """From memory, since the temporary folder may not allow code."""
    ctypes.CDLL("libseccomp.so.2", mode=ctypes.RTLD_GLOBAL)
    with open(ctypes.CDLL(None).memfd_create(b"nursery", 0), "wb", buffering=0) as copy:
        copy.write(Path(__file__).with_name("nursery.so").read_bytes())
        nursery = ctypes.PyDLL(f"/proc/self/fd/{copy.fileno()}")
    nursery.kassay_confine_calls.restype = ctypes.c_char_p
    return nursery


def readable_folders(toolkit: str) -> list[bytes]:
    folders = [toolkit, sys.prefix, sys.base_prefix, *sys.path, *os.getenv("LD_LIBRARY_PATH", "").split(":")]
    return [os.fsencode(folder) for folder in folders if os.path.isabs(folder)]


def worker_environment() -> dict[str, str]:
    scratch = os.getcwd()
    path = f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin"
    return {"HOME": scratch, "TMPDIR": scratch, "USER": "kassay", "PATH": path}


def confine(nursery: ctypes.PyDLL, is_builder: bool) -> None:
    if fault := nursery.kassay_confine_calls(is_builder):
        raise RuntimeError(fault.decode())
    os.environ.clear()
    os.environ.update(worker_environment())


def work(start: Callable[..., None], socket: int, is_builder: int, card: int, fault: bytes | None) -> None:
    ctypes.pythonapi.PyOS_AfterFork_Child()
    link = Link(socket)
    try:
        if fault:
            raise RuntimeError(fault.decode())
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
    with mock.patch("torch.cuda.is_available", return_value=False):
        worker = importlib.import_module(f"{__package__}.worker")
        with contextlib.suppress(ImportError):
            importlib.import_module(f"{__package__}.triton_driver")
    gc.freeze()  # Otherwise each fork's collector would copy all of PyTorch's pages.
    return worker


def refuse(cause: Exception, *_: object) -> None:
    raise RuntimeError(f"{sys.executable} cannot load PyTorch: {cause}")


def main() -> None:
    folder, toolkit = sys.argv[1:]
    os.environ["CUDA_HOME"] = toolkit
    nursery = load_nursery()
    start: Callable[..., None]
    try:
        start = functools.partial(import_worker().serve, functools.partial(confine, nursery))
    except Exception as cause:
        start = functools.partial(refuse, cause)
    folders = readable_folders(toolkit)
    listed = (ctypes.c_char_p * (len(folders) + 1))(*folders)
    nursery.kassay_serve(os.fsencode(folder), listed, Work(functools.partial(work, start)))
    os._exit(0)


main()
