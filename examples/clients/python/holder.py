"""Waits for a board of the pool `boards`, tests it and gives it back. Its token needs `pools/boards:join`."""

import sys
import time
from typing import Any

from anteroom import call


def run_step(step: str, board: str) -> None:
    """Your work goes here. A step must take less than the pool's `alive_timeout`."""
    print(f"{step} {board}", flush=True)
    time.sleep(0.2)


def heartbeat(path: str, query: str = "") -> Any:
    ticket = call("POST", f"{path}/heartbeat{query}")
    if ticket["state"] == "ended":
        sys.exit(f"the ticket has ended: {ticket['reason']}")
    return ticket


ticket = call("POST", "/v1/pools/boards/tickets", {})
path = f"/v1/tickets/{ticket['id']}"
try:
    while ticket["state"] != "holding":
        print(f"{ticket['ahead']} ahead", flush=True)
        ticket = heartbeat(path, f"?wait=25s&after={ticket['version']}")
    for step in ("erase", "flash", "test"):
        # No step begins unless the server has just said that the board is still ours.
        run_step(step, heartbeat(path)["resources"][0]["name"])
finally:
    call("DELETE", path)
