"""One instance of the site: `python3 -m quiz.site NAME PORT`. It serves the organiser's page, and works on steps."""

import json
import logging
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

from . import details
from .games import Games
from .timers import Timers, keep_doing
from .web import Client, Handler, Refused, Unreachable, serve

PAGE = Path(__file__).parent.parent / "page"
FILES = {
    "/": ("index.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}

games = Games(os.environ["QUIZ_DATABASE"], instance=sys.argv[1])
timers = Timers(games, Client(os.environ["ANTEROOM_URL"], os.environ["ANTEROOM_TOKEN"]))
partner = Client(os.environ["PARTNER_URL"])
ACTIONS = {
    "publish": games.publish,
    "withdraw": games.withdraw,
    "finish": games.finish_early,
    "resend": timers.send_notice_again,
}


def overview() -> dict[str, Any]:
    shown: dict[str, Any] = {"instance": games.instance, "games": games.select("true"), "partner": None}
    with suppress(Unreachable):
        shown["partner"] = partner.call("GET", "/")
    with suppress(Unreachable, Refused):
        for game in shown["games"]:
            game["notice"] = timers.notice(game["id"]) if game["state"] == "finished" else None
    return shown


def act(path: str, form: Any) -> object:
    if path in ("/api/partner/on", "/api/partner/off"):
        return partner.call("POST", path.removeprefix("/api/partner"))
    if path == "/api/games":
        return games.get(games.create(details.read(form)))
    route = re.fullmatch(r"/api/games/(\d{1,9})/(edit|publish|withdraw|finish|resend)", path)
    if not route:
        raise Refused(404, "There is no such address.")
    id, action = int(route[1]), route[2]
    if action == "edit":
        games.edit(id, details.read(form))
    else:
        ACTIONS[action](id)
    # The change is safe in the database. If Anteroom is away, it is told when it is back.
    with suppress(Unreachable, Refused):
        timers.tell(games.get(id))
    return games.get(id)


class Site(Handler):
    def do_GET(self) -> None:
        if self.path == "/api/overview":
            self.reply_json(200, overview())
        elif self.path in FILES:
            name, kind = FILES[self.path]
            self.reply(200, (PAGE / name).read_bytes(), f"{kind}; charset=utf-8")
        else:
            self.reply_json(404, {"detail": "There is no such address."})

    def do_POST(self) -> None:
        try:
            # Another site's form cannot send this type.
            if self.headers.get_content_type() != "application/json":
                raise Refused(415, "Send application/json.")
            self.reply_json(200, act(self.path, json.loads(self.body() or "{}")))
        except ValueError as error:
            self.reply_json(400, {"detail": f"The request is not JSON: {error}"})
        except Refused as refusal:
            self.reply_json(refusal.status, {"detail": refusal.detail})
        except Unreachable as error:
            self.reply_json(503, {"detail": str(error)})


if __name__ == "__main__":
    logging.basicConfig(format=f"instance {games.instance}: %(message)s")
    for task in (timers.work, timers.catch_up):
        Thread(target=keep_doing, args=[task], daemon=True).start()
    serve(Site, int(sys.argv[2]))
