"""PyTorch problems and Python responses, from tests/data/pytorch."""

import string
import sys
import textwrap

from verdicts import DATA

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib  # pytest brings it.


def text_of(name):
    return (DATA / "pytorch" / name).read_text()


VARIATIONS = tomllib.loads(text_of("responses.toml"))
USUAL = VARIATIONS.pop("usual")
PROBLEM = text_of("problem.py")
LARGE_PROBLEM = text_of("rows_problem.py")
SMALL_PROBLEM = LARGE_PROBLEM.replace("4096", "16").replace("393216", "1000")


def response_with(**changes):
    parts = {**USUAL, **changes}
    for name in ("weights", "forward"):
        parts[name] = textwrap.indent(parts[name], 8 * " ").lstrip()
    return string.Template(text_of("response.py.in")).substitute(parts)


def record_of(name, response, problem=PROBLEM):
    return {
        "id": name,
        "prompt": f"Make this faster with a kernel of your own.\n\n```python\n{problem}```\n",
        "response": f"Here it is.\n\n```python\n{response}```\n",
    }
