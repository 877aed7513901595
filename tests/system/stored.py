"""A database of real verdicts for the tests of queries and exports, with made-up times on made-up cards."""

import json
import sqlite3
import subprocess
from contextlib import closing

from serving import json_lines
from small_records import NO_TASK, RELU, SMALL_RELU

RENAMED = (
    RELU.replace(" i ", " at ").replace("[i]", "[at]").replace("(i <", "(at <").replace("{\n", "{ // Go.\n")
)
WRONG = RELU.replace("fmaxf", "fminf")
FORMULA = '=HYPERLINK("x")'


def with_block(threads):
    return RELU.replace("255", str(threads - 1)).replace("256", str(threads))


def relu(name, response, **fields):
    return {"id": name, **SMALL_RELU, "prompt": "Write a ReLU.", "response": response, **fields}


RECORDS = [
    relu("first", RELU, author="a", model="m", system="Be brief.", reasoning="One thread each."),
    relu("copy", "Again:\n" + RELU, author="a", model="m"),
    relu("renamed", RENAMED, author="b", model="n"),
    relu("wide", with_block(512), author="a", model="n"),
    relu("narrow", with_block(128), author="b", model="m"),
    relu("noisy", with_block(1024), author="b", model="m"),
    relu("broken", WRONG, model="m"),
    relu("mended", with_block(64), model="m", prompt="Try again.", repair_of="broken"),
    relu("refusal", FORMULA, model=FORMULA),
    {"id": "unprompted", **SMALL_RELU, "response": with_block(192)},
    {"id": "unjudged", **NO_TASK},
]
CORRECT = ["first", "copy", "renamed", "wide", "narrow", "noisy", "mended", "unprompted"]

# The record, its card, the size that was timed, and its microseconds: None where they may not be ranked.
TIMES = [
    ("first", "card-1", 100, 30),
    ("copy", "card-1", 100, 31),
    ("wide", "card-1", 100, 10),
    ("narrow", "card-1", 100, 20),
    ("noisy", "card-1", 100, None),
    ("renamed", "card-2", 100, 1),
    ("mended", "card-1", 200, 2),
]


def add_times(database):
    with closing(sqlite3.connect(database)) as connection, connection:
        for name, card, size, microseconds in TIMES:
            number, facts = connection.execute(
                "SELECT number, facts FROM records JOIN candidates USING (number) "
                "JOIN outcomes USING (outcome) WHERE record_id = ?",
                [name],
            ).fetchone()
            timed = json.dumps({**json.loads(facts), "device": card, "sizes": {"n": size}, "record": name})
            outcome = connection.execute("INSERT INTO outcomes (facts) VALUES (?)", [timed]).lastrowid
            connection.execute(
                "UPDATE candidates SET outcome = ?, median_ms = ? / 1000.0, speedup = 20.0 / ? "
                "WHERE number = ?",
                [outcome, microseconds, microseconds, number],
            )


def add_groups(database, models, problems):
    """Copies the first candidate once for each made-up model and problem. Only the newest have records."""
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.executemany(
            "INSERT INTO origins (origin, facts) "
            "VALUES (1000 + ?1, json_object('model', 'checkpoint-' || ?1))",
            zip(range(models)),
        )
        connection.executemany(
            "INSERT INTO problems VALUES (1000 + ?1, printf('pytorch:%012x', ?1), '')", zip(range(problems))
        )
        connection.execute(
            "INSERT INTO candidates (origin, problem, outcome, created_at, round, reward, result) "
            "SELECT origins.origin, problems.problem, outcome, created_at, round, reward, result "
            "FROM candidates, origins, problems "
            "WHERE number = 1 AND origins.origin >= 1000 AND problems.problem >= 1000"
        )
        connection.execute("DROP TRIGGER label_candidate")  # It would set the problems anew.
        connection.execute(
            "INSERT INTO records (number, id, response_sha256, labels, record) "
            "SELECT number, number, '', json_object('id', '' || number), '{}' FROM candidates "
            "ORDER BY number DESC LIMIT 100"
        )


class Stored:
    """`ids` maps the records' ids to ours, and `names` back."""

    def __init__(self, kassay, path, records=RECORDS):
        self.kassay, self.path = kassay, path
        results = self.lines("check", "--engine", "cpu", input=json_lines(records))
        self.ids = {result["record_id"]: result["id"] for result in results}
        self.names = {ours: name for name, ours in self.ids.items()}
        if records is RECORDS:
            add_times(path)

    def attempt(self, command, *words, **options):
        line = [self.kassay, command, "--db", self.path, *map(str, words)]
        return subprocess.run(line, capture_output=True, check=False, **options)

    def run(self, *words, **options):
        process = self.attempt(*words, **options)
        assert process.returncode == 0, process.stderr
        return process.stdout.decode()

    def lines(self, *words, **options):
        return [json.loads(line) for line in self.run(*words, **options).splitlines()]
