"""kassay-mcp, through the official client."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import mcp
import pytest
from samples import CHECKOUT, NO_CODE, RIGHT_RELU, WRONG_RELU
from serving import descendants, wait_until

pytestmark = pytest.mark.release

COMMAND = [sys.executable, "-m", "kassay.mcp_main"]
ENVIRONMENT = {"PATH": os.environ["PATH"], "PYTHONPATH": str(CHECKOUT / "clients/python")}


def converse(talk, flags, environment, **options):
    async def session():
        arguments = [*COMMAND[1:], *flags]
        parameters = mcp.StdioServerParameters(
            command=COMMAND[0], args=arguments, env=ENVIRONMENT | environment
        )
        async with mcp.Client(parameters, **options) as client:
            await talk(client)

    asyncio.run(session())


def test_an_agent_mends_a_kernel_on_a_server_of_its_own(kassay, tmp_path):
    async def talk(client):
        async def call(tool, **arguments):
            answer = await client.call_tool(tool, arguments)
            assert not answer.is_error, answer.content
            return answer.structured_content

        assert "relu" in await call("list_problems")
        assert "solve(" in (await call("get_prompt", task="relu"))["result"]
        wrong = await call("validate", code=WRONG_RELU, task="relu")
        assert wrong["tier"] == "repair" and "wrong_output" in wrong["feedback"]
        right = await call("validate", code=RIGHT_RELU, task="relu", repair_of=wrong["id"])
        whole = await call("get_result", id=right["id"])
        assert (right["tier"], whole["round"]) == ("gold", 1)
        assert whole["launches"][0]["counters"] and "__global__" in whole["source"]
        empty = await call("validate", code=NO_CODE, task="relu")
        assert (await call("get_result", id=empty["id"]))["source"] is None

    converse(talk, ["--jobs", "1"], {"KASSAY": str(kassay), "TMPDIR": str(tmp_path)})
    wait_until(lambda: not list(tmp_path.glob("kassay-mcp-*")))


def test_an_older_client_is_told_what_it_got_wrong(server):
    async def talk(client):
        for arguments, words in (({"task": "nope"}, "unknown task"), ({}, "list_problems")):
            answer = await client.call_tool("validate", {"code": RIGHT_RELU, **arguments})
            assert answer.is_error and words in answer.content[0].text

    converse(talk, ["--url", server.url], {}, mode="legacy")


def test_its_server_ends_when_it_is_killed(kassay, tmp_path):
    environment = ENVIRONMENT | {"KASSAY": str(kassay), "TMPDIR": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "--jobs", "1"], env=environment, text=True, **pipes) as tool:
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}), file=tool.stdin, flush=True)
        assert tool.stdout.readline()
        program = Path(f"/proc/{descendants(tool.pid)[0]}/exe")
        assert program.exists()
        tool.kill()
    wait_until(lambda: not program.exists())


def test_a_missing_program_is_named():
    done = subprocess.run(COMMAND, env=ENVIRONMENT | {"KASSAY": "/nowhere"}, capture_output=True, text=True)
    assert done.returncode == 1 and "$KASSAY_URL" in done.stderr
