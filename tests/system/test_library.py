"""The stand-ins for the C and C++ library, and the rewrites of host code, as a launcher runs them."""

from verdicts import check, codes, source_of


def judge(kassay, **macros):
    response = source_of("compile/library_checks.cu", **{"THREE": 3, "TRY": "", "CATCH": "", **macros})
    record = {"task": "vector_add", "sizes": {"n": 300}, "response": response}
    return check(kassay, [record], "--engine", "cpu")[0]


def test_the_library_behaves_as_the_real_one(kassay):
    result = judge(kassay)
    assert result["correct"] is True, result["findings"]


def test_a_throw_ends_the_launcher_with_its_message(kassay):
    result = judge(kassay, THREE=5)
    assert codes(result) == {"refused_size"}
    assert "not so: " in result["feedback"]


def test_a_throw_that_is_caught_is_no_failure(kassay):
    result = judge(kassay, THREE=5, TRY="try", CATCH="catch (...) {}")
    assert result["correct"] is True, result["findings"]
