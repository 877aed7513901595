"""Sweeps: `kassay tune`, `kassay sweep` and their routes."""

import gzip
import json
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from caches import BEFORE, cache

ROOT = Path(__file__).parents[2]
RELU = (ROOT / "tests/data/tuning/relu.cu").read_text()
SIZES = [{"n": 100}]


def tunable(response=RELU, restrictions=(), sizes=SIZES, **parameters):
    tune = {"parameters": parameters, "restrictions": restrictions, "sizes": sizes}
    return {"task": "relu", "response": response, "tune": tune}


def sweep(server, name, record, query=""):
    """The finished sweep, and its candidates' results."""
    started = server.post(f"/v1/sweeps?name={name}&{query}", record)
    assert started.status == 202, started.body
    standings = server.get(f"/v1/sweeps/{name}?wait=100").json()
    return standings, server.get(f"/v1/candidates?run={name}&format=jsonl").lines()


def defines(server, results):
    return [server.get(f"/v1/candidates/{each['id']}/record").json()["defines"] for each in results]


@pytest.fixture(scope="module")
def mixed(server):
    restrictions = ["FLOOR == 0 || BLOCK == 64", "BLOCK != 128 || n > 100"]
    return sweep(server, "mixed", tunable(restrictions=restrictions, BLOCK=[16, 64, 128, 2048], FLOOR=[0, 1]))


def test_each_configuration_that_fails_is_kept_with_its_reason(mixed):
    standings, results = mixed
    assert {each["name"]: each["reason"] for each in standings["failures"]} == {
        "BLOCK=16 FLOOR=0": "compile_error",
        "BLOCK=64 FLOOR=1": "wrong_output",
        "BLOCK=2048 FLOOR=0": "invalid_launch",
    }
    assert (standings["total"], standings["passed"], standings["pending"]) == (4, 1, 0)
    [refused] = [
        finding for each in results for finding in each["findings"] if "warp at" in finding["message"]
    ]
    assert refused["line"] == 4


def test_a_candidates_source_holds_its_values(server, mixed):
    sources = {server.get(f"/v1/candidates/{each['id']}/source").body.split(b"\n")[0] for each in mixed[1]}
    assert sources == {b"#define BLOCK 16", b"#define BLOCK 64", b"#define BLOCK 2048"}


def test_failures_are_exported_under_kernel_tuners_names(server, mixed):
    entries = server.get("/v1/sweeps/mixed/cache").json()["cache"]
    assert {key: entry["time"] for key, entry in entries.items() if key != "64,0"} == {
        "16,0": "CompilationFailedConfig",
        "64,1": "RuntimeFailedConfig",
        "2048,0": "InvalidConfig",
    }


def test_identical_code_runs_once_in_a_sweep_and_again_in_the_next(server):
    seeds = []
    for name in ("once", "again"):
        standings, results = sweep(server, name, tunable(FLOOR=[0, 1], SPARE=[1, 2]))
        assert (standings["cached"], standings["passed"], standings["failed"]) == (2, 2, 2)
        seeds += {each["provenance"]["seed"] for each in results}
    assert len(set(seeds)) == len(seeds) == 4


def test_a_bare_kernel_gets_undefined_macros_and_a_launch_that_uses_them(server):
    kernel = RELU[RELU.index("__global__") : RELU.index("extern")]
    record = tunable(kernel, BLOCK=[32, 2048], FLOOR=[0])
    standings, _ = sweep(
        server, "bare", {**record, "launch": {"grid": ["ceil_div(n, BLOCK)"], "block": "BLOCK"}}
    )
    assert standings["passed"] == 1
    assert [each["name"] for each in standings["failures"]] == ["BLOCK=2048 FLOOR=0"]


