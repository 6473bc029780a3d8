"""Makes a stored sample of the present format: make.py BINARY NEW_FOLDER.

Needs LibreOffice and PostgreSQL. Periods are a century long, so that the sample does not change as it ages.
"""

import contextlib
import hashlib
import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BINARY, SAMPLE = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
ADMIN = "admin-token-of-the-sample"
LONG = "36500d"
DIGITS = "0123456789abcdefghjkmnpqrstvwxyz"
# What follows from the time of reading, or from what is not stored.
VOLATILE = {"as_of", "waiting_for", "estimated_start", "lease_expires_at", "confirm_by", "last_seen", "version"}


class Api:
    def __init__(self, address: str, namespace: str = "default", token: str = ADMIN) -> None:
        self.address, self.namespace, self.token = address, namespace, token

    def raw(self, line: str, body: bytes = b"", key: str = "") -> bytes:
        headers = {"Authorization": f"Bearer {self.token}", "Anteroom-Namespace": self.namespace}
        method, path = line.split(" ")
        with contextlib.closing(http.client.HTTPConnection(self.address)) as connection:
            connection.request(method, f"/v1/{path}", body, headers | ({"Idempotency-Key": key} if key else {}))
            answer = connection.getresponse()
            content = answer.read()
        if answer.status >= 300:
            sys.exit(f"{line} answered {content!r}")
        return content

    def __call__(self, line: str, /, **body: Any) -> Any:
        return json.loads(self.raw(line, json.dumps(body).encode() if body else b""))

    def claimed(self, queue: str, lease: str | None = None, **job: Any) -> str:
        """Puts a job and claims it. Returns the path of its lease."""
        self(f"POST queues/{queue}/jobs", **job)
        return "leases/" + str(self(f"POST queues/{queue}/claim", lease=lease)["jobs"][0]["lease"])


@contextlib.contextmanager
def serve(data: Path, *flags: str) -> Iterator[Api]:
    address = data / "address"
    address.unlink(missing_ok=True)
    command = [str(BINARY), "serve", "--listen", "127.0.0.1:0", "--data", str(data), "--log-slack", "4KiB", *flags]
    environment = {"PATH": os.environ["PATH"], "ANTEROOM_ADMIN_TOKEN": ADMIN, "ANTEROOM_LOG": "warn"}
    with subprocess.Popen(command, env=environment) as server:
        try:
            while not (address.exists() and address.read_text()):
                if server.poll() is not None:
                    sys.exit("the server did not start")
                time.sleep(0.05)
            yield Api(address.read_text().strip().removeprefix("http://"))
        finally:
            server.terminate()


def queues(api: Api) -> str:
    """Returns a lease that is still held."""
    limits = {"concurrency": 9, "group_concurrency": 3, "rate": {"max": 99, "per": LONG}, "max_attempts": 7}
    backoff, notify = {"first": "36000d", "max": LONG}, {"mailbox": "events", "ttl": LONG}
    api("PUT queues/mail", paused=False, timeout=LONG, keep_done=LONG, backoff=backoff, notify=notify, **limits)
    api(f"POST {api.claimed('mail', payload='done')}/complete", result={"sent": True})
    api(f"POST {api.claimed('mail', payload='dead')}/fail", error="no such address", retry=False)
    api(f"POST {api.claimed('mail', payload='backing off')}/fail", error="try later")
    api(f"DELETE jobs/{api('POST queues/mail/jobs', payload='cancelled')['id']}")
    lease = api.claimed("mail", LONG, payload="running", order_key="ada", timeout=LONG)
    api(f"POST {lease}/heartbeat", progress={"percent": 40})
    api(f"POST {api.claimed('mail', payload='released')}/release")
    api("POST queues/mail/jobs", payload="in order", order_key="ada", group="shop", priority=-3, max_attempts=2)
    api("POST queues/mail/jobs", at="2400-01-01 09:00", time_zone="Europe/Berlin", key="reminder")
    odd = '{"payload": {"z": 1.50,\r\n "a": [-0, 12345678901234567890123], "a": "\\u00e9é😀"}}'
    api.raw("POST queues/mail/jobs", odd.encode(), key="once")

    api("PUT queues/flaky", backoff={"first": 0, "max": 0}, keep_done=LONG)
    for lapse in ({"lease": "1ms"}, {"timeout": "1ms"}):
        job = api.claimed("flaky", max_attempts=1, **lapse).removeprefix("leases/")[:11]
        api(f"GET jobs/{job}?wait=60s")

    # Paused, so nothing is ever sent.
    secrets = ["whsec_" + letter * 32 for letter in "AB"]
    webhook = {"url": "http://hook.invalid/", "secret": secrets, "headers": {"X-Shop": "7"}}
    api("PUT queues/hooks", paused=True, webhook=webhook)
    return lease


