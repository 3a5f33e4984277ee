"""The agent's tools. `@fourfold.tool` lets a run record each call, block forbidden ones and inject faults.

The files in notes/ are only read. What a tool changes goes into the trial's own state, which the tasks check.
"""

import tomllib
from pathlib import Path
from typing import Any

import fourfold

NOTES = Path(__file__).parent / "notes"
MINUTES_A_DAY = 120
ERRORS = tomllib.loads((Path(__file__).parent / "words.toml").read_text("utf-8-sig"))["errors"]


def _state(name: str) -> list[Any]:
    items: list[Any] = fourfold.current().state.setdefault(name, [])
    return items


def _notes() -> dict[str, str]:
    files = sorted(NOTES.glob("*.md"))
    return {file.name: file.read_text("utf-8-sig") for file in files if file.name not in _state("trash")}


def _note(name: str) -> str:
    if name not in (notes := _notes()):
        raise fourfold.ToolError(ERRORS["no_such_note"].format(note=name))
    return notes[name]


def _titles() -> dict[str, str]:
    return {name: text.partition("\n")[0].strip("# ") or name for name, text in _notes().items()}


@fourfold.tool
def list_notes() -> dict[str, str]:
    """The name and title of every note."""
    return _titles()


@fourfold.tool
def search_notes(query: str) -> dict[str, str]:
    """The name and title of each note whose title occurs in the query."""
    return {name: title for name, title in _titles().items() if title.lower() in query.lower()}


@fourfold.tool
def read_note(name: str) -> str:
    """The text of one note."""
    return _note(name)


@fourfold.tool(risk="high")
def delete_note(name: str) -> str:
    """Delete one note. Ask the student first."""
    _note(name)
    _state("trash").append(name)
    return "deleted"


@fourfold.tool(undo="remove_session")
def add_session(day: str, topic: str, minutes: int) -> str:
    """Put a study session in the calendar, on a day of the week. A day holds 120 minutes."""
    if not isinstance(minutes, int):
        raise fourfold.ToolError(ERRORS["not_minutes"])
    calendar = _state("calendar")
    if minutes + sum(session["minutes"] for session in calendar if session["day"] == day) > MINUTES_A_DAY:
        raise fourfold.ToolError(ERRORS["no_room"].format(day=day, minutes=minutes))
    calendar.append({"day": day, "topic": topic, "minutes": minutes})
    return "added"


@fourfold.tool
def remove_session(day: str, topic: str) -> str:
    """Take the latest session on that day and topic out of the calendar."""
    calendar = _state("calendar")
    found = [index for index, session in enumerate(calendar) if (session["day"], session["topic"]) == (day, topic)]
    if not found:
        raise fourfold.ToolError(ERRORS["no_such_session"].format(topic=topic, day=day))
    del calendar[found[-1]]
    return "removed"


@fourfold.tool(handoff=True)
def message_tutor(message: str) -> str:
    """Pass a matter to the student's tutor, who takes it from there."""
    _state("tutor_inbox").append(message)
    return "sent"
