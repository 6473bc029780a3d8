"""Simulated students, so that one person trying the lab meets a line."""

import random
import time

from api import Api


def attend(api: Api) -> None:
    """Joins, works for about a minute, gives the instrument back, and joins again."""
    while True:
        ticket = api.call("POST", "pools/lab/tickets")
        path, done_at = f"tickets/{ticket['id']}", None
        while ticket["state"] != "ended":
            if ticket["state"] == "holding":
                done_at = done_at or time.monotonic() + random.uniform(15, 90)
            if done_at and time.monotonic() > done_at:
                ticket = api.call("DELETE", path)
            elif ticket["confirm_by"]:
                ticket = api.call("POST", f"{path}/confirm")
            else:
                ticket = api.call("POST", f"{path}/heartbeat?wait=5s&after={ticket['version']}")
        time.sleep(random.uniform(1, 5))
