"""Datasets: what each kind holds, what is left out, splits, manifests, and the readers that people use."""

import csv
import json
import os
import shutil
import subprocess
import sys

import pytest
from serving import json_lines
from stored import CORRECT, FORMULA, RECORDS, RELU, RENAMED, WRONG, Stored, relu, with_block

KINDS = ["sft", "repair", "preference", "kernelbot", "ptx-pairs", "results"]


@pytest.fixture(scope="module", autouse=True)
def python_with_pyarrow():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KASSAY_PARQUET_PYTHON", sys.executable)
        yield


@pytest.fixture(scope="module")
def stored(kassay, tmp_path_factory):
    return Stored(kassay, tmp_path_factory.mktemp("stored") / "results.db")


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def export(stored, tmp_path):
    def rows(kind, *flags):
        stored.run("export", "--as", kind, "--out", tmp_path / "out.jsonl", *flags)
        return read_lines(tmp_path / "out.jsonl")

    return rows


def names(stored, rows, column="id"):
    return [stored.names[row[column]] for row in rows]


def test_sft_has_correct_chats_with_their_system_prompt_and_reasoning(stored, export):
    rows = export("sft")
    assert names(stored, rows) == CORRECT
    assert rows[0]["messages"] == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Write a ReLU."},
        {"role": "assistant", "content": f"<think>\nOne thread each.\n</think>\n\n{RELU}"},
    ]
    assert "void solve(" in rows[-1]["messages"][0]["content"]


def test_keep_and_dedupe(stored, export, tmp_path):
    assert set(CORRECT) - set(names(stored, export("sft", "--dedupe", "exact"))) == {"copy"}
    assert len(export("sft", "--keep", "all", "--dedupe", "normalised")) == len(RECORDS) - 3
    manifest = json.loads((tmp_path / "out.jsonl.manifest.json").read_text())
    assert manifest["dropped"] == {"duplicate": 2, "no_prompt": 1}


def test_a_response_that_was_judged_with_defines_is_not_taught(kassay, tmp_path):
    tuned = Stored(
        kassay, tmp_path / "a.db", [relu("x", RELU.replace("0.0f", "FLOOR"), defines={"FLOOR": "0.0f"})]
    )
    assert tuned.lines("list")[0]["correct"]
    process = tuned.attempt("export", "--as", "sft", "--out", tmp_path / "a.jsonl")
    assert b"left out as has_defines: 1" in process.stderr


def test_a_repair_has_the_first_prompt_and_the_feedback(stored, export):
    [row] = export("repair", "--where", "round=1")
    [broken] = stored.lines("list", "--where", "record_id=broken")
    assert (row["broken"], row["feedback"], row["mended"]) == (WRONG, broken["feedback"], with_block(64))
    assert [message["content"] for message in row["prompt"]] == ["Write a ReLU.", WRONG, broken["feedback"]]
    assert row["completion"] == [{"role": "assistant", "content": with_block(64)}]


def test_preferences_share_a_prompt_and_compare_only_like_times(stored, export):
    rows = export("preference")
    pairs = zip(names(stored, rows, "chosen_id"), names(stored, rows, "rejected_id"), rows, strict=True)
    found = {rejected: (chosen, row["reason"]) for chosen, rejected, row in pairs}
    assert (found.pop("copy"), found.pop("first")) == (("wide", "faster"), ("narrow", "faster"))
    assert set(found) == {"broken", "refusal"}
    assert all(chosen in CORRECT[:6] and reason == "correct" for chosen, reason in found.values())


@pytest.mark.release
def test_kernelbot_rows_have_seconds_and_can_be_imported(kassay, stored, export, tmp_path):
    rows = export("kernelbot")
    by_name = dict(zip(names(stored, rows, "result_id"), rows, strict=True))
    wide = by_name["wide"]
    assert (wide["score"], wide["passed"], wide["user_name"], wide["runner"]) == (1e-5, True, "a", "card-1")
    assert (by_name["noisy"]["score"], by_name["unjudged"]["passed"]) == (None, None)
    again = Stored(kassay, tmp_path / "again.db", [wide, by_name["broken"]]).lines(
        "list", "--order", "oldest"
    )
    assert [(each["record_id"], each["task"], each["author"], each["correct"]) for each in again] == [
        (4, "relu", "a", True),
        (7, "relu", "m", False),
    ]


def test_ptx_pairs_hold_no_host_code_or_line_numbers(export):
    row = export("ptx-pairs")[0]
    assert (row["name"], row["kernel"]) == ("relu", "relu")
    assert row["output"] == "".join(RELU.splitlines(keepends=True)[1:5])
    assert ".entry _Z4relu" in row["input"]
    assert ".loc" not in row["input"]