def mailboxes(api: Api) -> None:
    api("PUT mailboxes/*", keep_done=LONG, offline_after=LONG)
    api("PUT mailboxes/home-*", max_depth=50, when_full="drop_oldest", notify={"queue": "receipts"})

    def send(mailbox: str, ttl: str = LONG, **message: Any) -> str:
        return "messages/" + str(api(f"POST mailboxes/{mailbox}/messages", ttl=ttl, **message)["id"])

    acked, failed, _delivered = (send("home-1", payload=word) for word in ("acked", "failed", "delivered"))
    api("GET mailboxes/home-1/messages?ack=")
    api(f"POST {acked}/ack", reply={"door": "open"})
    api(f"POST {failed}/ack", error="jammed")
    api(f"DELETE {send('home-1')}")
    api(f"GET {send('home-1', '1ms')}?wait=60s")
    for level in (1, 2):
        send("home-1", payload=level, key="light", max_deliveries=3)

    api("PUT mailboxes/away", offline_after="1ms", when_full="refuse")
    api("GET mailboxes/away/messages?ack=")
    api("GET mailboxes/watched/messages?peek=true")
    for mailbox in ("watched", "unwatched"):
        send(mailbox)
        api(f"DELETE mailboxes/{mailbox}")


def pools(api: Api) -> str:
    """Returns the pass that holds `bench` in `lab`."""
    long = dict.fromkeys(["alive_timeout", "keep_place", "keep_history", "answer_within"], LONG)
    bench = {"name": "bench", "labels": {"board": "a7"}, "data": {"port": 2}, "link": "/bench?pass={pass}"}
    resources = [bench, {"name": "dirty"}, {"name": "leaving"}, {"name": "broken", "enabled": False}]
    rules = {"evict": "always", "max_hold": LONG, "max_waiting": 20, "on_conflict": "replace", "per_user": 2}
    api("PUT pools/lab", resources=resources, cleanup={"queue": "wipe"}, notify={"queue": "visits"}, **rules, **long)

    def join(pool: str, **ticket: Any) -> Any:
        return api(f"POST pools/{pool}/tickets", **ticket)

    api(f"DELETE tickets/{join('lab', user='bob', labels={'name': 'dirty'})['id']}")
    holder = join("lab", user="ada", key="exam", labels={"board": "a7"})
    join("lab", user="cy", labels={"name": "leaving"})
    api("DELETE pools/lab/resources/leaving")
    join("lab", user="dee", count=2, priority=5, max_wait=LONG)
    api(f"DELETE tickets/{join('lab')['id']}")

    api("PUT pools/desk", resources=[{"name": "seat"}], attended=True, idle_after=LONG, evict="when_wanted", **long)
    first, _offered = join("desk", user="ada"), join("desk", user="bob")
    api(f"DELETE tickets/{first['id']}?revoke=true")
    api("PUT pools/spare", resources=[{"name": "free"}], **long)
    return str(holder["pass"])


def schedules(api: Api) -> None:
    api("PUT queues/games", timeout=LONG, keep_done=LONG)
    games = {"queue": "games"}

    def finish(verb: str, **body: Any) -> None:
        api(f"POST leases/{api('POST queues/games/claim?wait=60s')['jobs'][0]['lease']}/{verb}", **body)

    api("PUT schedules/ended", target=games, delay=0)
    finish("complete")
    api("PUT schedules/failed", target=games, delay=0)
    finish("fail", retry=False)
    api("PUT schedules/cancelled", target=games, delay=LONG)
    api("DELETE schedules/cancelled?revision=4")

    api("PUT schedules/replaced", target=games, every=LONG, payload=1)
    api("POST schedules/replaced/fire")
    api("POST queues/games/claim")
    api("PUT schedules/replaced", target=games, every=LONG, payload=2)

    last = {"name": "last", "at": "2400-01-01T00:00Z", "payload": "own", "target": {"mailbox": "players"}}
    later = [{"name": name, "delay": "9000d"} for name in ("skipped", "first", "held")]
    api("PUT schedules/game", target=games, steps=[{"name": "settled", "delay": 0}, last])
    finish("complete")
    api("PUT schedules/game", target=games, payload={"game": 7}, revision=2, steps=[*later, last])
    api("POST schedules/game/fire", step="first")
    api("PUT schedules/pair", target=games, steps=[{"name": name, "delay": 0} for name in ("first", "held")])
    api("PUT schedules/told", target={"mailbox": "players"}, delay=0)
    yearly = {"target": games, "cron": "0 0 9 1 1 * 2400", "time_zone": "Asia/Shanghai", "missed": "skip"}
    api("PUT setup", schedules={"yearly": yearly})


