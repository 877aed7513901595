"""Only an answer earns, however a chat template marks the reasoning and the end of a turn.

test_real_trainers.py does the same with every template that TRL ships.
"""

import pytest
from kassay.turns import opening_tag
from small_records import RELU, SMALL_RELU, WRONG

BARE = RELU.removeprefix("```cuda\n").removesuffix("\n```")

# How the prompt ends; what the model writes before its reasoning, after it, and after its answer.
TEMPLATES = {
    "qwen3": ("<|im_start|>assistant\n", "<think>\n", "\n</think>\n\n", "<|im_end|>\n"),
    "qwen3.5": ("<|im_start|>assistant\n<think>\n", "", "\n</think>\n\n", "<|im_end|><|endoftext|>"),
    "deepseek": ("<｜Assistant｜><think>", "", "</think>", "<｜end▁of▁sentence｜>"),
    "glm": ("<|assistant|><think>", "", "</think>", "<|user|>"),
    "seed": ("<seed:bos>assistant\n", "<seed:think>", "</seed:think>", "<seed:eos>"),
    "gemma4": ("<|turn>model\n", "<|channel>thought\n", "\n<channel|>", "<turn|>\n"),
    "mistral": ("[/INST]", "[THINK]", "[/THINK]", "</s>"),
    "gpt-oss": (
        "<|start|>assistant",
        "<|channel|>analysis<|message|>",
        "<|end|><|start|>assistant<|channel|>final<|message|>",
        "<|return|>",
    ),
    "gpt-oss without special tokens": ("", "analysis", "assistantfinal", ""),
    "a preamble": ("", "Sure.\n<think>\n", "</think>", "<|end_of_text|>"),
}


def verdicts(server, prompt, *responses):
    results = server.run_batch({**SMALL_RELU, "prompt": prompt, "response": each} for each in responses)
    return [result["correct"] or result["findings"][0]["code"] for result in results]


@pytest.mark.parametrize(("prompt", "start", "middle", "end"), TEMPLATES.values(), ids=TEMPLATES)
def test_the_answer_is_judged_and_reasoning_is_not(server, prompt, start, middle, end):
    finished = f"{start}A draft:\n{WRONG['response']}{middle}{BARE}{end}"
    cut_off = f"{start}A draft, for the <answer> tags:\n{RELU}\nBut wait"
    unanswered = f"{start}A draft:\n{RELU}{middle}{end}"
    assert verdicts(server, f"Write it.{prompt}", finished, cut_off, unanswered) == [
        True,
        "truncated",
        "truncated",
    ]


@pytest.mark.parametrize(
    ("prompt", "before"),
    [
        ("<|im_start|>assistant\n<think>\n\n</think>\n\n", ""),
        ("You may use <think> tags. Write it.", ""),
        ("Write it.", "analysis of the problem shows that this will do:\n"),
    ],
)
def test_what_only_resembles_reasoning_is_an_answer(server, prompt, before):
    assert verdicts(server, prompt, before + RELU) == [True]


@pytest.mark.parametrize(
    ("rendered", "tag"),
    [
        ("assistant\n<think>\n", "<think>\n"),
        ("<seed:bos>assistant\n<seed:think>", "<seed:think>"),
        ("assistant\n<think>\n\n</think>\n\n", ""),
        ("<|channel>thought\n<channel|>", ""),
        ("<|START_THINKING|><|END_THINKING|>", ""),
        ("Use <think>.[/INST]", ""),
    ],
)
def test_the_client_finds_the_tag_that_a_template_leaves_open(rendered, tag):
    class Tokenizer:
        def apply_chat_template(self, chat, **options):
            return rendered

    assert opening_tag(Tokenizer(), [], {}) == tag
