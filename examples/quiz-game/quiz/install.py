"""What an operator does once: `python3 -m quiz.install` makes the tables and queues, and prints the site's token."""

import os

from .games import Games
from .timers import NOTICES, STEPS
from .web import Client


def install(admin: Client, database: str, partner: str, secret: str) -> str:
    Games(database, "install").set_up()
    quick_retries = {"first": "500ms", "max": "2s"}
    # A step is one UPDATE, so an instance that holds it for seconds has died, and the other takes over.
    admin.call("PUT", f"/v1/queues/{STEPS}", {"timeout": "3s", "max_attempts": 1000, "backoff": quick_retries})
    # A real site would keep the defaults and try for days. This gives up soon enough to watch.
    webhook = {"url": f"{partner}/notices", "secret": secret}
    admin.call("PUT", f"/v1/queues/{NOTICES}", {"webhook": webhook, "max_attempts": 3, "backoff": quick_retries})
    grants = ["schedules/quiz-game-*:manage", f"queues/{STEPS}:put", f"queues/{STEPS}:work", f"queues/{NOTICES}:manage"]
    return str(admin.call("POST", "/v1/tokens", {"user": "quiz-site", "grants": grants})["token"])


if __name__ == "__main__":
    env = os.environ
    admin = Client(env["ANTEROOM_URL"], env["ANTEROOM_TOKEN"])
    print(install(admin, env["QUIZ_DATABASE"], env["PARTNER_URL"], env["PARTNER_SECRET"]))
