"""Reads what the organiser typed. A draft may be incomplete, but not malformed."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from .web import Refused


def read(form: Any) -> dict[str, Any]:
    if not isinstance(form, dict):
        raise Refused(422, "A game is a JSON object.")
    if not text(form, "title"):
        raise Refused(422, "Give the game a title.")
    if form.get("kind") not in ("tower", "arena"):
        raise Refused(422, "The kind of a game is tower or arena.")
    seconds = form.get("seconds_per_question", 10)
    if type(seconds) is not int or not 1 <= seconds <= 3600:
        raise Refused(422, "A question takes from 1 to 3600 seconds.")
    questions, start, end = lines(form, "questions"), unix_time(form, "starts_at"), unix_time(form, "ends_at")
    if form["kind"] == "arena":
        end = None if start is None else start + len(questions) * seconds
    return {
        "title": text(form, "title"),
        "kind": form["kind"],
        # Anteroom judges the order of the times, when the game is published.
        "starts_at": text(form, "starts_at"),
        "ends_at": text(form, "ends_at"),
        "over_at": end,
        "seconds_per_question": seconds,
        "questions": questions,
        "players": lines(form, "players"),
    }


def text(form: dict[str, Any], field: str) -> str:
    value = form.get(field, "")
    if not isinstance(value, str):
        raise Refused(422, f"The field {field} must be text.")
    return value.strip()


def unix_time(form: dict[str, Any], field: str) -> float | None:
    if not (value := text(form, field)):
        return None
    with suppress(ValueError):
        moment = datetime.fromisoformat(value.replace("Z", "+00:00"))  # noqa: FURB162 (Python 3.10 reads no Z)
        if moment.tzinfo:
            return moment.timestamp()
    raise Refused(422, f"The field {field} must be a time such as 2027-03-01T09:00Z.")


def lines(form: dict[str, Any], field: str) -> list[str]:
    return [line.strip() for line in text(form, field).splitlines() if line.strip()]
