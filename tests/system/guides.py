"""The manual's examples, for tests to run."""

import re

from samples import CHECKOUT


def example(page: str, heading: str, url: str = "", index: int = 0) -> str:
    """A block of code after a heading, with `url` in place of the server's address."""
    section = (CHECKOUT / page).read_text().split(f"# {heading}\n")[1]
    block = re.findall(r"```\w*\n(.*?)```\n", section, re.DOTALL)[index]
    return re.sub(r"http://127.0.0.1:8080|https://gpu.example:8443", url, block)
