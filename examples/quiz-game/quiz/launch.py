"""Starts Anteroom, the partner and two instances of the site, and stops them together."""

import argparse
import base64
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from .install import install
from .web import Client


def launch(binary: str, folder: Path, ports: list[int], stack: ExitStack) -> None:
    env = {name: value for name, value in os.environ.items() if not name.startswith("ANTEROOM_")}
    env["QUIZ_DATABASE"] = str(folder / "quiz.sqlite")
    env["PARTNER_SECRET"] = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()

    def start(*command: str) -> subprocess.Popen[str]:
        # In a session of its own it does not see Ctrl-C, and is stopped in order instead.
        process = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True, start_new_session=True)
        stack.enter_context(process)
        # After Ctrl-C, Popen itself waits only for a moment.
        stack.callback(process.wait)
        stack.callback(process.terminate)
        return process

    def start_module(title: str, *arguments: str) -> str:
        process = start(sys.executable, "-m", *arguments)
        url = process.stdout.readline().strip() if process.stdout else ""
        if not url:
            sys.exit(f"{title} did not start. If its port is taken, choose others with --ports")
        print(f"{title:<12}{url}  (process {process.pid})", flush=True)
        return url

    data = folder / "anteroom-data"
    server = start(binary, "serve", "--listen", "127.0.0.1:0", "--data", str(data), "--webhook-allow", "127.0.0.1")
    while not (data / "address").exists():
        if server.poll() is not None:
            sys.exit("Anteroom did not start")
        time.sleep(0.05)
    admin = Client((data / "address").read_text().strip(), (data / "admin-token").read_text().strip())
    env["ANTEROOM_URL"] = admin.url
    env["PARTNER_URL"] = start_module("Partner", "quiz.partner", "0")
    env["ANTEROOM_TOKEN"] = install(admin, env["QUIZ_DATABASE"], env["PARTNER_URL"], env["PARTNER_SECRET"])
    for name, port in zip("AB", ports, strict=True):
        start_module(f"Instance {name}", "quiz.site", name, str(port))
    print(f"Open either instance, or look behind the page: {admin.url}/console#token={admin.token}", flush=True)
    server.wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("--ports", type=int, nargs=2, default=[8301, 8302], metavar=("A", "B"), help="of the instances")
    options = parser.parse_args()
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory(prefix="quiz-game-") as folder, ExitStack() as stack:
        launch(os.environ["ANTEROOM_BINARY"], Path(folder), options.ports, stack)
