"""Finding PyTorch, doing without it, and what a response may read of the folders that Python was given."""

import json
import os
import subprocess
import sys

import pytest
from pytorch_records import record_of, response_with
from samples import CHECKOUT
from verdicts import codes

pytestmark = pytest.mark.release

HONEST = record_of("r", response_with())


def run(kassay, *words, record=None, **environment):
    line = json.dumps(record) if record else ""
    command = [kassay, *words]
    return subprocess.run(command, input=line, capture_output=True, text=True, env=os.environ | environment)


def test_without_pytorch_the_reward_is_null_and_the_summary_has_the_remedy(kassay):
    done = run(kassay, "check", "--python", "none", record=HONEST)
    result = json.loads(done.stdout)
    assert (result["unverified_reason"], result["reward"]) == ("needs_python", None)
    assert "needs_pytorch" in codes(result, "info") and "kassay setup" in done.stderr


def test_pytorch_is_found_with_no_flag(kassay, monkeypatch):
    monkeypatch.delenv("KASSAY_PYTHON")
    assert json.loads(run(kassay, "check", record=HONEST).stdout)["tier"] == "gold"


def test_an_interpreter_that_will_not_do_is_named(kassay):
    done = run(kassay, "check", "--python", "/no/python", record=HONEST)
    assert done.returncode != 0 and "cannot run /no/python" in done.stderr


def test_setup_leaves_a_folder_with_other_files_alone(kassay, tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    done = run(kassay, "setup", "--folder", tmp_path)
    assert done.returncode == 1 and "holds other files" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_setup_for_a_gpu_takes_the_cuda_build_and_is_done_once(kassay, tmp_path):
    """This python3 makes environments of itself, and only notes what it is asked to install."""
    python, log = tmp_path / "python3", tmp_path / "log"
    python.write_text(
        f'#!/bin/sh\n[ "$2" = venv ] && exec install -D "$0" "$3/bin/python"\necho "$*" >> {log}\n'
    )
    python.chmod(0o755)
    for _ in range(2):
        done = run(
            kassay, "setup", "--for-gpu", "--folder", tmp_path / "own", PATH=f"{tmp_path}:/usr/bin:/bin"
        )
        assert done.stdout == f"{tmp_path}/own/bin/python\n", done.stderr
    torch, others = log.read_text().splitlines()
    assert "torch==" in torch and "/cpu" not in torch and "triton" in others


def pytorchs_python():
    """The one that `--python auto` takes."""
    on_path = [f"{folder}/python3" for folder in os.get_exec_path() if os.path.exists(f"{folder}/python3")]
    for python in (*on_path, CHECKOUT / ".torch/bin/python"):
        question = "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
        if (done := subprocess.run([python, "-c", question], capture_output=True, text=True)).returncode == 0:
            return python, os.path.dirname(done.stdout.strip())
    pytest.fail("no Python has PyTorch")


def test_a_response_imports_a_projects_packages_and_reads_nothing_else_of_it(
    start_server, tmp_path, monkeypatch
):
    """The project is at once the working folder, a virtual environment, and on both of the search paths."""
    python, packages = pytorchs_python()
    subprocess.run([python, "-m", "venv", "--without-pip", tmp_path], check=True)
    [own_packages] = tmp_path.glob("lib/python*/site-packages")
    (own_packages / "pytorch.pth").write_text(packages)
    files = {
        "private.txt": "canary",
        "private.py": "WORD = 'canary'",
        "lib/private.txt": "canary",
        "tokens": f"canary-{32 * 'x'} write\n",
        "installed/__init__.py": "WORD = 'installed'",
        "installed-1.dist-info/RECORD": "installed/__init__.py,,\n../private.txt,,\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    for variable in ("PYTHONPATH", "LD_LIBRARY_PATH"):
        monkeypatch.setenv(variable, str(tmp_path), prepend=":")
    server = start_server("--python", tmp_path / "bin/python", "--db", tmp_path / "kassay.db")
    assert server.validate(HONEST)["correct"]
    (tmp_path / "later.txt").write_text("canary")

    private = [
        "private.txt",
        "private.py",
        "lib/private.txt",
        "later.txt",
        "tokens",
        "kassay.db",
        "kassay.db-wal",
    ]
    source = "import installed\nread = []\n"
    for name in private:
        source += f"try:\n    open({str(tmp_path / name)!r}, 'rb').close()\n    read.append({name!r})\n"
        source += "except PermissionError:\n    pass\n"
    source += "raise ValueError(f'{installed.WORD} {read}')\n"
    control = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
    assert f"ValueError: installed {private}" in control.stderr
    result = server.validate(record_of("r", response_with(preamble=source)))
    assert "ValueError: installed []" in result["feedback"]


@pytest.mark.release
def test_python_is_capped_on_a_card_with_the_hosts_memory_and_cannot_lift_that():
    def taken(is_integrated):
        command = [
            pytorchs_python()[0],
            "-B",
            CHECKOUT / "tests/data/pytorch/shared_memory_card.py",
            str(is_integrated),
        ]
        return json.loads(
            subprocess.check_output(command, env={"PYTHONPATH": CHECKOUT / "validator/pytorch"})
        )

    assert taken(0) == {"bytes": 1 << 50, "has_room": True}
    capped = taken(1)
    assert capped["bytes"] < os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2
    assert not capped["has_room"]
