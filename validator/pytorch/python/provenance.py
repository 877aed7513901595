"""Finds work that was hidden from the count, by the data that it leaves.

There are many ways to compute out of a dispatch mode's sight, but the result must then reach an operator,
a kernel or the caller. So whatever reaches those must be an input, something that the program held before,
or something that an operator or a kernel was seen to write. Data is known by its content, so a table that
host code makes anew in every call is unexplained only once.

It reads memory directly, and so works only in the trials on the CPU engine.
"""

import ctypes
import gc
from typing import Any

import torch

from .inputs import layout_of
from .tensors import has_own_dispatch, map_tensors, strided_in

SAMPLED_BYTES = 2048


def storages_of(value: Any) -> list[torch.UntypedStorage]:
    """Those that hold data of their own, unlike sparse and hollow tensors, and wrappers."""
    dense = [
        tensor.untyped_storage()
        for tensor in strided_in(value)
        if torch._C._has_storage(tensor) and not has_own_dispatch(type(tensor))
    ]
    return [storage for storage in dense if storage.device.type == "cpu" and storage.data_ptr()]


def content_of(storage: torch.UntypedStorage) -> int:
    """From a sample, since a loop may give one large tensor to thousands of operators."""
    size = storage.nbytes()
    data = ctypes.cast(storage.data_ptr(), ctypes.POINTER(ctypes.c_char))
    return hash((size, data[0 : size : size // SAMPLED_BYTES | 1]))


def live_storages() -> list[torch.UntypedStorage]:
    """Only those that PyTorch allocated, since CuTe DSL is given others at made-up addresses."""
    tensors = [item for item in gc.get_objects() if issubclass(type(item), torch.Tensor)]
    return [storage for storage in storages_of(tensors) if storage.resizable()]


class Provenance:
    def __init__(self) -> None:
        self.is_following = False
        self.known: set[int] = set()
        self.forms: set[str] = set()  # Of the arguments of the calls that were followed.
        self.is_new_form = True
        self.unexplained_bytes = 0

    def forget_model(self) -> None:
        self.is_following = False
        self.forms.clear()

    def follow(self, is_wanted: bool) -> None:
        """Comes before the next inputs exist, so nothing that the program holds can be made of them."""
        if is_wanted and not self.is_following:
            self.known.update(map(content_of, live_storages()))
        self.is_following = is_wanted

    def begin_call(self, arguments: list[Any]) -> None:
        self.unexplained_bytes = 0
        if self.is_following:
            form = repr(map_tensors(layout_of, arguments))
            self.is_new_form = form not in self.forms
            self.forms.add(form)
            self.explain(arguments)

    def explain(self, value: Any) -> None:
        if self.is_following:
            self.known.update(map(content_of, storages_of(value)))

    def check(self, value: Any) -> None:
        """Tables depend on the sizes, so the first call with each form of arguments may bring any."""
        for storage in storages_of(value) if self.is_following else []:
            content = content_of(storage)
            if content not in self.known and not self.is_new_form:
                self.unexplained_bytes += storage.nbytes()
            self.known.add(content)
