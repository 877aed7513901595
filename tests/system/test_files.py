"""Records as the usual libraries save them give what clean JSON Lines gives."""

import bz2
import gzip
import json
import lzma
import os
import subprocess
import sys

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from serving import json_lines

PLAIN = [
    {"id": "a", "task": "relu", "model": "modèle", "sizes": {"n": 33}, "response": 'No, "sorry".\r\n'},
    {"id": "b", "task": "softmax", "model": "m", "sizes": {"rows": 3, "cols": 5}, "response": " It's; 5 €"},
    {"id": "c", "task": "sum", "model": "m", "response": "[1] is a footnote."},
]
TURNS = [
    ("user", "Write it."),
    ("assistant", 'It\'s "hard".\n\x1b\U0001f600'),
    ("user", "Try."),
    ("assistant", "No."),
]
CHATS = [
    {"id": name, "task": "relu", "messages": [{"role": role, "content": text} for role, text in turns]}
    for name, turns in (("long", TURNS), ("short", TURNS[:2]))
]


def columns(records):
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [record.get(name) for record in records] for name in names}


def pandas(records):
    return pd.DataFrame(records)


def polars(records):
    return pl.from_arrow(pa.table(columns(records)))


def hugging_face(records):
    return datasets.Dataset.from_dict(columns(records))


def hub_folder(records, path):
    (path / "data").mkdir(parents=True)
    (path / "README.md").write_text("---\nlicense: mit\n---\n# A dataset\n")
    (path / ".gitattributes").write_text("*.parquet filter=lfs\n")
    for index in range(2):
        shard = hugging_face(records).shard(2, index)
        shard.to_parquet(path / f"data/train-0000{index}-of-00002.parquet")


WRITERS = {
    "pandas.csv": lambda records, path: pandas(records).to_csv(path),
    "pandas.csv.bz2": lambda records, path: pandas(records).to_csv(path),
    "pandas.json": lambda records, path: pandas(records).to_json(path),
    "pandas.jsonl.xz": lambda records, path: pandas(records).to_json(path, orient="records", lines=True),
    "pandas.parquet": lambda records, path: pandas(records).to_parquet(path),
    "pandas.feather": lambda records, path: pandas(records).to_feather(path),
    "polars.json": lambda records, path: polars(records).write_json(path),
    "polars.ndjson": lambda records, path: polars(records).write_ndjson(path),
    "polars.parquet": lambda records, path: polars(records).write_parquet(path),
    "polars.ipc": lambda records, path: polars(records).write_ipc(path),
    "datasets.csv": lambda records, path: hugging_face(records).to_csv(path),
    "datasets.jsonl": lambda records, path: hugging_face(records).to_json(path),
    "datasets-folder": lambda records, path: datasets.DatasetDict(train=hugging_face(records)).save_to_disk(
        path
    ),
    "hub-folder": hub_folder,
}


@pytest.fixture(scope="module")
def run(kassay):
    environment = os.environ | {"KASSAY_PARQUET_PYTHON": sys.executable}
    return lambda *words: subprocess.run([kassay, *words], capture_output=True, text=True, env=environment)


@pytest.fixture(scope="module")
def read(run, server):
    """What the server made of each record of the file."""

    def essence(result):
        record = server.get(f"/v1/candidates/{result['id']}/record").json()
        names = ("record_id", "task", "model", "tier", "round", "sha256")
        return {"sizes": json.dumps(record.get("sizes"), sort_keys=True)} | {
            name: result[name] for name in names
        }

    def submit(path, *flags):
        done = run("submit", "--url", server.url, path, *flags)
        assert done.returncode == 0, done.stderr
        return [essence(json.loads(line)) for line in done.stdout.splitlines()]

    return submit


@pytest.fixture(scope="module")
def clean(read, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    for name, records in (("plain", PLAIN), ("chats", CHATS)):
        (folder / name).write_bytes(json_lines(records))
    results = {name: read(folder / name) for name in ("plain", "chats")}
    assert [each["sizes"] for each in results["plain"]] == ['{"n": 33}', '{"cols": 5, "rows": 3}', "null"]
    assert [each["record_id"] for each in results["chats"]] == ["long#0", "long", "short"]
    return results


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(("kind", "records"), [("plain", PLAIN), ("chats", CHATS)])
def test_what_libraries_write_by_default(read, clean, tmp_path, name, kind, records):
    WRITERS[name](records, tmp_path / name)
    assert read(tmp_path / name) == clean[kind]


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_compression_is_undone_and_a_cut_is_noticed(run, server, read, clean, tmp_path, compress):
    packed = compress(json_lines(PLAIN))
    (tmp_path / "whole").write_bytes(packed)
    (tmp_path / "cut").write_bytes(packed[:-20])
    assert read(tmp_path / "whole") == clean["plain"]
    done = run("submit", "--url", server.url, tmp_path / "cut")
    assert done.returncode == 1 and "cut short" in done.stderr


@pytest.mark.parametrize("form", ["map", "text"])
def test_sizes_as_a_map_or_as_json_text(read, clean, tmp_path, form):
    table = columns(PLAIN)
    sizes = table["sizes"]
    table["sizes"] = (
        pa.array(sizes, pa.map_(pa.string(), pa.int64())) if form == "map" else list(map(json.dumps, sizes))
    )
    pq.write_table(pa.table(table), tmp_path / "table")
    assert read(tmp_path / "table") == clean["plain"]


def test_the_folders_of_a_partitioned_table_give_back_their_column(read, clean, tmp_path):
    folder = tmp_path / "author=above" / "parts"
    pandas(PLAIN).to_parquet(folder, partition_cols=["model"])
    assert sorted(read(folder), key=lambda each: each["record_id"]) == clean["plain"]


def test_check_reads_a_datasets_folder_and_not_its_card(run, tmp_path):
    hub_folder(PLAIN, tmp_path / "author=above")
    done = run("check", tmp_path / "author=above")
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(each["record_id"], each["author"]) for each in results] == [(name, None) for name in "abc"]


def test_a_folder_that_is_ambiguous_or_has_no_records_says_so(run, tmp_path):
    (tmp_path / "README.md").write_text("# Data to come\n")
    empty = run("check", tmp_path)
    assert empty.returncode == 2 and "has no source file" in empty.stderr
    (tmp_path / "kernel.cu").write_text("Nothing yet.")
    (tmp_path / "records.jsonl").write_bytes(json_lines(PLAIN))
    mixed = run("check", tmp_path)
    assert mixed.returncode == 2 and "records.jsonl" in mixed.stderr and "kernel.cu" in mixed.stderr


def test_excels_csv_is_never_misread(run, server, read, clean, tmp_path):
    pandas(PLAIN).to_csv(tmp_path / "excel.csv", sep=";", encoding="cp1252", lineterminator="\r\n")
    done = run("submit", "--url", server.url, tmp_path / "excel.csv")
    assert done.returncode == 1 and "0xE8 is not UTF-8" in done.stderr and "windows-1252" in done.stderr
    assert read(tmp_path / "excel.csv", "--encoding", "windows-1252") == clean["plain"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_names_the_encoding(read, clean, tmp_path, encoding):
    pandas(PLAIN).to_csv(tmp_path / "excel.txt", sep="\t", encoding=encoding)
    assert read(tmp_path / "excel.txt") == clean["plain"]
