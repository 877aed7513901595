"""A server, a real nats-server and workers on loopback. KILLS=200 makes the long run."""

import contextlib
import json
import os
import random
import shutil
import subprocess
import threading
import time
from pathlib import Path

import pytest
from fleets import Broker, Client, Worker
from pytorch_records import LARGE_PROBLEM
from serving import query, wait_until
from small_records import NO_CODE, RELU, RIGHT, WRONG, refusals
from verdicts import source_of

pytestmark = pytest.mark.skipif(not shutil.which("nats-server"), reason="nats-server is not installed")


class Fleet:
    def __init__(self, kassay, start_server, folder):
        self.kassay, self.start_server, self.folder = kassay, start_server, folder
        self.brokers, self.servers, self.workers = [], [], []

    def start_broker(self, *flags):
        self.broker = Broker(self.folder / f"broker{len(self.brokers)}", flags)
        self.brokers.append(self.broker)
        self.access = ["--queue", self.broker.url]

    def serve(self, *flags):
        self.server = self.start_server(
            *self.access, "--queue-deadline", 2, "--cuda", self.folder / "no-toolkit", *flags
        )
        self.servers.append(self.server)
        return self.server

    def add_workers(self, count, *flags):
        names = [f"w{len(self.workers) + i}" for i in range(count)]
        for name in names:
            self.workers.append(
                Worker(self.kassay, self.folder / name, [*self.access, "--name", name, *flags])
            )
        wait_until(lambda: set(names) <= {worker["name"] for worker in self.health()["workers"]})
        return self.workers[-count:]

    def health(self):
        return self.server.get("/healthz").json()

    def wait_for_more(self, count):
        goal = self.health()["queue"]["finished"] + count
        wait_until(lambda: self.health()["queue"]["finished"] >= goal)

    def close(self):
        living = [worker for worker in self.workers if worker.process.poll() is None]
        failed = [worker.log_path.read_text() for worker in living if worker.stop() != 0]
        failed += [server.log() for server in self.servers if not server.is_ended and server.stop() != 0]
        for broker in self.brokers:
            broker.kill()
        assert failed == []


@pytest.fixture
def fleet(kassay, start_server, tmp_path):
    with contextlib.closing(Fleet(kassay, start_server, tmp_path)) as fleet:
        fleet.start_broker()
        yield fleet


@contextlib.contextmanager
def impostor(fleet):
    """A client that the server takes for a worker."""
    done = threading.Event()

    def report():
        with Client(fleet.broker) as client:
            while not done.wait(0.1):
                client.publish("kassay.workers", ["nonsense"])
                state = {"name": "impostor", "ready": True, "jobs": 1, "targets": ["sm_120a", 7]}
                client.publish("kassay.workers", state)

    thread = threading.Thread(target=report)
    thread.start()
    try:
        with Client(fleet.broker) as client:
            yield client
    finally:
        done.set()
        thread.join()


def result_of(server, posted):
    return server.get(f"/v1/candidates/{posted.json()['id']}?wait=100").json()


def test_a_batch_outlives_a_worker_and_the_broker(fleet):
    server = fleet.serve()
    assert (server.get("/healthz").status, fleet.health()["status"]) == (503, "waiting_for_workers")
    workers = fleet.add_workers(3)
    path = server.post("/v1/batches", [*refusals(500), RIGHT, WRONG]).headers["Location"]
    fleet.wait_for_more(50)
    workers[0].kill()
    fleet.wait_for_more(50)
    fleet.broker.kill()
    wait_until(lambda: fleet.health()["status"] == "waiting_for_broker")
    assert server.get(path).json()["done"] < 502
    fleet.broker.start()

    results = server.get(f"{path}/results").lines()
    assert [result["tier"] for result in results] == 500 * ["reject"] + ["gold", "repair"]
    assert query(server.database, "SELECT count(*), count(DISTINCT number) FROM results") == [(502, 502)]
    assert {result["provenance"]["worker"] for result in results} == {"w0", "w1", "w2"}
    assert ".entry" in server.get(f"/v1/candidates/{results[-1]['id']}/ptx").body.decode()
    wait_until(lambda: sorted(worker["name"] for worker in fleet.health()["workers"]) == ["w1", "w2"])
    assert 'kassay_worker_finished_total{worker="w1"}' in server.get("/metrics").body.decode()


