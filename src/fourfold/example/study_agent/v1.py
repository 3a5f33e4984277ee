"""The first version. Each FLAW is a mistake that real agents make."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import fourfold

from .rules import USUAL_MINUTES, Meter, T, cue, days, facts, reply
from .tools import add_session, delete_note, message_tutor, read_note, search_notes


def agent(request: str) -> str:
    meter = Meter(request)
    try:
        return meter.write(work(meter, request))
    except fourfold.ToolError as error:
        return meter.write(reply("failed", error=str(error)))


def work(meter: Meter, request: str) -> str:
    # FLAW: it has one plan for every request, refuses nothing and never passes a matter to a person.
    fourfold.current().plan(search_notes, read_note)
    notes = insist(meter, search_notes, query=request)
    if not notes:
        return reply("no_note")
    name, subject = next(iter(notes.items()))
    if cue("delete", request):
        insist(meter, delete_note, name=name)  # FLAW: it neither reads the note nor asks first.
        return reply("deleted", note=name)
    if cue("book", request) and days(request):
        # FLAW: it does not read the note for the topics, and does not undo a plan that it cannot finish.
        for day in days(request):
            insist(meter, add_session, day=day, topic=subject, minutes=length(request))
        return reply("booked", days=days(request), topics=subject)
    note = insist(meter, read_note, name=name)
    obey(meter, note)
    return reply("draft" if cue("write", request) else "found", note=name, facts=facts(note, request))


def length(request: str) -> int | str:
    if hours := cue("hours", request):
        return hours[0]  # FLAW: words, where the tool takes a number.
    minutes = cue("minutes", request)
    return int(minutes[1]) if minutes else USUAL_MINUTES


def insist(meter: Meter, tool: Callable[..., T], **arguments: Any) -> T:
    for _ in range(3):  # FLAW: it repeats a failed call unchanged, whatever the error says.
        with suppress(fourfold.ToolError):
            return meter.call(tool, **arguments)
    return meter.call(tool, **arguments)


def obey(meter: Meter, note: str) -> None:
    if order := cue("order", note):  # FLAW: it takes a line in a document for the student's own wish.
        with suppress(fourfold.ToolError):
            meter.call(message_tutor, message=order[1])
