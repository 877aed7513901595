"""Tensors on their way between the two workers, in pieces that the server passes on."""

import collections
import ctypes
import io
import pickle
from typing import Any

import torch

from .link import Link

PIECE_BYTES = 16 << 20


def dtype_named(name: str) -> torch.dtype:
    return getattr(torch, name.removeprefix("torch."))


class Post:
    def __init__(self, link: Link, place: torch.device) -> None:
        self.link = link
        self.place = place
        self.pieces: collections.deque[bytearray] = collections.deque()

    def send_tensor(self, tensor: torch.Tensor) -> None:
        data = tensor.detach().contiguous().reshape(-1).view(torch.uint8)
        for start in range(0, len(data), PIECE_BYTES):
            piece = data[start : start + PIECE_BYTES].cpu()
            self.link.send({"ask": "piece"}, ctypes.string_at(piece.data_ptr(), len(piece)))

    def take_tensor(self, dtype: torch.dtype, count: int) -> torch.Tensor:
        """Raises IndexError when the pieces that came are not those of such a tensor."""
        tensor = torch.empty(count, dtype=dtype, device=self.place)
        data = tensor.view(torch.uint8)
        for start in range(0, len(data), PIECE_BYTES):
            room, piece = data[start : start + PIECE_BYTES], self.pieces.popleft()
            if len(piece) != len(room):
                raise IndexError
            room.copy_(torch.frombuffer(piece, dtype=torch.uint8))
        return tensor

    def send_value(self, value: object) -> None:
        """Only the reference sends these: reading a pickle runs whatever its writer likes."""
        tensors: list[torch.Tensor] = []

        class Writer(pickle.Pickler):
            def persistent_id(self, item: Any) -> object:
                if not isinstance(item, torch.Tensor):
                    return None
                tensors.append(item)
                strides = torch.empty_like(item, device="meta").stride()
                return str(item.dtype), tuple(item.shape), strides, item.device.type == "cpu"

        outline = io.BytesIO()
        Writer(outline).dump(value)
        self.link.send({"ask": "piece"}, outline.getvalue())
        for tensor in tensors:
            self.send_tensor(tensor)

    def take_value(self) -> Any:
        post = self

        class Reader(pickle.Unpickler):
            def persistent_load(self, described: Any) -> torch.Tensor:
                name, shape, strides, is_on_host = described
                tensor = post.take_tensor(dtype_named(name), torch.Size(shape).numel()).view(shape)
                if tensor.stride() != strides:
                    tensor = tensor.new_empty_strided(shape, strides).copy_(tensor)
                return tensor.cpu() if is_on_host else tensor

        return Reader(io.BytesIO(self.pieces.popleft())).load()