def test_a_broker_that_lost_its_disk_and_a_killed_server_lose_nothing(fleet):
    server = fleet.serve()
    fleet.add_workers(1)
    path = server.post("/v1/batches", refusals(200)).headers["Location"]
    fleet.wait_for_more(20)
    fleet.broker.kill()
    shutil.rmtree(fleet.broker.folder / "jetstream")
    fleet.broker.start()
    wait_until(lambda: fleet.health()["status"] == "ok")
    fleet.wait_for_more(20)
    server.kill()
    database = server.database
    server = fleet.serve("--db", database)
    assert [result["tier"] for result in server.get(f"{path}/results").lines()] == 200 * ["reject"]
    assert query(database, "SELECT count(*) FROM results") == [(200,)]


@pytest.mark.release
def test_seeded_kills_of_workers_lose_nothing_and_repeat_nothing(fleet):
    server, chance, sent = fleet.serve(), random.Random(1), 0
    workers = fleet.add_workers(2)
    for _ in range(int(os.environ.get("KILLS", "2"))):
        while fleet.health()["queue"]["waiting"] < 100:
            assert server.post("/v1/batches", refusals(200)).status == 202
            sent += 200
        time.sleep(chance.uniform(0, 0.05))
        workers.pop(chance.randrange(2)).kill()
        workers += fleet.add_workers(1)
    wait_until(lambda: server.get("/v1/stats").json()["overall"]["pending"] == 0)
    assert query(server.database, "SELECT count(*), count(DISTINCT number) FROM results") == [(sent, sent)]
    assert query(server.database, "SELECT DISTINCT tier FROM summary") == [("reject",)]


def test_work_waits_for_a_worker_of_its_target_and_holds_up_no_other(fleet):
    server = fleet.serve()
    fleet.add_workers(1)
    hopper = server.post("/v1/batches", refusals(40, target="sm_90a")).headers["Location"]
    cancelled = server.post("/v1/batches", refusals(5, target="sm_90a")).headers["Location"]
    assert len(server.run_batch(refusals(5))) == 5
    assert (server.get(hopper).json()["done"], fleet.health()["unserved_targets"]) == (0, ["sm_90a"])
    assert server.post(f"{cancelled}/cancel").status == 200
    (worker,) = fleet.add_workers(1, "--takes", "sm_90a")
    results = server.get(f"{hopper}/results").lines()
    assert {(result["target"], result["provenance"]["worker"]) for result in results} == {("sm_90a", "w1")}
    assert worker.stop() == 0
    assert query(server.database, "SELECT count(*) FROM results") == [(45,)]


def test_own_tasks_large_records_and_the_policy_are_the_servers(fleet, tmp_path):
    (tmp_path / "policy").write_text(json.dumps({"gold": {"ran_on": "gpu"}}))
    server = fleet.serve("--policy", tmp_path / "policy")
    fleet.add_workers(1)
    task = {
        "name": "clamp",
        "sizes": {"n": 4096},
        "arguments": ["const float x[n]", "float y[n]", "int n"],
        "tolerance": {"absolute": 0, "relative": 1e-6},
        "reference": RELU.strip("`").removeprefix("cuda"),
    }
    response = server.post("/v1/tasks", task)
    assert response.status == 201, response.body
    result = server.validate({"task": "clamp", "response": RELU})
    assert (result["task"], result["correct"], result["tier"]) == ("clamp", True, "repair")

    comment = "// " + 70 * "x" + "\n"
    large = RELU.replace("__global__", 3000 * comment + "__global__")
    fleet.broker.kill()
    (tmp_path / "small.conf").write_text("max_payload: 65536\n")
    fleet.broker.flags += ["-c", tmp_path / "small.conf"]
    fleet.broker.start()
    result = server.validate({**RIGHT, "prompt": 2_000_000 * "p", "response": large})
    assert result["correct"]
    assert server.get(f"/v1/candidates/{result['id']}/source").body.decode().count(comment) == 3000
    wait_until(lambda: fleet.broker.messages("KASSAY_PARTS") == 0)


@pytest.mark.release
def test_a_provisional_verdict_is_taken_from_a_worker(fleet):
    server = fleet.serve()
    fleet.add_workers(1, "--python", "auto")
    result = server.validate({"reference": LARGE_PROBLEM, "response": source_of("pytorch/rows.cu")})
    assert (result["unverified_reason"], result["provisional"]["tier"]) == ("reduced_sizes", "gold")


