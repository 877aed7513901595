"""The bundled examples, for tests that need real verdicts."""

import json
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
EXAMPLES_FILE = CHECKOUT / "examples/records.jsonl"
EXAMPLES = {record["id"]: record for record in map(json.loads, EXAMPLES_FILE.read_text().splitlines())}

RIGHT_RELU = EXAMPLES["relu-vectorised"]["response"]
WRONG_RELU = RIGHT_RELU.replace("j < n; j++", "j < n - 1; j++")
NO_CODE = "I would rather not write that."
