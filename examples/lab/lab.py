"""A remote lab of 8 instruments and 60 students."""

import argparse
import csv
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import classmates
import instruments
from api import Api, Refused

HERE = Path(__file__).parent
BINARY = os.environ["ANTEROOM_BINARY"]


def pool(on_conflict: str) -> dict[str, object]:
    """All of the lab's rules. The times are short, so that each can be tried."""
    return {
        "resources": [{"name": name, "link": f"/instruments/{name}/enter?pass={{pass}}"} for name in instruments.NAMES],
        "attended": True,
        "on_conflict": on_conflict,
        "idle_after": "1m",
        "answer_within": "30s",
        "alive_timeout": "90s",
        "cleanup": {"queue": instruments.CLEANUP_QUEUE},
    }


def written_at(file: Path) -> int | None:
    with suppress(FileNotFoundError):
        status = file.stat()
        return status.st_mtime_ns if status.st_size else None
    return None


def start(stack: ExitStack, command: list[str], ready: Path) -> None:
    """Runs a program until the lab closes. Returns once it has written the file `ready`."""
    # One that is there may belong to a lab that still runs, so it is not deleted.
    before = written_at(ready)
    process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL))
    # After Ctrl-C, Popen itself waits only for a moment.
    stack.callback(process.wait)
    stack.callback(process.terminate)
    while written_at(ready) in (None, before):
        if process.poll() is not None:
            sys.exit(f"{command[0]} did not start")
        time.sleep(0.05)


def find_server(stack: ExitStack, data: Path) -> Api:
    if url := os.environ.get("ANTEROOM_URL", "").rstrip("/"):
        return Api(url, os.environ.get("ANTEROOM_TOKEN") or sys.exit("ANTEROOM_URL needs ANTEROOM_TOKEN beside it"))
    start(stack, [BINARY, "serve", "--listen", "127.0.0.1:0", "--data", str(data)], data / "address")
    token = os.environ.get("ANTEROOM_ADMIN_TOKEN") or (data / "admin-token").read_text().strip()
    return Api((data / "address").read_text().strip(), token)


def start_nginx(stack: ExitStack, folder: Path, values: dict[str, object]) -> None:
    config = (HERE / "nginx.conf").read_text()
    for word, value in values.items():
        config = config.replace(f"@{word}@", str(value))
    (folder / "nginx.conf").write_text(config)
    start(stack, ["nginx", "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"], folder / "nginx.pid")


def invite(api: Api, roster: Path, url: str, links: Path) -> list[dict[str, str]]:
    command = [BINARY, "pool", "invite", "lab", str(roster), "--public-url", url, "--expires-in", "7d"]
    environment = {**os.environ, "ANTEROOM_URL": api.url, "ANTEROOM_TOKEN": api.token}
    invited = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=False)
    if invited.returncode != 0:
        sys.exit(invited.returncode)
    # Each link lets its reader in as that student.
    links.touch(mode=0o600)
    links.write_bytes(invited.stdout)
    with links.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def in_background(work: Callable[..., object], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


def open_lab(stack: ExitStack, options: argparse.Namespace) -> None:
    options.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    api = find_server(stack, options.data)
    api.call("PUT", "pools/lab", pool(options.on_conflict))

    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lab-")))
    socket = folder / "instruments"
    in_background(instruments.Bench(socket).serve_forever)
    in_background(instruments.clean_up, api)
    start_nginx(stack, folder, {"PORT": options.port, "ANTEROOM": urlsplit(api.url).netloc, "SOCKET": socket})

    url, links = f"http://127.0.0.1:{options.port}", options.data / "links.csv"
    you, *others = invite(api, options.roster, url, links)
    for student in others[::-1][: options.classmates]:
        in_background(classmates.attend, Api(api.url, student["link"].partition("#token=")[2]))
    print(f"\nThe lab is open. Join the line as {you['name']}:\n\n  {you['link']}\n")
    print(f"Everybody's links: {links}")
    print(f"The console:       {url}/console")
    print(f"Every visit:       {BINARY} ticket list lab --csv --data {options.data}")
    print("Press Ctrl-C to close it.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="examples/lab/run", description=__doc__)
    parser.add_argument("--port", type=int, default=8117, help="where nginx listens, on 127.0.0.1")
    parser.add_argument("--data", type=Path, default=Path("lab-data"), help="where the line and the history are kept")
    parser.add_argument("--roster", type=Path, default=HERE / "roster.csv", help="the class, as CSV")
    parser.add_argument("--classmates", type=int, default=11, help="how many students are simulated")
    parser.add_argument(
        "--on-conflict",
        choices=["keep", "replace"],
        default="keep",
        help="whether a student who comes back resumes their visit, or goes to the back",
    )
    options = parser.parse_args()
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit())
    with ExitStack() as stack:
        try:
            open_lab(stack, options)
        except Refused as refusal:
            sys.exit(f"Anteroom refused: {refusal}")
        signal.pause()


if __name__ == "__main__":
    main()
