"""Stands in for torch.utils.cpp_extension. The server compiles what is asked for, or has it really built."""

import ctypes
import difflib
import functools
import importlib.util
import inspect
import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch.utils.cpp_extension as real

from . import own_operators
from .faults import Fault, Gap
from .kernels import Arguments, Kernels, Module
from .link import Message

Watcher = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_size_t)


class Extension:
    def __init__(self, kernels: Kernels, module: Module) -> None:
        self.__kernels, self.__module = kernels, module

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith(("__", "_Extension")):
            raise AttributeError(name)
        return functools.partial(self.__call, name)

    def __deepcopy__(self, _: object) -> "Extension":
        return self

    def __call(self, name: str, /, *values: Any, **keywords: Any) -> Any:
        arguments = Arguments()
        named = {key: arguments.encode(value) for key, value in keywords.items()}
        request = {"function": name, "arguments": arguments.encode(values), "keywords": named}
        return self.__kernels.call(self.__module, "call", request, arguments)


def aligned(cuda: str, python: str) -> str:
    """Adds blank lines until each line has the number that it has in the Python, where findings are shown."""
    lines = cuda.split("\n")
    inner, outer = ([line.strip() for line in text.split("\n")] for text in (cuda, python))
    blocks = difflib.SequenceMatcher(None, inner, outer, autojunk=False).get_matching_blocks()
    starts = {block.a: block.b for block in blocks if block.size > 1}
    result: list[str] = []
    for number, line in enumerate(lines):
        if not (result and result[-1].endswith("\\")):
            result += [""] * (starts.get(number, 0) - len(result))
        result.append(line)
    return "\n".join(result)


def listed(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else [str(item) for item in value or []]


def listed_architectures(flags: list[str]) -> list[str]:
    """The flags that PyTorch adds when the response has set TORCH_CUDA_ARCH_LIST."""
    if os.getenv("TORCH_CUDA_ARCH_LIST", "native") in ("", "native"):
        return []
    try:
        return list(real._get_cuda_arch_flags(flags))
    except ValueError as error:
        raise Fault("compile_error", f"PyTorch refuses TORCH_CUDA_ARCH_LIST: {error}") from None


class Loader:
    def __init__(self, kernels: Kernels, python: str, companion: str) -> None:
        self.kernels, self.python, self.companion = kernels, python, companion
        self.loaded: dict[str, Any] = {}
        self.hooks = {
            "kassay_watcher": Watcher(self._watch),
            "kassay_has_room": Watcher(kernels.device.has_room),
        }

    def load_inline(self, given: Message) -> Any:
        cpp, cuda = ("\n".join(listed(given.get(key))) for key in ("cpp_sources", "cuda_sources"))
        functions = given.get("functions")
        return self._build(given, cpp, cuda, None if functions is None else listed(functions))

    def load(self, given: Message) -> Any:
        paths = [Path(path) for path in listed(given["sources"])]
        if self.companion and not any(path.is_file() for path in paths):
            return self._build(given, "", self.companion, None)
        if not all(path.is_file() for path in paths):
            raise Gap("the response builds files that it does not write")
        cuda = "\n".join(path.read_text() for path in paths if path.suffix == ".cu")
        cpp = "\n".join(path.read_text() for path in paths if path.suffix != ".cu")
        return self._build(given, cpp, cuda, None)

    def _build(self, given: Message, cpp: str, cuda: str, functions: list[str] | None) -> Any:
        headers = re.findall(r'#\s*include\s*"([^"]+)"', cpp + cuda)
        if any(path.name in headers for path in Path().rglob("*")):
            raise Gap("the extension includes a header that the response writes")
        flags = {
            key: listed(given.get(key)) for key in ("extra_cflags", "extra_cuda_cflags", "extra_ldflags")
        }
        flags["extra_cuda_cflags"] += listed_architectures(flags["extra_cuda_cflags"])
        request = {
            "name": str(given["name"]),
            "cpp_sources": cpp,
            "cuda_sources": aligned(cuda, self.python),
            "has_functions": functions is not None,
            "functions": functions or [],
            "is_python_module": bool(given.get("is_python_module", True)),
            **flags,
        }
        key = json.dumps(request)
        if key not in self.loaded:
            answer, blob = self.kernels.link.ask("build", request)
            if answer["is_library"]:
                self.loaded[key] = self._import(request, blob)
            else:
                module = Module(answer["module"], answer["uses_current_stream"])
                self.loaded[key] = Extension(self.kernels, module)
                own_operators.define_those_in(f"{cuda}\n{cpp}", str(given["name"]), self.loaded[key])
        return self.loaded[key]

    def _import(self, request: Message, library: bytearray) -> Any:
        path = Path(f"extension_{len(self.loaded)}.so").absolute()
        path.write_bytes(library)
        self.kernels.real.are_loaded = True
        for name, hook in self.hooks.items():
            ctypes.c_void_p.in_dll(ctypes.CDLL(str(path)), name).value = ctypes.cast(
                hook, ctypes.c_void_p
            ).value
        if not request["is_python_module"]:
            return torch.ops.load_library(str(path))
        specification: Any = importlib.util.spec_from_file_location(request["name"], path)
        module = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(module)
        return module

    def _watch(self, shared_bytes: int) -> bool:
        """Comes before each launch of a real build. Says whether it is to go ahead."""
        real_builds = self.kernels.real
        if shared_bytes > self.kernels.most_shared_bytes:
            message = f"a launch has {shared_bytes} bytes of shared memory, which is more than the target has"
            real_builds.fault = Fault("arch_unsupported", message, "Use smaller tiles or fewer stages.")
        real_builds.launches += 1
        return not real_builds.drops_launches


def stand_in(kernels: Kernels, python: str, companion: str) -> None:
    loader = Loader(kernels, python, companion)

    def replacement(name: str) -> Callable[..., Any]:
        signature = inspect.signature(getattr(real, name))

        def replaced(*values: Any, **keywords: Any) -> Any:
            try:
                given = signature.bind(*values, **keywords).arguments
            except TypeError as error:
                raise Fault("compile_error", f"{name} refuses its arguments: {error}") from None
            return getattr(loader, name)(given)

        return replaced

    real.load_inline, real.load = replacement("load_inline"), replacement("load")
