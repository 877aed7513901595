"""The guide's examples in the trainers themselves. CI lacks them; in a Python that has PyTorch, run:

pip install pytest trl hydra-core codetiming ray tensordict && pip install --no-deps verl
pytest tests/system/test_real_trainers.py
"""

import functools
import json
import os
import subprocess
from pathlib import Path

import pytest
from guides import example
from kassay import Client
from kassay.turns import opening_tag
from small_records import RELU, WRONG

trl = pytest.importorskip("trl")
tokenizers = pytest.importorskip("tokenizers")
transformers = pytest.importorskip("transformers")

TEMPLATES = Path(trl.__file__).parent / "chat_templates"
RIGHT_BLOCK, WRONG_BLOCK = f"\n{RELU}\n", f"\n{WRONG['response']}\n"


def tiny_tokenizer(template):
    """A whole kernel is one token, so that a random model writes right, wrong and unfinished answers."""
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="<|im_end|>", bos_token="<s>", pad_token="<|im_end|>"
    )
    tokenizer.add_tokens(["<think>", "</think>", RIGHT_BLOCK, WRONG_BLOCK])
    tokenizer.chat_template = template.read_text()
    return tokenizer


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    """Its template opens the reasoning."""
    folder = tmp_path_factory.mktemp("model")
    tokenizer = tiny_tokenizer(TEMPLATES / "qwen3_5_think.jinja")
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "head_dim": 8}
    config = transformers.Qwen3Config(
        vocab_size=len(tokenizer), num_attention_heads=2, num_key_value_heads=2, **shape
    )
    transformers.set_seed(0)
    transformers.Qwen3ForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def test_trl_takes_two_steps(server, tiny_model, tmp_path, monkeypatch):
    make_config = trl.GRPOConfig
    small = {"max_steps": 2, "max_completion_length": 4, "use_cpu": True, "bf16": False, "logging_steps": 1}
    small |= {"per_device_train_batch_size": 64, "num_generations": 32}
    monkeypatch.setattr(trl, "GRPOConfig", lambda *names, **given: make_config(*names, **given | small))
    monkeypatch.chdir(tmp_path)
    script = {}
    exec(example("docs/training.md", "TRL", server.url).replace("Qwen/Qwen3-0.6B", str(tiny_model)), script)

    results = server.get("/v1/candidates?run=grpo-1&format=jsonl").lines()
    samples = [(server.get(f"/v1/candidates/{each['id']}/record").json(), each["reward"]) for each in results]
    logs = [log for log in script["trainer"].state.log_history if "reward" in log]
    assert len(logs) == 2 and any(log["grad_norm"] > 0 for log in logs)
    for step, log in enumerate(logs):
        rewards = [reward for record, reward in samples if record["step"] == step]
        assert len(rewards) == 64 and sum(rewards) / 64 == pytest.approx(log["reward"], abs=1e-5)
    assert max(reward for _, reward in samples) >= 0.5
    drafts = [
        reward for each, reward in samples if RELU in each["response"] and "</think>" not in each["response"]
    ]
    assert set(drafts) == {0}


def test_verl_loads_the_function_from_the_guides_settings(server, tiny_model):
    verl = pytest.importorskip("verl")
    import hydra
    from verl.trainer.ppo.reward import get_custom_reward_fn

    words = subprocess.check_output(
        ["sh", "-c", "printf '%s\\n' " + example("docs/training.md", "verl", server.url)], text=True
    )
    settings = [*words.splitlines(), f"actor_rollout_ref.model.path={tiny_model}"]

    def load(*more):
        with hydra.initialize_config_dir(
            os.path.dirname(verl.__file__) + "/trainer/config", version_base=None
        ):
            function = get_custom_reward_fn(hydra.compose("ppo_trainer", [*settings, *more]))
        return functools.partial(function, data_source="verl", ground_truth="relu", extra_info={})

    assert load()(solution_str=f"Easy.</think>{RELU}") >= 0.5
    assert load()(solution_str=f"A draft:{RIGHT_BLOCK}But") == 0
    assert load("+data.apply_chat_template_kwargs.enable_thinking=false")(solution_str=RELU) >= 0.5


def turns_of(template):
    """The prompt as rendered, the tag that it leaves open, and a model's turn with REASONING and ANSWER."""
    tokenizer = tiny_tokenizer(template)
    render = functools.partial(
        tokenizer.apply_chat_template, tokenize=False, enable_thinking=True, tools=None
    )
    question = [{"role": "user", "content": "Write it."}]
    answer = {"role": "assistant", "content": "ANSWER"} | dict.fromkeys(
        ("reasoning_content", "reasoning", "thinking"), "REASONING"
    )
    prompt, whole = render(question, add_generation_prompt=True), render([*question, answer])
    # One template asks for another turn even after an answer.
    turn = whole.removeprefix(prompt).removesuffix(prompt.split("Write it.")[-1])
    return prompt, opening_tag(tokenizer, question, {"enable_thinking": True}), turn


def test_every_template_that_trl_ships(server):
    """Left out are TRL's own variants for training, and the templates that take no plain text."""
    skipped = ("_training", "llava", "idefics", "smolvlm")
    templates = [path for path in TEMPLATES.glob("*.jinja") if not any(word in path.name for word in skipped)]
    bare = RELU.removeprefix("```cuda\n").removesuffix("\n```")
    cases = []
    for template in templates:
        prompt, tag, turn = turns_of(template)
        if "Write it." in turn:  # It renders a past turn otherwise than the one that it asks for.
            turn = ("REASONING</think>" if tag else "") + turn[turn.index("ANSWER") :]
        finished = turn.replace("REASONING", WRONG_BLOCK).replace("ANSWER", bare)
        cases.append((template.stem, prompt, finished, True))
        if "REASONING" in turn:
            cut_off = turn[: turn.index("REASONING")] + f"A draft:{RIGHT_BLOCK}But"
            cases += [(template.stem, prompt, cut_off, False), (template.stem, "", tag + cut_off, False)]
    results = Client(server.url).batch({"task": "relu", "prompt": c[1], "response": c[2]} for c in cases)
    mistaken = [case for case, result in zip(cases, results, strict=True) if result["correct"] is not case[3]]
    assert len(templates) > 100 and not mistaken, json.dumps(mistaken, indent=1)
