#!/usr/bin/env python3
"""Writes validator/data/names/: the names that the real libraries have.

The compiler uses them to tell a gap in kassay's stand-in headers from a name that a response invented.
Run it with the `include` folder of an installed PyTorch; it also needs g++.
"""

import re
import subprocess
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path

OUTPUT = Path(__file__).resolve().parent.parent / "validator/data/names"
SYSTEM_HEADERS = ["bits/stdc++.h", "alloca.h", "malloc.h", "omp.h", "pthread.h", "sys/time.h", "unistd.h"]
TORCH_FOLDERS = [
    "ATen",
    "ATen/core",
    "ATen/cuda",
    "ATen/cuda/detail",
    "THC",
    "c10/core",
    "c10/cuda",
    "c10/macros",
]
TORCH_FOLDERS += [
    "c10/util",
    "torch",
    "torch/headeronly/macros",
    "torch/headeronly/util",
    "torch/headeronly/core",
]
TORCH_API = "torch/csrc/api/include"
GENERATED = re.compile(r"Functions(_inl)?\.h$|RegistrationDeclarations|_interned_strings")
COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
DECLARED = re.compile(
    r"\b(?:class|struct|using|enum|define|namespace)\s+(?:\w+_API\s+|class\s+)?([A-Za-z]\w*)"
    r"|\b([A-Za-z]\w*)\(|\b(k[A-Z]\w*)"
)


def write(name: str, words: Iterable[str]) -> None:
    text = textwrap.fill(" ".join(sorted(set(words))), 110, break_long_words=False, break_on_hyphens=False)
    (OUTPUT / name).write_text(text + "\n")


def system_names() -> list[str]:
    source = "".join(f"#include <{header}>\n" for header in SYSTEM_HEADERS)
    command = ["g++", "-std=c++20", "-x", "c++", "-E", "-P", "-dN", "-"]
    text = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    return re.findall(r"\b[A-Za-z]\w+", COMMENT_OR_STRING.sub(" ", text))


def headers_in(root: Path, folders: list[str]) -> list[Path]:
    return [path for folder in folders for path in (root / folder).glob("*.*h")]


def declared_in(header: Path) -> list[str]:
    text = COMMENT_OR_STRING.sub(" ", header.read_text(errors="replace"))
    return ["".join(groups) for groups in DECLARED.findall(text)]


def main() -> None:
    torch = Path(sys.argv[1])
    headers = headers_in(torch, TORCH_FOLDERS)
    api_headers = headers_in(torch / TORCH_API, ["torch"])
    operators = {path.name.removesuffix("_ops.h") for path in (torch / "ATen/ops").glob("*_ops.h")}
    declared = {
        name
        for path in headers + api_headers
        if not GENERATED.search(path.name)
        for name in declared_in(path)
    }

    write("standard.txt", system_names())
    write("torch_operators.txt", operators | {"fft", "linalg", "nn", "special"})
    write("torch.txt", declared - operators)
    write(
        "torch_headers.txt",
        [str(path.relative_to(torch)) for path in headers]
        + [str(path.relative_to(torch / TORCH_API)) for path in api_headers],
    )


if __name__ == "__main__":
    main()
