"""Converts JSON Lines to Parquet, or Parquet and Arrow to JSON Lines, as a filter. See parquet.h."""

import sys

# Under `python -c`, imports would look first in the current folder, which may hold models' .py files.
sys.path = [folder for folder in sys.path if folder]

import itertools  # noqa: E402
import json  # noqa: E402
from collections.abc import Iterator  # noqa: E402
from typing import Any  # noqa: E402

# pyarrow loads these where it can, which takes a fifth of an export's memory.
UNNEEDED_MODULES = ["numpy", "pandas", *(f"pyarrow._{kind}" for kind in ("s3fs", "gcsfs", "azurefs", "hdfs"))]
CHUNK_BYTES = 128 << 10  # Parsing takes many times its size.
CHUNKS_IN_ROW_GROUP = 16
ROWS_READ_AT_ONCE = 64


def chunks_of_lines() -> Iterator[bytes]:
    while chunk := sys.stdin.buffer.read(CHUNK_BYTES):
        yield chunk + sys.stdin.buffer.readline()


def write(columns: dict[str, str]) -> None:
    for name in UNNEEDED_MODULES:
        sys.modules[name] = None  # type: ignore
    import pyarrow as pa  # type: ignore
    import pyarrow.json  # type: ignore
    import pyarrow.parquet  # type: ignore

    types = {
        "string": pa.string(),
        "int64": pa.int64(),
        "float64": pa.float64(),
        "bool": pa.bool_(),
        "timestamp[us, tz=UTC]": pa.timestamp("us", tz="UTC"),
        "messages": pa.list_(pa.struct([("role", pa.string()), ("content", pa.string())])),
    }
    schema = pa.schema([(name, types[kind]) for name, kind in columns.items()])
    parsing = pyarrow.json.ParseOptions(explicit_schema=schema)

    def parse(chunk: bytes) -> Any:
        reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(chunk) + 1)
        return pyarrow.json.read_json(pa.BufferReader(chunk), reading, parsing)

    pa.set_memory_pool(pa.system_memory_pool())
    with pyarrow.parquet.ParquetWriter(
        sys.stdout.buffer, schema, compression="zstd", use_dictionary=False, write_statistics=False
    ) as writer:
        sys.stdout.buffer.flush()
        tables = map(parse, chunks_of_lines())
        while group := list(itertools.islice(tables, CHUNKS_IN_ROW_GROUP)):
            writer.write_table(pa.concat_tables(group))


def as_text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def batches(file: Any) -> Iterator[Any]:
    import pyarrow.ipc  # type: ignore
    import pyarrow.parquet

    magic = file.peek(4)[:4]
    if magic == b"PAR1":
        parquet = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        yield from parquet.iter_batches(ROWS_READ_AT_ONCE, use_threads=False)
    elif magic == b"ARRO":
        feather = pyarrow.ipc.open_file(file)
        yield from map(feather.get_batch, range(feather.num_record_batches))
    else:
        yield from pyarrow.ipc.open_stream(file)


def read() -> None:
    for batch in batches(sys.stdin.buffer):
        for start in range(0, len(batch), ROWS_READ_AT_ONCE):
            for row in batch.slice(start, ROWS_READ_AT_ONCE).to_pylist():
                print(json.dumps(row, default=as_text))


if __name__ == "__main__":
    try:
        if sys.argv[1] == "write":
            write(json.loads(sys.argv[2]))
        else:
            read()
    except ImportError as error:
        sys.exit(f"{error}; run `{sys.executable} -m pip install pyarrow`, or set KASSAY_PARQUET_PYTHON")
    except Exception as error:
        sys.exit(str(error))
