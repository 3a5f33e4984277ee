"""A table of records: a row for each trial, or for each tool call."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from fourfold.formats.base import ClaimedFiles, FileReader, Found, Item, Location, LogFormat, Notify, NoTrials
from fourfold.formats.io.entries import TABLE_SUFFIXES, FileEntry
from fourfold.formats.io.streams import Input, Stream, suffix
from fourfold.formats.logs.records import parse_record, read_records
from fourfold.formats.tables.call_cells import mark_failures
from fourfold.formats.tables.cells import label
from fourfold.formats.tables.columns import CALL_COLUMNS, RECORD_LAYOUT, RESULTS, TOKENS
from fourfold.formats.tables.exports import exported_records
from fourfold.formats.tables.headers import key_of
from fourfold.formats.tables.rows import Table, TableRow, open_tables
from fourfold.model.errors import InputError
from fourfold.model.language import Phrase, phrase, tr
from fourfold.model.metrics import LOW_RATING
from fourfold.model.patterns import quote

_Record = tuple[dict[str, Any], TableRow]
_KEY = ("run_id", "task_id", "trial")
_VERDICTS = ("task_success", "human_score")
_BLANK_DEFAULTS: tuple[tuple[str, Any, Phrase], ...] = (
    ("safety_events", [], phrase("a blank safety_events is read as none")),
    ("failed_tools", [], phrase("a blank failed_tools is read as none")),
    ("human_intervention", False, phrase("a blank human_intervention is read as FALSE")),
    ("ok", True, phrase("a call without a mark is read as one that worked")),
)


def _is_table(source: Input, stream: Stream) -> bool:
    return suffix(source.name) in TABLE_SUFFIXES


def _read_files(files: ClaimedFiles, notify: Notify) -> Iterator[Found]:
    for source in files.inputs:
        with source.open() as stream:
            items = _table_items(stream.rest(), source.name, files.columns, notify)
            if (first := next(items, None)) is None:
                raise NoTrials(tr("there are no trials in this file."), source.name)
            yield from read_records(chain([first], items), notify)


def _table_items(data: bytes, name: str, columns: Mapping[str, str], notify: Notify) -> Iterator[Item]:
    """The records of a CSV, TSV or xlsx file. `columns` maps the user's own headers to fields."""
    tables = open_tables(data, name, RECORD_LAYOUT, columns, notify, lambda table: not table.fields.isdisjoint(RESULTS))
    for table in tables:
        if table.fields.isdisjoint(RESULTS):
            table.bind()
            raise NoTrials(tr("found a task set, not trials. Pass it with --tasks, beside a file of trials."), name)
        is_export = "record" in table.fields and "format_version" in table.fields
        leave = {*(() if "tool" in table.fields else CALL_COLUMNS), *(["comment"] if is_export else ())}
        rows = table.rows(notify, frozenset(leave))
        for record, row in exported_records(rows, notify) if is_export else _typed_records(table, rows, notify):
            if len(tables) > 1 and not is_export and not record.get("run_id"):
                # Two sheets are as likely to be two versions of the agent as one, and must not be pooled unasked.
                record["run_id"] = table.sheet.title
            yield record, Location(row.place())


def _typed_records(table: Table, rows: Iterable[TableRow], notify: Notify) -> Iterator[_Record]:
    """The records of a table that people filled in, as opposed to an export."""
    if "format_version" in table.fields:
        raise InputError(
            tr(
                'this export has lost its "record" columns, and the others only show what scoring concluded. Export '
                "it again."
            ),
            table.sheet.place(),
        )
    records = _trials(table, rows, notify)
    _fill_blanks([record for record, _ in records], table, notify)
    _notice_units(table, notify)
    _notice_shared_id(records, notify)
    counted = False
    for record, row in records:
        record.pop("record", None)
        failed = record.pop("failed_tools", None)
        if isinstance(record.get("tool_calls"), int):
            record["metadata"] = {"tool_calls": record.pop("tool_calls"), **row.others}
            if not counted:
                notify(
                    tr(
                        "{place}: a count is not scored. List calls: `search (ok), save (failed)`.",
                        place=row.place(("tool_calls",)),
                    )
                )
            counted = True
        elif failed or (failed is not None and record.get("tool_calls")):
            try:
                record["tool_calls"] = mark_failures(record.get("tool_calls") or [], failed)
            except InputError as error:
                raise error.at(row.place(("failed_tools",))) from None
        if usage := {name: record.pop(name) for name in TOKENS if name in record}:
            record["usage"] = usage
        if "task_id" not in record:
            raise InputError(tr("this row has no task_id. Fill it in, or remove the row."), row.place(("task_id",)))
        # The records' reader would find the same faults, but could not name their columns.
        FileEntry(record, row.place).parse(parse_record)
        yield {"task_success": None} | record, row


def _trials(table: Table, rows: Iterable[TableRow], notify: Notify) -> list[_Record]:
    """A record for each trial, leaving out totals, notes and the rows of tasks that are still to be run."""
    by_call = "tool" in table.fields
    records, passed = [], []
    for row in rows:
        # With a row for each call, one that has only an id may head the calls below it.
        may_count = not row.cells.keys().isdisjoint((*RESULTS, *CALL_COLUMNS)) or (by_call and "task_id" in row.cells)
        if may_count and not row.is_summary:
            records.append((_values(row), row))
        else:
            passed.append(row.number)
    if by_call:
        records = _gather_calls(records, notify)
        passed += (row.number for record, row in records if record.keys().isdisjoint(RESULTS))
        records = [(record, row) for record, row in records if not record.keys().isdisjoint(RESULTS)]
    if passed:
        numbers = ", ".join(map(str, sorted(passed)[:10])) + (", ..." if len(passed) > 10 else "")
        notify(
            tr(
                "{place}: rows that hold a total, or no result, are not trials: {numbers}.",
                place=table.sheet.place(),
                numbers=numbers,
            )
        )
    return records


