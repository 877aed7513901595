"""Who is let in, and the limits on what they send."""

import contextlib
import select
import socket
import ssl
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from small_records import NO_CODE, refusals


def test_a_web_page_cannot_use_a_local_server(start_server):
    server = start_server("--allow-host", "kassay.example")
    assert server.post("/v1/candidates", NO_CODE, Origin=server.url).status in (200, 202)
    assert server.get("/v1/stats", Host=f"localhost:{server.port}").status == 200
    assert server.get("/v1/stats", Host="kassay.example", Origin="https://kassay.example").status == 200
    for origin in ("http://page.example", "null", "http://127.0.0.1:1"):
        assert server.post("/v1/candidates", NO_CODE, Origin=origin).json()["code"] == "origin_refused"
    for host in ("page.example", "127.0.0.1.page.example"):
        assert server.get("/v1/stats", Host=host).json()["code"] == "host_refused"
    assert server.get("/v1/stats").json()["overall"]["total"] == 1
    assert "default-src 'none'" in server.get("/").headers["Content-Security-Policy"]


def test_only_loopback_goes_without_tokens_and_tls(kassay, tmp_path):
    command = [kassay, "serve", "--db", tmp_path / "db", "--listen", "0.0.0.0:0"]
    tokens = ["--tokens", tmp_path / "tokens"]
    subprocess.run([kassay, "token", *tokens, "--scope", "read", "t"], check=True)
    for flags, lacking in ((["--tls-proxy"], "--tokens"), (tokens, "in clear")):
        done = subprocess.run([*command, *flags], capture_output=True, text=True, timeout=60)
        assert done.returncode == 1 and lacking in done.stderr
    with subprocess.Popen([*command, *tokens, "--tls-proxy"], stdout=subprocess.PIPE, text=True) as server:
        announcement = server.stdout.readline()
        server.terminate()
    assert announcement.startswith("listening on http://0.0.0.0:")


def test_tokens_have_scopes_and_can_be_revoked(kassay, start_server, tmp_path):
    file, headers = tmp_path / "tokens", {}
    for scope in ("read", "submit", "admin"):
        token = subprocess.check_output([kassay, "token", "--tokens", file, "--scope", scope, "t"], text=True)
        assert token.strip() not in file.read_text()
        headers[scope] = {"Authorization": f"Bearer {token.strip()}"}
    server = start_server("--tokens", file)

    def statuses(**sent):
        return (
            server.get("/v1/stats", **sent).status,
            server.post("/v1/candidates?wait=100", NO_CODE, **sent).status,
            server.post("/v1/retier", **sent).status,
        )

    assert statuses() == statuses(Authorization="Bearer wrong") == (401, 401, 401)
    assert statuses(**headers["read"]) == (200, 403, 403)
    assert statuses(**headers["submit"]) == (200, 200, 403)
    assert statuses(**headers["admin"]) == (200, 200, 200)
    assert server.get("/healthz").json() == {"status": "ok", "ready": True}
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:2]))
    assert statuses(**headers["admin"]) == (401, 401, 401)
    assert statuses(**headers["read"])[0] == 200


def test_tls(start_server, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    server = start_server("--tls-cert", certificate, "--tls-key", key)
    secure = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate))
    assert server.url.startswith("https://")
    with urllib.request.build_opener(urllib.request.ProxyHandler({}), secure).open(
        f"{server.url}/healthz"
    ) as answer:
        assert answer.status == 200


def test_a_full_queue_asks_for_a_retry(start_server):
    server = start_server("--queue-limit", 10)
    batch = server.post("/v1/batches", refusals(5000))
    refused = server.post("/v1/candidates", NO_CODE)
    assert (refused.status, refused.json()["code"]) == (429, "queue_full")
    assert int(refused.headers["Retry-After"]) > 0
    server.post(batch.headers["Location"] + "/cancel")
    assert server.validate(NO_CODE)["tier"] == "reject"


@pytest.fixture(scope="module")
def impatient(start_server):
    return start_server("--timeout", 1)


@pytest.mark.parametrize(
    "start",
    [
        b"POST /v1/batches HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n\r\n",
        b"GET / HTTP/1.1\r\nA: ",
    ],
    ids=["body", "headers"],
)
def test_a_trickle_is_dropped_and_delays_nobody(impatient, start):
    with (
        socket.create_connection(("127.0.0.1", impatient.port)) as slow,
        contextlib.suppress(ConnectionError),
    ):
        slow.sendall(start)
        assert impatient.get("/healthz").status == 200
        deadline = time.monotonic() + 30
        while not select.select([slow], [], [], 0.1)[0]:
            assert time.monotonic() < deadline, "the connection was kept"
            slow.sendall(b"a")
        assert slow.recv(1) == b""


def test_many_clients_at_once_each_get_their_own_result(start_server):
    server = start_server()
    with ThreadPoolExecutor(256) as pool:
        results = list(pool.map(server.validate, refusals(256)))
    assert [result["record_id"] for result in results] == list(range(256))
