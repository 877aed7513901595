"""The server's routes as methods."""

import json
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, cast
from urllib.parse import quote

from kassay.transport import WAIT_SECONDS, KassayError, Query, Transport, encode
from kassay.types import Batch, Label, OnNull, Result

DEFAULT_URL = "http://127.0.0.1:8080"

_PAGE_SIZE = 500


def _path(collection: str, name: str, part: str = "") -> str:
    return f"/v1/{collection}/{quote(name, safe='')}{part}"


class Client:
    """Any number of threads may share one.

    `url` and `token` default to $KASSAY_URL and $KASSAY_TOKEN. A request that meets a full queue or no server
    is tried again for `patience` seconds. Methods raise KassayError when the server refuses.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, patience: float = 120) -> None:
        url = url or os.environ.get("KASSAY_URL") or DEFAULT_URL
        self._transport = Transport(url, token or os.environ.get("KASSAY_TOKEN"), patience)

    def _json(self, path: str, query: Query | None = None, body: bytes | None = None) -> Any:
        return json.loads(self._transport.send(path, query, body))

    def _finished(self, result: Result) -> Result:
        while result["status"] in ("queued", "running"):
            result = self._json(_path("candidates", result["id"]), {"wait": WAIT_SECONDS})
        return result

    def validate(self, response: str, **fields: Any) -> Result:
        """Waits for the result of one response. `fields` are a record's: task, prompt, model, repair_of..."""
        given = {name: value for name, value in fields.items() if value is not None}
        record = encode({"response": response, **given})
        return self._finished(self._json("/v1/candidates", {"wait": WAIT_SECONDS}, record))

    def batch(self, records: Iterable[Mapping[str, Any]]) -> list[Result]:
        """Waits for the result of each record, in their order.

        If any record is invalid, the rest are cancelled and this raises, since the results would not line up.
        """
        listed = list(records)
        if not listed:
            return []
        batch = self.submit(listed)
        if batch["invalid"]:
            self.cancel(batch["id"])
            first = batch["invalid"][0]
            raise KassayError(f"record {first['line']} is invalid: {first['message']}", code="invalid_record")
        return list(self.results(batch["id"]))

    def submit(self, records: Iterable[Mapping[str, Any]]) -> Batch:
        """Stores records without waiting. The batch's `invalid` lists those that were refused."""
        lines = b"".join(encode(record) + b"\n" for record in records)
        return cast(Batch, self._json("/v1/batches", body=lines))

    def progress(self, batch_id: str) -> Batch:
        return cast(Batch, self._json(_path("batches", batch_id)))

    def cancel(self, batch_id: str) -> Batch:
        """Cancels what has not run yet. Finished results are kept."""
        return cast(Batch, self._json(_path("batches", batch_id, "/cancel"), body=b""))

    def results(self, batch_id: str) -> Iterator[Result]:
        """A batch's results in input order, each as soon as it is finished."""
        self.progress(batch_id)  # Raises for a batch that does not exist.
        return map(self._finished, self.query(batch=batch_id, order="oldest"))

    def get(self, result_id: str) -> Result:
        """A result as it stands, finished or not."""
        return cast(Result, self._json(_path("candidates", result_id)))

    def query(self, **filters: Any) -> Iterator[Result]:
        """Every result that matches, newest first: query(tier=["gold", "repair"], task="matmul")."""
        cursor = None
        while True:
            page = self._json("/v1/candidates", {"limit": _PAGE_SIZE, **filters, "cursor": cursor})
            yield from page["items"]
            cursor = page["next"]
            if cursor is None:
                return

    def stats(self, by: str | None = None, **filters: Any) -> dict[str, Any]:
        """Pass rates of the results that match: `overall`, and `groups` by "model" or "model,task", say."""
        return cast(dict[str, Any], self._json("/v1/stats", {"by": by, **filters}))

    def catalogue(self) -> list[dict[str, Any]]:
        """Each task's `name`, `title`, `signature`, `sizes` and so on."""
        return cast(list[dict[str, Any]], self._json("/v1/tasks")["items"])

    def tasks(self) -> list[str]:
        return [task["name"] for task in self.catalogue()]

    def prompt(self, task: str) -> str:
        """The prompt that asks a model for a task's kernel."""
        return self._transport.send(_path("tasks", task, "/prompt")).decode()

    def source(self, result_id: str) -> str:
        """The extracted source, to which the lines of findings refer."""
        return self._transport.send(_path("candidates", result_id, "/source")).decode(errors="replace")

    def rewards(
        self,
        responses: Sequence[str],
        labels: Sequence[Label],
        prompts: Sequence[str] | None = None,
        *,
        on_null: OnNull = "auto",
        model: str | None = None,
        run: str | None = None,
        step: int | None = None,
    ) -> list[float | None]:
        """The reward of each response. `model`, `run` and `step` name the stored results.

        By default a wrong set-up raises, and every sample of a problem that cannot be judged gets 0, with a
        warning. `on_null` may instead be "error", to raise for both, or the number or None to give for both.
        """
        prompts = [""] * len(responses) if prompts is None else prompts
        if not len(responses) == len(labels) == len(prompts):
            raise ValueError("responses, labels and prompts must be equally many")
        if len(responses) == 0:
            return []
        joined = [prompt + response for prompt, response in zip(prompts, responses, strict=True)]
        body = encode({"query": joined, "prompts": prompts, "labels": labels})
        choice = "null" if on_null is None else on_null
        query = {"on_null": choice, "wait": WAIT_SECONDS, "model": model, "run": run, "step": step}
        answer = self._json("/v1/reward", query, body)
        if on_null == "auto":
            for cause in set(answer["unjudged"]) - {None}:
                warnings.warn(f"kassay gave 0 to a sample that it could not judge: {cause}", stacklevel=2)
        return cast(list[float | None], answer["rewards"])