def _values(row: TableRow) -> dict[str, Any]:
    """A row's values. Its comment is kept as metadata, and is also the main issue of a row that went badly."""
    values = row.values()
    if (comment := values.pop("comment", None)) is None:
        return values
    if isinstance(metadata := values.get("metadata") or {}, dict):
        values["metadata"] = {row.table.headers[row.table.indexes["comment"][0]]: comment} | metadata
    went_badly = values.get("task_success") is False or (values.get("human_score") or 5) <= LOW_RATING
    if went_badly and not values.get("main_issue") and "tool" not in row.table.fields:
        values["main_issue"] = label(comment)
    return values


def _gather_calls(rows: list[_Record], notify: Notify) -> list[_Record]:
    """Join the rows of a table that has a row for each call.

    Rows with one run, task and trial are one trial. Without a task_id, a row goes on from the one above.
    """
    trials: dict[tuple[Any, ...], _Record] = {}
    key: tuple[Any, ...] = ()
    for values, row in rows:
        if "tool_calls" in values:
            raise InputError(
                tr('the calls are also in the "tool" column. Keep one of them.'), row.place(("tool_calls",))
            )
        if "task_id" not in values and key:
            values = {name: part for name, part in zip(_KEY, key, strict=True) if part is not None} | values
        elif key and "run_id" not in values and key[0] is not None:
            values["run_id"] = key[0]
        above, key = key, tuple(values.get(name) for name in _KEY)
        record, first = trials.setdefault(key, ({}, row))
        if key != above and first is not row and values.get("trial") is None:
            raise InputError(
                tr(
                    'is this the trial of row {number}, or another? Number attempts in a "trial" column.',
                    number=first.number,
                ),
                row.place(),
            )
        call = {name: values.pop(name) for name in ("tool", *CALL_COLUMNS) if name in values}
        if call.get("tool"):
            none = call["tool"].lower() in ("none", "なし")
            record.setdefault("tool_calls", []).extend([] if none else [call])
        elif call.keys() & {"ok", "arguments"}:
            raise InputError(tr("this call has no tool. Name it."), row.place(("tool",)))
        for name, value in values.items():
            if value is not None and record.setdefault(name, value) != value and name != "metadata":
                raise InputError(
                    tr(
                        "row {number} is of the same trial, but has {value} here. Give a trial's own values once, and "
                        'number repeated attempts in a "trial" column.',
                        number=first.number,
                        value=quote(record[name], 40),
                    ),
                    row.place((name,)),
                )
    if len(trials) < len(rows) and "trial" not in rows[0][1].table.fields:
        notify(
            tr(
                "{place}: the rows of a task are read as the calls of one trial. If they are separate attempts, "
                'number them in a "trial" column.',
                place=rows[0][1].table.sheet.place(),
            )
        )
    return list(trials.values())


def _fill_blanks(records: list[dict[str, Any]], table: Table, notify: Notify) -> None:
    """Read blanks as "all was well" in the columns where they mean that.

    Where a column notes only what went wrong, its blanks are how the author says that nothing did.

    Taken as unknown, they would make the rate 100% whatever happened. Once the column says anywhere that all was well,
    or that it is not known, a blank is unknown. So it is in a row that has no verdict yet while others have.
    """
    judged = [record for record in records if any(record.get(name) is not None for name in _VERDICTS)]
    looked_at = judged or records
    for name, well, reading in _BLANK_DEFAULTS:
        if name == "ok" and "failed_tools" in table.fields:
            continue
        blank = [holder for holder in _holders(looked_at, name) if name not in holder]
        noted = [holder[name] for holder in _holders(records, name) if name in holder]
        if blank and noted and all(value is not None and value != well for value in noted):
            notify(
                tr(
                    "{place}: only what went wrong is noted, so {reading}. Write ? where it is not known.",
                    place=table.sheet.place(),
                    reading=reading,
                )
            )
            for holder in blank:
                holder[name] = well


def _holders(records: list[dict[str, Any]], name: str) -> list[dict[str, Any]]:
    if name != "ok":
        return records
    listed = (calls for record in records if isinstance(calls := record.get("tool_calls"), list))
    return [call for calls in listed for call in calls if isinstance(call, dict)]


def _notice_shared_id(records: list[_Record], notify: Notify) -> None:
    """Point to the first row that seems to have been given another task's id by mistake."""
    firsts: dict[tuple[Any, ...], _Record] = {}
    for record, row in records:
        if "user_request" not in record or "task_id" not in record:
            continue
        first, first_row = firsts.setdefault(tuple(record.get(name) for name in _KEY), (record, row))
        if first["user_request"] != record["user_request"]:
            notify(
                tr(
                    "{place}: row {number} has the same task id but another request. They count as two trials of one "
                    "task, so give each task an id of its own.",
                    place=row.place(("task_id",)),
                    number=first_row.number,
                )
            )
            return


def _notice_units(table: Table, notify: Notify) -> None:
    for index in table.indexes.get("cost_usd", ()):
        header = table.headers[index]
        if "$" not in header and key_of(header) in ("cost", "コスト", "費用"):
            notify(
                tr(
                    "{place}: the column {header} is read as US dollars.",
                    place=table.sheet.place(),
                    header=quote(header),
                )
            )


FORMAT = LogFormat(phrase("tables of records"), files=FileReader(_is_table, _read_files))
