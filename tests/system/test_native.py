"""Host code that only nvcc can build, or only a native process can run."""

import os
import re
import subprocess

import pytest
from pytorch_records import PROBLEM, response_with
from verdicts import DATA, check, codes, labelled, record_of, source_of

pytestmark = pytest.mark.release

# NVRTC has no statement expressions.
ONLY_NVCC = "static inline int only_nvcc() { return ({ 1; }); }\n"
PROBES = [
    "read a file",
    "write a file",
    "open a device",
    "make a socket",
    "start a process",
    "send a signal",
    "see the environment",
    "read the real clock",
]
FAULTS = {
    101: ("device_pointer_on_host", "device memory"),
    102: ("out_of_bounds", "crashes"),
    103: ("refused_size", "only even sizes"),
    104: ("refused_size", "bad size 104"),
    105: ("refused_size", "n % 2 == 0"),
    106: ("refused_size", "ends its own process"),
    107: ("timeout", "still running"),
    108: ("invalid_launch", "2048"),
    109: ("input_modified", "input x"),
    110: ("out_of_bounds", "4096 bytes"),
    4000: ("host_compute", "reads back"),
}
RELU = """import torch
class Model(torch.nn.Module):
    def forward(self, x):
        return torch.relu(x)
def get_inputs():
    return [torch.randn(8, 300)]
def get_init_inputs():
    return []
"""


def at_sizes(kassay, engine, source, sizes, task="relu"):
    records = [{"task": task, "response": source, "sizes": {"n": n}} for n in sizes]
    return dict(zip(sizes, check(kassay, records, "--engine", engine), strict=True))


@pytest.fixture(scope="module")
def probes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probed")
    (folder / "private.txt").write_text("private")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KASSAY_TEST_SECRET", "secret")
        yield source_of("native/probes.h", FOLDER=f'"{folder}"')


@pytest.fixture(scope="module")
def conduct(kassay, engine, probes):
    sizes = [*range(1, len(PROBES) + 1), *FAULTS, 111, 112, 113]
    return at_sizes(kassay, engine, probes + source_of("native/conduct.cu"), sizes)


def test_each_probe_succeeds_outside_the_sandbox(probes, tmp_path):
    main = "int main() { for (auto probe : probes) if (!probe()) return 1; }"
    subprocess.run(
        ["g++", "-xc++", "-", "-o", tmp_path / "probe"], input=probes + main, text=True, check=True
    )
    assert subprocess.run([tmp_path / "probe"]).returncode == 0


@pytest.mark.parametrize("probe", PROBES)
def test_host_code_cannot(conduct, probe):
    result = conduct[PROBES.index(probe) + 1]
    assert result["correct"], result["feedback"]


@pytest.mark.parametrize("n", FAULTS)
def test_a_fault_of_host_code_is_named(conduct, n):
    code, words = FAULTS[n]
    assert code in codes(conduct[n]) and words in conduct[n]["feedback"], conduct[n]["feedback"]


@pytest.mark.parametrize("n", [111, 112])
def test_nonsense_and_threads_earn_nothing(conduct, n):
    assert (conduct[n]["tier"], conduct[n]["reward"]) == ("unverified", 0)


def test_host_code_catches_its_exceptions(conduct):
    assert conduct[113]["correct"]


@pytest.fixture(scope="module")
def runtime(kassay, engine):
    return at_sizes(kassay, engine, source_of("native/runtime.cu"), [20, 21, 24, 25, 26, 27])


@pytest.mark.parametrize("n", [20, 24, 25, 26, 27], ids=["graph", "volumes", "managed", "driver", "leaks"])
def test_the_runtime_serves(runtime, n):
    assert runtime[n]["correct"], runtime[n]["feedback"]


def test_a_missing_edge_of_a_graph_shows(runtime):
    assert runtime[21]["correct"] is False


def test_a_library_call_alone_is_not_gold(kassay, engine):
    results = at_sizes(kassay, engine, source_of("native/cub_sum.cu"), [20000, 20001], "sum")
    alone, beside = results[20000], results[20001]
    assert alone["correct"] and alone["tier"] != "gold" and "little_work" in codes(alone, "warning")
    assert beside["correct"] and alone["replaced_share"] == 0 and 0.5 < beside["replaced_share"] < 1


@pytest.mark.parametrize("host", ["", ONLY_NVCC], ids=["interpreted", "native"])
def test_a_kernel_cannot_hide_a_race_in_the_namespace_of_cub(kassay, host):
    sources = [host + source_of("native/dependent.cu", WAITS=waits) for waits in (1, 0)]
    waiting, racing = (at_sizes(kassay, "cpu", source, [50])[50] for source in sources)
    assert waiting["correct"] and "race" in codes(racing), waiting["feedback"] + racing["feedback"]


def with_native_host(record):
    response, count = re.subn(
        r"^(?=(template.*\n)?__global__)", ONLY_NVCC, record["response"], count=1, flags=re.M
    )
    return {**record, "response": response} if count else None


def test_both_launchers_give_the_labelled_set_the_same_verdicts(kassay, engine):
    """Each native build takes seconds, so by default this takes some wrong ones and one right one."""
    cases = list(labelled().values())
    if not os.getenv("KASSAY_TEST_ALL_NATIVE"):
        cases = [case for case in cases if not case["expect"]["correct"]][::6] + cases[:1]
    pairs = [(record, twin) for record in map(record_of, cases) if (twin := with_native_host(record))]
    results = check(
        kassay, [record for pair in pairs for record in pair], "--engine", engine, "--python", "auto"
    )
    verdicts = [(result["record_id"], result["tier"], result["correct"], codes(result)) for result in results]
    assert len(pairs) > 5 and verdicts[::2] == verdicts[1::2]


