"""Reads what the organiser typed. A draft may be incomplete, but not malformed."""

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
    return {
        "title": text(form, "title"),
        "kind": form["kind"],
        # Anteroom judges the times, when the game is published.
        "starts_at": text(form, "starts_at"),
        "ends_at": text(form, "ends_at"),
        "seconds_per_question": seconds,
        "questions": lines(form, "questions"),
        "players": lines(form, "players"),
    }


def text(form: dict[str, Any], field: str) -> str:
    value = form.get(field, "")
    if not isinstance(value, str):
        raise Refused(422, f"The field {field} must be text.")
    return value.strip()


def lines(form: dict[str, Any], field: str) -> list[str]:
    return [line.strip() for line in text(form, field).splitlines() if line.strip()]
