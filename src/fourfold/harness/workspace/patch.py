"""The changes to a workspace as a unified diff of bounded size."""

import difflib
from collections.abc import Callable, Iterator, Sequence

from fourfold.formats.io.decoding import to_text
from fourfold.model.errors import InputError
from fourfold.model.text import clean_text
from fourfold.model.workspace import FileChange

MAX_FILE_BYTES = 300_000
"""A larger file is named, and its lines are not compared."""
_MAX_PATCH = 60_000
_MAX_PER_FILE = 20_000

ReadBoth = Callable[[FileChange], tuple[bytes, bytes] | None]
"""Gives a file's content before and after, empty where there was no file. None if it is too large or unreadable."""


def unified_patch(changes: Sequence[FileChange], read_both: ReadBoth) -> str:
    """The diff of as many files as fit. It is cut only between lines, so that redaction still sees a whole secret."""
    lines: list[str] = []
    room = _MAX_PATCH
    edited = [change for change in changes if change.kind != "mode_changed"]
    for number, change in enumerate(edited):
        if room <= 0:
            lines.append(f"\\ Not shown: {len(edited) - number:,} more files")
            break
        before = "/dev/null" if change.kind == "added" else f"a/{change.path}"
        after = "/dev/null" if change.kind == "deleted" else f"b/{change.path}"
        own = [f"--- {before}", f"+++ {after}", *_fitting(_hunks(read_both(change)), min(room, _MAX_PER_FILE))]
        lines += own
        room -= sum(len(line) + 1 for line in own)
    return clean_text("\n".join(lines))


def _hunks(contents: tuple[bytes, bytes] | None) -> list[str]:
    if contents is None:
        return ["\\ Not shown: the file is too large, or cannot be read"]
    if any(b"PRIVATE KEY" in content for content in contents):
        # A few lines from the middle of a key are nothing that redaction could recognise.
        return ["\\ Not shown: the file holds a private key"]
    before, after = map(_lines, contents)
    if before is None or after is None:
        return ["\\ Not shown: the file is not text"]
    hunks = []
    for line in list(difflib.unified_diff(before, after))[2:]:
        hunks += [line[:-1]] if line.endswith("\n") else [line, "\\ No newline at end of file"]
    return hunks


def _lines(content: bytes) -> list[str] | None:
    """A text file's lines with their endings. None for any other file."""
    if b"\0" in content:
        return None
    try:
        *whole, last = to_text(content).split("\n")
    except InputError:
        return None
    return [f"{line}\n" for line in whole] + ([last] if last else [])


def _fitting(lines: list[str], room: int) -> Iterator[str]:
    for number, line in enumerate(lines):
        room -= len(line) + 1
        if room < 0:
            yield f"\\ Not shown: {len(lines) - number:,} more lines"
            return
        yield line
