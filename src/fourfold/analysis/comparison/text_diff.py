"""A short account of how a prompt or a tool's definition was edited."""

import re
from difflib import SequenceMatcher

_SENTENCE_END = re.compile(r"(?<=[.!?]) +|(?<=[。！？])|\n")
_MAX_LINES = 8
_LONGEST_LINE = 140
_LEAD_IN = 40


def short_diff(before: str, after: str) -> tuple[list[str], int]:
    """The first few sentences that were removed (`- `) or added (`+ `), and how many more there are."""
    old, new = _sentences(before), _sentences(after)
    lines = []
    for action, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if action != "equal":
            lines += _edit(old[old_start:old_end], new[new_start:new_end])
    return lines[:_MAX_LINES], max(0, len(lines) - _MAX_LINES)


def _sentences(text: str) -> list[str]:
    """Prompts are often one long line, in which a diff by lines would hide the edit."""
    return [sentence for piece in _SENTENCE_END.split(text) if (sentence := piece.strip())]


def _edit(removed: list[str], added: list[str]) -> list[str]:
    """The lines of one edit. Both sides take turns, so that a long removal cannot crowd out what replaced it."""
    lines = []
    for old, new in zip(removed, added, strict=False):
        alike = next((at for at, letter in enumerate(old) if letter != new[at : at + 1]), len(old))
        start = max(0, alike - _LEAD_IN) if max(len(old), len(new)) > _LONGEST_LINE else 0
        lines += [_line("-", old, start), _line("+", new, start)]
    lines += [_line("-", old) for old in removed[len(added) :]]
    return lines + [_line("+", new) for new in added[len(removed) :]]


def _line(sign: str, text: str, start: int = 0) -> str:
    end = start + _LONGEST_LINE
    return f"{sign} {'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"
