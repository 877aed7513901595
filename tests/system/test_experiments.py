"""Statistics by model, run, problem, step and meta, as a command and as a route."""

import json
import shutil
from math import comb

import pytest
from documented import check_against
from small_records import NO_CODE, NO_TASK, RIGHT, WRONG
from stored import Stored, add_groups

SUM = {**NO_CODE, "task": "sum"}
SAMPLES = {0: [WRONG, NO_CODE, NO_CODE, NO_CODE, SUM, SUM], 10: [RIGHT, RIGHT, WRONG, NO_CODE, SUM, NO_TASK]}
METAS = {0: {"temperature": 1, "sampling": {"top_k": 40}}, 10: {"temperature": 0.5, "greedy": True}}
RECORDS = [
    {**sample, "id": f"{step}-{index}", "run": "r", "step": step, "meta": METAS[step]}
    for step, samples in SAMPLES.items()
    for index, sample in enumerate(samples)
] + [{**RIGHT, "id": "mended", "run": "r", "repair_of": "0-0"}]


@pytest.fixture(scope="module")
def stored(kassay, tmp_path_factory):
    return Stored(kassay, tmp_path_factory.mktemp("stored") / "results.db", RECORDS)


def groups_by(stored, key, *flags):
    return {group[key]: group for group in stored.lines("stats", "--by", key, *flags)[0]["groups"]}


def test_pass_at_k_is_the_unbiased_estimate_averaged_over_problems(stored):
    late = groups_by(stored, "step", "--k", "1,2,5")[10]
    assert late["pass_at_k"] == pytest.approx({"1": (2 / 4 + 0) / 2, "2": 1 - 1 / comb(4, 2), "5": None})
    assert late["pass_at_k_problems"] == {"1": 2, "2": 1, "5": 0}
    assert late["decided_share"] == pytest.approx(5 / 6)
    low, high = late["pass_at_k_intervals"]["1"]
    assert 0 < low < 0.25 < high < 1


def test_a_repair_is_no_sample(stored):
    relu = groups_by(stored, "problem", "--k", "1")["relu"]
    assert (relu["pass_rate"], relu["pass_at_k"]["1"]) == pytest.approx((3 / 9, 2 / 8))


def test_the_mean_reward_leaves_out_nulls(stored):
    rewards = [result["reward"] for result in stored.lines("list", "--where", "step=10")]
    assert rewards.count(None) == 1
    late = groups_by(stored, "step")[10]
    assert late["mean_reward"] == pytest.approx(sum(filter(None, rewards)) / 5)
    assert late["mean_reward_interval"][0] < late["mean_reward"] < late["mean_reward_interval"][1]


def test_without_times_no_speed_is_claimed(stored):
    assert groups_by(stored, "step")[10]["fast_p"] == {"0": 0.4, "1": None, "2": None}


@pytest.mark.parametrize(
    ("key", "totals"),
    [
        ("step", {None: 1, 0: 6, 10: 6}),
        ("problem", {None: 1, "relu": 9, "sum": 3}),
        ("meta.temperature", {None: 1, 0.5: 6, 1: 6}),
        ("meta.sampling.top_k", {None: 7, 40: 6}),
        ("meta.greedy", {None: 7, True: 6}),
    ],
)
def test_each_group_is_what_its_filter_selects(stored, key, totals):
    assert [(value, group["total"]) for value, group in groups_by(stored, key).items()] == [*totals.items()]
    for value, total in totals.items():
        text = "" if value is None else json.dumps(value).strip('"')
        assert len(stored.lines("list", "--where", f"{key}={text}")) == total
        assert stored.lines("stats", "--where", f"{key}={text}")[0]["overall"]["total"] == total


def test_a_limit_keeps_the_busiest_and_joins_steps(stored):
    [stats] = stored.lines("stats", "--by", "problem,step", "--limit", "1,1", "--where", "min_step=0")
    assert [(group["problem"], group["step"], group["total"]) for group in stats["groups"]] == [
        ("relu", 0, 8)
    ]
    assert stats["limited"] == {"problem": {"values": 3}, "step": {"values": 2, "span": 11}}
    assert stats["overall"]["total"] == 12


def test_the_table_has_each_figure_with_its_interval(stored):
    titles, *rows = stored.run("stats", "--by", "step", "--k", 2, "--p", 0, "--format", "table").splitlines()
    assert titles.split()[-4:] == ["REWARD", "PASS@2", "FAST_0", "COMMONEST"]
    assert rows[2].startswith("10 ") and "83.3 (" in rows[2] and "40.0 (12-77)" in rows[2]


def test_the_routes_agree(stored, start_server, tmp_path):
    server = start_server("--db", shutil.copy(stored.path, tmp_path))
    path = "/v1/stats?by=step,meta.temperature&problem=relu"
    response = server.get(path)
    check_against(server.get("/openapi.json").json(), "GET", path, response)
    assert response.lines() == stored.lines(
        "stats", "--by", "step,meta.temperature", "--where", "problem=relu"
    )
    labels = server.get("/v1/labels").json()
    assert labels["meta"] == ["meta.greedy", "meta.sampling.top_k", "meta.temperature"]
    assert (labels["run"], set(labels["problem"])) == (["r"], {"relu", "sum", None})
    for query in ["by=meta.", "by=step&limit=0", "limit=1", "k=0", "step=late"]:
        assert server.get(f"/v1/stats?{query}").status == 400, query


@pytest.mark.release
def test_a_hundred_thousand_groups(kassay, tmp_path):
    many = Stored(kassay, tmp_path / "many.db", [NO_CODE])
    add_groups(many.path, models=1000, problems=100)
    assert many.run("stats", "--by", "model,problem").count('"model":"checkpoint-') == 100_000
