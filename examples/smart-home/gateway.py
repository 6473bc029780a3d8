"""A family's gateway. Each light that is on is a file in the current folder.

It never names its family. The mailbox `me` is whichever one the token in ANTEROOM_TOKEN may read at ANTEROOM_URL.
"""

import argparse
import json
import os
import random
import sys
import time
from contextlib import closing
from http.client import HTTPException
from pathlib import Path
from typing import Any

from home_api import Api, Refused
from websocket_client import WebSocket

LIGHTS = ("living", "kitchen", "bedroom", "porch")
MESSAGES = "/v1/mailboxes/me/messages"


def carry_out(command: Any) -> dict[str, Any]:
    """A command says how a light is to be, not "toggle", so it does no harm if it comes twice. `{}` only asks."""
    match command:
        case {"light": light, "on": True} if light in LIGHTS:
            Path(light).touch()
        case {"light": light, "on": False} if light in LIGHTS:
            Path(light).unlink(missing_ok=True)
        case _ if command != {}:
            return {"error": "this home has no such light, or no such command"}
    return {"reply": {"lit": sorted(light for light in LIGHTS if Path(light).exists())}}


def answer(api: Api, message: dict[str, Any]) -> None:
    api.call("POST", f"/v1/messages/{message['id']}/ack", carry_out(message["payload"]))


def poll(api: Api) -> None:
    cursor = ""
    while True:
        delivery = api.call("GET", f"{MESSAGES}?ack={cursor}&wait=25s")
        for message in delivery["messages"]:
            answer(api, message)
        cursor = delivery["cursor"]


def unless_refused(text: bytes) -> dict[str, Any]:
    """A stream's last word is the problem that ended it."""
    value: dict[str, Any] = json.loads(text)
    if "code" in value:
        raise Refused(value)
    return value


def stream(api: Api) -> None:
    with api.open("GET", f"{MESSAGES}?ack=", accept="text/event-stream") as lines:
        data = b""
        for line in lines:
            if line.startswith(b"data:"):
                data += line.removeprefix(b"data:")
            elif line == b"\n" and data:
                answer(api, unless_refused(data))
                data = b""


def websocket(api: Api) -> None:
    with closing(WebSocket(api, f"{MESSAGES}?ack=")) as socket:
        while True:
            message = unless_refused(socket.receive())
            socket.send(json.dumps({"id": message["id"], **carry_out(message["payload"])}).encode())


def main() -> None:
    ways = {"poll": poll, "stream": stream, "websocket": websocket}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("way", choices=ways)
    listen = ways[parser.parse_args().way]
    api = Api(os.environ["ANTEROOM_URL"], os.environ["ANTEROOM_TOKEN"])
    while True:
        try:
            listen(api)
        except Refused as refusal:
            if not refusal.will_pass:
                sys.exit(f"The gateway stops: {refusal}")
        except (OSError, HTTPException):
            pass
        # At random, so that gateways which lost the server together do not return together.
        time.sleep(random.uniform(0.5, 3))


if __name__ == "__main__":
    main()
