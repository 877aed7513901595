"""What a worker may read of its Python: the standard library, installed packages, and shared libraries.

A folder on PYTHONPATH or LD_LIBRARY_PATH, or an environment's prefix, may be a project with private files.
"""

import os
import site
import sys
import sysconfig
from pathlib import Path

PACKAGES = ("torch", "triton", "numpy", "einops")
TOOLKIT_PARTS = ("bin", "include", "lib", "lib64", "nvvm", "targets")


def installed_in(folder: Path) -> list[Path]:
    """The packages that an installer has recorded there."""
    records = [record.read_text(errors="replace") for record in folder.glob("*.dist-info/RECORD")]
    tops = {line.split(",")[0].split("/")[0] for record in records for line in record.splitlines()}
    return [folder / top for top in tops - {"", ".", "..", "__pycache__"}]


def open_installed(number: int) -> list[Path]:
    """Imports list the folders of sys.path, so one that stays closed gives way to links to its packages."""
    packages = installed_in(Path(sys.path[number]))
    if packages:
        links = Path(__file__).with_name(f"installed-{number}")
        links.mkdir()
        for package in packages:
            (links / package.name).symlink_to(package)
        sys.path[number] = str(links)
    return packages


def readable_paths(toolkit: str) -> list[str]:
    paths = [Path(__file__).parent, Path(sys.executable).resolve()]
    paths += [Path(toolkit, part) for part in TOOLKIT_PARTS]
    paths += [Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib", "include")]
    paths += [Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages())]
    paths += [Path(sys.prefix, "include")] if Path(sys.prefix, "conda-meta").is_dir() else []
    paths += [Path(sys.prefix, "pyvenv.cfg"), Path(sys.prefix, "bin", "ninja")]
    paths += [Path(sys.modules[name].__path__[0]) for name in PACKAGES if name in sys.modules]
    for number, folder in enumerate(sys.path):
        paths += open_installed(number) if os.path.isabs(folder) and Path(folder) not in paths else []
    libraries = [f"{sys.prefix}/lib", f"{sys.base_prefix}/lib", *os.getenv("LD_LIBRARY_PATH", "").split(":")]
    for folder in filter(os.path.isabs, libraries):
        paths += [path for pattern in ("*.so", "*.so.*") for path in Path(folder).glob(pattern)]
    return sorted({str(path.resolve()) for path in paths})
