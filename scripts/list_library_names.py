#!/usr/bin/env python3
"""Adds to validator/data/names/ the names that the real libraries have.

The compiler uses them to tell a gap in kassay's stand-in headers from a name that a response invented.
None is ever removed, since responses are written for many releases. Run it with the `include` folders of
installed PyTorches; it also needs g++.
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
    "ATen/core/**",
    "ATen/cuda/**",
    "ATen/cudnn",
    "ATen/detail",
    "THC",
    "c10/core/**",
    "c10/cuda/**",
    "c10/macros",
    "c10/util",
    "torch",
    "torch/headeronly/**",
]
TORCH_API = "torch/csrc/api/include"
GENERATED = re.compile(r"Functions(_inl)?\.h$|RegistrationDeclarations|_interned_strings")
COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
DECLARATIONS = [
    re.compile(r"\b(?:class|struct|using|enum|define)\s+(?:\w+_API\s+|class\s+)?([A-Za-z]\w*)"),
    re.compile(r"\bnamespace\s+([A-Za-z][\w:]*)"),
    re.compile(r"\b([A-Za-z]\w*)\("),
    re.compile(r"\b(k[A-Z]\w*)"),
]


def add(name: str, words: Iterable[str]) -> None:
    known = {*(OUTPUT / name).read_text().split(), *words}
    text = textwrap.fill(" ".join(sorted(known)), 110, break_long_words=False, break_on_hyphens=False)
    (OUTPUT / name).write_text(text + "\n")


def system_names() -> list[str]:
    source = "".join(f"#include <{header}>\n" for header in SYSTEM_HEADERS)
    command = ["g++", "-std=c++20", "-x", "c++", "-E", "-P", "-dN", "-"]
    text = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    return re.findall(r"\b[A-Za-z]\w+", COMMENT_OR_STRING.sub(" ", text))


def headers_in(root: Path, folders: list[str]) -> list[Path]:
    return [path for folder in folders for path in root.glob(f"{folder}/*.*h")]


def declared_in(header: Path) -> list[str]:
    text = COMMENT_OR_STRING.sub(" ", header.read_text(errors="replace"))
    return [name for form in DECLARATIONS for path in form.findall(text) for name in path.split("::")]


def main() -> None:
    operators = {"fft", "linalg", "nn", "special"}
    declared: set[str] = set()
    include_names: set[str] = set()
    for torch in map(Path, sys.argv[1:]):
        operators |= {path.name.removesuffix("_ops.h") for path in (torch / "ATen/ops").glob("*_ops.h")}
        for root, folders in ((torch, TORCH_FOLDERS), (torch / TORCH_API, ["torch"])):
            for header in headers_in(root, folders):
                include_names.add(str(header.relative_to(root)))
                if not GENERATED.search(header.name):
                    declared.update(declared_in(header))

    add("standard.txt", system_names())
    add("torch_operators.txt", operators)
    add("torch.txt", declared - operators)
    add("torch_headers.txt", include_names)


if __name__ == "__main__":
    main()
