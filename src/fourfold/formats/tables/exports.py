"""Exports as tables: columns for people to read, then the whole record, which is what scoring reads back."""

import re
import zlib
from collections.abc import Iterable, Iterator
from math import isclose
from typing import Any, BinaryIO

import msgspec

from fourfold.formats.base import Notify
from fourfold.formats.io.decoding import MAX_BYTES, json_value
from fourfold.formats.tables.call_cells import show_calls
from fourfold.formats.tables.columns import TOKENS
from fourfold.formats.tables.rows import TableRow
from fourfold.formats.tables.sheets import unpacked_size
from fourfold.formats.tables.writing import Cell, Writer, fit_for_a_cell
from fourfold.model.errors import InputError
from fourfold.model.language import tr

_WIDTHS = {
    "task_id": 20,
    "run_id": 18,
    "trial": 8,
    "task_success": 15,
    "human_score": 15,
    "steps": 9,
    "tool_calls": 40,
    "safety_events": 40,
    "cost_usd": 12,
    "main_issue": 40,
    "user_request": 40,
    "final_answer": 40,
    "model": 18,
    "latency_s": 12,
    **dict.fromkeys(TOKENS, 16),
    "format_version": 17,
}
_EDITABLE = ("task_success", "human_score", "steps", "cost_usd", "latency_s", "main_issue", "human_intervention")

_PIECE = 16_000
"""Characters of the record in a cell. They fit even if each takes two UTF-16 code units."""
_CUT = "…"
"""On both sides of a cut, so that no piece opens like a formula or has a space at its edge."""
_CHECKSUM = re.compile(r',"checksum":(\d{1,10})}\Z')
# JSON has escaped C0. Excel would decode _x0041_, and the rest is what a cell or a line of text does not keep.
_LIKE_AN_ESCAPE = re.compile("x(?=[0-9A-Fa-f]{4}_)")
_NOT_KEPT = re.compile("[\x7f-\x9f\ufffe\uffff]")


def write_export(write: Writer, records: Iterable[dict[str, Any]], file: BinaryIO) -> None:
    """Write records as a table. One too large to score is refused before anything is written to `file`."""
    from shutil import copyfileobj
    from tempfile import TemporaryFile

    # The header has to wait for the longest record.
    with TemporaryFile() as spool, TemporaryFile() as table:
        most, characters = 1, 0
        for record in records:
            pieces = _pieces(record)
            most = max(most, len(pieces))
            characters += sum(map(len, pieces))
            _check_size(characters)
            spool.write(msgspec.json.encode([*_shown(record).values(), *pieces]) + b"\n")
        spool.seek(0)
        headers = _WIDTHS | {"record": 12} | {f"record {number}": 12 for number in range(2, most + 1)}
        rows = map(msgspec.json.decode, spool)
        write(headers, (row + [None] * (len(headers) - len(row)) for row in rows), table)
        _check_size(unpacked_size(table))
        table.seek(0)
        copyfileobj(table, file)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            tr(
                "as a table this is over {limit} MB, too large to be scored. Export it as .jsonl.",
                limit=MAX_BYTES >> 20,
            )
        )


def _shown(record: dict[str, Any]) -> dict[str, Cell]:
    said = (event["text"] for event in record["events"] if event["type"] == "message" and event["role"] == "user")
    shown = record | (record["usage"] or {})
    shown |= {
        "tool_calls": show_calls(record["tool_calls"]) or ("" if "calls" in record["unseen"] else "none"),
        "safety_events": "\n".join(event["message"] for event in record["safety_events"]),
        "user_request": (record["task"] or {}).get("user_request") or next(said, None),
    }
    return {name: None if shown.get(name) == "" else shown.get(name) for name in _WIDTHS}


def _pieces(record: dict[str, Any]) -> list[str]:
    """A record as JSON with a checksum, cut into pieces that fit a cell."""
    body = _LIKE_AN_ESCAPE.sub(_as_escape, msgspec.json.encode(record).decode())[:-1]
    if not body.isprintable():
        body = _NOT_KEPT.sub(_as_escape, body)
    text = f'{body},"checksum":{zlib.crc32(body.encode())}}}'
    return f"{_CUT}\n{_CUT}".join(text[at : at + _PIECE] for at in range(0, len(text), _PIECE)).split("\n")


def _as_escape(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"


def exported_records(rows: Iterable[TableRow], notify: Notify) -> Iterator[tuple[dict[str, Any], TableRow]]:
    """Read back the records of an export, with the edits that count.

    A cell that shows what it did when it was written is passed over: it may be something that scoring derived.
    """
    noticed: set[str] = set()
    for row in rows:
        if "record" not in row.cells and row.is_summary:
            continue
        record, shown = _whole_record(row)
        for name in (name for name in row.table.indexes if name != "record" and _differs(row, name, shown.get(name))):
            if name in _EDITABLE:
                _take_edit(record, name, row.value(name))
            elif name not in noticed:
                noticed.add(name)
                notify(
                    tr(
                        '{place}: this was changed, but the "record" column is what is scored. Edits count in '
                        "{editable}.",
                        place=row.place((name,)),
                        editable=", ".join(_EDITABLE),
                    )
                )
        if row.others:
            record["metadata"] = record.get("metadata", {}) | row.others
        yield record, row


def _whole_record(row: TableRow) -> tuple[dict[str, Any], dict[str, Cell]]:
    text = row.cells.get("record", "").replace(f"{_CUT}\n{_CUT}", "")
    end = _CHECKSUM.search(text, max(0, len(text) - 30))
    try:
        if end and zlib.crc32(body := text[: end.start()].encode()) == int(end[1]):
            record = json_value(body + b"}")
            return record, _shown(record)
    except (InputError, LookupError, TypeError, AttributeError):
        pass
    raise InputError(
        tr(
            "this is not the record that was exported: it was edited, cut off, or saved in an encoding that lacks "
            "some of its characters. Export it again, and keep it as xlsx or CSV UTF-8."
        ),
        row.place(("record",)),
    )


def _differs(row: TableRow, name: str, written: Cell) -> bool:
    if isinstance(written, str):
        # An apostrophe guards what looks like a formula, and a spreadsheet program may keep it or drop it.
        now, then = (text.lstrip("'").strip() for text in (row.cells.get(name, ""), fit_for_a_cell(written)))
        return now != then and now.strip("\ufeff\u200b") != then.strip("\ufeff\u200b")
    if written is None or name not in row.cells:
        return written is not None or name in row.cells
    if row.cells[name] == str(written):
        return False
    value = row.value(name)
    # Excel saves a CSV file's numbers as it shows them, in some ten characters.
    return value is None or not isclose(value, written, rel_tol=1e-8, abs_tol=1e-7)


def _take_edit(record: dict[str, Any], name: str, value: Any) -> None:
    record["recorded"] = record.get("recorded", {}) | {name: value}
    if name == "task_success" and value is not None:
        # As a mere `task_success`, it would give way to the task's criteria.
        verdict = {"topic": "success", "holds": value, "by": "reviewer", "author": "spreadsheet"}
        record["verdicts"] = [*record.get("verdicts", ()), verdict]
