"""Checks that C files include only what the table of layers in docs/architecture.md lets them.

usage: check_layers.py ARCHITECTURE_PAGE FILE...
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path


def read_layers(page: str) -> dict[str, int]:
    """The row of each path in the first column of the table under "Layers"."""
    section = page.partition("\n## Layers\n")[2].partition("\n## ")[0]
    cells = re.findall(r"^\|([^|]*)\|", section, re.MULTILINE)
    return {path: row for row, cell in enumerate(cells) for path in re.findall(r"`([^`*]+)\*?`", cell)}


def place_of(path: str, layers: dict[str, int]) -> str | None:
    return max((prefix for prefix in layers if path.startswith(prefix)), key=len, default=None)


def faults(path: str, layers: dict[str, int]) -> Iterator[str]:
    own = place_of(path, layers)
    if own is None:
        yield f"{path}: no layer holds it"
        return
    for included in re.findall(r'^\s*#\s*include "([^"]+)"', Path(path).read_text(), re.MULTILINE):
        other = place_of(included, layers)
        if other and layers[other] > layers[own]:
            yield f"{path}: includes {included}, but {other} comes after {own}"


def main(page: str, *paths: str) -> None:
    layers = read_layers(Path(page).read_text())
    found = [fault for path in paths for fault in faults(path, layers)]
    if found:
        sys.exit("\n".join([*found, f"The order of the layers is in {page}."]))


if __name__ == "__main__":
    main(*sys.argv[1:])
