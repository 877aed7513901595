"""The lint that keeps the folders in order."""

import subprocess
import sys

from samples import CHECKOUT

PAGE = "\n## Layers\n\n| Layer | Holds |\n|---|---|\n| `low/` | Not `high/` |\n| `high/`, `low/top.*` | |\n"


def test_only_an_include_of_a_later_layer_or_a_file_in_none_is_a_fault(tmp_path):
    (tmp_path / "page.md").write_text(PAGE)

    def complaint(path, included):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(f'#include "{included}"\n')
        command = [sys.executable, CHECKOUT / "scripts/check_layers.py", "page.md", path]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == bool(done.stderr)
        return done.stderr

    assert complaint("high/a.c", "low/a.h") == complaint("low/top.c", "high/a.h") == ""
    assert "high/ comes after low/" in complaint("low/a.c", "high/a.h")
    assert "low/top. comes after low/" in complaint("low/a.c", "low/top.h")
    assert "no layer" in complaint("other/a.c", "low/a.h")
