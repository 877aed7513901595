"""The server's answers. They are plain dictionaries, which also hold the members that are not typed here."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

Tier = Literal["gold", "repair", "reject", "unverified"]

Label = str | Mapping[str, Any] | None
"""A task's name, a PyTorch problem's source, or fields of a record. None leaves it to the prompt."""

OnNull = Literal["auto", "error"] | float | None
"""What a reward that could not be given becomes; see Client.rewards."""


class Finding(TypedDict):
    code: str
    severity: Literal["error", "warning", "info"]
    stage: str
    line: int | None
    message: str
    hint: str | None


class Benchmark(TypedDict):
    median_ms: float
    min_ms: float
    max_ms: float
    cv_percent: float
    runs: int
    tflops: float | None
    gb_per_s: float | None
    speedup: float | None
    roofline_fraction: float | None


class _Stored(TypedDict):
    id: str
    record_id: str | float | None
    status: Literal["queued", "running", "done", "error", "cancelled"]
    task: str | None
    tier: Tier | None
    correct: bool | None
    round: int


class Result(_Stored, total=False):
    """The members below come with the verdict, but `error` comes in place of one."""

    error: str
    problem: str | None
    unverified_reason: str | None
    reward: float | None
    findings: list[Finding]
    scores: dict[str, float | None]
    benchmark: Benchmark | None
    feedback: str | None
    sha256: dict[str, str | None]


class InvalidLine(TypedDict):
    line: int
    message: str


class Batch(TypedDict):
    id: str
    status: Literal["receiving", "running", "done", "cancelled"]
    total: int
    done: int
    tiers: dict[Tier, int]
    errors: int
    cancelled: int
    invalid_count: int
    invalid: list[InvalidLine]
