"""What a format's module declares, what it is given, and what it gives back."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any

from msgspec import Struct

from fourfold.formats.io.streams import Input, Stream
from fourfold.model.errors import InputError
from fourfold.model.language import Phrase, tr
from fourfold.model.trial import Trial

_BLOCK_BYTES = 1 << 20

BACKGROUND = "background"
"""The key of a trial's metadata that holds what its timeline does not show, but explaining its failure needs."""

UNREAD_CALLS = "unread_calls"
"""The key of a trial's metadata that says where its log seems to hold calls that were not read."""

Notify = Callable[[str], None]
"""Tells the user something that does not stop the work."""


class NoTrials(InputError):
    """The file holds something other than trials. In a folder it is passed over."""


class UnknownFormat(InputError):
    """A file that a format claimed is in no format after all. The problem says what was found instead."""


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
                for done in range(0, self.skipped, _BLOCK_BYTES):
                    line += file.read(min(_BLOCK_BYTES, self.skipped - done)).count(b"\n")
        return self.file + (f":{line}" if line else "") + (tr(", item {item}", item=self.item) if self.item else "")


Item = tuple[Any, Location]
"""One JSON value of a file: a line, an element of its top-level list, or the whole document."""

Found = tuple[Trial, Location]


class ClaimedFiles(Struct, frozen=True):
    """Files that a format reads itself, with what it needs to know about them."""

    inputs: list[Input]
    name: str
    """What messages call them."""
    columns: Mapping[str, str]
    """The project's `columns` setting, which maps the user's own headers to fields."""


class ItemReader(Struct, frozen=True):
    """How a format reads a JSON or JSONL file, which is decoded for it."""

    recognises: Callable[[Any], bool]
    """Whether a file whose first item is this one is in the format."""
    read: Callable[[Iterable[Item], Notify], Iterator[Found]]
    """An item's location names its file, for a format that also reads the files beside it."""
    items_stand_alone: bool = True
    """Whether a large file may be cut between items, and its parts read in parallel."""


class FileReader(Struct, frozen=True):
    """How a format reads files that it opens itself, because they are not JSON or must be read together."""

    claims: Callable[[Input, Stream], bool]
    """Whether the file is in the format. It may read from the stream only if `is_file`: a pipe cannot be read twice."""
    read: Callable[[ClaimedFiles, Notify], Iterator[Found]]
    files_stand_alone: bool = True
    """Whether each file is read by itself. If not, `read` gets all the files of a source at once."""
    may_be_in: Callable[[Stream], bool] | None = None
    """Whether to read a folder's .txt, .log, .out or .bin file that opens so. Such files are otherwise left out."""


class LogFormat(Struct, frozen=True):
    """What a format's module declares as its `FORMAT`. It has an item reader, a file reader, or both."""

    name: Phrase
    """As it stands in the list of what Fourfold reads."""
    items: ItemReader | None = None
    files: FileReader | None = None
    companions: Callable[[set[Path]], set[Path]] | None = None
    """Which of a folder's files only accompany a log, and must not be read as logs of their own."""


def each_item(items: Iterable[Item], read: Callable[[Any, Location], Trial]) -> Iterator[Found]:
    """Read a trial from each item, and put the item's place on any error."""
    for value, place in items:
        try:
            trial = read(value, place)
        except InputError as error:
            raise error.at(str(place)) from None
        yield trial, place


def unread_note(where: str | None) -> dict[str, Any]:
    """The metadata of a trial whose log may hold unread calls in this place."""
    return {UNREAD_CALLS: where} if where else {}


def run_name(place: Location) -> str:
    """The run id that a file's name gives. A benchmark's result file is one run, and has no other name."""
    return re.sub(r"(\.(jsonl?|eval|gz))+$", "", PurePath(place.file).name, flags=re.IGNORECASE)
