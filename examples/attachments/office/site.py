"""The register's page and its JSON calls."""

import json
import re
from collections.abc import Iterator
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from .office import Office
from .previews import Refused
from .register import Row

PAGE = Path(__file__).resolve().parent.parent / "page"
DIRECTIONS = ("incoming", "outgoing")
CHUNK_BYTES = 256 << 10


def found(row: Row | None) -> Row:
    if row is None:
        raise Refused(404, "It is not in the register any more.")
    return row


class Site(SimpleHTTPRequestHandler):
    office: Office

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments, directory=str(PAGE))

    def do_GET(self) -> None:
        if self.path.startswith("/api/"):
            self.answer()
        else:
            super().do_GET()

    def do_POST(self) -> None:
        self.answer()

    def do_DELETE(self) -> None:
        self.answer()

    def answer(self) -> None:
        self.unread = int(self.headers.get("Content-Length", 0))
        try:
            status, value = 200, self.route()
        except Refused as refusal:
            status, value = refusal.status, {"detail": str(refusal)}
        # A browser does not listen until it has sent its whole file.
        for _ in self.chunks():
            pass
        content = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def route(self) -> object:
        if self.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
            raise Refused(403, "Only the register's own page may call it.")
        url, register, anteroom = urlsplit(self.path), self.office.register, self.office.anteroom
        given = dict(parse_qsl(url.query))

        def field(name: str) -> str:
            if not given.get(name, "").strip():
                raise Refused(422, f"The {name} is missing.")
            return given[name].strip()

        match self.command, re.split(r"/(\d{1,15})", url.path):
            case "GET", ["/api/letters"]:
                return register.letters()
            case "POST", ["/api/letters"] if given.get("direction") in DIRECTIONS:
                return register.letter(register.add_letter(given["direction"], field("subject"), field("party")))
            case "POST", ["/api/letters", number, "/attachments"]:
                letter = found(register.letter(int(number)))
                return self.office.attach(letter, field("name"), field("clerk"), self.chunks(), self.unread)
            case "POST", ["/api/attachments", number, "/link"]:
                attachment = found(register.attachment(int(number)))
                return {"link": anteroom.link(attachment["document"], attachment["preview_url"], field("clerk"))}
            case "DELETE", ["/api/attachments", number, ""]:
                anteroom.delete(found(register.attachment(int(number)))["document"])
                register.remove_attachment(int(number))
                return {}
        raise Refused(404, "There is no such call.")

    def chunks(self) -> Iterator[bytes]:
        while self.unread > 0 and (chunk := self.rfile.read(min(self.unread, CHUNK_BYTES))):
            self.unread -= len(chunk)
            yield chunk

    def log_message(self, format: str, *args: Any) -> None:
        """The page polls, which would drown everything else."""
