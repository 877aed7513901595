"""A response cannot learn anything of a file that the test makes, however the include is spelt; and workers
leave nothing behind."""

import contextlib
import ctypes
import errno
import json
import os
import signal
import subprocess

import pytest
from serving import descendants, json_lines
from small_records import NO_CODE, SMALL_RELU
from verdicts import check, labelled

RELU = labelled()["unclosed-fence"]["code"]
SECRET = "canary_7f3a91"
SPELLINGS = {
    "plain": '#include "{path}"\n',
    "digraph": '%:include "{path}"\n',
    "macro": '#define WHERE "{path}"\n#include WHERE\n',
    "stringised": "#define QUOTE(x) #x\n#include QUOTE({path})\n",
    "escaping": "#include <../../../../../../../..{path}>\n",
    "has_include": '#if __has_include("{path}")\n#error found\n#endif\n',
    "has_include_by_macro": "#define QUOTE(x) #x\n#if __has_include(QUOTE({path}))\n#error found\n#endif\n",
}


@pytest.fixture(scope="module")
def results(kassay, tmp_path_factory):
    """For each spelling, the results with the file there and with it gone."""
    canary = tmp_path_factory.mktemp("canary") / "header.h"
    records = [
        {**SMALL_RELU, "response": f"```cuda\n{spelling.format(path=canary)}{RELU}```"}
        for spelling in SPELLINGS.values()
    ]
    canary.write_text(f"#error {SECRET}\n")
    present = check(kassay, records, "--engine", "cpu")
    canary.unlink()
    return dict(
        zip(SPELLINGS, zip(present, check(kassay, records, "--engine", "cpu"), strict=True), strict=True)
    )


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_outside_the_toolkit_is_neither_read_nor_seen(results, spelling):
    present, absent = results[spelling]
    assert SECRET not in json.dumps(present)
    assert (present["tier"], present["findings"]) == (absent["tier"], absent["findings"])


def test_the_same_text_in_the_source_does_show(kassay):
    (result,) = check(
        kassay, [{"task": "relu", "response": f"```cuda\n#error {SECRET}\n{RELU}```"}], "--engine", "cpu"
    )
    assert SECRET in json.dumps(result)


def hide_landlock():
    """Makes this process and its children see a kernel from before Landlock."""
    allow, no_such_call, create_ruleset = 0x7FFF0000, 0x00050000 | errno.ENOSYS, 444
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(allow))
    assert seccomp.seccomp_rule_add(rules, no_such_call, create_ruleset, 0) == 0
    assert seccomp.seccomp_load(rules) == 0


def test_without_landlock_it_starts_only_when_told_to(kassay):
    def run(*flags):
        command = [kassay, "check", "--engine", "cpu", *flags]
        return subprocess.run(
            command, input=json_lines([NO_CODE]), capture_output=True, preexec_fn=hide_landlock
        )

    refused = run()
    assert (refused.returncode, refused.stdout) == (1, b"") and b"--allow-no-landlock" in refused.stderr
    assert json.loads(run("--allow-no-landlock").stdout)["tier"] == "reject"


def test_what_killed_workers_leave_goes_at_the_next_start(kassay, tmp_path):
    def start():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        process = subprocess.Popen([kassay, "check"], env=os.environ | {"TMPDIR": str(tmp_path)}, **pipes)
        process.stdin.write(json_lines([NO_CODE]))
        process.stdout.readline()
        return process

    with start():
        in_use = set(tmp_path.iterdir())
        with start() as killed:
            for pid in [*descendants(killed.pid), killed.pid]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        assert in_use and set(tmp_path.iterdir()) > in_use
        with start():
            pass
        assert set(tmp_path.iterdir()) == in_use
    assert list(tmp_path.iterdir()) == []
