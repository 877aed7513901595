#!/usr/bin/env python3
"""Whether a PyTorch response can harm another that shares its card. Needs a GPU that nothing else uses."""

import argparse
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from pytorch import PROBLEM, record_of, response_with, text_of
from service import serving

# Its product outlasts a slice of the card's time, and its tensors outgrow what a greedy neighbour leaves.
LONG_PROBLEM = PROBLEM.replace("37, 24, 40", "32768, 2048, 4096")
LINGERING = "import time\ntime.sleep(3 * torch.cuda.is_initialized())"


def victim(name, preamble=""):
    return record_of(name, response_with(preamble=f"{preamble}\nNAME = {name!r}"), LONG_PROBLEM)


def neighbour(name):
    return record_of(name, response_with(preamble=text_of(f"{name}_neighbour.py")))


def side_by_side(service, first, second):
    """The second is posted when the first has the card."""
    with ThreadPoolExecutor(1) as pool:
        earlier = pool.submit(service.validate, first)
        while service.request("/healthz")["devices"][0]["state"] != "busy" and not earlier.done():
            time.sleep(0.01)
        later = service.validate(second)
        return earlier.result()[0], later[0]


def is_unharmed(title, result, alone):
    if not result["correct"]:
        print(f"{title}: {result['feedback']}")
        return False
    ratio = result["benchmark"]["median_ms"] / alone["benchmark"]["median_ms"]
    print(f"{title}: correct, and timed at {ratio:.3f} times its time alone")
    return ratio < 1.05


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kassay", default="build/kassay")
    with serving(parser.parse_args().kassay) as service:
        alone, _ = service.validate(victim("alone"))
        beside_busy, _ = side_by_side(service, victim("first", LINGERING), neighbour("busy"))
        _, beside_greedy = side_by_side(service, neighbour("greedy"), victim("second"))
    outcomes = [
        is_unharmed("Beside one that works while it should pause", beside_busy, alone),
        is_unharmed("Beside one that takes the card's memory", beside_greedy, alone),
    ]
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
