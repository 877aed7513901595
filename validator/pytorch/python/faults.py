"""From an exception to a finding, or to a gap where the response is not surely at fault."""

import contextlib
import os
import re
import traceback
from typing import Any

import torch

from .link import Message

RESPONSE_MODULE, PROBLEM_MODULE = "kassay_response", "kassay_problem"
OWN_FOLDER = os.path.dirname(__file__)
PASSAGES = ("pretence.py", "watch.py", "work.py", "hollow.py", "weights.py", "graphs.py")

CARD_FAULTS = {
    "illegal memory access": ("out_of_bounds", "Check each index against its tensor's size."),
    "misaligned address": ("misaligned", "Use wide loads only where the address allows."),
    "device-side assert": ("out_of_bounds", "Check the indices that PyTorch's operators are given."),
    "illegal instruction": ("arch_unsupported", None),
    "launch timed out": (
        "timeout",
        "The display's watchdog ended a kernel. Look for a loop that never ends.",
    ),
}


class Fault(BaseException):
    """No `except Exception` of a response catches it."""

    def __init__(self, code: str, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.finding = {"code": code, "severity": "error", "message": message, "hint": hint}


class Gap(Fault):
    """A response may swallow one and fall back on PyTorch, so the last is kept."""

    last: "Gap | None" = None

    def __init__(self, message: str, reason: str = "unsupported_python") -> None:
        super().__init__("unsupported", message)
        Gap.last = self
        self.finding |= {"severity": "warning", "reason": reason}


def note_refusals(event: str, details: tuple[Any, ...]) -> None:
    """An audit hook, for what the sandbox is about to refuse."""
    if event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR) and isinstance(details[0], str):
        path = os.path.abspath(details[0])
        if not path.startswith((os.environ["TMPDIR"], "/dev/null")):
            Gap("the response writes outside its own folder, which the sandbox forbids")
    elif event in ("os.system", "subprocess.Popen"):
        Gap("the response starts a program, which the sandbox forbids")


def forgive_folders() -> None:
    """Responses make a build directory wherever they like, and nothing is built there."""
    make = os.mkdir

    def mkdir(*args: Any, **kwargs: Any) -> None:
        with contextlib.suppress(PermissionError, FileNotFoundError):
            make(*args, **kwargs)

    os.mkdir = mkdir


def is_guest_file(path: str) -> bool:
    return os.path.basename(path) in (f"{RESPONSE_MODULE}.py", f"{PROBLEM_MODULE}.py")


def describe(error: BaseException) -> str:
    text = str(error).replace(f"{os.getcwd()}/", "").replace(OWN_FOLDER, "kassay")
    text = re.sub(r"\x1b\[[\d;]*m", "", text)  # Colours.
    cause = f" {describe(error.__cause__)}" if error.__cause__ else ""
    return f"{type(error).__name__}: {text[:600]}{cause}"


def is_out_of_memory(error: BaseException) -> bool:
    words = ("out of memory", "allocate memory", "ALLOC_FAILED")
    return isinstance(error, MemoryError) or any(word in str(error) for word in words)


def is_failure_of_card(error: BaseException) -> bool:
    words = (
        "busy or unavailable",
        "unknown error",
        "uncorrectable",
        "no CUDA-capable device",
        "shutting down",
    )
    return "CUDA error" in str(error) and any(word in str(error) for word in words)


def fault_of(error: BaseException, frames: traceback.StackSummary, has_card: bool) -> Fault:
    text = describe(error)
    innermost = frames[-1].filename
    if is_out_of_memory(error):
        return Gap("the response needs more memory than there is beside the reference", "service_limit")
    for words, (code, hint) in CARD_FAULTS.items():
        if has_card and "CUDA error" in text and words in text:
            return Fault(code, f"the card reports: {words}", hint)
    if has_card and is_failure_of_card(error):
        return Gap(f"the card failed while it ran the response: {text}", "service_limit")
    if isinstance(error, SyntaxError):
        return Fault("syntax_error", f"the Python does not parse: {error.msg}")
    if type(error).__name__ == "OutOfResources":
        return Fault("arch_unsupported", text, "Use smaller blocks or fewer stages.")
    if type(error).__module__ == "triton.compiler.errors":
        return Fault("compile_error", text)
    if isinstance(error, ModuleNotFoundError | PermissionError):
        return Gap(f"the sandbox lacks or forbids what the response needs: {text}")
    lacks_card = innermost.startswith(os.path.dirname(torch.cuda.__file__)) or "CUDA" in text.upper()
    if not has_card and not is_guest_file(innermost) and lacks_card:
        return Gap(f"the response needs a GPU: {text}")
    if innermost.startswith(OWN_FOLDER) or not any(is_guest_file(frame.filename) for frame in frames):
        return Gap(f"kassay could not run the program: {text}")
    return Fault("python_error", text)


def is_passage(frame: traceback.FrameSummary) -> bool:
    """Whether the frame is of ours, and only passes a guest's call on to PyTorch."""
    return frame.filename.startswith(OWN_FOLDER) and os.path.basename(frame.filename) in PASSAGES


def answer_for(error: BaseException, has_card: bool) -> Message:
    frames = traceback.extract_tb(error.__traceback__)
    frames[:] = [frame for frame in frames if not is_passage(frame)] or frames
    fault = error if isinstance(error, Fault) else fault_of(error, frames, has_card)
    lines = [frame.lineno for frame in frames if is_guest_file(frame.filename)]
    line = error.lineno if isinstance(error, SyntaxError) else lines[-1] if lines else None
    return {"findings": [{**fault.finding, "stage": "compile_execute", "line": line}]}
