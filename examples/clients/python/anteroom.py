"""One call to the server in ANTEROOM_URL, with the token in ANTEROOM_TOKEN."""

import http.client
import json
import os
import random
import sys
import time
import urllib.error
import urllib.request
import uuid
from typing import Any

URL = os.environ.get("ANTEROOM_URL", "http://127.0.0.1:7117").rstrip("/")
TOKEN = os.environ["ANTEROOM_TOKEN"]
TEMPORARY = {429, 502, 503, 504}
TIMEOUT = 35  # Seconds: longer than any `wait` that is asked for.


class Refused(Exception):
    """The server said no, and would say so again."""

    def __init__(self, status: int, problem: str) -> None:
        super().__init__(problem)
        self.status = status


def call(method: str, path: str, body: object = None) -> Any:
    """Tries until there is an answer. Every try has the same key, so that nothing is created twice."""
    headers = {"Authorization": f"Bearer {TOKEN}", "Idempotency-Key": str(uuid.uuid4())}
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(URL + path, data, headers, method=method)
    while True:
        try:
            with urllib.request.urlopen(request, timeout=TIMEOUT) as answer:
                return json.load(answer)
        except (OSError, http.client.HTTPException) as error:
            if isinstance(error, urllib.error.HTTPError) and error.code not in TEMPORARY:
                raise Refused(error.code, error.read().decode()) from None
            print(f"trying again after {error}", file=sys.stderr)
        # At random, so that a fleet does not return all at once.
        time.sleep(random.uniform(0.5, 2))
