"""The office's own database: letters, and what it knows of their attachments."""

import sqlite3
import threading
from pathlib import Path
from typing import Any

SCHEMA = """
CREATE TABLE IF NOT EXISTS letters (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    direction TEXT NOT NULL,
    subject TEXT NOT NULL,
    party TEXT NOT NULL,
    day TEXT NOT NULL DEFAULT (date('now', 'localtime'))
);
CREATE TABLE IF NOT EXISTS attachments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    letter INTEGER NOT NULL REFERENCES letters,
    name TEXT NOT NULL,
    clerk TEXT NOT NULL,
    document TEXT,
    preview_url TEXT,
    pages INTEGER,
    error TEXT
);
"""

Row = dict[str, Any]


class Register:
    def __init__(self, path: Path) -> None:
        self.lock = threading.Lock()
        self.database = sqlite3.connect(path, check_same_thread=False)
        self.database.row_factory = sqlite3.Row
        self.database.executescript(SCHEMA)

    def run(self, statement: str, *values: object) -> list[Row]:
        with self.lock, self.database:
            return [dict(row) for row in self.database.execute(statement, values)]

    def insert(self, statement: str, *values: object) -> int:
        with self.lock, self.database:
            return self.database.execute(statement, values).lastrowid or 0

    def letters(self) -> list[Row]:
        attachments = self.run("SELECT * FROM attachments WHERE document IS NOT NULL ORDER BY id")
        letters = {row["id"]: {**row, "attachments": []} for row in self.run("SELECT * FROM letters ORDER BY id DESC")}
        for attachment in attachments:
            letters[attachment["letter"]]["attachments"].append(attachment)
        return list(letters.values())

    def add_letter(self, direction: str, subject: str, party: str) -> int:
        return self.insert(
            "INSERT INTO letters (direction, subject, party) VALUES (?, ?, ?)", direction, subject, party
        )

    def letter(self, letter: int) -> Row | None:
        return next(iter(self.run("SELECT * FROM letters WHERE id = ?", letter)), None)

    def attachment(self, attachment: int) -> Row | None:
        return next(iter(self.run("SELECT * FROM attachments WHERE id = ? AND document IS NOT NULL", attachment)), None)

    def begin_attachment(self, letter: int, name: str, clerk: str) -> int:
        """The row comes first, so that the event finds it even if the upload's answer never arrives."""
        return self.insert("INSERT INTO attachments (letter, name, clerk) VALUES (?, ?, ?)", letter, name, clerk)

    def note_document(self, attachment: int, document: str) -> None:
        self.run("UPDATE attachments SET document = ? WHERE id = ?", document, attachment)

    def note_outcome(self, event: Row) -> None:
        """A ready document stays ready, so an event that comes twice or late changes nothing."""
        self.run(
            "UPDATE attachments SET document = ?, preview_url = ?, pages = ?, error = ?"
            " WHERE id = ? AND preview_url IS NULL",
            event["id"],
            event.get("preview_url"),
            event.get("pages"),
            event.get("error", {}).get("code"),
            event["data"]["attachment"],
        )

    def remove_attachment(self, attachment: int) -> None:
        self.run("DELETE FROM attachments WHERE id = ?", attachment)
