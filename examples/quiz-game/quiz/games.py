"""The games, in the database that all instances share.

Each change is one UPDATE whose WHERE says what it expects, so a request that comes twice or too late matches no row.
"""

import json
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from .web import Refused

Game = dict[str, Any]

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS games (
    id INTEGER PRIMARY KEY,
    -- Title, kind, times, questions and players, as JSON.
    details TEXT NOT NULL,
    -- draft, publishing, published, running, finished. One published after its end is overdue, then finished.
    state TEXT NOT NULL DEFAULT 'draft',
    -- Rises with each publication and withdrawal.
    revision INTEGER NOT NULL DEFAULT 0,
    finish_early INTEGER NOT NULL DEFAULT 0,
    -- Set in the same write as a change, and cleared once Anteroom has it. A crash in between loses no timer.
    untold INTEGER NOT NULL DEFAULT 0,
    problem TEXT
);
CREATE INDEX IF NOT EXISTS untold_games ON games (id) WHERE untold;
CREATE TABLE IF NOT EXISTS events (
    game INTEGER NOT NULL REFERENCES games,
    what TEXT NOT NULL,
    instance TEXT NOT NULL,
    at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE INDEX IF NOT EXISTS events_by_game ON events (game);
"""


@dataclass(frozen=True)
class Games:
    path: str
    instance: str

    def connect(self) -> closing[sqlite3.Connection]:
        db = sqlite3.connect(self.path, timeout=30)
        db.row_factory = sqlite3.Row
        return closing(db)

    def set_up(self) -> None:
        with self.connect() as db:
            db.executescript(SCHEMA)

    def select(self, where: str, *values: object) -> list[Game]:
        with self.connect() as db:
            games = [dict(row) for row in db.execute(f"SELECT * FROM games WHERE {where} ORDER BY id DESC", values)]
            for game in games:
                events = db.execute("SELECT what, instance, at FROM events WHERE game = ? ORDER BY rowid", [game["id"]])
                game.update(details=json.loads(game["details"]), events=[dict(event) for event in events])
            return games

    def get(self, id: int) -> Game:
        for game in self.select("id = ?", id):
            return game
        raise Refused(404, f"There is no game {id}.")

    def change(self, id: int, event: str | None, to: str, where: str, **values: object) -> bool:
        """Changes a game if it is as expected, and notes the event in the same transaction."""
        with self.connect() as db, db:
            changed = db.execute(f"UPDATE games SET {to} WHERE id = :id AND {where}", {"id": id, **values}).rowcount
            if changed and event:
                db.execute("INSERT INTO events (game, what, instance) VALUES (?, ?, ?)", [id, event, self.instance])
            return changed == 1

    # What the organiser does.

    def create(self, details: dict[str, Any]) -> int:
        with self.connect() as db, db:
            return int(db.execute("INSERT INTO games (details) VALUES (?)", [json.dumps(details)]).lastrowid or 0)

    def edit(self, id: int, details: dict[str, Any]) -> None:
        if not self.change(id, None, "details = :new, problem = NULL", "state = 'draft'", new=json.dumps(details)):
            raise Refused(409, "Only a draft can be edited. Withdraw the game first.")

    def publish(self, id: int) -> None:
        details = self.get(id)["details"]
        needs = {"questions": "a question", "players": "a player", "starts_at": "a start time"}
        needs |= {"ends_at": "an end time"} if details["kind"] == "tower" else {}
        if missing := [what for field, what in needs.items() if not details[field]]:
            raise Refused(422, f"Before it can be published, the game needs {' and '.join(missing)}.")
        # Decided here and written down, so that no outage afterwards can change whether the game starts.
        state = "overdue" if details["over_at"] <= time.time() else "publishing"
        to = "state = :state, revision = revision + 1, finish_early = 0, untold = 1, problem = NULL"
        where = "state = 'draft' AND details = :checked"
        self.change(id, "published", to, where, state=state, checked=json.dumps(details))

    def withdraw(self, id: int) -> None:
        to = "state = 'draft', revision = revision + 1, untold = 1"
        self.change(id, "withdrawn", to, "state NOT IN ('draft', 'finished')")

    def finish_early(self, id: int) -> None:
        where = "state NOT IN ('draft', 'finished') AND NOT finish_early"
        self.change(id, "cut short", "finish_early = 1, untold = 1", where)

    # What Anteroom answers.

    def mark_told(self, game: Game) -> None:
        """Leaves a game untold that has changed again meanwhile."""
        to = "untold = 0, state = CASE state WHEN 'publishing' THEN 'published' ELSE state END"
        # A draft keeps the reason why it was sent back.
        to += ", problem = CASE state WHEN 'draft' THEN problem END"
        where = "revision = :revision AND finish_early = :early"
        self.change(game["id"], None, to, where, revision=game["revision"], early=game["finish_early"])

    def note_problem(self, game: Game, problem: str) -> None:
        where = "revision = :revision AND untold AND state != 'draft'"
        self.change(game["id"], None, "problem = :problem", where, problem=problem, revision=game["revision"])

    def send_back(self, game: Game, problem: str) -> None:
        to = "state = 'draft', revision = revision + 1, untold = 1, problem = :problem"
        self.change(game["id"], "refused", to, "revision = :revision", problem=problem, revision=game["revision"])

    # What the timers do.

    def start(self, id: int, revision: int) -> None:
        # The step may be here before the answer to the PUT has been written down.
        where = "revision = :revision AND state IN ('publishing', 'published')"
        self.change(id, "started", "state = 'running'", where, revision=revision)

    def finish(self, id: int, revision: int) -> None:
        where = "revision = :revision AND state != 'finished'"
        self.change(id, "finished", "state = 'finished'", where, revision=revision)
