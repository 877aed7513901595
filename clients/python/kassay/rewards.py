"""Reward functions in the shapes that trainers call.

A reward is null where the service or a missing task prevented a verdict. By default that raises KassayError,
because a low number in its place would punish a response that may be right.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, cast

from kassay.client import Client
from kassay.types import Label, OnNull

Turns = str | Sequence[Mapping[str, Any]]
"""Plain text, or a chat's messages."""


def _text_of(turns: Turns) -> str:
    """A message's content is text, or a list of parts of which some are text."""
    if isinstance(turns, str):
        return turns
    return "\n\n".join(_text_of(turn.get("content") or turn.get("text") or "") for turn in turns)


def _answer_of(completion: Turns) -> str:
    """Where the model called tools, its answer is its last message."""
    if isinstance(completion, str):
        return completion
    return _text_of([turn for turn in completion if turn.get("role", "assistant") == "assistant"][-1:])


class TrlReward:
    """For TRL: GRPOTrainer(reward_funcs=TrlReward(), ...).

    The dataset's column `task_column` gives each label. Without it, tasks are found from the prompts.
    """

    def __init__(
        self,
        client: Client | None = None,
        *,
        task_column: str = "task",
        on_null: OnNull = "error",
        model: str | None = None,
        run: str | None = None,
    ) -> None:
        self.__name__ = "kassay"  # TRL names the reward's metrics after this.
        self._client = client or Client()
        self._task_column = task_column
        self._on_null = on_null
        self._model = model
        self._run = run

    def __call__(
        self, prompts: Sequence[Turns], completions: Sequence[Turns], **columns: Any
    ) -> list[float | None]:
        return self._client.rewards(
            [_answer_of(completion) for completion in completions],
            columns.get(self._task_column, [None] * len(completions)),
            [_text_of(prompt) for prompt in prompts],
            on_null=self._on_null,
            model=self._model,
            run=self._run,
        )


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: Label,
    extra_info: Mapping[str, Any] | None = None,
    *,
    url: str | None = None,
    on_null: Literal["error"] | float = "error",
    model: str | None = None,
    run: str | None = None,
    **_others: Any,
) -> float:
    """For verl. `ground_truth` is the label, and the keyword arguments come from its `reward_kwargs`."""
    prompt = _text_of((extra_info or {}).get("prompt", ""))
    [reward] = Client(url).rewards(
        [solution_str], [ground_truth], [prompt], on_null=on_null, model=model, run=run or data_source
    )
    return cast(float, reward)
