"""The tools that an agent gets over the Model Context Protocol. It reads their docstrings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from kassay.client import Client
from kassay.transport import KassayError
from kassay.types import Result

_INSTRUCTIONS = (
    "kassay checks GPU kernels for correctness, races and speed. Get a problem's prompt, or bring a PyTorch "
    "Model as the reference. Validate your code, and mend what the feedback names until the tier is gold. To "
    "make a correct kernel faster, read its counters with get_result."
)
_SUMMARY = (
    "id",
    "status",
    "error",
    "tier",
    "correct",
    "unverified_reason",
    "provisional",
    "feedback",
    "scores",
)
_TIMES = ("median_ms", "speedup", "tflops", "gb_per_s", "roofline_fraction")


@contextmanager
def _refusals_shown() -> Iterator[None]:
    """The SDK hides the message of any other exception from the agent."""
    try:
        yield
    except KassayError as error:
        raise ToolError(str(error)) from error


def _summary(result: Result) -> dict[str, Any]:
    summary = {name: value for name, value in result.items() if name in _SUMMARY}
    benchmark = result.get("benchmark")
    times = benchmark and {name: value for name, value in benchmark.items() if name in _TIMES}
    return summary | {"findings": result.get("findings", []), "benchmark": times}


def make_server(client: Client) -> MCPServer:
    server = MCPServer("kassay", instructions=_INSTRUCTIONS, log_level="WARNING")
    reading = server.tool(annotations=ToolAnnotations(read_only_hint=True))

    @reading
    def list_problems() -> dict[str, str]:
        """The name and the title of each built-in problem."""
        with _refusals_shown():
            return {task["name"]: task["title"] for task in client.catalogue()}

    @reading
    def get_prompt(task: str) -> str:
        """What a built-in problem asks for: the function to define, its sizes and the GPU to write for."""
        with _refusals_shown():
            return client.prompt(task)

    @server.tool(annotations=ToolAnnotations(destructive_hint=False))
    def validate(
        code: str,
        task: str | None = None,
        reference: str | None = None,
        sizes: dict[str, int] | None = None,
        repair_of: str | None = None,
    ) -> dict[str, Any]:
        """Compiles and runs a kernel, and gives its tier (gold, repair, reject or unverified) and feedback.

        `code` is a whole CUDA source, or Python that defines ModelNew. Give either `task`, the name of a
        built-in problem, or `reference`, the source of a PyTorch Model with get_inputs. `sizes` pins a task's
        sizes, as in {"n": 4096}. `repair_of` is the id of the result that this code tries to mend.
        """
        if not task and not reference:
            raise ToolError("give a `task` from list_problems, or a PyTorch `reference`")
        with _refusals_shown():
            return _summary(
                client.validate(
                    code, task=task, reference=reference, sizes=sizes, repair_of=repair_of, run="mcp"
                )
            )

    @reading
    def get_result(id: str) -> dict[str, Any]:
        """All of a result: each case, each kernel's registers and spills, and each launch's counters.

        The lines of its findings are those of its `source`.
        """
        with _refusals_shown():
            result = client.get(id)
            return {**result, "source": client.source(id) if result.get("sha256", {}).get("source") else None}

    return server
