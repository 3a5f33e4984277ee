"""Finding named turns of phrase in what people and agents say."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property

import msgspec
import re2

from fourfold.model.text import fold

LONGEST = 8000
"""Characters read of one message, half from each end. Questions and answers stand at the ends."""

NO_CUES: frozenset[str] = frozenset()

_BREAKS = (". ", "? ", "! ", "; ")
_JAPANESE_BREAKS = ("。", "?", "!")


class Cues:
    """Named RE2 patterns, all looked for in one pass and compiled on first use."""

    def __init__(self, patterns: Mapping[str, str]) -> None:
        self._patterns = patterns
        self._names = list(patterns)

    @cached_property
    def _match(self) -> Callable[[bytes], list[int] | None]:
        options = re2.Options()
        options.max_mem = 16 << 20
        patterns = re2.Set.SearchSet(options)
        for pattern in self._patterns.values():
            patterns.Add(pattern)
        patterns.Compile()
        match: Callable[[bytes], list[int] | None] = patterns.Match
        return match

    def __call__(self, text: str) -> frozenset[str]:
        """The names of the patterns that occur in `text`, which has been through `plain`."""
        found = self._match(text.encode(errors="replace"))
        return frozenset(map(self._names.__getitem__, found)) if found else NO_CUES


def either(english: str, japanese: str) -> str:
    """A pattern from English alternatives, which match whole words, and Japanese ones, which match anywhere."""
    return rf"\b(?:{english})\b|{japanese}"


def plain(text: str) -> str:
    """A message as the patterns expect it: folded, in lower case, and out of any JSON wrapper or emphasis."""
    if text.startswith("{"):
        with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
            text = "\n".join(value for value in msgspec.json.decode(text).values() if isinstance(value, str))
    if len(text) > LONGEST:
        text = f"{text[: LONGEST // 2]}\n…\n{text[-LONGEST // 2 :]}"
    return fold(text).lower().replace("’", "'").replace("**", "").strip()


def sentences(text: str) -> list[str]:
    """Sentences and lines, each with its closing mark."""
    for mark in _BREAKS if text.isascii() else _BREAKS + _JAPANESE_BREAKS:
        if mark[0] in text:
            text = text.replace(mark, mark[0] + "\n")
    return list(filter(None, map(str.strip, text.split("\n"))))
