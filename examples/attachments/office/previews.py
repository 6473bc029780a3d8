"""Every call that the office makes to Anteroom."""

import http.client
import json
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urljoin

EVENTS = "preview-events"
GRANTS = ["documents/letters-*:upload", f"queues/{EVENTS}:put", f"queues/{EVENTS}:work", "tokens:issue"]

# Everything here is on loopback, where a proxy from the environment would only be in the way.
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Refused(Exception):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


@dataclass(frozen=True)
class Anteroom:
    url: str
    token: str

    def call(self, method: str, path: str, body: object = None) -> Any:
        data = b"" if body is None else json.dumps(body).encode()
        return self.send(method, path, [data], len(data))

    def send(self, method: str, path: str, chunks: Iterable[bytes], size: int) -> Any:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Length": str(size)}
        request = urllib.request.Request(self.url + path, chunks, headers, method=method)
        try:
            with OPENER.open(request, timeout=60) as answer:
                return json.load(answer)
        except urllib.error.HTTPError as refusal:
            raise Refused(refusal.code, json.load(refusal)["detail"]) from None
        except (OSError, http.client.HTTPException) as error:
            raise Refused(503, f"Anteroom does not answer: {error}") from error

    def upload(self, attachment: int, name: str, direction: str, clerk: str, chunks: Iterable[bytes], size: int) -> str:
        """Passes a file on as it comes in. The answer comes once it is stored, before it has a preview."""
        query = {
            "name": name,
            "group": f"letters-{direction}",
            # Clerks share the converters equally, however many files each one has.
            "owner": clerk,
            "data": json.dumps({"attachment": attachment}),
            "notify": f"queue:{EVENTS}",
        }
        return str(self.send("POST", f"/v1/documents?{urlencode(query)}", chunks, size)["id"])

    def delete(self, document: str) -> None:
        try:
            self.call("DELETE", f"/v1/documents/{document}")
        except Refused as refusal:
            if refusal.status != 404:
                raise

    def link(self, document: str, preview_url: str | None, clerk: str) -> str:
        """The viewer, with a token for this document alone. Before there is a preview, it shows the place in line."""
        grant = {"user": clerk, "grants": [f"document/{document}:read"], "expires_in": "1h"}
        address = urljoin(self.url, preview_url or f"/view/{document}")
        return f"{address}#token={self.call('POST', '/v1/tokens', grant)['token']}"

    def follow_events(self, record: Callable[[dict[str, Any]], None]) -> None:
        """Waits out restarts. An event is completed only once it is recorded, so a crash may repeat but not lose it."""
        done: list[str] = []
        while True:
            try:
                claim = {"max": 100, "lease": "10s", "complete": done}
                jobs = self.call("POST", f"/v1/queues/{EVENTS}/claim?wait=25s", claim)["jobs"]
            except Refused as refusal:
                if refusal.status < 500 and refusal.status != 429:
                    raise
                time.sleep(0.5)
                continue
            for job in jobs:
                record(job["payload"]["data"])
            done = [job["lease"] for job in jobs]
