"""An exported row has the prompt that its answer answers."""

import json
import lzma
import sqlite3
from contextlib import closing

import pytest
from pytorch_records import PROBLEM
from serving import json_lines
from small_records import RELU
from stored import WRONG, Stored, relu, with_block
from verdicts import DATA

NOT_YET = "The solution is not correct yet."


def export(stored, kind, *flags):
    """The rows by their records' ids, and the reasons for what was left out."""
    out = stored.path.with_name("out.jsonl")
    stored.run("export", "--as", kind, "--out", out, *flags)
    names = {result["id"]: result["record_id"] for result in stored.lines("list")}
    rows = map(json.loads, out.read_text().splitlines())
    dropped = json.loads(out.with_name("out.jsonl.manifest.json").read_text())["dropped"]
    return {names[row.get("id") or row["chosen_id"]]: row for row in rows}, dropped


def user_turns(messages):
    return [message["content"] for message in messages if message["role"] == "user"]


@pytest.fixture(scope="module")
def loop(kassay, tmp_path_factory):
    """The ways in which repair loops send their second round."""
    records = [
        relu("wrong", f"<think>Hmm.</think>{WRONG}", system="Be brief."),
        relu("told", with_block(64), prompt=NOT_YET, repair_of="wrong"),
        relu("still-wrong", WRONG + "\n", prompt=NOT_YET, repair_of="wrong"),
        relu("untold", with_block(128), repair_of="wrong"),
        relu("whole", with_block(192), prompt=f"Write a ReLU.\n{WRONG}\n{NOT_YET}", repair_of="wrong"),
        relu("orphan", with_block(512), prompt=NOT_YET, repair_of="never-sent"),
        {"id": "pinned", "task": "relu", "sizes": {"n": 512}, "response": RELU},
        {
            "id": "launcher",
            "task": "relu",
            "sizes": {"n": 99},
            "response": RELU.replace("solve", "launch_relu"),
        },
    ]
    return Stored(kassay, tmp_path_factory.mktemp("loop") / "results.db", records)


def test_a_repair_is_asked_the_problem_its_attempt_and_the_reply(loop):
    rows, _ = export(loop, "sft")
    [feedback] = [result["feedback"] for result in loop.lines("list", "--where", "record_id=wrong")]
    for name, reply in [("told", NOT_YET), ("untold", feedback), ("whole", NOT_YET)]:
        messages = rows[name]["messages"]
        assert [message["role"] for message in messages] == ["system", "user", "assistant"]
        [turn] = user_turns(messages)
        assert turn.startswith("Write a ReLU.") and turn.count(WRONG) == 1 and turn.endswith(reply)
        assert "Hmm" not in turn


def test_an_answer_without_its_question_gives_no_row(loop):
    rows, dropped = export(loop, "sft")
    assert not {"orphan", "launcher"} & set(rows)
    assert dropped == {"unsuccessful": 2, "first_prompt_missing": 1, "answers_another_prompt": 1}


def test_a_written_prompt_states_the_pinned_sizes(loop):
    [turn] = user_turns(export(loop, "sft")[0]["pinned"]["messages"])
    assert "void solve(" in turn and turn.endswith('{"n":512}')


def test_preferred_and_rejected_repairs_share_their_whole_question(loop):
    [(name, row)] = export(loop, "preference")[0].items()
    assert (name, loop.names[row["rejected_id"]]) == ("told", "still-wrong")
    assert user_turns(row["prompt"])[0].startswith("Write a ReLU.")


@pytest.fixture
def pytorch(kassay, tmp_path):
    """The released database has gold answers to a PyTorch problem, which then need no PyTorch here."""
    stored = Stored(kassay, tmp_path / "results.db", [])
    stored.path.write_bytes(lzma.decompress((DATA / "databases/released_1.db.xz").read_bytes()))
    return stored


def test_a_reference_alone_is_asked_for_as_a_model(pytorch):
    row = export(pytorch, "sft", "--where", "tier=gold")[0]["by-reference"]
    [turn] = user_turns(row["messages"])
    assert "`ModelNew`" in turn and PROBLEM.strip() in turn and "solve" not in turn
    assert row["problem"].startswith("pytorch:")


def test_a_model_that_was_judged_as_a_task_is_not_asked_for_solve(pytorch):
    with closing(sqlite3.connect(pytorch.path)) as connection, connection:
        connection.execute(
            "UPDATE outcomes SET facts = json_set(facts, '$.task', 'relu') WHERE lane = 'pytorch'"
        )
    [turn] = user_turns(export(pytorch, "sft")[0]["by-reference"]["messages"])
    assert "`ModelNew`" in turn and "solve" not in turn


@pytest.mark.parametrize("field", ["reference", "code", "prompt"])
def test_an_evaluation_set_drops_a_pytorch_problem_under_any_prompt(pytorch, tmp_path, field):
    (tmp_path / "eval.jsonl").write_bytes(json_lines([{field: PROBLEM}]))
    everything, _ = export(pytorch, "sft")
    rows, _ = export(pytorch, "sft", "--exclude", tmp_path / "eval.jsonl")
    assert set(everything) - set(rows) == {"in-prompt", "by-reference"}


def test_results_have_the_reward_the_feedback_the_step_and_meta(pytorch):
    row = export(pytorch, "results")[0]["wrong"]
    [result] = pytorch.lines("list", "--where", "record_id=wrong")
    assert (row["reward"], row["feedback"], row["step"]) == (result["reward"], result["feedback"], 1)
    assert row["reward"] > 0 and row["feedback"]
    assert json.loads(row["meta"]) == result["meta"]