def test_a_larger_budget_extends_the_same_draw_up_to_the_whole_space(server):
    record = tunable("No code.", ["A != B"], A=[1, 2, 3], B=[1, 2, 3, 4, 5])

    def drawn(name, query):
        return sorted(tuple(each.values()) for each in defines(server, sweep(server, name, record, query)[1]))

    whole = [(a, b) for a in range(1, 4) for b in range(1, 6) if a != b]
    few, more = drawn("drawn", "budget=4"), drawn("drawn", "budget=7")
    assert (len(few), len(more)) == (4, 7)
    assert whole[:4] != few != drawn("seeded", "budget=4&seed=1")
    assert drawn("drawn", "budget=99") == whole


def test_a_cancelled_sweep_goes_on_when_it_is_posted_again(server):
    record = tunable(BLOCK=[32, 64, 96], FLOOR=[0])
    batch = server.post("/v1/sweeps?name=stopped", record).json()["batch"]
    assert server.post(f"/v1/batches/{batch}/cancel").status == 200
    standings, _ = sweep(server, "stopped", record)
    assert (standings["total"], standings["passed"]) == (3, 3)


def test_a_plain_check_leaves_tune_alone_and_applies_defines(server):
    assert server.validate({**tunable(FLOOR=[1]), "sizes": SIZES[0]})["correct"] is True
    record = {"task": "relu", "response": RELU.replace("#define FLOOR 0", ""), "defines": {"FLOOR": 1}}
    assert server.validate(record)["findings"][0]["code"] == "wrong_output"
    assert server.post("/v1/candidates", {**record, "defines": {"FLOOR": "f()"}}).status == 422


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ({"task": "relu", "response": RELU}, "must have `parameters`"),
        ({**tunable(A=[1]), "task": None}, "must name its `task`"),
        (tunable(A=[]), "list of 1 to"),
        (tunable(A=[1, 1]), "twice"),
        (tunable(A=["1\n#include"]), "plain words"),
        (tunable(**{"A B": [1]}), "identifier"),
        (tunable(A=[1], restrictions=["A > 1"]), "no configuration"),
        (tunable(A=[1], restrictions=["A > TYPO"]), "TYPO"),
        (tunable(A=[1], sizes=[{"rows": 4}]), "rows"),
        (tunable(**{name: list(range(100)) for name in "ABC"}), "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_space_is_refused_with_its_cause_and_leaves_nothing(server, record, words):
    response = server.post("/v1/sweeps?name=bad", record)
    assert (response.status, words in response.json()["detail"]) == (422, True), response.body
    assert server.get("/v1/sweeps/bad").status == 404


def test_a_name_belongs_to_one_record(server, mixed):
    assert server.post("/v1/sweeps?name=mixed", tunable(RELU + "\n", BLOCK=[32], FLOOR=[0])).status == 409
    assert server.post("/v1/sweeps/mixed/cache", cache(BEFORE)).status == 409
    server.validate({"response": "No code.", "run": "ordinary"})
    assert server.post("/v1/sweeps?name=ordinary", tunable(BLOCK=[32])).status == 409


def test_a_killed_sweep_resumes_without_repeating_anything(kassay, tmp_path):
    database, path = tmp_path / "tuning.db", tmp_path / "record.json"
    path.write_text(json.dumps(tunable(BLOCK=[32, 64, 96, 128, 160, 192])))
    command = [kassay, "tune", "--db", database, "--jobs", "1", path]

    def result_count():
        try:
            with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
                return connection.execute("SELECT count(*) FROM results").fetchone()[0]
        except sqlite3.OperationalError:
            return 0

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while result_count() == 0 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    standings = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (standings["total"], standings["passed"], result_count()) == (6, 6, 6)


def test_only_rankable_times_of_right_kernels_are_ranked_and_each_device_apart(kassay, tmp_path):
    def run(*words, stdin=None):
        return subprocess.run(
            [kassay, *words, "--db", tmp_path / "db"], input=stdin, capture_output=True, text=True
        )

    run("tune", "--name", "timed", stdin=json.dumps(tunable(BLOCK=[32], FLOOR=[0, 1], SPARE=[1, 2, 3, 4])))
    # Each candidate is given a time: the later, the faster. The last four are wrong.
    with closing(sqlite3.connect(tmp_path / "db")) as connection, connection:
        connection.execute(
            """UPDATE results SET verdict = json_set(verdict, '$.ran_on.device', iif(number = 3, 'B', 'A'),
               '$.benchmark', json_object('median_ms', 9 - number,
                                          'rankable', json(iif(number = 4, 'false', 'true'))))"""
        )
    rankings = json.loads(run("sweep", "show", "timed").stdout)["rankings"]
    spares = {each["device"]: [place["configuration"]["SPARE"] for place in each["top"]] for each in rankings}
    assert spares == {"A": [2, 1], "B": [3]}
    assert "several devices" in run("compare", "timed", "timed").stderr
    assert json.loads(run("sweep", "export", "timed", "--device", "B").stdout)["cache"]["32,0,3"]["time"] == 6


@pytest.mark.parametrize(
    ("example", "task", "sizes"),
    [
        ("gemm", "matmul", "m=67,n=35,k=19"),
        ("convolution", "conv2d", "batch=2,channels=3,filters=5,height=9,width=19,window=3"),
        ("hotspot", "hotspot", "rows=35,cols=37"),
        ("dedispersion", "dedispersion", "trials=5,channels=9,samples=131,most_delay=7"),
    ],
)
@pytest.mark.release
def test_the_examples_are_right(kassay, example, task, sizes):
    stem = ROOT / "examples/tuning" / example
    command = [kassay, "tune", f"{stem}.cu", "--task", task, "--space", f"{stem}.json", "--sizes", sizes]
    standings = json.loads(
        subprocess.run([*command, "--budget", "2"], capture_output=True, check=True).stdout
    )
    assert (standings["passed"], standings["failures"]) == (2, [])


def test_each_size_is_ranked_apart_by_the_median(server):
    server.post("/v1/sweeps/ranked/cache", cache({32: [1, 2, 30], 64: [3, 3, 3], 128: 5}))
    server.post("/v1/sweeps/ranked/cache", cache({32: 0.2, 256: 0.1}, size=[8, 4]))
    standings = server.get("/v1/sweeps/ranked?top=2").json()
    assert standings["parameters"]["block_size"] == [32, 64, 128, 256]
    assert [
        (
            each["sizes"],
            each["timed"],
            [(p["configuration"]["block_size"], p["slowdown"]) for p in each["top"]],
        )
        for each in standings["rankings"]
    ] == [({"x": 1024}, 3, [(32, 1), (64, 1.5)]), ({"x": 8, "y": 4}, 2, [(256, 1), (32, 2)])]
    assert b"give the `sizes`" in server.get("/v1/sweeps/ranked/cache").body
    assert list(server.get("/v1/sweeps/ranked/cache?sizes=x=8,y=4").json()["cache"]) == [
        "32,float4",
        "256,float4",
    ]
    assert server.post("/v1/sweeps/ranked/cache", cache({32: 1}, device="Card 2")).status == 409


def test_names_cannot_break_out_of_a_table(server):
    server.post("/v1/sweeps/odd/cache", cache({32: 1.5, 64: 3}, device="50% \\input|\x1b[2J"))
    latex = server.get("/v1/sweeps/odd?format=latex").body.decode()
    assert r"\caption{relu x=1024 on 50\% \textbackslash{}input\textbar{} {[}2J}" in latex
    assert r"Rank & block\_size & Median ms" in latex
    assert "\\midrule\n1 & 32 & 1.500 & - & - & - & 1.00 \\\\\n2 & 64 & 3.000" in latex
    assert b"\x1b" not in server.get("/v1/sweeps/odd?format=table").body
    assert rb"50% \\input\|" in server.get("/v1/sweeps/odd?format=markdown").body


def test_an_interrupted_cache_loads_and_a_broken_one_says_why(server):
    text = cache({32: 1, 64: 2}).replace(b'"time": 2', b'"__error__": "InvalidConfig"')
    standings = server.post("/v1/sweeps/cut/cache", text.removesuffix(b"\n}\n}") + b",").json()
    assert (standings["timed"], standings["failures"][0]["reason"]) == (1, "InvalidConfig")
    for broken, words in [
        (text[:50], "cannot read the cache"),
        (b"{}", "tune_params_keys"),
        (cache({1: -1}), "entry 1"),
        (cache({1: "1.5"}), "in quotes"),
        (b'{"results": [{"configuration": {"a": 1}, "invalidity": "fine"}]}', "invalidity"),
    ]:
        assert words in server.post("/v1/sweeps/broken/cache", broken).json()["detail"]


@pytest.mark.release
def test_kernel_tuner_opens_our_cache_and_we_read_what_it_adds(kassay, tmp_path):
    from kernel_tuner import util  # noqa: PLC0415  It is slow to load.

    def run(*words):
        return subprocess.run(
            [kassay, "sweep", *words, "--db", tmp_path / "db"], capture_output=True, check=True
        )

    path = tmp_path / "cache.json"
    path.write_bytes(
        cache({32: [1, 2, 6], 2048: "InvalidConfig"}).replace(b'"times"', b'"GFLOP/s": 20, "times"')
    )
    run("import", "first", path, "--sizes", "n=1024")
    run("export", "first", "--out", path)
    assert path.read_bytes().endswith(b"}\n}")
    loaded = util.read_cache(path)
    assert (list(loaded)[-1], loaded["problem_size"], loaded["device_name"]) == ("cache", [1024], "Card 1")
    timed = loaded["cache"]["32,float4"]
    assert (timed["time"], timed["times"], timed["GFLOP/s"]) == (2, [1, 2, 6], 30)
    assert isinstance(loaded["cache"]["2048,float4"]["__error__"], util.InvalidConfig)

    util.store_cache("64,float4", {"block_size": 64, "vector": "float4", "time": 0.5}, path, loaded["cache"])
    [ranking] = json.loads(run("import", "second", path).stdout)["rankings"]
    assert (ranking["sizes"], [each["median_ms"] for each in ranking["top"]]) == ({"n": 1024}, [0.5, 2])
    assert [each["name"] for each in json.loads(run("list").stdout)["items"]] == ["second", "first"]


@pytest.mark.release
def test_published_caches_are_compressed_or_in_t4(kassay, server, tmp_path):
    from kernel_tuner import file_utils, util  # noqa: PLC0415  It is slow to load.

    def standings(name, contents):
        (tmp_path / name).write_bytes(gzip.compress(contents))
        command = [kassay, "sweep", "import", name, tmp_path / name, "--db", tmp_path / "db"]
        labels = ["--task", "relu", "--sizes", "n=1024", "--device", "Card 1"]
        imported = json.loads(subprocess.run([*command, *labels], capture_output=True, check=True).stdout)
        return {key: imported[key] for key in ("parameters", "rankings", "failures")}

    text = cache({32: [1.0, 2.0, 6.0], 64: 0.5, 2048: "InvalidConfig"})
    (tmp_path / "cache.json").write_bytes(text)
    loaded = util.read_cache(tmp_path / "cache.json", open_cache=False)
    overheads = {
        f"{name}_time": 9 for name in ("compile", "benchmark", "framework", "strategy", "verification")
    }
    results = [entry | overheads for entry in loaded["cache"].values()]
    t4 = json.dumps(file_utils.get_t4_results(results, loaded["tune_params"]), default=str).encode()

    expected = standings("cache.json.gz", text)
    assert [each["median_ms"] for each in expected["rankings"][0]["top"]] == [0.5, 2]
    assert standings("t4.json.gz", t4) == expected
    assert standings("older.json.gz", t4.replace(b"milliseconds", b"miliseconds")) == expected
    in_seconds = standings("seconds.json.gz", t4.replace(b"milliseconds", b"seconds").replace(b'"ms"', b'""'))
    assert [each["median_ms"] for each in in_seconds["rankings"][0]["top"]] == [500, 2000]
    assert "timeunit" in server.post("/v1/sweeps/t4/cache", t4.replace(b"milliseconds", b"")).json()["detail"]
