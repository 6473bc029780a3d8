"""All that the site has to do with Anteroom: it tells it each game's times, and acts on the steps that fire."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .games import Game, Games
from .web import Client, Refused, Unreachable

STEPS = "quiz-steps"
NOTICES = "quiz-notices"
# Malformed, too large, invalid: sending the same game again would not help.
FAULTS_OF_THE_GAME = (400, 413, 422)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Timers:
    games: Games
    anteroom: Client

    def tell(self, game: Game) -> None:
        """Brings a game's schedule up to date. Any instance may do so at any time: the revision sorts them out."""
        if not game["untold"]:
            return
        path, revision = f"/v1/schedules/quiz-game-{game['id']}", game["revision"]
        is_draft = game["state"] == "draft"
        # A game that is published again starts afresh, even if Anteroom never heard of its withdrawal.
        self.call_unless_overtaken("DELETE", f"{path}?revision={revision if is_draft else revision - 1}")
        try:
            schedule = None if is_draft else self.call_unless_overtaken("PUT", path, definition(game))
        except Refused as refusal:
            if refusal.status not in FAULTS_OF_THE_GAME:
                raise
            return self.games.send_back(game, f"The times are not right: {refusal.detail}.")
        if schedule and game["finish_early"]:
            self.call_unless_overtaken("POST", f"{path}/fire", {"step": "finish", "revision": revision})
        self.games.mark_told(game)

    def call_unless_overtaken(self, method: str, path: str, body: object = None) -> Any:
        try:
            return self.anteroom.call(method, path, body)
        except Refused as refusal:
            if refusal.status != 409:
                raise

    def catch_up(self) -> None:
        """Tells Anteroom what an instance wrote down but did not get to send."""
        for game in self.games.select("untold"):
            try:
                self.tell(game)
            except Refused as refusal:
                # It stays untold and is tried again, but holds up no other game.
                self.games.note_problem(game, f"The timers are not set yet: {refusal.detail}.")
        time.sleep(0.5)

    def work(self) -> None:
        for job in self.anteroom.call("POST", f"/v1/queues/{STEPS}/claim?wait=20s")["jobs"]:
            verb, report = self.apply(job["payload"]["game"], job["source"]["step"], job["source"]["revision"])
            self.call_unless_overtaken("POST", f"/v1/leases/{job['lease']}/{verb}", report)

    def apply(self, id: int, step: str, revision: int) -> tuple[str, object]:
        (self.games.start if step == "start" else self.games.finish)(id, revision)
        game = self.games.get(id)
        if game["revision"] != revision:
            return "fail", {"error": "the game has been withdrawn"}
        if step == "start":
            return "complete", {}
        # The notice is put in the same commit that completes the step, so there is exactly one.
        notice = {"type": "game.finished", "game": id, "title": game["details"]["title"]}
        return "complete", {"then": [{"queue": NOTICES, "key": str(id), "payload": notice}]}

    def notice(self, id: int) -> Any:
        """The job that tells the partner of a game's end, if there is one."""
        return next(iter(self.anteroom.call("GET", f"/v1/queues/{NOTICES}/jobs?key={id}")["items"]), None)

    def send_notice_again(self, id: int) -> None:
        if notice := self.notice(id):
            self.call_unless_overtaken("POST", f"/v1/jobs/{notice['id']}/retry")


def definition(game: Game) -> dict[str, Any]:
    details = game["details"]
    length = len(details["questions"]) * details["seconds_per_question"]
    end = {"at": details["ends_at"]} if details["kind"] == "tower" else {"delay": length}
    return {
        "target": {"queue": STEPS},
        "payload": {"game": game["id"]},
        "revision": game["revision"],
        "steps": [{"name": "start", "at": details["starts_at"]}, {"name": "finish", **end}],
    }


def keep_doing(task: Callable[[], None]) -> None:
    while True:
        try:
            task()
            continue
        except (Unreachable, Refused) as error:
            log.warning("%s; trying again", error)
        except Exception:
            log.exception("trying again after an error")
        time.sleep(0.5)
