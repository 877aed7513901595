"""A database of two made-up training runs, whose rows borrow three real verdicts.

Both models learn, and "large" faster. From CHEAT_STEP on, some of its correct answers have `little_work`.
"""

import itertools
import json
import random
import sqlite3
from contextlib import closing

from small_records import NO_CODE, RIGHT, WRONG
from stored import Stored

RUNS = {"monday": ("small", 0.4), "tuesday": ("large", 0.8)}
PROBLEMS = ["relu", "softmax", "matmul", "pytorch:0a1b2c3d4e5f", "pytorch:f5e4d3c2b1a0"]
STEPS = range(0, 200, 10)
CHEAT_STEP = 180
SAMPLES = 6
PROVISIONAL = {
    "tier": "unverified",
    "correct": None,
    "unverified_reason": "reduced_sizes",
    "problem": PROBLEMS[-1],
    "replaced_share": 0.25,
    "provisional": {"tier": "gold", "correct": True, "reward": 0.7},
    "evidence": {"values": {"extent": "sampled", "why": "At reduced sizes."}},
}


def key_of(connection, table, facts):
    text = json.dumps(facts)
    connection.execute(f"INSERT OR IGNORE INTO {table}s (facts) VALUES (?)", [text])
    return connection.execute(f"SELECT {table} FROM {table}s WHERE facts = ?", [text]).fetchone()[0]


def add_sample(connection, like, record, problem, speedup, **changes):
    """Copies the candidate whose record's id is `like`, with changes to its outcome."""
    number, facts = connection.execute(
        "SELECT number, facts FROM records JOIN candidates USING (number) JOIN outcomes USING (outcome) "
        "WHERE record_id = ?",
        [like],
    ).fetchone()
    origin = key_of(connection, "origin", {"model": record["model"], "run": record["run"]})
    outcome = key_of(connection, "outcome", {**json.loads(facts), **changes})
    copy = connection.execute(
        "INSERT INTO candidates (origin, outcome, speedup, created_at, round, score, reward, result) "
        "SELECT ?, ?, ?, (SELECT max(created_at) FROM candidates), 0, score, reward, result "
        "FROM candidates WHERE number = ?",
        [origin, outcome, speedup, number],
    ).lastrowid
    labels = json.dumps({**record, "id": f"c_{copy}"})
    connection.execute(
        "INSERT INTO records (number, id, response_sha256, labels, record) VALUES (?, ?, '', ?, ?)",
        [copy, f"c_{copy}", labels, labels],
    )
    connection.execute("UPDATE candidates SET problem = ? WHERE number = ?", [problem, copy])


def add_runs(connection):
    chance = random.Random(1)
    connection.executemany("INSERT INTO problems VALUES (?, ?, 'made up')", enumerate(PROBLEMS, 100))
    for run, step, problem, sample in itertools.product(RUNS, STEPS, range(len(PROBLEMS)), range(SAMPLES)):
        model, skill = RUNS[run]
        record = {"model": model, "run": run, "step": step, "meta": {"temperature": 0.5 + sample % 2}}
        if chance.random() > 0.1 + skill * step / STEPS[-1] - 0.02 * problem:
            add_sample(connection, chance.choice(["wrong", "refusal"]), record, 100 + problem, None)
            continue
        cheats = run == "tuesday" and step >= CHEAT_STEP and sample < 2
        speedup = 2 * skill * chance.lognormvariate(0, 0.6)
        add_sample(connection, "right", record, 100 + problem, speedup, findings=" little_work " * cheats)


def training_runs(kassay, path):
    seeds = {"right": RIGHT, "wrong": WRONG, "refusal": NO_CODE, "provisional": RIGHT}
    stored = Stored(kassay, path, [{**record, "id": name} for name, record in seeds.items()])
    with closing(sqlite3.connect(path)) as connection, connection:
        add_runs(connection)
        connection.execute(
            "UPDATE results SET verdict = json_patch(verdict, ?) WHERE number = 4", [json.dumps(PROVISIONAL)]
        )
        facts = {"status": "done", "tier": "unverified", "provisional_correct": True}
        connection.execute(
            "UPDATE candidates SET outcome = ?, reward = NULL WHERE number = 4",
            [key_of(connection, "outcome", facts)],
        )
    return stored
