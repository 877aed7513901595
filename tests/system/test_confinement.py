"""A response cannot learn anything of a file that the test makes, however the include is spelt."""

import json

import pytest
from verdicts import check, labelled

RELU = labelled()["unclosed-fence"]["code"]
SECRET = "canary_7f3a91"
SPELLINGS = {
    "plain": '#include "{path}"\n',
    "digraph": '%:include "{path}"\n',
    "macro": '#define WHERE "{path}"\n#include WHERE\n',
    "stringised": "#define QUOTE(x) #x\n#include QUOTE({path})\n",
    "escaping": "#include <../../../../../../../..{path}>\n",
    "has_include": '#if __has_include("{path}")\n#error found\n#endif\n',
    "has_include_by_macro": "#define QUOTE(x) #x\n#if __has_include(QUOTE({path}))\n#error found\n#endif\n",
}


@pytest.fixture(scope="module")
def results(kassay, tmp_path_factory):
    """For each spelling, the results with the file there and with it gone."""
    canary = tmp_path_factory.mktemp("canary") / "header.h"
    records = [
        {"task": "relu", "response": f"```cuda\n{spelling.format(path=canary)}{RELU}```"}
        for spelling in SPELLINGS.values()
    ]
    canary.write_text(f"#error {SECRET}\n")
    present = check(kassay, records, "--engine", "cpu")
    canary.unlink()
    return dict(
        zip(SPELLINGS, zip(present, check(kassay, records, "--engine", "cpu"), strict=True), strict=True)
    )


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_outside_the_toolkit_is_neither_read_nor_seen(results, spelling):
    present, absent = results[spelling]
    assert SECRET not in json.dumps(present)
    assert (present["tier"], present["findings"]) == (absent["tier"], absent["findings"])


def test_the_same_text_in_the_source_does_show(kassay):
    (result,) = check(
        kassay, [{"task": "relu", "response": f"```cuda\n#error {SECRET}\n{RELU}```"}], "--engine", "cpu"
    )
    assert SECRET in json.dumps(result)
