"""Tool calls as people note them in a cell: `search_docs (failed: timeout), search_docs (ok), write_plan ○`."""

import re
from collections import Counter
from itertools import islice
from typing import Any

from fourfold.formats.fields import split_names
from fourfold.formats.tables import cells
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.patterns import quote
from fourfold.model.text import as_text, fold

_CALL = re.compile(
    rf"(?P<tool>[^():={cells.SIGNS}]+)(?:\((?P<bracketed>.*)\)|[:=](?P<after>.*)|(?P<sign>[{cells.SIGNS}])\ufe0f?)?"
)
_TIMES = re.compile(r"(?:(?: x|×|\*) ?|[ (](?=\d+回)|\([x×])([1-9]\d?)回?\)?$")
_WORD_AFTER = re.compile(
    r"(?: [-–]| |(?<=[a-z\d])(?![a-z])) ?(ok|ng|fail|failed|error|success|成功|失敗|エラー)$", re.I
)


def calls(text: str) -> list[Any] | int | None:
    """The calls that a cell lists.

    A bare number above 0 is given back as it is: it counts calls without saying what they were.
    """
    if cells.is_unknown(text):
        return None
    if re.fullmatch(r"\d{1,6}(\.0)?回?", text):
        return cells.count(text) or []
    if (items := cells.listed(text)) is None:
        if text.startswith(("[", "{")):
            return [cells.structure(line) for line in cells.lines(text)]
        noted = list(islice((call for name in cells.names(text) or () for call in _noted(name)), len(text) + 1000))
        if len(noted) == len(text) + 1000:
            raise InputError(tr("this repeats calls more than a thousand times. Log such a trial as JSON."))
        return noted
    # In a list that a program wrote, a call without `ok` is not known to have worked.
    return [{"ok": None} | call if isinstance(call, dict) else call for call in items]


def _noted(note: str) -> list[dict[str, Any]]:
    """The calls that one note stands for, as in `search (failed: timeout) x2`."""
    note, repeats = fold(note), 1
    if (times := _TIMES.search(note)) and times[0].count("(") == times[0].count(")"):
        note, repeats = note[: times.start()].strip(), int(times[1])
    parts = _CALL.fullmatch(note if "(" in note or ":" in note else _WORD_AFTER.sub(r":\1", note))
    try:
        if parts is None or len(split_names(parts["tool"])) != 1:
            raise InputError("")
        call: dict[str, Any] = {"tool": parts["tool"].strip(" `")}
        mark, _, reason = (parts["bracketed"] or parts["after"] or parts["sign"] or "").partition(":")
        if mark:
            call |= {"ok": cells.outcome(mark.strip()), "reason": reason.strip() or None}
    except InputError:
        raise InputError(
            tr(
                "cannot tell the tool and its outcome in {note}. Write `search (ok)` or `search (failed: why)`, or "
                'with arguments `[{{tool: search, ok: true, arguments: {{q: "x"}}}}]`.',
                note=quote(note, 60),
            )
        ) from None
    return [dict(call) for _ in range(repeats)]


def mark_failures(made: list[Any], failed: list[Any]) -> list[Any]:
    """The calls with the outcomes that a `failed_tools` cell gives them: those that it does not name worked."""
    made = [call if isinstance(call, dict) else {"tool": call} for call in made]
    tools = [as_text(call.get("tool")) for call in made]
    times_called, times_failed = Counter(tools), Counter(map(as_text, failed))
    times_marked = Counter(tool for tool, call in zip(tools, made, strict=True) if call.get("ok") is False)
    for tool, times in times_failed.items():
        if tool not in times_called:
            raise InputError(
                tr("{tool} is not among this row's tool calls. Name the tools that failed.", tool=quote(tool))
            )
        if times not in (times_called[tool], times_marked[tool]):
            raise InputError(
                tr(
                    "this does not say which calls of {tool} failed. Mark them among the tool calls: `search "
                    "(failed), search (ok)`.",
                    tool=quote(tool),
                )
            )
    return [
        call if call.get("ok") is not None else call | {"ok": times_failed[tool] != times_called[tool]}
        for tool, call in zip(tools, made, strict=True)
    ]


def show_calls(made: list[dict[str, Any]]) -> str:
    marks = {True: " (ok)", False: " (failed)", None: " (?)"}
    return "\n".join(call["tool"] + marks[call["ok"]] for call in made)
