"""What a format module is given, and what it gives back."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePath
from typing import Any, Protocol

from msgspec import Struct

from fourfold.model.errors import InputError
from fourfold.model.trial import Trial

Notify = Callable[[str], None]
"""Tells the user something that does not stop the work."""


class NoTrials(InputError):
    """The file holds something other than trials. In a folder it is passed over."""


class Location(Struct, frozen=True, array_like=True, gc=False):
    """Where something was read, for messages."""

    file: str
    line: int | None = None
    item: int | None = None
    """Its position in a JSON list, from 1."""
    skipped: int = 0
    """Bytes of the file before line 1 of this part. Their lines are counted only if a message needs them."""

    def __str__(self) -> str:
        line = self.line
        if line is not None and self.skipped:
            with Path(self.file).open("rb") as file:
                blocks = (file.read(min(1 << 20, self.skipped - done)) for done in range(0, self.skipped, 1 << 20))
                line += sum(block.count(b"\n") for block in blocks)
        return self.file + (f":{line}" if line else "") + (f", item {self.item}" if self.item else "")


Item = tuple[Any, Location]
"""One JSON value of a file: a line, an element of its top-level list, or the whole document."""

Found = tuple[Trial, Location]


class Format(Protocol):
    """A module that reads one format."""

    NAME: str
    ITEMS_STAND_ALONE: bool
    """Whether the items can be read in separate parts, in parallel."""

    def recognises(self, first: Any) -> bool:
        """Whether a file whose first item is this one is in the format."""

    def read(self, items: Iterable[Item], notify: Notify) -> Iterator[Found]: ...


def each_item(items: Iterable[Item], read: Callable[[Any, Location], Trial]) -> Iterator[Found]:
    """Read a trial from each item, and put the item's place on any error."""
    for value, place in items:
        try:
            trial = read(value, place)
        except InputError as error:
            raise error.at(str(place)) from None
        yield trial, place


def run_name(place: Location) -> str:
    """A benchmark's result file is one run, and has no name but its own."""
    return re.sub(r"(\.(jsonl?|eval|gz))+$", "", PurePath(place.file).name, flags=re.IGNORECASE)
