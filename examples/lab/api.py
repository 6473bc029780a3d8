"""Calls to Anteroom."""

import http.client
import itertools
import json
import sys
import time
import urllib.error
import urllib.request
import uuid
from dataclasses import dataclass
from typing import Any

# Everything here is on this machine, so no proxy is asked.
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Refused(Exception):
    """The server said no, and would say so again."""


@dataclass(frozen=True)
class Api:
    url: str
    token: str

    def call(self, method: str, path: str, body: object = None) -> Any:
        """Makes a call, again and again while the server is away. The key makes a repeated join harmless."""
        headers = {"Authorization": f"Bearer {self.token}", "Idempotency-Key": str(uuid.uuid4())}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/v1/{path}", data, headers, method=method)
        for attempt in itertools.count():
            try:
                with OPENER.open(request, timeout=40) as response:
                    return json.load(response)
            except urllib.error.HTTPError as error:
                if error.code < 500 and error.code != 429:
                    raise Refused(json.load(error)["detail"]) from None
                failure = str(error)
            except (OSError, http.client.HTTPException) as error:
                failure = str(error)
            # Not at once: a restart, or the lab's own closing, is no news.
            if attempt == 4:
                print(f"Still trying to reach {self.url}: {failure}", file=sys.stderr)
            time.sleep(0.5)
