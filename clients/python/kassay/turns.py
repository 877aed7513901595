"""From what trainers hand to a reward function to the text of a prompt and of a response.

A chat template may open the model's reasoning itself, by ending the prompt with a tag such as <think>.
Trainers pass the prompt as it was before the template, so reasoning that never ends would look like an
answer. The tokenizer tells which tag that was, and it is put back at the start of the response.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

Turns = str | Sequence[Mapping[str, Any]]
"""Plain text, or a chat's messages."""

_LAST_OPENING_TAG = re.compile(
    r"[<\[◁](?!/)(?![^>\]▷]*end)[^\s<>\[\]]*(think|thought|reasoning)[^\s<>\[\]]*[>\]▷]\s*\Z", re.IGNORECASE
)


def text_of(turns: Turns) -> str:
    """A message's content is text, or a list of parts of which some are text."""
    if isinstance(turns, str):
        return turns
    return "\n\n".join(text_of(turn.get("content") or turn.get("text") or "") for turn in turns)


def answer_of(completion: Turns) -> str:
    """Where the model called tools, its answer is its last message."""
    if isinstance(completion, str):
        return completion
    return text_of([turn for turn in completion if turn.get("role", "assistant") == "assistant"][-1:])


def opening_tag(tokenizer: Any, chat: Turns, template_options: Mapping[str, Any]) -> str:
    """The tag with which the tokenizer's template opens the reasoning after this chat, or nothing."""
    rendered = tokenizer.apply_chat_template(
        chat, tokenize=False, add_generation_prompt=True, **template_options
    )
    tag = _LAST_OPENING_TAG.search(rendered[-100:])
    return tag[0] if tag else ""
