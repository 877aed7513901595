"""The device addresses that CuTe DSL's host code sees. Each names a storage, and is found again among a
launch's parameters, so that the judge can put its own address there."""

import ctypes
import itertools
import struct
import weakref
from typing import Any

import torch

from .faults import Gap
from .launch import Launch, Parameter, TensorMap
from .tensors import unwatched

FIRST_ADDRESS = 0xF0 << 48  # Unlike any size or stride, and within the 57 bits of a tensor map's.
OFFSET_BITS, MOST_NUMBERS = 36, 1 << 16
DLPACK_CUDA = 2
MAP_ALIGNMENT, TILED_MAP = 64, 2
# From the numbers in a map to the driver's.
MAP_TYPES = [0, 1, 2, 3, 4, 5, 6, 7, 10, 8, 9, 13, 14, 15]
TF32_MAP_TYPES = {7: 11, 8: 12}

capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def decoded_map(packed: bytes) -> TensorMap:
    """CuTe DSL's host code writes maps as the hardware reads them, without the driver."""
    flags, *strides, high_strides = struct.unpack_from("6I", packed, 8)
    sizes, box = struct.unpack_from("5I", packed, 32), packed[55:60]
    steps = int.from_bytes(packed[52:54], "little")
    rank, kind = (flags >> 4 & 7) + 1, flags >> 7 & 15
    if flags & 15 != TILED_MAP or flags >> 19 & 3 or kind >= len(MAP_TYPES):
        raise Gap("a tensor map of CuTe DSL that is not tiled, or has a wide swizzle")
    return TensorMap(
        sizes=[size + 1 for size in sizes[:rank]],
        strides=[(low | (high_strides >> 4 * axis & 15) << 32) << 4 for axis, low in enumerate(strides)],
        box=[side + 1 for side in box[:rank]],
        steps=[(steps >> 3 * axis & 7) + 1 for axis in range(rank)],
        type=TF32_MAP_TYPES.get(kind, kind) if flags >> 16 & 1 else MAP_TYPES[kind],
        interleave=flags >> 11 & 3,
        swizzle=flags >> 13 & 3,
        fills_nan=flags >> 15 & 1,
        promotion=flags >> 17 & 3,
    )


class Exported:
    """What DLPack gets of a tensor, which it keeps alive: its layout, at the address that stands for it."""

    def __init__(self, tensor: torch.Tensor, address: int) -> None:
        self.tensor, self.address = tensor, address

    def __dlpack__(self, **_: object) -> Any:
        tensor = self.tensor
        with unwatched():
            size = tensor.untyped_storage().nbytes()
            storage = torch._C._construct_storage_from_data_pointer(self.address, torch.device("cpu"), size)
            image = torch.empty(0, dtype=tensor.dtype).set_(storage, 0, tensor.shape, tensor.stride())
            capsule = image.requires_grad_(tensor.requires_grad).__dlpack__()
        ctypes.c_int32.from_address(capsule_pointer(capsule, b"dltensor") + 8).value = DLPACK_CUDA
        return capsule


class Addresses:
    def __init__(self) -> None:
        self.counter = itertools.cycle(range(MOST_NUMBERS))
        self.numbers: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self.storages: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self.dtypes: dict[int, torch.dtype] = {}
        self.held: list[torch.Tensor] = []  # A temporary's address stays good until the next launch.

    def of(self, tensor: torch.Tensor) -> int:
        storage = tensor.untyped_storage()
        if storage not in self.numbers:
            self.numbers[storage] = next(number for number in self.counter if number not in self.storages)
        number = self.numbers[storage]
        self.storages[number], self.dtypes[number] = storage, tensor.dtype
        self.held.append(tensor)
        return int(FIRST_ADDRESS + (number << OFFSET_BITS) + tensor.storage_offset() * tensor.element_size())

    def relocate(self, launch: Launch, parameter: Parameter) -> None:
        """A parameter is often a structure, with pointers or tensor maps anywhere in it."""
        at, end = parameter.start, parameter.start + parameter.size
        while at + 8 <= end:
            number, offset = divmod(
                struct.unpack_from("Q", launch.parameters, at)[0] - FIRST_ADDRESS, 1 << OFFSET_BITS
            )
            storage = self.storages.get(number)
            may_be_map = parameter.alignment >= MAP_ALIGNMENT and at % MAP_ALIGNMENT == 0 and at + 128 <= end
            within = None
            if storage is not None:
                within = decoded_map(bytes(launch.parameters[at : at + 128])) if may_be_map else None
                with unwatched():
                    tensor = torch.empty(0, dtype=self.dtypes[number], device=storage.device).set_(storage)
                launch.put_pointer(at, tensor, offset, within)
            at += 128 if within else 8
