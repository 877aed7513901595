"""Finding tensors in nested values, and reaching their bytes."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import torch

# PyTorch's numbers, as in kernels/include/kassay_tensor.h.
TYPES = {
    **dict(enumerate([torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64])),
    **{5: torch.float16, 6: torch.float32, 7: torch.float64, 11: torch.bool, 15: torch.bfloat16},
    **{23: torch.float8_e5m2, 24: torch.float8_e4m3fn, 27: torch.uint16, 28: torch.uint32, 29: torch.uint64},
}
TYPE_NUMBERS = {dtype: number for number, dtype in TYPES.items()}
CHUNK_ELEMENTS = 1 << 24


def map_tensors(change: Callable[[torch.Tensor], Any], value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return change(value)
    if isinstance(value, dict):
        return {key: map_tensors(change, item) for key, item in value.items()}
    if isinstance(value, list | tuple) and not isinstance(value, torch.Size):
        items = [map_tensors(change, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value


def tensors_in(value: Any) -> list[torch.Tensor]:
    found: list[torch.Tensor] = []
    map_tensors(found.append, value)
    return found


def strided_in(value: Any) -> list[torch.Tensor]:
    """Unlike sparse tensors, they have one storage."""
    return [tensor for tensor in tensors_in(value) if tensor.layout == torch.strided]


def has_own_dispatch(kind: Any) -> bool:
    """Whether it is a subclass of Tensor that carries out operators itself."""
    return kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__


def identity_of(tensor: torch.Tensor) -> int:
    """The same for all views of one storage."""
    storage = tensor.untyped_storage()
    return int(storage._cdata if tensor.is_meta else storage.data_ptr())


def whole_storage(tensor: torch.Tensor, dtype: torch.dtype = torch.uint8) -> torch.Tensor:
    storage = tensor.untyped_storage()
    flat = torch.empty(0, dtype=dtype, device=storage.device)
    return flat.set_(storage, 0, (storage.nbytes() // dtype.itemsize,), (1,))


def distinct_bytes(tensor: torch.Tensor) -> int:
    """Without the repeats of a broadcast."""
    return int(min(tensor.numel() * tensor.element_size(), tensor.untyped_storage().nbytes()))


def spread_sample(flat: torch.Tensor, most: int) -> torch.Tensor:
    """An odd step does not keep to one column of a matrix."""
    return flat[:: len(flat) // most | 1]


@contextlib.contextmanager
def unwatched() -> Iterator[None]:
    """For kassay's own operators, which are no part of a model's work."""
    with torch._C._DisableTorchDispatch(), torch._C.DisableTorchFunction():
        yield
