"""Serves kassay to an agent over the Model Context Protocol, on standard input and output.

Without an address it starts a kassay of its own, and passes any other flags on to `kassay serve`.
"""

import argparse
import importlib.util
import os
import signal
import sys
from contextlib import nullcontext

from kassay.client import Client
from kassay.local import local_server
from kassay.transport import KassayError

# An agent is better served by an early error than by a trainer's two minutes of retries.
_PATIENCE_SECONDS = 10


def main() -> None:
    parser = argparse.ArgumentParser(prog="kassay-mcp", description=__doc__, allow_abbrev=False)
    parser.add_argument("--url", default=os.environ.get("KASSAY_URL"), help="a running server ($KASSAY_URL)")
    options, serve_flags = parser.parse_known_args()
    if options.url and serve_flags:
        parser.error(f"{serve_flags[0]} is for a server of its own, but it was given {options.url}")
    if importlib.util.find_spec("mcp") is None:
        sys.exit("kassay-mcp needs the MCP SDK: install this package with its extra, as kassay[mcp]")
    from kassay.mcp_tools import make_server

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        with nullcontext(options.url) if options.url else local_server(serve_flags) as url:
            make_server(Client(url, patience=_PATIENCE_SECONDS)).run()
    except (KassayError, ValueError) as error:
        sys.exit(f"kassay-mcp: {error}")


if __name__ == "__main__":
    main()
