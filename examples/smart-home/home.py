"""Starts a smart home for four families, each with a gateway of another kind."""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.error import URLError
from urllib.parse import urlencode

from families import enrol, set_up
from home_api import Api, Refused

HERE = Path(__file__).resolve().parent
PYTHON_GATEWAY = [sys.executable, "-B", str(HERE / "gateway.py")]
FAMILIES = {
    "garcia": ("shell and curl", ["sh", str(HERE / "gateway.sh")]),
    "okafor": ("long poll", [*PYTHON_GATEWAY, "poll"]),
    "tanaka": ("event stream", [*PYTHON_GATEWAY, "stream"]),
    "novak": ("WebSocket", [*PYTHON_GATEWAY, "websocket"]),
}


class Gateway:
    def __init__(self, command: list[str], api: Api, folder: Path) -> None:
        folder.mkdir()
        self.command, self.folder = command, folder
        self.environment = {**os.environ, "ANTEROOM_URL": api.url, "ANTEROOM_TOKEN": api.token}
        self.environment.pop("ANTEROOM_ADMIN_TOKEN", None)
        self.process: subprocess.Popen[bytes] | None = None

    def plug_in(self) -> None:
        self.process = subprocess.Popen(
            self.command, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL, start_new_session=True
        )

    def unplug(self) -> None:
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        self.process = None


class Pages(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def serve_pages(port: int) -> str:
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), partial(Pages, directory=str(HERE / "phone")))
    except OSError as error:
        sys.exit(f"cannot serve the phone page on port {port}: {error.strerror}. Choose another with --port")
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def find_server(stack: ExitStack, data: Path, origin: str) -> Api:
    if url := os.environ.get("ANTEROOM_URL"):
        token = os.environ.get("ANTEROOM_TOKEN") or sys.exit("ANTEROOM_URL needs ANTEROOM_TOKEN beside it")
        return Api(url.rstrip("/"), token)
    flags = ["--listen", "127.0.0.1:0", "--data", str(data), "--cors-origin", origin]
    command = [os.environ["ANTEROOM_BINARY"], "serve", *flags]
    server = stack.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL))
    # After Ctrl-C, Popen itself waits only for a moment.
    stack.callback(server.wait)
    stack.callback(server.terminate)
    while not (data / "address").exists():
        if server.poll() is not None:
            sys.exit("Anteroom did not start")
        time.sleep(0.05)
    token = os.environ.get("ANTEROOM_ADMIN_TOKEN") or (data / "admin-token").read_text().strip()
    return Api((data / "address").read_text().strip(), token)


def run(stack: ExitStack, port: int) -> None:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="smart-home-")))
    origin = serve_pages(port)
    admin = find_server(stack, folder / "data", origin)
    set_up(admin)

    gateways = {}
    for family, (kind, command) in FAMILIES.items():
        gateway_token, phone_token = enrol(admin, family)
        gateway = gateways[family] = Gateway(command, Api(admin.url, gateway_token), folder / family)
        stack.callback(gateway.unplug)
        gateway.plug_in()
        print(f"{family} ({kind})\n  {origin}/#{urlencode({'server': admin.url, 'token': phone_token}, safe=':/')}")
    print("\nOpen a link. Type a family's name to unplug its gateway or plug it in again. Ctrl-C stops.", flush=True)

    for name in filter(None, (line.strip().lower() for line in sys.stdin)):
        if name not in gateways:
            print(f"The families are {', '.join(gateways)}.", flush=True)
        elif gateways[name].process:
            gateways[name].unplug()
            print("Unplugged.", flush=True)
        else:
            gateways[name].plug_in()
            print("Plugged in.", flush=True)
    signal.pause()


def main() -> None:
    parser = argparse.ArgumentParser(prog="examples/smart-home/run", description=__doc__)
    parser.add_argument("--port", type=int, default=7120, help="of the phone page (default: %(default)s)")
    port = parser.parse_args().port
    os.environ["no_proxy"] = ",".join(filter(None, [os.environ.get("no_proxy"), "127.0.0.1", "localhost"]))
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), ExitStack() as stack:
            run(stack, port)
    except Refused as refusal:
        sys.exit(f"Anteroom refused the set-up: {refusal}")
    except URLError as error:
        sys.exit(f"cannot reach Anteroom: {error.reason}")


if __name__ == "__main__":
    main()