def test_csv_is_safe_for_spreadsheets(stored, tmp_path):
    stored.run("export", "--as", "results", "--out", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        rows = {row["record_id"]: row for row in csv.DictReader(file)}
    assert rows["refusal"]["model"] == rows["refusal"]["response"] == "'" + FORMULA
    assert rows["first"]["response"] == RELU


@pytest.mark.parametrize(
    ("line", "by", "kept"),
    [
        ({"name": "19_ReLU"}, "both", ["unjudged"]),
        ({"prompt": "Write a ReLU.\n"}, "problem", ["unprompted", "unjudged"]),
        ({"messages": [{"role": "user", "content": "Write a ReLU."}]}, "both", ["unprompted", "unjudged"]),
        (
            relu("x", RENAMED.replace("at", "lane").replace("flolane", "float")),
            "code",
            [r["id"] for r in RECORDS[3:]],
        ),
        (relu("x", WRONG), "code", [r["id"] for r in RECORDS if r["id"] not in ("broken", "mended")]),
    ],
)
def test_exclude(stored, export, tmp_path, line, by, kept):
    (tmp_path / "eval.jsonl").write_bytes(json_lines([line]))
    assert names(stored, export("results", "--exclude", tmp_path / "eval.jsonl", "--exclude-by", by)) == kept


@pytest.mark.parametrize("text", ['{"task": "sum"}\n{"task": ', '{"task": "sum"}\n{"other": 1}', ""])
def test_a_faulty_evaluation_set_writes_nothing(stored, tmp_path, text):
    (tmp_path / "eval.jsonl").write_text(text)
    process = stored.attempt("export", "--as=sft", "--out=a.jsonl", "--exclude=eval.jsonl", cwd=tmp_path)
    assert process.returncode == 1
    assert (b"line 2" if text else b"empty") in process.stderr
    assert os.listdir(tmp_path) == ["eval.jsonl"]


@pytest.mark.parametrize("line", [{"task": "rellu"}, {"task": "rellu", "prompt": "Hi."}, {"name": "rellu"}])
def test_a_misspelt_task_in_an_evaluation_set_stops_the_export(stored, tmp_path, line):
    (tmp_path / "eval.jsonl").write_bytes(json_lines([{"task": "sum"}, line]))
    process = stored.attempt("export", "--as=sft", "--out=a.jsonl", "--exclude=eval.jsonl", cwd=tmp_path)
    assert process.returncode == 1
    assert b'line 2: "rellu" is neither a task' in process.stderr
    assert os.listdir(tmp_path) == ["eval.jsonl"]


def test_an_export_of_no_rows_fails_and_leaves_the_old_files(stored, export, tmp_path):
    export("sft")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    process = stored.attempt("export", "--as=sft", "--out=out.jsonl", "--where=model=nobody", cwd=tmp_path)
    assert (process.returncode, b"no rows" in process.stderr) == (1, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "flags",
    [
        "--out=set.test.jsonl --exclude=set.test.jsonl",
        "--out=set.jsonl --exclude=set.test.jsonl --test-share=0.5",
        "--out=database.jsonl",
    ],
)
def test_an_export_never_replaces_what_it_reads(stored, tmp_path, flags):
    (tmp_path / "set.test.jsonl").write_text('{"task": "sum"}')
    (tmp_path / "database.jsonl").symlink_to(stored.path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert stored.attempt("export", "--as=sft", *flags.split(), cwd=tmp_path).returncode == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def held_out(stored, folder, *flags):
    stored.run("export", "--as", "results", "--out", folder / "s.jsonl", "--test-share", 0.5, *flags)
    train, test = (
        {row["record_id"] for row in read_lines(folder / f"s.{side}.jsonl")} for side in ["train", "test"]
    )
    assert not train & test
    return frozenset(test)


def test_splits_keep_duplicates_and_chains_together(stored, tmp_path):
    splits = {held_out(stored, tmp_path, "--seed", seed) for seed in range(8)}
    for family in [{"first", "copy", "renamed"}, {"broken", "mended"}]:
        assert {len(family & test) for test in splits} == {0, len(family)}
    assert len(held_out(stored, tmp_path, "--split-by", "problem") - {"unjudged"}) in (0, len(RECORDS) - 1)


def test_a_split_depends_on_neither_order_nor_filter(kassay, tmp_path):
    records = [
        {
            "id": str(i),
            "model": str(i % 2),
            "response": f"No, {i}.",
            "repair_of": str(i - 1) if i % 4 else None,
        }
        for i in range(60)
    ]
    forwards = Stored(kassay, tmp_path / "a.db", records)
    test = held_out(forwards, tmp_path)
    assert 12 <= len(test) <= 48
    assert held_out(Stored(kassay, tmp_path / "b.db", records[::-1]), tmp_path) == test
    assert held_out(forwards, tmp_path, "--where", "model=1") == {name for name in test if int(name) % 2}


def test_verify_checks_each_file_of_a_manifest(kassay, stored, tmp_path):
    def verify():
        return subprocess.run(
            [kassay, "verify", tmp_path / "s.jsonl.manifest.json"], capture_output=True, text=True
        )

    held_out(stored, tmp_path)
    assert (verify().returncode, verify().stdout) == (0, "3 files checked, 0 faults\n")
    (tmp_path / "s.jsonl.card.md").write_text("Edited.")
    (tmp_path / "s.test.jsonl").unlink()
    assert verify().returncode == 1
    assert "card.md does not match" in verify().stdout
    assert "s.test.jsonl: No such file" in verify().stdout


@pytest.mark.parametrize("python", ["no-such-python", "without-pyarrow"])
def test_parquet_says_what_it_needs_and_spoils_nothing(stored, tmp_path, monkeypatch, python):
    bare = tmp_path / "without-pyarrow"
    bare.write_text(f'#!/bin/sh\nexec {sys.executable} -S "$@"\n')
    bare.chmod(0o755)
    (tmp_path / "json.py").write_text("open('imported', 'w')")
    (tmp_path / "out.parquet").write_text("earlier")
    monkeypatch.setenv("KASSAY_PARQUET_PYTHON", str(tmp_path / python))
    process = stored.attempt("export", "--as", "sft", "--out", "out.parquet", cwd=tmp_path)
    assert process.returncode == 1
    assert b"pyarrow" in process.stderr and b"KASSAY_PARQUET_PYTHON" in process.stderr
    assert (tmp_path / "out.parquet").read_text() == "earlier"
    assert not (tmp_path / "imported").exists()


@pytest.fixture(scope="module")
def served(stored, start_server, tmp_path_factory):
    return start_server("--db", shutil.copy(stored.path, tmp_path_factory.mktemp("served")))


@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet"])
def test_the_route_gives_the_same_bytes(stored, served, tmp_path, ending):
    stored.run(
        "export", "--as", "sft", "--out", tmp_path / f"s.{ending}", "--test-share", 0.3, "--where", "model=m"
    )
    response = served.get(f"/v1/export?as=sft&format={ending}&test_share=0.3&split=train&model=m")
    assert response.body == (tmp_path / f"s.train.{ending}").read_bytes()


def test_the_route_excludes_its_body_and_refuses_bad_queries(stored, served):
    assert names(stored, served.post("/v1/export", {"task": "relu"}).lines()) == ["unjudged"]
    assert served.post("/v1/export", b"{").status == 400
    for query in [
        "as=chat",
        "format=xlsx",
        "test_share=0.1",
        "test_share=1&split=test",
        "seed=1",
        "dedupe=yes",
    ]:
        assert served.get(f"/v1/export?{query}").status == 400, query


@pytest.mark.release
@pytest.mark.parametrize("kind", KINDS)
def test_pandas_and_hugging_face_read_each_kind(stored, export, tmp_path, monkeypatch, kind):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets
    import pandas

    def without_times(rows):
        return [{k: v for k, v in row.items() if k not in ("created_at", "submission_time")} for row in rows]

    rows = export(kind)
    for ending, builder, read in [
        ("jsonl", "json", lambda path: pandas.read_json(path, lines=True)),
        ("parquet", "parquet", pandas.read_parquet),
    ]:
        path = tmp_path / ending / f"data.{ending}"
        path.parent.mkdir()
        stored.run("export", "--as", kind, "--out", path)
        assert (len(read(path)), list(read(path).columns)) == (len(rows), list(rows[0]))
        cache = str(tmp_path / "cache")
        plain = datasets.load_dataset(builder, data_files=str(path), cache_dir=cache)["train"]
        shutil.copy(f"{path}.card.md", path.parent / "README.md")
        by_card = datasets.load_dataset(str(path.parent), cache_dir=cache)["train"]
        assert without_times(plain) == without_times(by_card) == without_times(rows)


@pytest.mark.release
def test_parquet_is_read_by_check_and_submit(kassay, server, tmp_path):
    import pandas

    path = tmp_path / "rows.parquet"
    columns = {"submission_id": [5, 6], "problem_name": "relu", "code": [RELU.encode(), WRONG.encode()]}
    columns |= {"sizes": '{"n": 3001}', "submission_time": pandas.Timestamp.now("UTC")}
    pandas.DataFrame(columns).to_parquet(path)
    for command in [["check"], ["submit", "--url", server.url]]:
        output = subprocess.run([kassay, *command, path], capture_output=True, check=True).stdout
        results = map(json.loads, output.splitlines())
        assert [(each["record_id"], each["correct"]) for each in results] == [(5, True), (6, False)]
    assert b"kassay submit" in server.post("/v1/batches", path.read_bytes()).body
    assert b"pipe" in subprocess.run([kassay, "check"], input=path.read_bytes(), capture_output=True).stderr
    path.write_bytes(path.read_bytes()[:-20])
    cut = subprocess.run([kassay, "check", path], capture_output=True)
    assert cut.returncode == 1 and b"Parquet" in cut.stderr
