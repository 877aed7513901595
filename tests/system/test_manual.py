"""The guides' commands work as they are printed, and the manual names only pages and flags that exist."""

import functools
import json
import os
import re
import subprocess

import pytest
from guides import example
from samples import CHECKOUT, EXAMPLES

pytestmark = pytest.mark.release

PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")])


@pytest.fixture
def shell(kassay, tmp_path):
    """Runs commands as in a checkout that has been built, and gives what they print."""
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/kassay").symlink_to(kassay)

    def run(commands, python=None, status=0):
        environment = os.environ | {"PATH": f"{tmp_path}/build:{os.environ['PATH']}", "no_proxy": "*"}
        environment |= {"KASSAY_PYTHON": python} if python else {}
        done = subprocess.run(
            ["sh", "-ec", commands], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done.stdout

    return run


def values(json_lines):
    return [json.loads(line) for line in json_lines.splitlines()]


def test_the_readme(shell, server):
    *checked, posted = values(shell(example("README.md", "kassay", server.url, index=1)))
    assert [each["tier"] for each in checked] == [each["meta"]["expected_tier"] for each in EXAMPLES.values()]
    assert posted["tier"] == "gold"


def test_checking_one_kernel(shell, tmp_path):
    commands = example("docs/checking.md", "Check one kernel")
    assert "\ngold\n" in shell(commands)
    right = (CHECKOUT / "examples/relu.cu").read_text()
    (tmp_path / "short.cu").write_text(right.replace("j < n;", "j < n - 1;"))
    printed = shell(commands.replace("examples/relu.cu", "short.cu"), status=3)
    assert example("docs/checking.md", "Check one kernel", index=1) in printed


def test_checking_against_a_model(shell):
    assert shell(example("docs/checking.md", "Against a PyTorch model"), "auto").startswith("gold\n")


def test_judging_pytorch_records(shell):
    commands = example("docs/pytorch.md", "PyTorch problems and Python responses").replace("kassay setup", "")
    assert [each["tier"] for each in values(shell(commands, "auto"))] == ["gold", "repair"]


def test_filtering_a_kernelbench_run(shell, tmp_path, start_server):
    printed = shell(example("docs/filtering.md", "Filter a KernelBench run"), "auto")
    assert json.loads(printed.splitlines()[0])["groups"][0]["pass_rate"] == 0.5
    [row] = values((tmp_path / "gold.jsonl").read_text())
    question, answer = (message["content"] for message in row["messages"])
    assert "class Model(" in question and "linear_relu_kernel" in answer

    failed = shell(example("docs/filtering.md", "See what failed"))
    assert "wrong_output" in failed and "clamp_kernel" in failed

    shell(example("docs/filtering.md", "On another machine", start_server("--python", "auto").url))
    assert [each["tier"] for each in values((tmp_path / "results.jsonl").read_text())] == ["gold", "repair"]


def test_rewarding_a_trainer(shell, server):
    reward, stats = values(shell(example("docs/training.md", "Reward a trainer", server.url)))
    assert reward >= 0.5 and stats["overall"]["total"] == 1


def test_adding_a_task(shell):
    printed = shell(example("docs/tasks.md", "Add a task"))
    assert "scale_columns: passed" in printed and "The solution is correct" in printed


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^#)]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_every_flag_in_a_command_exists(shell):
    @functools.cache
    def flags_of(command):
        return ["--help", *re.findall(r"^  (--[\w-]+)", shell(f"kassay {command} --help"), re.MULTILINE)]

    text = "".join(page.read_text() for page in PAGES).replace("\\\n", "")
    used = {
        (command, flag)
        for command, rest in re.findall(r"(?:^|`|build/)kassay ([a-z]+)([^`#\n]*)", text, re.MULTILINE)
        for flag in re.findall(r" (--[\w-]+)", rest)
    }
    assert ("check", "--fail-under") in used
    assert [(command, flag) for command, flag in used if flag not in flags_of(command)] == []
