"""A source that would exhaust a compiler is `unverified` at its first try, and names the limit."""

import resource
from pathlib import Path

import pytest
from bombs import BOMBS, doubling, with_code
from serving import descendants
from small_records import NO_CODE, RIGHT


def assert_refused(server, result, words):
    assert (result["tier"], result["unverified_reason"]) == ("unverified", "service_limit")
    assert words in result["feedback"]
    assert "service_fault" not in server.log()


@pytest.mark.parametrize(
    ("bomb", "words"),
    [
        ("macro", "4000000 tokens"),
        ("macro_arguments", "4000000 tokens"),
        ("empty_macro", "4000000 tokens"),
        ("nesting", "limit of 1024"),
    ],
)
def test_the_reader_refuses_what_it_can_foresee(server, bomb, words):
    result = server.validate(BOMBS[bomb])
    assert_refused(server, result, words)
    assert result["stages"]["compile_execute"]["status"] == "skipped"


@pytest.mark.release
def test_large_honest_macros_pass(server):
    assert server.validate(
        with_code(doubling("#define M0 +0", "#define M{this} M{last} M{last}", 8), "i += 0 M8;")
    )["correct"]


def test_a_compiler_that_runs_out_of_stack(server):
    assert_refused(server, server.validate(BOMBS["negations"]), "MiB of stack")


def compilers_of(server):
    """Its workers inherit the limits of this process, which a test lowers so as to end soon."""
    commands = {pid: Path(f"/proc/{pid}/cmdline").read_bytes() for pid in descendants(server.process.pid)}
    return next(pid for pid, command in commands.items() if b"\0compilers\0" in command)


def test_a_compiler_that_runs_out_of_time_holds_up_nobody(start_server):
    server = start_server()
    resource.prlimit(compilers_of(server), resource.RLIMIT_CPU, (3, resource.RLIM_INFINITY))
    path = server.post("/v1/candidates", BOMBS["template"]).headers["Location"]
    assert server.validate(NO_CODE)["tier"] == "reject"
    assert_refused(server, server.get(f"{path}?wait=100").json(), "s of CPU time")
    assert server.validate(RIGHT)["correct"]


@pytest.mark.release
def test_a_compiler_that_runs_out_of_memory(start_server):
    server = start_server()
    nursery = compilers_of(server)
    size = int(Path(f"/proc/{nursery}/statm").read_text().split()[0]) * resource.getpagesize()
    if size > 4 << 30:
        pytest.skip("a build with AddressSanitizer has no limit on memory")
    resource.prlimit(nursery, resource.RLIMIT_AS, 2 * (size + (200 << 20),))
    assert server.validate(RIGHT)["correct"]
    assert_refused(server, server.validate(BOMBS["template"]), " of memory")
