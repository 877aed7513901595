"""The launch of a kernel whose host code is Python's, as Triton's and CuTe DSL's are."""

import dataclasses
import re
import struct
from collections.abc import Sequence

import torch

from .faults import RESPONSE_MODULE
from .kernels import Arguments, Kernels, Module
from .link import Message

SOURCE_FILE = "solution.cu"  # PTX_SOURCE_FILE, whose lines findings give.
PARAMETER = re.compile(r"\.param\s+(?:\.align\s+(\d+)\s+)?\.[bsuf](\d+)[^,[]*(?:\[(\d+)\])?")
MOST_RANK = 5


@dataclasses.dataclass
class TensorMap:
    """That of validator/simt/tensor_map.h, but for its address. The first dimension is the innermost."""

    sizes: Sequence[int]
    strides: Sequence[int]  # In bytes, from the second dimension on.
    box: Sequence[int]
    steps: Sequence[int]
    type: int
    swizzle: int
    interleave: int = 0
    promotion: int = 0
    fills_nan: int = 0

    def packed(self, address: int) -> bytes:
        def padded(values: Sequence[int], count: int) -> list[int]:
            return [*values, *[0] * count][:count]

        return struct.pack(
            "Q5q4q5I5B6B",
            address,
            *padded(self.sizes, MOST_RANK),
            *padded(self.strides, MOST_RANK - 1),
            *padded(self.box, MOST_RANK),
            *padded(self.steps, MOST_RANK),
            *(len(self.sizes), self.type, self.interleave, self.swizzle, self.promotion, self.fills_nan),
        )


@dataclasses.dataclass
class Parameter:
    start: int  # Among the bytes of them all.
    size: int
    alignment: int


@dataclasses.dataclass
class Kernel:
    module: Module
    name: str
    parameters: list[Parameter]


def assemble(kernels: Kernels, ptx: str) -> Module:
    """Of the debugging data it keeps the lines, and no path of ours."""
    ptx = re.sub(r'(\.file\s+\d+ ")[^"]*/', r"\1", ptx).replace(f'"{RESPONSE_MODULE}.py"', f'"{SOURCE_FILE}"')
    ptx = re.sub(r"\n\s*\.section\s+\.debug\w+\s*\{.*?\}", "", ptx, flags=re.DOTALL)
    return Module(kernels.link.ask("assemble", {}, ptx.encode())[0]["module"], uses_current_stream=True)


def find_kernel(module: Module, ptx: str, name: str) -> Kernel:
    parameters, end = [], 0
    declaration = re.findall(rf"\.entry\s+{re.escape(name)}\s*\(([^)]*)\)", ptx)[0]
    for stated, bits, count in PARAMETER.findall(declaration):
        size, alignment = int(bits) // 8 * int(count or 1), int(stated or 0) or int(bits) // 8
        parameters.append(Parameter(end + -end % alignment, size, alignment))
        end = parameters[-1].start + size
    return Kernel(module, name, parameters)


class Launch:
    """An address goes as an offset in its tensor's storage. The judge adds where it has put that."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.parameters = bytearray(max((each.start + each.size for each in kernel.parameters), default=0))
        self.arguments = Arguments()
        self.pointers: list[Message] = []

    def put(self, at: int, packed: bytes) -> None:
        self.parameters[at : at + len(packed)] = packed

    def put_pointer(
        self, at: int, tensor: torch.Tensor, offset: int, within: TensorMap | None = None
    ) -> None:
        self.put(at, within.packed(offset) if within else struct.pack("q", offset))
        storage = self.arguments.storage_of(tensor)
        self.pointers.append({"offset": at, "storage": storage, "begins_map": within is not None})

    def run(self, kernels: Kernels, shape: Message) -> None:
        """`shape` has the other members of a LaunchAsk."""
        request = {"function": self.kernel.name, "pointers": self.pointers, **shape}
        kernels.call(self.kernel.module, "launch", request, self.arguments, bytes(self.parameters))
