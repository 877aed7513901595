"""A client for a kassay server, with reward functions for RL trainers. It needs only the standard library."""

from kassay.client import Client
from kassay.rewards import TrlReward, compute_score
from kassay.transport import KassayError
from kassay.types import Batch, Benchmark, Finding, Label, OnNull, Result, Tier

__all__ = [
    "Batch",
    "Benchmark",
    "Client",
    "Finding",
    "KassayError",
    "Label",
    "OnNull",
    "Result",
    "Tier",
    "TrlReward",
    "compute_score",
]
