"""The manual's examples, for tests to run."""

import re

from samples import CHECKOUT


def example(page: str, heading: str, url: str) -> str:
    """The first block of code under a heading, with `url` in place of the default address."""
    section = (CHECKOUT / "docs" / page).read_text().split(f"# {heading}\n")[1]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)[0].replace("http://127.0.0.1:8080", url)
