"""Calls to Anteroom, with nothing but the standard library."""

import json
import urllib.error
import urllib.request
from dataclasses import dataclass
from http.client import HTTPResponse
from typing import Any

# Above the 25 s of a poll and the 15 s between a stream's pings, so that a line which died silently is noticed.
TIMEOUT = 35


class Refused(Exception):
    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(f"{problem['detail']} ({problem['code']})")
        self.will_pass = problem["status"] in (408, 429) or problem["status"] >= 500


@dataclass
class Api:
    url: str
    token: str

    def open(self, method: str, path: str, body: object = None, accept: str = "application/json") -> HTTPResponse:
        headers = {"Authorization": f"Bearer {self.token}", "Accept": accept}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        try:
            response: HTTPResponse = urllib.request.urlopen(request, timeout=TIMEOUT)
        except urllib.error.HTTPError as error:
            if error.headers.get_content_type() == "application/problem+json":
                raise Refused(json.load(error)) from None
            raise
        return response

    def call(self, method: str, path: str, body: object = None) -> Any:
        with self.open(method, path, body) as response:
            return json.load(response)
