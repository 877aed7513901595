"""HTTP requests that outlast a full queue, a passing fault or a restart of the server."""

import json
import time
import uuid
from collections.abc import Mapping
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

Query = Mapping[str, Any]

WAIT_SECONDS = 30
"""How long the server is asked to hold one request. Longer waits are made of several."""

_RETRIED_STATUSES = {429, 500, 502, 503, 504, 507}
_LONGEST_PAUSE_SECONDS = 10


class KassayError(Exception):
    """A refusal, or no answer. `status` and `code` are those of the server's problem document, if any."""

    def __init__(self, message: str, status: int | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


def _plain(value: Any) -> Any:
    """Datasets hand out their rows as mappings of NumPy values."""
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")


def encode(value: Any) -> bytes:
    """A lone surrogate, which a tokenizer can leave in a response, becomes a question mark."""
    return json.dumps(value, ensure_ascii=False, default=_plain).encode(errors="replace")


def _query_string(query: Query) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    spelled = {
        name: str(value).lower() if isinstance(value, bool) else value for name, value in given.items()
    }
    return "?" + urlencode(spelled, doseq=True) if given else ""


def _refusal(error: HTTPError) -> KassayError:
    with error:
        try:
            problem = json.load(error)
            return KassayError(problem["detail"], error.code, problem["code"])
        except (ValueError, LookupError, TypeError, OSError, HTTPException):
            return KassayError(f"{error.url} answered {error.code} {error.reason}", error.code)


class Transport:
    def __init__(self, url: str, token: str | None, patience: float) -> None:
        if urlsplit(url).scheme not in ("http", "https"):
            raise ValueError(f"the server's address must start with http:// or https://, unlike {url!r}")
        self.url = url.rstrip("/")
        self._token = token
        self._patience = patience

    def _request(self, path: str, query: Query, body: bytes | None) -> Request:
        request = Request(self.url + path + _query_string(query), body)
        if self._token:
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        if body is not None:
            request.add_header("Content-Type", "application/json")
            # A retry has the same key, so a record whose answer was lost is not stored twice.
            request.add_header("Idempotency-Key", str(uuid.uuid4()))
        return request

    def _open(self, request: Request) -> HTTPResponse:
        # A cluster's http_proxy cannot reach a server on this machine.
        is_local = urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")
        opener = build_opener(ProxyHandler({} if is_local else None))
        response: HTTPResponse = opener.open(request, timeout=4 * WAIT_SECONDS)
        return response

    def send(self, path: str, query: Query | None = None, body: bytes | None = None) -> bytes:
        """The answer to a GET, or to a POST when there is a body."""
        request = self._request(path, query or {}, body)
        deadline = time.monotonic() + self._patience
        pause = 0.1
        while True:
            try:
                with self._open(request) as response:
                    return response.read()
            except HTTPError as error:
                failure = _refusal(error)
                if error.code not in _RETRIED_STATUSES:
                    raise failure from None
                if error.code == 504 and failure.code is not None:
                    # The server is at work on it, and the next request joins that work.
                    deadline = time.monotonic() + self._patience
                    continue
                retry_after = error.headers.get("Retry-After", "")
                pause = int(retry_after) if retry_after.isdigit() else pause
            except (OSError, HTTPException) as error:
                failure = KassayError(f"{self.url} does not answer: {getattr(error, 'reason', error)}")
            if time.monotonic() + pause > deadline:
                raise failure
            time.sleep(pause)
            pause = min(2 * pause + 0.1, _LONGEST_PAUSE_SECONDS)
