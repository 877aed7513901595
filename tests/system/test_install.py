"""What `cmake --install` and the package put on a machine."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.request import urlopen

import pytest
from kassay import Client
from samples import CHECKOUT, EXAMPLES, RIGHT_RELU

pytestmark = pytest.mark.release


def assert_judges_its_examples(prefix):
    printed = subprocess.check_output(
        [prefix / "bin/kassay", "check", "share/kassay/examples/records.jsonl"], cwd=prefix, env={}
    )
    tiers = {result["record_id"]: result["tier"] for result in map(json.loads, printed.splitlines())}
    assert tiers == {name: record["meta"]["expected_tier"] for name, record in EXAMPLES.items()}


def test_an_installed_copy_judges_the_examples(kassay, tmp_path):
    subprocess.run(["cmake", "--install", Path(kassay).parent, "--prefix", tmp_path], check=True)
    assert_judges_its_examples(tmp_path)


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="a Debian package needs dpkg-dev")
def test_the_package_holds_a_working_program_and_its_service(kassay, tmp_path):
    config = Path(kassay).parent / "CPackConfig.cmake"
    subprocess.run(["cpack", "--config", config, "-B", tmp_path], check=True)
    [package] = tmp_path.glob("kassay_*.deb")
    assert "libseccomp2" in subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)

    subprocess.run(["dpkg-deb", "--extract", package, tmp_path / "root"], check=True)
    prefix = tmp_path / "root/usr"
    assert (prefix / "lib/systemd/system/kassay.service").exists()
    assert not (prefix / "lib/kassay/cuda").exists()
    settings = prefix / "share/kassay/deploy/kassay.conf"
    subprocess.run([prefix / "bin/kassay", "doctor", "--config", settings], cwd=prefix, env={}, check=True)


@pytest.mark.skipif("KASSAY_TEST_CLONE" not in os.environ, reason="a second build; set KASSAY_TEST_CLONE=1")
def test_a_clone_installs_and_can_then_be_removed(tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    subprocess.run(["git", "clone", CHECKOUT.as_uri(), clone], check=True)
    subprocess.run(["make", "install", f"PREFIX={prefix}", "BUILD=build"], cwd=clone, check=True)
    shutil.rmtree(clone)
    assert_judges_its_examples(prefix)


def test_the_man_page_has_every_command(kassay):
    overview = subprocess.check_output([kassay, "--help"], text=True)
    commands = re.findall(r"^  (\w+)  +[A-Z]", overview, re.MULTILINE)
    described = re.findall(r"^\.TP\n\.B[IR]? (\w+)", (CHECKOUT / "docs/kassay.1").read_text(), re.MULTILINE)
    assert "check" in commands
    assert set(commands) <= set(described)


def test_the_grafana_board_reads_only_metrics_that_exist(server):
    Client(server.url).batch({"task": "relu", "response": text} for text in (RIGHT_RELU, "No."))
    with urlopen(f"{server.url}/metrics") as answer:
        served = set(re.findall(r"^# TYPE (\w+)", answer.read().decode(), re.MULTILINE))
    board = json.loads((CHECKOUT / "deploy/grafana/kassay.json").read_text())
    queries = " ".join(target["expr"] for panel in board["panels"] for target in panel["targets"])
    used = {name.removesuffix("_bucket") for name in re.findall(r"(\w+)\{", queries)}
    assert used
    assert used <= served
