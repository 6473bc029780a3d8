"""Fits Schemathesis to Anteroom: values that reach the rules, short waits, and one receiver for all webhooks."""

import json
import os
import re
import urllib.request
from typing import Any

import schemathesis
from hypothesis import strategies

URL, TOKEN, RECEIVER = (os.environ[name] for name in ("ANTEROOM_URL", "ANTEROOM_TOKEN", "RECEIVER_URL"))


def call(method: str, path: str, body: Any) -> Any:
    headers = {"Authorization": f"Bearer {TOKEN}"}
    request = urllib.request.Request(f"{URL}/v1/{path}", json.dumps(body).encode(), headers, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
        return json.load(answer)


def ids(path: str) -> list[str]:
    return [made["id"] for made in call("POST", path, [{}] * 8)]


call("PUT", "settings/documents", {"paused": True})
call("PUT", "pools/a", {"resources": [{"name": "a"}]})
call("PUT", "schedules/a", {"every": "1h", "target": {"queue": "a"}})
IDS = {
    "jobs": ids("queues/a/jobs"),
    "messages": ids("mailboxes/a/messages"),
    "tickets": ids("pools/a/tickets"),
    "tokens": ids("tokens"),
    "documents": [call("POST", "documents", "text")["id"] for _ in range(4)],
}
LEASES = [job["lease"] for job in call("POST", "queues/a/claim", {"max": 4})["jobs"]]

# To the document these are any string, and hardly any random string is one.
EXAMPLES = {
    "Cron": ["* * * * *", "0 0 9 ? * FRI#2", "0 0 29 2 *"],
    "Cursor": ["", "YQ"],
    "Duration": ["0s", "1ms", "90s", "1h 30m", "PT5M", "36525d"],
    "Grant": ["admin", "tokens:issue", "queues/*:put", "mailboxes/a:read"],
    "Lease": LEASES,
    "Time": ["0001-01-01T00:00+08:00", "2027-03-01 09:00", "2400-01-01T00:00Z", "9999-12-30T22:00Z"],
    "TimeZone": ["UTC", "Australia/Lord_Howe"],
    "Version": ["", IDS["jobs"][0]],
    "AckMode": ["", "auto"],
}
for name, examples in EXAMPLES.items():
    schemathesis.openapi.format(name, strategies.sampled_from(examples))


schemathesis.serializer.alias("application/jsonl", "text/plain")


@schemathesis.hook
def before_load_schema(_: schemathesis.HookContext, document: dict[str, Any]) -> None:
    for name in EXAMPLES:
        schema = document["components"]["schemas"][name]
        schema.get("anyOf", [schema])[0]["format"] = name
    for operation in (operation for path in document["paths"].values() for operation in path.values()):
        # An empty body is `{}`. These are declared as required only for the sake of client generators.
        if operation["operationId"] in ("PutJobs", "SendMessages", "JoinPool", "IssueToken"):
            operation["requestBody"]["required"] = False
        # A namespace that does not exist would be all that the server has to say.
        parameters = operation.get("parameters", [])
        parameters[:] = [parameter for parameter in parameters if parameter["name"] != "Anteroom-Namespace"]


def redirect_webhooks(value: Any) -> None:
    if isinstance(value, dict) and isinstance(value.get("url"), str):
        value["url"] = RECEIVER
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else []:
        redirect_webhooks(inner)


@schemathesis.hook
def before_call(_: schemathesis.HookContext, case: schemathesis.Case[Any], options: dict[str, Any]) -> None:
    redirect_webhooks(case.body)
    if re.search("[1-9]", str(case.query.get("wait", ""))) and not str(case.query["wait"]).startswith("-"):
        case.query["wait"] = "1ms"
    # Two in three requests are about something that exists. A stateful one has its own object.
    choice = len(repr((case.path_parameters, case.query, case.body)))
    if choice % 3 and case.meta and case.meta.generation.mode.is_positive and case.meta.phase.name != "stateful":
        known = IDS.get(case.path.split("/")[2 if case.path.startswith("/v1/") else 1])
        for name in case.path_parameters.keys() - {"lease", "n"}:
            case.path_parameters[name] = known[choice % len(known)] if known and name == "id" else "a"


@schemathesis.check
def ranges_are_declared(
    _: schemathesis.CheckContext, response: schemathesis.Response, case: schemathesis.Case[Any]
) -> None:
    """A request that the document allows may break a rule, but no bound on a whole number or a list."""
    if case.meta and case.meta.generation.mode.is_positive and response.status_code in (400, 413, 422):
        problem = response.json()
        # Only its `format` bounds a 64-bit number, since few readers of JSON could hold the bound.
        if str(2**64 - 1) in problem["detail"]:
            return
        is_undeclared = re.search(r"^\d+ is out of range|invalid type|too many items|missing field", problem["detail"])
        assert problem["code"] != "unknown_field" and not is_undeclared, f"The document allows this: {problem}"
