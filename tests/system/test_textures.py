"""Texture objects, right and wrong."""

import pytest
from verdicts import check, codes, source_of

RIGHT = {1: "address modes", 2: "filter", 3: "formats", 4: "array", 200: "linear memory"}
FAULTS = {
    101: ("uninitialized_read", "nothing has written"),
    102: ("race", "read-only cache"),
    103: ("invalid_launch", "multiple of 32 bytes"),
    104: ("invalid_launch", "multiple of 512 bytes"),
    105: ("out_of_bounds", "byte 420"),
    106: ("out_of_bounds", "texture object that does not exist"),
}


@pytest.fixture(scope="module")
def results(kassay, engine):
    sizes, source = [*RIGHT, *FAULTS], source_of("native/textures.cu")
    records = [{"task": "relu", "response": source, "sizes": {"n": n}} for n in sizes]
    return dict(zip(sizes, check(kassay, records, "--engine", engine), strict=True))


@pytest.mark.parametrize("n", RIGHT, ids=RIGHT.values())
def test_a_texture_gives_the_right_texels(results, n):
    assert results[n]["correct"], results[n]["feedback"]


@pytest.mark.parametrize("n", FAULTS)
def test_a_misuse_is_named(results, n):
    code, words = FAULTS[n]
    assert code in codes(results[n]) and words in results[n]["feedback"], results[n]["feedback"]
