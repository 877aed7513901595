#!/usr/bin/env python3
"""Adds to validator/data/torch_headers.txt the headers that PyTorch has, so that a stand-in answers for them.

None is ever removed, since responses are written for many releases. Run it with the `include` folders of
installed PyTorches.
"""

import sys
import textwrap
from pathlib import Path

OUTPUT = Path(__file__).resolve().parent.parent / "validator/data/torch_headers.txt"
FOLDERS = [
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


def headers_in(root: Path, folders: list[str]) -> set[str]:
    return {str(path.relative_to(root)) for folder in folders for path in root.glob(f"{folder}/*.*h")}


def main() -> None:
    names = set(OUTPUT.read_text().split())
    for torch in map(Path, sys.argv[1:]):
        names |= headers_in(torch, FOLDERS) | headers_in(torch / "torch/csrc/api/include", ["torch"])
    text = textwrap.fill(" ".join(sorted(names)), 110, break_long_words=False, break_on_hyphens=False)
    OUTPUT.write_text(text + "\n")


if __name__ == "__main__":
    main()
