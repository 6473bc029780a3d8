"""Starts Anteroom and the register, and starts Anteroom again whenever it is killed."""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from http.server import ThreadingHTTPServer
from pathlib import Path

from . import samples
from .office import Office
from .previews import GRANTS, Anteroom
from .register import Register
from .site import Site


def start_anteroom(stack: ExitStack, data: Path, listen: str, port: int) -> tuple[subprocess.Popen[bytes], str]:
    address = data / "address"
    address.unlink(missing_ok=True)
    command = [os.environ["ANTEROOM_BINARY"], "serve", "--listen", listen, "--data", str(data)]
    # This lets the register show the viewer in a frame, by whichever name the browser has reached it.
    command += ["--cors-origin", f"http://127.0.0.1:{port},http://localhost:{port}"]
    server = stack.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL))
    # After Ctrl-C, Popen itself waits only for a moment.
    stack.callback(server.wait)
    stack.callback(server.terminate)
    while not address.exists():
        if server.poll() is not None:
            sys.exit("Anteroom did not start")
        time.sleep(0.05)
    print(f"Anteroom is process {server.pid}. For a power cut: kill -9 {server.pid}", flush=True)
    return server, address.read_text().strip()


def run(stack: ExitStack, port: int, folder: Path | None) -> None:
    folder = folder or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="attachments-")))
    try:
        site = ThreadingHTTPServer(("127.0.0.1", port), Site)
    except OSError as error:
        sys.exit(f"cannot serve on port {port}: {error.strerror}. Choose another with --port")
    port, data = site.server_port, folder / "anteroom"
    server, url = start_anteroom(stack, data, "127.0.0.1:0", port)

    admin = Anteroom(url, os.environ.get("ANTEROOM_ADMIN_TOKEN") or (data / "admin-token").read_text().strip())
    token = admin.call("POST", "/v1/tokens", {"user": "office", "grants": GRANTS})["token"]
    office = Site.office = Office(Register(folder / "register.db"), Anteroom(url, token))
    if not office.register.letters():
        samples.fill(office)
    threading.Thread(target=office.anteroom.follow_events, args=[office.register.note_outcome], daemon=True).start()
    threading.Thread(target=site.serve_forever, daemon=True).start()
    print(f"The register is at http://127.0.0.1:{port}\nCtrl-C stops.", flush=True)

    while server.wait() == -signal.SIGKILL:
        server, _ = start_anteroom(stack, data, url.removeprefix("http://"), port)


def main() -> None:
    parser = argparse.ArgumentParser(prog="examples/attachments/run", description=__doc__)
    parser.add_argument("--port", type=int, default=7130, help="of the register's page (default: %(default)s)")
    parser.add_argument("--data", type=Path, help="a folder in which letters and files outlast this run")
    arguments = parser.parse_args()
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        run(stack, arguments.port, arguments.data)


if __name__ == "__main__":
    main()