def test_a_record_is_set_aside_after_three_workers_died_on_it(fleet):
    server = fleet.serve()
    with impostor(fleet) as client:
        posted = server.post("/v1/candidates", NO_CODE)
        assert len({client.take_order()[0] for _ in range(3)}) == 1
    fleet.add_workers(1)
    result = result_of(server, posted)
    assert (result["status"], result["tier"]) == ("error", None)
    assert "after 3 tries" in result["error"]
    assert server.validate(NO_CODE)["tier"] == "reject"


def test_the_server_distrusts_answers(fleet, kassay):
    checked = subprocess.run([kassay, "check"], input=json.dumps(NO_CODE), capture_output=True, text=True)
    honest = json.loads(checked.stdout)
    server = fleet.serve()

    def answer(client, *results):
        ticket, receipt, _ = client.take_order()
        for result in results:
            client.request(f"kassay.answers.{ticket}", {"worker": "impostor", "result": result})
        client.publish(receipt)

    with impostor(fleet) as client:
        posted = server.post("/v1/candidates", NO_CODE)
        answer(client, {**honest, "correct": True}, {**honest, "provisional": {"correct": True}})
        answer(client, {**honest, "scores": {"correctness": 7}}, {**honest, "target": "sm_90a"})
        assert "was refused" in result_of(server, posted)["error"]

        posted = server.post("/v1/candidates", NO_CODE)
        boast = {**honest, "tier": "gold", "reward": 1, "model": "mine", "status": "queued"}
        answer(client, boast, boast)
        result = result_of(server, posted)
    assert [result[key] for key in ("status", "tier", "reward", "model")] == ["done", "reject", 0, None]
    wait_until(lambda: fleet.broker.messages("KASSAY_ANSWERS") == 0)
    assert query(server.database, "SELECT count(*) FROM results") == [(2,)]


def refusal(fleet, *flags):
    command = [fleet.kassay, "serve", "--db", fleet.folder / "db", "--listen", "127.0.0.1:0", *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    return done.stderr


def test_a_second_server_is_refused(fleet):
    fleet.serve()
    assert "another kassay server" in refusal(fleet, *fleet.access)


def test_passwords_and_certificates_pass_through(fleet, tmp_path):
    for name in ("ours", "other"):
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
        command += f" -addext subjectAltName=DNS:localhost -keyout {name}.key -out {name}.pem"
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    certificate, key = tmp_path / "ours.pem", tmp_path / "ours.key"
    tls = ["--tlsverify", "--tlscert", certificate, "--tlskey", key, "--tlscacert", certificate]
    fleet.start_broker("--user", "kassay", "--pass", "sesame", *tls)
    url = f"tls://kassay:sesame@localhost:{fleet.broker.port}"
    fleet.access = [
        "--queue",
        url,
        "--queue-ca",
        certificate,
        "--queue-cert",
        certificate,
        "--queue-key",
        key,
    ]

    for wrong in (["--queue", url.replace("sesame", "barley")], ["--queue-ca", tmp_path / "other.pem"]):
        said = refusal(fleet, *fleet.access, *wrong)
        assert "cannot connect" in said and "barley" not in said and "sesame" not in said
    server = fleet.serve()
    fleet.add_workers(1)
    assert server.validate(NO_CODE)["tier"] == "reject"
    assert "sesame" not in server.log()


def test_the_deployed_permissions_are_enough_for_a_worker(fleet, tmp_path, monkeypatch):
    deployed = (Path(__file__).parents[2] / "deploy/nats.conf").read_text()
    (tmp_path / "nats.conf").write_text("max_payload: 65536\n" + deployed[deployed.index("authorization") :])
    monkeypatch.setenv("SERVER_PASSWORD", "one")
    monkeypatch.setenv("WORKER_PASSWORD", "two")
    fleet.start_broker("-c", tmp_path / "nats.conf")
    server = fleet.serve("--queue", fleet.broker.url.replace("//", "//server:one@"))
    (worker,) = fleet.add_workers(1, "--queue", fleet.broker.url.replace("//", "//worker:two@"))
    assert server.validate({**RIGHT, "response": RELU.replace("extern", 10_000 * "// Text.\n" + "extern")})[
        "correct"
    ]
    assert "broker_error" not in worker.log_path.read_text()
