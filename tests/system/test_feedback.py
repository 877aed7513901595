"""Feedback goes to the model, so it leaves out what only the operator can mend."""

import re

import pytest
from pytorch_records import record_of, response_with
from small_records import NO_TASK, WRONG

FOR_THE_OPERATOR = re.compile(r"--\w|\brecord\b")
BARE_KERNEL = WRONG["response"].split("extern")[0] + "```"


@pytest.mark.parametrize(
    "record",
    [NO_TASK, record_of("no PyTorch", response_with()), {"task": "relu", "response": BARE_KERNEL}],
    ids=["no task", "no PyTorch", "a guessed launch"],
)
def test_advice_for_the_operator_stays_in_the_findings(server, record):
    result = server.validate(record)
    findings = " ".join(f"{each['message']} {each['hint']}" for each in result["findings"])
    assert FOR_THE_OPERATOR.search(findings)
    assert not FOR_THE_OPERATOR.search(result["feedback"])
