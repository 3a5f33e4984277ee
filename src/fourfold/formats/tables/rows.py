"""The tables of a file: each with its header found, and its rows as cells by field."""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from msgspec import Struct

from fourfold.formats.base import Notify, NoTrials
from fourfold.formats.fields import FieldPath
from fourfold.formats.io.decoding import MAX_BYTES, TOO_DEEP, ZIP_START
from fourfold.formats.tables.cells import with_decimal_point
from fourfold.formats.tables.headers import HeaderMatcher, Layout, bare_key
from fourfold.formats.tables.sheets import HEADER_ROWS, Sheet, column_letters, csv_sheet
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.patterns import quote
from fourfold.model.text import shorten

_FIGURE = re.compile(r"[\d\s$%.,/-]+|#DIV/0!")
_SUMMARIES = {
    *("total", "totals", "grandtotal", "subtotal", "sum", "average", "avg", "mean", "median", "min", "max"),
    *("successrate", "passrate", "summe", "gesamt", "gesamtergebnis", "mittelwert", "durchschnitt", "somme", "moyenne"),
    *("totale", "totaal", "suma", "media", "promedio", "gemiddelde"),
    *("合計", "総計", "小計", "計", "平均", "平均値", "中央値", "最大", "最大値", "最小", "最小値", "成功率", "合格率"),
}
_DITTO = ("〃", "同上")


class Table:
    """A sheet whose header row has been found."""

    def __init__(self, sheet: Sheet, matcher: HeaderMatcher) -> None:
        self.sheet, self.matcher = sheet, matcher
        opening = list(islice(sheet.lines, HEADER_ROWS))

        def header_score(index: int) -> tuple[bool, int]:
            cells = opening[index][1]
            found = matcher.fields(cells)
            fits = not _missing(matcher.layout, found)
            return fits, 0 if fits else len(found) * 100 + min(len(cells), 99)

        at = max(range(len(opening)), key=header_score, default=0)
        self.header_row, self.headers = opening[at] if opening else (1, [])
        self.fields = matcher.fields(self.headers)
        self.indexes: dict[str, list[int]] = {}
        self._lines = chain(opening[at + 1 :], sheet.lines)

    def place(self, row: int, index: int | None = None) -> str:
        if index is None:
            return self.sheet.place(row)
        header = self.headers[index] if index < len(self.headers) and row != self.header_row else ""
        cell = tr("{place}, column {column}", place=self.sheet.place(row), column=column_letters(index))
        return f"{cell} ({shorten(header, 40)})" if header else cell

    def rows(
        self, notify: Notify, leave: frozenset[str] = frozenset(), expected: Container[str] = ()
    ) -> Iterator["TableRow"]:
        """The filled rows below the header.

        Columns for the fields in `leave` are treated as the user's own. No notice names the `expected` headers.
        """
        own = self.bind(leave)
        unasked = [name for index, name in own.items() if not self.matcher.is_own(self.headers[index])]
        if unasked := [name for name in unasked if name not in expected]:
            notify(self._unread_notice(unasked))
        field_at = {index: field for field, indexes in self.indexes.items() for index in indexes}
        order = [index for indexes in self.indexes.values() for index in indexes]
        above: dict[str, str] = {}
        for number, cells in self._lines:
            if cells == self.headers or (len(cells) == 1 and cells[0].startswith("# ")):
                continue
            if len(cells) > len(self.headers) and self.sheet.title is None:
                raise InputError(
                    tr(
                        "{cell} has no header above it. Put quotes around a cell that holds the delimiter, or name "
                        "the column.",
                        cell=quote(cells[-1], 40),
                    ),
                    self.place(number, len(cells) - 1),
                )
            given: dict[str, str] = {}
            for index in order:
                if index < len(cells) and (cell := cells[index]):
                    field = field_at[index]
                    cell = above.get(field, cell) if cell in _DITTO else cell
                    given[field] = f"{given[field]}\n{cell}" if field in given else cell
            others = {
                own.get(index) or f"column {column_letters(index)}": cell
                for index, cell in enumerate(cells)
                if cell and index not in field_at
            }
            if given:
                above = given
                yield TableRow(self, number, given, others)

    def _unread_notice(self, headers: list[str]) -> str:
        layout = self.matcher.layout
        place, unasked = self.sheet.place(), ", ".join(map(quote, headers[:20]))
        lacking = [field for field, column in layout.columns.items() if column.usual and field not in self.fields]
        if not lacking:
            return tr(
                "{place}: kept as metadata, and not scored: {unasked}. To read a column as a field, map it under "
                "`columns` in fourfold.yaml.",
                place=place,
                unasked=unasked,
            )
        return tr(
            "{place}: kept as metadata, and not scored: {unasked}. To have a column read, give it a known header, such "
            "as {lacking}, or map it under `columns` in fourfold.yaml.",
            place=place,
            unasked=unasked,
            lacking=", ".join(quote(layout.header_for(field)) for field in lacking),
        )

    def bind(self, leave: frozenset[str] = frozenset()) -> dict[int, str]:
        """Decide which columns hold each field, and return the names of the other columns by index."""
        claims: dict[tuple[str, int], tuple[int, int]] = {}
        for index, header in enumerate(self.headers):
            found = self.matcher.match(header) if header else None
            try:
                if found and found[0] not in leave:
                    field, rank, number = found
                    other = claims.setdefault((field, number), (rank, index))
                    if other[0] == rank and other[1] != index:
                        raise InputError(
                            tr(
                                '"{field}" is also in column {column}. Keep one of them.',
                                field=field,
                                column=column_letters(other[1]),
                            )
                        )
                    claims[field, number] = min(other, (rank, index))
                elif header and not found and not self.matcher.is_own(header):
                    self.matcher.refuse_near_miss(header, self.fields)
            except InputError as error:
                raise error.at(self.place(self.header_row, index)) from None
        for (field, _), (_, index) in sorted(claims.items()):
            self.indexes.setdefault(field, []).append(index)
        taken = {index for _, index in claims.values()}
        own: dict[str, int] = {}
        for index, header in enumerate(self.headers):
            if header and index not in taken:
                name = header.removeprefix("metadata.")
                own[f"{name} ({column_letters(index)})" if name in own else name] = index
        return {index: name for name, index in own.items()}

    def refusal(self) -> InputError:
        """The error that says why this is not a table of its layout."""
        layout = self.matcher.layout
        if not self.headers:
            return NoTrials(tr("there are no {kind} in this file.", kind=layout.kind), self.sheet.file)
        self.bind()
        missing = _missing(layout, self.fields)
        headers = [layout.header_for(field) for field in missing[:6]]
        wanted = f'"{headers[0]}"' if len(headers) == 1 else tr("any of {missing}", missing=", ".join(headers))
        return InputError(
            tr(
                "a table of {kind} needs a column for {wanted}, but the headers are {headers}. Rename a column, or "
                "map it in fourfold.yaml, as in `columns: {{Your header: {missing}}}`.",
                kind=layout.kind,
                wanted=wanted,
                headers=quote(", ".join(filter(None, self.headers)), 160),
                missing=missing[0],
            ),
            self.sheet.place(self.header_row),
        )