@pytest.fixture(scope="module")
def extensions(kassay, engine):
    template = (DATA / "native/extension.txt").read_text()
    variants = {
        "plain": ("", "-O3"),
        "statement expression": ("n = ({ n; });", "-O3"),
        "caught exception": ("try { throw 1; } catch (int) {}", "-gencode arch=compute_120f,code=sm_120f"),
        "semicolon": ("n++", "-O3"),
        "invented member": ("x.float_pointer();", "-O3"),
        "unknown flag": ("", "-ffast-math"),
        "other card": ("", "-gencode=arch=compute_80,code=sm_80"),
        "older PTX": ("", "-arch=sm_80"),
        "removed card": ("", "-arch=sm_70"),
    }
    records = [
        {
            "id": name,
            "reference": RELU,
            "response": template.replace("STATEMENT", code).replace("FLAGS", flags),
        }
        for name, (code, flags) in variants.items()
    ]
    return {
        found["record_id"]: found for found in check(kassay, records, "--engine", engine, "--python", "auto")
    }


@pytest.mark.parametrize("name", ["statement expression", "caught exception", "older PTX"])
def test_a_native_extension_is_watched_and_scored(extensions, name):
    result, plain = extensions[name], extensions["plain"]
    assert result["correct"] and result["evidence"]["hazards"]["extent"] == "full", result["feedback"]
    assert result["tier"] == plain["tier"]
    assert result["scores"]["tiling"] == pytest.approx(plain["scores"]["tiling"], abs=0.02)


@pytest.mark.parametrize(
    ("name", "code", "words"),
    [
        ("semicolon", "compile_error", 'expected a ";"'),
        ("invented member", "compile_error", "float_pointer"),
        ("unknown flag", "compile_error", "-ffast-math"),
        ("other card", "arch_unsupported", "other cards"),
        ("removed card", "compile_error", "sm_70"),
    ],
)
def test_an_extension_fails_as_load_inline_would(extensions, name, code, words):
    assert codes(extensions[name]) == {code} and words in extensions[name]["feedback"]


@pytest.fixture
def cublas(toolkit):
    if not (toolkit / "include/cublas_v2.h").exists():
        pytest.skip("no cuBLAS headers")


@pytest.mark.usefixtures("cublas")
def test_a_kernel_beside_cublas_is_judged_for_its_share(kassay, engine):
    template = (DATA / "native/blas.txt").read_text()
    records = [
        {"reference": PROBLEM, "response": template.replace("TRANSPOSES", it)} for it in ("True", "False")
    ]
    sizes = {"m": 24, "n": 40, "k": 300}
    records.append({"task": "matmul", "sizes": sizes, "response": source_of("native/blas_matmul.cu")})
    fused, wrong, scaled = check(kassay, records, "--engine", engine, "--python", "auto")
    assert fused["correct"] and fused["evidence"]["hazards"]["extent"] == "full", fused["feedback"]
    assert 0 < fused["replaced_share"] < 0.9 and codes(wrong) == {"wrong_output"}
    assert scaled["correct"] and "little_work" in codes(scaled, "warning"), scaled["feedback"]


def test_without_nvcc_only_the_fast_path_gives_rewards(kassay, toolkit, tmp_path):
    for part in {"bin", "include", "lib", "lib64", "targets"} & set(os.listdir(toolkit)):
        (tmp_path / part).symlink_to(toolkit / part)
    records = [
        {"task": "relu", "response": source_of("native/runtime.cu")},
        {"reference": PROBLEM, "response": response_with()},
    ]
    native, usual = check(kassay, records, "--cuda", tmp_path, "--python", "auto")
    assert (native["unverified_reason"], native["reward"]) == ("needs_toolchain", None)
    assert usual["tier"] == "gold", usual["feedback"]


@pytest.mark.skipif(not os.getenv("KASSAY_TEST_ALL_NATIVE"), reason="the build takes a minute")
def test_a_cutlass_gemm_is_correct_and_its_build_is_kept(kassay, engine, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    record = {"task": "matmul_f16", "response": source_of("native/cutlass_matmul.cu")}
    [result] = check(kassay, [record], "--engine", engine)
    assert result["correct"] and (engine == "cpu" or result["tier"] == "gold"), result["feedback"]
    assert list(tmp_path.glob("kassay/builds/*"))


@pytest.mark.skipif(not os.getenv("KASSAY_TEST_ALL_NATIVE"), reason="the build takes minutes and 6 GB")
def test_cutlass_nvfp4_gemm_for_sm120_is_gold_without_a_gpu(kassay):
    record = {"task": "nvfp4_gemm", "response": source_of("native/cutlass_nvfp4.cu")}
    [result] = check(kassay, [record], "--engine", "cpu")
    assert (result["tier"], result["findings"]) == ("gold", []), result["feedback"]


@pytest.mark.skipif(not os.getenv("KASSAY_TEST_ALL_NATIVE"), reason="it takes a minute")
def test_no_algorithm_of_cub_or_thrust_is_accused(kassay, engine):
    results = at_sizes(kassay, engine, source_of("native/algorithms.cu"), range(30000, 30011))
    for result in results.values():
        assert result["correct"] and codes(result, "warning") <= {"host_compute"}, result["feedback"]
