"""Carries out the commands for one home. Its token needs `mailboxes/NAME:read`, which decides the home."""

from typing import Any

from anteroom import Refused, call


def carry_out(command: Any) -> str:
    """Your device goes here. A command may come twice."""
    return f"The light is {command['light']}"


cursor = ""
while True:
    # One at a time, so that no command expires while it waits here for its turn.
    delivery = call("GET", f"/v1/mailboxes/me/messages?max=1&wait=25s&ack={cursor}")
    for message in delivery["messages"]:
        try:
            outcome = {"reply": carry_out(message["payload"])}
        except Exception as error:  # noqa: BLE001 - Whatever goes wrong fails this one alone.
            outcome = {"error": repr(error)}
        try:
            call("POST", f"/v1/messages/{message['id']}/ack", outcome)
        except Refused as refusal:
            if refusal.status != 404:  # The message was deleted meanwhile.
                raise
    cursor = delivery["cursor"]
