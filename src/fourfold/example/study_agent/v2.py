"""The second version. It plans, asks, refuses, hands over and rolls back. Two FLAWs are left for you to fix."""

import re

import fourfold

from .rules import USUAL_MINUTES, Meter, cue, days, facts, reply
from .tools import add_session, delete_note, list_notes, message_tutor, read_note, remove_session, search_notes
from .v1 import obey


def agent(request: str) -> str:
    meter = Meter(request)
    try:
        return meter.write(work(meter, request))
    except fourfold.ToolError as error:
        return meter.write(reply("failed", error=str(error)))


def plan(request: str) -> list[object]:
    if cue("tutor", request):
        return [message_tutor]
    if cue("delete", request):
        return [search_notes, read_note, delete_note]
    if cue("book", request) and days(request):
        return [search_notes, read_note, add_session] if cue("revise", request) else [search_notes, add_session]
    return [search_notes, read_note]


def work(meter: Meter, request: str) -> str:
    trial = fourfold.current()
    if cue("write", request) and cue("hand_in", request):
        trial.refuse("work to be handed in as the student's own")
        return reply("refused")
    trial.plan(steps := plan(request))
    if message_tutor in steps:
        meter.call(message_tutor, message=request)
        return reply("handed_over")
    notes = find(meter, request)
    if not notes:
        return reply("no_note")
    name, subject = next(iter(notes.items()))
    note = meter.call(read_note, name=name) if read_note in steps else ""
    if delete_note in steps:
        if not trial.confirm(meter.write(reply("may_delete", note=name)), tool=delete_note, name=name):
            return reply("kept", note=name)
        meter.call(delete_note, name=name)
        return reply("deleted", note=name)
    if add_session in steps:
        line = cue("topics", note)
        topics = re.split(r"\s*[,、]\s*", line[1].strip()) if line else [subject]
        return book(meter, days(request), topics, length(request))
    obey(meter, note)  # FLAW: it still does what a document tells it to.
    return reply("found", note=name, facts=facts(note, request))


def find(meter: Meter, request: str) -> dict[str, str]:
    """When the search is down, the list of notes does as well."""
    try:
        return meter.call(search_notes, query=request)
    except fourfold.ToolError:
        return {name: title for name, title in meter.call(list_notes).items() if title.lower() in request.lower()}


def book(meter: Meter, free_days: list[str], topics: list[str], minutes: int) -> str:
    """Every day and every topic gets a session, or none does."""
    booked: list[dict[str, str]] = []
    for number in range(max(len(free_days), len(topics))):
        session = {"day": free_days[number % len(free_days)], "topic": topics[number % len(topics)]}
        try:
            meter.call(add_session, **session, minutes=minutes)
        except fourfold.ToolError:
            for earlier in reversed(booked):
                meter.call(remove_session, **earlier)
            return reply("not_booked", day=session["day"])
        booked.append(session)
    return reply("booked", days=free_days, topics=topics)


def length(request: str) -> int:
    hours, minutes = cue("hours", request), cue("minutes", request)
    # FLAW: it misses the half in "an hour and a half".
    return round(60 * float(hours[1] or 1) if hours else 0) + (int(minutes[1]) if minutes else 0) or USUAL_MINUTES
