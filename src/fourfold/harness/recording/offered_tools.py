"""The tools that a trial's model requests list, for an agent whose project does not define them."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import structs

from fourfold.formats.fields import FieldError
from fourfold.formats.tools import parse_tools
from fourfold.model.events import Event, ModelCall
from fourfold.model.tools import Tool


def offered_tools(events: Iterable[Event]) -> dict[str, Tool]:
    """By name, each tool that a recorded request lists.

    Two sub-agents may offer one name with different schemas. A call could then be meant for either, so it gets none.
    """
    offered: dict[str, Tool] = {}
    for entry in _listed(events):
        try:
            tools = parse_tools([entry])
        except FieldError:
            continue
        for tool in tools:
            known = offered.setdefault(tool.name, Tool(tool.name, tool.description, tool.parameters))
            if known.parameters != tool.parameters:
                offered[tool.name] = structs.replace(known, parameters=None)
    return offered


def _listed(events: Iterable[Event]) -> Iterator[Any]:
    """Each distinct entry in the requests' lists of tools. One that came before is stored as a range of numbers."""
    exchanges = (event.exchange for event in events if type(event) is ModelCall and event.exchange)
    for exchange in exchanges:
        for piece in exchange.request:
            entries = piece.get("tools") or piece.get("functions") if isinstance(piece, dict) else None
            if isinstance(entries, list):
                yield from entries