def documents(api: Api) -> None:
    query = "name=Brief.txt&group=letters&owner=ada&key=k7&data=%7B%22n%22:7%7D&notify=queue:converted&wait=120s"
    ready = json.loads(api.raw(f"POST documents?{query}", b"Dear Ada"))
    if ready["state"] != "ready":
        sys.exit(f"a document was not converted: {ready['error']}")
    api.raw("POST documents?name=noise&wait=120s", bytes(range(256)))
    api("PUT settings/documents", paused=True, timeout="90s", timeout_per_mib="5s", max_attempts=2)
    api.raw("POST documents?name=queued.txt", b"Later")


def tokens(api: Api) -> str:
    """Returns a token whose issuer is retired."""
    issuer = api("POST tokens", user="shop", grants=["tokens:issue", "queues/*:manage"], expires_in=LONG)
    issued = Api(api.address, token=issuer["token"])("POST tokens", user="till", grants=["queues/mail:put"])
    api(f"DELETE tokens/{issuer['id']}?keep_issued=true")
    grants = ["metrics", "mailboxes/home-*:read", "pools/lab:join", "schedules/game:read", "documents/letters:view"]
    api(f"PUT tokens/{api('POST tokens', grants=['admin'])['id']}", grants=grants)
    Api(api.address, token=issued["token"])("POST queues/mail/jobs", payload="of a user")
    return str(issued["token"])


def churn(api: Api) -> None:
    """Leaves enough garbage for the cleaner to cut the log and to move what is live."""
    api("PUT queues/churn", keep_done=0)
    for _ in range(200):
        api(f"POST {api.claimed('churn', payload='x' * 500)}/complete")


def unfinished(api: Api) -> bytes:
    """An export with what lasts only for moments, and so is written in: work that a crash has interrupted."""
    api("PUT namespaces/unfinished")
    api = Api(api.address, "unfinished")
    api(f"POST {api.claimed('retried')}/fail", retry=False)
    for name in ("emptied", "deleted"):
        api(f"POST queues/{name}/jobs")
    api("POST mailboxes/emptied/messages", ttl=LONG)
    api("PUT pools/deleted", resources=[{"name": "seat"}])
    api("POST pools/deleted/tickets")
    api("PUT settings/documents", paused=True)
    api.raw("POST documents", b"Half done")
    opening, *lines = [json.loads(line) for line in api.raw("GET export").splitlines()[:-1]]
    api("DELETE namespaces/unfinished")

    lines = [line for line in lines if line.get("record", {}).get("name") != "deleted"]
    queue = {line["record"]["name"]: line["id"] for line in lines if line.get("table") == "queues"}
    for line in lines:
        record = line.get("record")
        if line.get("table") == "jobs" and record["class"]["queue"] == queue["documents"]:
            run = {"started_at": record["due"], "timeout_at": int(time.time() * 1000) + 60_000, "is_own": True}
            record.update(stage={"running": run}, attempt=1, lease=7)
        if line.get("table") == "documents":
            record["stage"]["pending"].update(pages_ready=1, setback={"code": "timeout", "detail": "too slow"})
    for table, record in [
        ("bulks", {"task": {"retry_jobs": queue["retried"]}}),
        ("bulks", {"task": {"delete_jobs": [queue["emptied"], {"state": "ready"}]}, "after": queue["retried"]}),
        ("bulks", {"task": {"delete_messages": "emptied"}}),
        ("prefix_sweeps", {"names": "home-*"}),
        ("leftovers", {}),
    ]:
        number = 1 + sum(DIGITS.index(digit) << 5 * place for place, digit in enumerate(opening["last_id"][::-1]))
        opening["last_id"] = last = "".join(DIGITS[number >> 5 * place & 31] for place in range(11))[::-1]
        lines.append({"table": table, "id": last, "version": last, "record": record})
    opening["records"] = sum("table" in line for line in lines)
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in [opening, *lines]).encode()
    return text + b'{"sha256":"%s"}\n' % hashlib.sha256(text).hexdigest().encode()


