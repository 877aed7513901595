"""Reward functions in the shapes that TRL and verl call. Client.rewards describes `on_null`."""

import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, cast

from kassay.client import Client
from kassay.turns import Turns, answer_of, opening_tag, text_of
from kassay.types import Label, OnNull

_PROBLEM_COLUMNS = ("reference", "sizes", "precision")


def _with_fields(label: Label, fields: Mapping[str, Any]) -> Label:
    given = {name: value for name, value in fields.items() if value is not None}
    if not given:
        return label
    if isinstance(label, str):
        is_json = label.lstrip().startswith("{")
        label = json.loads(label) if is_json else {"reference" if "\n" in label.strip() else "task": label}
    own = {name: value for name, value in cast(Mapping[str, Any], label or {}).items() if value is not None}
    return given | own


def _whole_turn(trainer: Any, prompt: Turns, completion: Turns, token_ids: Sequence[int]) -> str:
    """What the model wrote, with the special tokens that TRL skips and the tag that its template added."""
    if not isinstance(completion, str) and len(completion) > 1:
        return answer_of(completion)  # Its tokens hold the tools' results too.
    processor = trainer.processing_class
    tokenizer = getattr(processor, "tokenizer", processor)
    written: str = tokenizer.decode(token_ids, skip_special_tokens=False).removesuffix(
        tokenizer.eos_token or ""
    )
    if isinstance(prompt, str):
        return written
    return opening_tag(processor, prompt, getattr(trainer, "chat_template_kwargs", None) or {}) + written


def _responses(
    prompts: Sequence[Turns], completions: Sequence[Turns], extras: Mapping[str, Any]
) -> list[str]:
    # TRL passes no tokenizer, but its `log_metric` is a method of the trainer, which has one.
    trainer = getattr(extras.get("log_metric"), "__self__", None)
    if not hasattr(trainer, "processing_class") or not extras.get("completion_ids"):
        return [answer_of(completion) for completion in completions]
    samples = zip(prompts, completions, extras["completion_ids"], strict=True)
    return [_whole_turn(trainer, *sample) for sample in samples]


class TrlReward:
    """For TRL: GRPOTrainer(reward_funcs=TrlReward(), ...).

    The dataset's column `task_column` gives each label, and its columns `reference`, `sizes` and `precision`
    are those of a record. Without them, problems are found from the prompts.
    """

    def __init__(
        self,
        client: Client | None = None,
        *,
        task_column: str = "task",
        on_null: OnNull = "auto",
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
        labels = [
            _with_fields(label, {name: columns[name][row] for name in _PROBLEM_COLUMNS if name in columns})
            for row, label in enumerate(columns.get(self._task_column, [None] * len(completions)))
        ]
        return self._client.rewards(
            _responses(prompts, completions, columns),
            labels,
            [text_of(prompt) for prompt in prompts],
            on_null=self._on_null,
            model=self._model,
            run=self._run,
            step=getattr(columns.get("trainer_state"), "global_step", None),
        )


@functools.cache
def _opening_tag_of(tokenizer_path: str, template_options: tuple[tuple[str, Any], ...]) -> str:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(tokenizer_path)
    tag = opening_tag(tokenizer, [{"role": "user", "content": "?"}], dict(template_options))
    # verl skips special tokens. Where these tags are such, the closing one is lost too, and none is put back.
    return str(tokenizer.decode(tokenizer.encode(tag, add_special_tokens=False), skip_special_tokens=True))


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: Label,
    extra_info: Mapping[str, Any] | None = None,
    *,
    url: str | None = None,
    tokenizer: str | None = None,
    template_options: Mapping[str, Any] | None = None,
    on_null: Literal["auto", "error"] | float = "auto",
    model: str | None = None,
    run: str | None = None,
    **_others: Any,
) -> float:
    """For verl. `ground_truth` is the label, and the keyword arguments come from its `reward_kwargs`.

    `tokenizer` is the model's path, and `template_options` are those given to its chat template.
    """
    if tokenizer:
        solution_str = _opening_tag_of(tokenizer, tuple((template_options or {}).items())) + solution_str
    prompt = text_of((extra_info or {}).get("prompt", ""))
    [reward] = Client(url).rewards(
        [solution_str], [ground_truth], [prompt], on_null=on_null, model=model, run=run or data_source
    )
    return cast(float, reward)
