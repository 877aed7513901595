#!/usr/bin/env python3
"""How many records a fleet's server takes in, and how many results it stores, in a second. A stand-in worker
answers every order at once with one real result, so that only the server and the broker are measured."""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from service import labelled, serving

sys.path.insert(0, str(Path(__file__).parents[1] / "system"))
from fleets import Broker, Client  # noqa: E402

STATE = {"name": "stand-in", "ready": True, "jobs": 128, "targets": ["sm_120a"]}
PULL = "$JS.API.CONSUMER.MSG.NEXT.KASSAY_ORDERS.sm_120a-batch"


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def real_answer(kassay, record):
    with serving(kassay) as service:
        result, _ = service.validate(record)
        assert result["correct"]
        parts = {part: service.read(f"/v1/candidates/{result['id']}/{part}") for part in ("source", "ptx")}
    parts = {name: part.decode() for name, part in parts.items()}
    return json.dumps({"worker": "stand-in", "result": result, **parts}).encode()


def answer_orders(broker, answer, count):
    with Client(broker) as client:
        client.publish(PULL, {"batch": 2 * count}, client.inbox)
        for done in range(count):
            if done % 1000 == 0:
                client.publish("kassay.workers", STATE)
            subject, receipt, _ = client.receive()
            client.publish(f"kassay.answers.{subject.split('.')[-1]}", answer)
            client.publish(receipt)


def measure(service, broker, body, answer, count):
    start = time.perf_counter()
    batch = service.request("/v1/batches", body)
    taken_in = time.perf_counter()
    answer_orders(broker, answer, count)
    assert service.request(f"/v1/batches/{batch['id']}?wait=600")["done"] == count
    stored = time.perf_counter()
    assert service.request("/v1/stats")["overall"]["errors"] == 0
    print(f"{count} records of {len(body) // count} bytes, with answers of {len(answer)} bytes")
    print(f"taken in: {count / (taken_in - start):.0f} a second")
    print(f"sent, checked and stored: {count / (stored - taken_in):.0f} a second")
    print(f"both: {count / (stored - start):.0f} a second")
    for name, process in (("server", service.process), ("broker", broker.process)):
        print(f"CPU time of the {name}: {1e3 * cpu_seconds(process) / count:.2f} ms a record")
    print(f"the server's memory: {service.megabytes()[0]:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kassay", default="build/kassay")
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument(
        "--case", default="matmul-register-blocked", help="A record of tests/data/labelled.jsonl"
    )
    arguments = parser.parse_args()
    case = labelled()[arguments.case]
    record = {"task": case["task"], "prompt": 2000 * "p", "response": case["response"]}
    answer = real_answer(arguments.kassay, record)
    body = arguments.count * (json.dumps(record) + "\n").encode()
    with tempfile.TemporaryDirectory() as folder:
        broker = Broker(Path(folder) / "broker")
        try:
            with serving(arguments.kassay, "--queue", broker.url) as service:
                measure(service, broker, body, answer, arguments.count)
        finally:
            broker.kill()


if __name__ == "__main__":
    main()
