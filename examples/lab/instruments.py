"""Simulated oscilloscopes. They know nothing of users or of the line: nginx lets only the holder through."""

import contextlib
import math
import socketserver
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from string import Template
from urllib.parse import parse_qs

from api import Api, Refused

NAMES = [f"scope-{number}" for number in range(1, 9)]
CLEANUP_QUEUE = "lab-cleanup"
DEFAULT_HERTZ = 200
HERTZ_RANGE = range(50, 1001)
PAGE = Template((Path(__file__).parent / "instrument.html").read_text(encoding="utf-8"))

hertz = dict.fromkeys(NAMES, DEFAULT_HERTZ)


class Panel(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        name = self.headers["X-Instrument"]
        # The screen is 10 ms wide.
        trace = " ".join(f"{x},{120 - 80 * math.sin(math.tau * hertz[name] * x / 40_000):.1f}" for x in range(401))
        page = PAGE.substitute(name=name, hertz=hertz[name], trace=trace).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(page)

    def do_POST(self) -> None:
        name = self.headers["X-Instrument"]
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode("latin-1"))
        wanted = form.get("hertz", [""])[0]
        if wanted not in map(str, HERTZ_RANGE):
            self.send_error(422, f"hertz is a whole number from {HERTZ_RANGE[0]} to {HERTZ_RANGE[-1]}")
            return
        hertz[name] = int(wanted)
        self.send_response(303)
        self.send_header("Location", f"/instruments/{name}/")
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


class Bench(socketserver.ThreadingUnixStreamServer):
    """Listens on a socket in a private folder, so that there is no way around nginx."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, socket: Path) -> None:
        super().__init__(str(socket), Panel)


def clean_up(api: Api) -> None:
    """Resets each instrument after a visit. Anteroom gives it to nobody until that is done."""
    while True:
        for job in api.call("POST", f"queues/{CLEANUP_QUEUE}/claim?wait=25s", {"lease": "3s"})["jobs"]:
            hertz[job["payload"]["resource"]] = DEFAULT_HERTZ
            # If the lease has run out, the job comes again.
            with contextlib.suppress(Refused):
                api.call("POST", f"leases/{job['lease']}/complete")