def restore_beside(data: Path, export: bytes, scratch: Path) -> None:
    """A server would finish the work at once, so the namespace is made without one."""
    backup, restored, lines = scratch / "backup", scratch / "restored", export.splitlines()
    backup.mkdir()
    (backup / "unfinished.jsonl").write_bytes(export)
    entry = {"name": "unfinished", "file": "unfinished.jsonl", "sha256": json.loads(lines[-1])["sha256"]}
    (backup / "backup.json").write_text(json.dumps({"anteroom_backup": 1, "namespaces": [entry]}))
    subprocess.run([BINARY, "restore", "--data", restored, backup], check=True, capture_output=True)
    for part in ("namespaces", "files"):
        shutil.copytree(restored / part, data / part, dirs_exist_ok=True)


def lasting(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: lasting(inner) for key, inner in value.items() if key not in VOLATILE}
    return [lasting(inner) for inner in value] if isinstance(value, list) else value


def answers(api: Api, export: bytes) -> dict[str, Any]:
    paths = ["queues", "mailboxes", "pools/lab", "pools/desk", "tokens", "settings/documents"]
    for line in map(json.loads, export.splitlines()):
        if line.get("table") in ("jobs", "messages", "tickets", "documents"):
            is_conversion = (line["record"].get("extra", {}).get("owner") or {}).get("kind") == 50
            paths += [] if is_conversion else [f"{line['table']}/{line['id']}"]
        elif line.get("table") == "schedules" and "end" not in line["record"]:
            paths.append(f"schedules/{line['record']['name']}")
    # Readers differ on numbers that no float holds. The export has that payload's bytes.
    texts = {path: api.raw(f"GET {path}") for path in paths}
    return {f"/v1/{path}": lasting(json.loads(text)) for path, text in texts.items() if b"1.50" not in text}


def dump(export: bytes, scratch: Path) -> str:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user, folder = "nobody" if os.geteuid() == 0 else None, scratch / "postgres"
    folder.mkdir()
    if user:
        scratch.chmod(0o711)
        shutil.chown(folder, user)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"postgres://anteroom@127.0.0.1:{port}/postgres"

    def run(program: str, *words: str) -> str:
        return subprocess.check_output([programs / program, *words], user=user, cwd=folder, text=True)

    run("initdb", "-D", "data", "-U", "anteroom", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
    run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k ''")
    try:
        with serve(scratch / "node", "--database-url", url, "--files", str(SAMPLE / "postgres-files")) as api:
            api.raw("POST import", export)
        lines = run("pg_dump", "--no-owner", "--inserts", url).splitlines(keepends=True)
    finally:
        run("pg_ctl", "stop", "-D", "data", "-m", "fast")
    # Commands of psql itself differ between its versions.
    return "".join(line for line in lines if line.strip() and not line.startswith(("--", "\\")))


def main(scratch: Path) -> None:
    SAMPLE.mkdir()
    data = scratch / "data"
    with serve(data) as api:
        secrets = {"lease": queues(api), "pass": pools(api), "token": tokens(api)}
        mailboxes(api)
        churn(api)
        schedules(api)
        documents(api)
        interrupted = unfinished(api)
    with serve(data) as api:
        export = api.raw("GET export")
        expected = secrets | {"answers": answers(api, export)}
    restore_beside(data, interrupted, scratch)
    for part in ("namespaces", "files"):
        shutil.copytree(data / part, SAMPLE / "data" / part, ignore=shutil.ignore_patterns("reserve", "*-shm"))
    (SAMPLE / "default.jsonl").write_bytes(export)
    (SAMPLE / "unfinished.jsonl").write_bytes(interrupted)
    (SAMPLE / "expected.json").write_text(json.dumps(expected, ensure_ascii=False, separators=(",", ":")) + "\n")
    (SAMPLE / "postgres.sql").write_text(dump(export, scratch))


with tempfile.TemporaryDirectory() as temporary:
    main(Path(temporary))
