"""Tables for a spreadsheet program to open, in which text stays text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, BinaryIO

from fourfold.formats.tables.sheets import FORMULA_START, MAX_COLUMNS, MAX_ROWS, column_letters
from fourfold.model.errors import InputError
from fourfold.model.language import tr

Cell = str | int | float | bool | None
Writer = Callable[[Mapping[str, int], Iterable[Sequence[Cell]], BinaryIO], None]
"""Takes the headers, each with its column's width in characters, then the rows and the file."""

MAX_CELL = 32_767
"""Excel's limit, in UTF-16 code units."""

# XML cannot hold most control characters, and a terminal would obey them. Unicode has a picture for each of C0.
_VISIBLE = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n"}
_VISIBLE |= dict.fromkeys((*range(0x7F, 0xA0), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF), 0xFFFD)
_UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")


def fit_for_a_cell(text: str) -> str:
    """The text with its control characters made visible, and cut to what a cell holds."""
    if not text.isprintable() and _UNWRITABLE.search(text):
        text = text.replace("\r\n", "\n").translate(_VISIBLE)
    room = 2 * (MAX_CELL - 1)  # One is for the apostrophe that a CSV file may need.
    if len(text) > MAX_CELL // 2 - 1 and len(encoded := text.encode("utf-16-le")) > room:
        return encoded[: room - 2].decode("utf-16-le", errors="ignore") + "…"
    return text


def write_csv(headers: Mapping[str, int], rows: Iterable[Sequence[Cell]], file: BinaryIO, delimiter: str = ",") -> None:
    """Write CSV with a byte order mark, without which Japanese Excel reads UTF-8 as Shift_JIS."""
    stream = io.TextIOWrapper(file, "utf-8-sig", newline="")
    try:
        writer = csv.writer(stream, delimiter=delimiter)
        writer.writerow(map(_csv_cell, headers))
        writer.writerows(map(_csv_cell, row) for row in rows)
    finally:
        stream.detach()


def _csv_cell(value: Cell) -> Cell:
    if isinstance(value, str):
        text = fit_for_a_cell(value)
        return f"'{text}" if FORMULA_START.match(text) else text
    return str(value).upper() if isinstance(value, bool) else value


def workbook_cell(sheet: Any, value: Cell) -> Any:
    """A cell for a write-only sheet, in which text stays text."""
    from openpyxl.cell import WriteOnlyCell

    if not isinstance(value, str):
        return WriteOnlyCell(sheet, value)
    cell: Any = WriteOnlyCell(sheet, _LIKE_AN_ESCAPE.sub("_x005F_", fit_for_a_cell(value)))
    cell.data_type = "s"  # The library takes "=..." for a formula and "#N/A" for an error.
    if FORMULA_START.match(value):
        cell.quotePrefix = True  # It stays text when somebody edits it, too.
    return cell


def check_sheet_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise InputError(
            tr(
                "a sheet holds {max_rows:,} rows and {max_columns:,} columns at most. Write JSONL.",
                max_rows=MAX_ROWS,
                max_columns=MAX_COLUMNS,
            )
        )


def write_xlsx(headers: Mapping[str, int], rows: Iterable[Sequence[Cell]], file: BinaryIO) -> None:
    from openpyxl import Workbook
    from openpyxl.styles import Font

    book = Workbook(write_only=True)
    sheet: Any = book.create_sheet("Fourfold")
    sheet.freeze_panes = "A2"
    for index, width in enumerate(headers.values()):
        sheet.column_dimensions[column_letters(index)].width = width
    header_cells = [workbook_cell(sheet, header) for header in headers]
    for cell in header_cells:
        cell.font = Font(name="Calibri", size=11, bold=True)
    sheet.append(header_cells)
    number = 1
    try:
        for number, row in enumerate(rows, 2):
            check_sheet_size(number, len(row))
            sheet.append([workbook_cell(sheet, value) if isinstance(value, str) else value for value in row])
    except InputError:
        sheet.close()
        raise
    sheet.auto_filter.ref = f"A1:{column_letters(len(headers) - 1)}{number}"
    book.save(file)


WRITERS: dict[str, Writer] = {".csv": write_csv, ".tsv": partial(write_csv, delimiter="\t"), ".xlsx": write_xlsx}
