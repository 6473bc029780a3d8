"""Works on the queue `greetings`. Its token needs `queues/greetings:work`."""

from typing import Any

from anteroom import Refused, call


def greet(payload: Any) -> str:
    """Your work goes here. It must be safe to repeat."""
    return f"Hello, {payload['name']}"


while True:
    # Without a `lease` the job is ours until its timeout, and needs no heartbeats.
    for job in call("POST", "/v1/queues/greetings/claim?wait=25s", {})["jobs"]:
        try:
            ending, report = "complete", {"result": greet(job["payload"])}
        except Exception as error:  # noqa: BLE001 - Whatever goes wrong fails this one alone.
            ending, report = "fail", {"error": repr(error)}
        try:
            call("POST", f"/v1/leases/{job['lease']}/{ending}", report)
        except Refused as refusal:
            if refusal.status != 409:  # The job was cancelled or timed out meanwhile.
                raise
