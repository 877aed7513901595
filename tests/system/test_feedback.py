"""Feedback goes to the model, so it leaves out what only the operator can mend."""

import re

import pytest
from pytorch_records import record_of, response_with
from small_records import NO_TASK

FOR_THE_OPERATOR = re.compile(r"--\w|\brecord\b")


@pytest.fixture(scope="module")
def server(start_server):
    return start_server("--python", "none")


@pytest.mark.parametrize("record", [NO_TASK, record_of("any", response_with())], ids=["task", "PyTorch"])
def test_advice_for_the_operator_stays_in_the_findings(server, record):
    result = server.validate(record)
    findings = " ".join(f"{each['message']} {each['hint']}" for each in result["findings"])
    assert FOR_THE_OPERATOR.search(findings)
    assert result["feedback"] == "The solution could not be judged."