class TableRow(Struct, frozen=True):
    table: Table
    number: int
    cells: dict[str, str]
    """The filled cells, by field."""
    others: dict[str, str]
    """Those of the user's own columns, by header."""

    def place(self, path: FieldPath = ()) -> str:
        """The cell of the first field in `path` that has a column, else the row."""
        indexes = self.table.indexes
        return self.table.place(self.number, next((indexes[str(p)][0] for p in path if p in indexes), None))

    def value(self, field: str) -> Any:
        """A field's value, or None for a blank cell."""
        if (text := self.cells.get(field)) is None:
            return None
        column = self.table.matcher.layout.columns[field]
        try:
            return column.read(with_decimal_point(text) if column.numeric and self.table.sheet.decimal_comma else text)
        except InputError as error:
            raise InputError(error.problem, self.place((field,))) from None
        except RecursionError:
            raise InputError(TOO_DEEP, self.place((field,))) from None

    def values(self) -> dict[str, Any]:
        """The values of the filled cells, with the user's own columns under `metadata`."""
        values = {field: self.value(field) for field in self.cells}
        if self.others and isinstance(metadata := values.get("metadata") or {}, dict):
            values["metadata"] = self.others | metadata
        return values

    @property
    def is_summary(self) -> bool:
        """Whether this is a row of totals or averages: such a word, and nothing else but figures."""
        words = (cell for cell in chain(self.cells.values(), self.others.values()) if not _FIGURE.fullmatch(cell))
        return bare_key(next(words, "")) in _SUMMARIES and next(words, None) is None


def open_tables(
    data: bytes,
    name: str,
    layout: Layout,
    mapping: Mapping[str, str],
    notify: Notify,
    prefer: Callable[[Table], bool] = lambda _: True,
    skip: Container[str | None] = (),
) -> list[Table]:
    """The sheets that have the layout's columns: those that `prefer` picks, if there are any. `skip` has titles."""
    matcher = HeaderMatcher(layout, mapping)
    tables = [Table(sheet, matcher) for sheet in _open_sheets(data, name, matcher) if sheet.title not in skip]
    fitting = [table for table in tables if not _missing(layout, table.fields)]
    if not tables:
        raise InputError(tr("this workbook has no visible sheet."), name)
    if not fitting:
        raise max(tables, key=lambda table: (len(table.fields), len(table.headers))).refusal()
    chosen = [table for table in fitting if prefer(table)] or fitting
    if passed := [quote(table.sheet.title) for table in tables if table.headers and table not in chosen]:
        notify(
            tr(
                "{name}: sheets that were not read as {kind}: {passed}.",
                name=name,
                kind=layout.kind,
                passed=", ".join(passed),
            )
        )
    return chosen


def _open_sheets(data: bytes, name: str, matcher: HeaderMatcher) -> list[Sheet]:
    """The sheets of a workbook, or the one sheet of a CSV or TSV file."""
    if len(data) > MAX_BYTES:
        raise InputError(
            tr("a table may have {limit} MB at most. Split it, or use JSONL.", limit=MAX_BYTES >> 20), name
        )
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(tr("this is an .xls workbook, or one with a password. Save it as .xlsx, without one."), name)
    if data.startswith(ZIP_START):
        from fourfold.formats.tables.workbook import workbook_sheets

        return workbook_sheets(data, name)
    return [csv_sheet(data, name, lambda cells: len(matcher.fields(cells)))]


def _missing(layout: Layout, found: set[str]) -> tuple[str, ...]:
    return next((group for group in layout.needs if found.isdisjoint(group)), ())
