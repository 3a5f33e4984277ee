"""A file's bytes as grids of text, numbered as a spreadsheet program shows them."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

from msgspec import Struct

from fourfold.formats.io.decoding import MAX_BYTES, NOT_TEXT, ZIP_START, to_text
from fourfold.model.errors import InputError
from fourfold.model.language import tr

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
HEADER_ROWS = 50
"""How many filled rows are searched for the header."""

FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]")

Line = tuple[int, list[str]]
"""A row's number, from 1, and its cells without outer spaces or trailing blanks. Blank rows are left out."""


class Sheet(Struct, frozen=True):
    file: str
    title: str | None
    """None for a CSV file."""
    lines: Iterator[Line]
    decimal_comma: bool = False
    """Whether it was saved where 1,234 is a little more than one."""

    def place(self, row: int | None = None) -> str:
        return (
            self.file
            + (tr(', sheet "{title}"', title=self.title) if self.title else "")
            + (tr(", row {row}", row=row) if row else "")
        )


def csv_sheet(data: bytes, name: str, header_score: Callable[[list[str]], int]) -> Sheet:
    """A CSV or TSV file as a sheet.

    `header_score` counts the known names in a row, and the delimiter is the one that brings out most.
    """
    try:
        # An export declares its encoding, and may be too large to hold a second time.
        data = data if data.startswith(BOM_UTF8) else to_text(data).encode()
    except InputError as error:
        raise error.at(name) from None
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))

    def fit(delimiter: str) -> int:
        best = 0
        with suppress(InputError):
            for _, cells in islice(_csv_lines(data, name, delimiter, strict=False), HEADER_ROWS):
                best = max(best, header_score(cells))
        return best

    delimiter = max(",;\t|", key=fit)
    return Sheet(name, None, _csv_lines(data, name, delimiter), decimal_comma=delimiter == ";")


def _csv_lines(data: bytes, name: str, delimiter: str, strict: bool = True) -> Iterator[Line]:
    # Without `strict`, a quote that is never closed would swallow the rows below it unnoticed.
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(data), "utf-8-sig"), delimiter=delimiter, strict=strict, skipinitialspace=True
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            if len(cells) > MAX_COLUMNS or number > MAX_ROWS:
                raise too_large(tr("{name}, row {number}", name=name, number=number))
            # An apostrophe before what looks like a formula only keeps a spreadsheet program from running it.
            unguarded = [cell[1:] if cell[:1] == "'" and FORMULA_START.match(cell, 1) else cell for cell in cells]
            if cells := trimmed(unguarded):
                yield number, cells
    except UnicodeDecodeError:
        raise InputError(NOT_TEXT, name) from None
    except csv.Error:
        raise InputError(
            tr(
                'a cell opens with a quote (") but does not end with one, or the file is cut off. Put quotes around '
                'the whole cell, and write a quote inside it as "".'
            ),
            tr("{name}, row {number}", name=name, number=number + 1),
        ) from None


def unpacked_size(file: IO[bytes]) -> int:
    """The bytes in a workbook or CSV file once unpacked.

    zipfile gives no more of a member than the size that is declared for it.
    """
    import zipfile

    file.seek(0)
    if file.read(len(ZIP_START)) != ZIP_START:
        return file.seek(0, io.SEEK_END)
    return sum(member.file_size for member in zipfile.ZipFile(file).infolist())


def trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip().strip("\ufeff\u200b") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def too_large(where: str) -> InputError:
    return InputError(
        tr(
            "a table may have {max_rows:,} rows and {max_columns:,} columns at most. Use JSONL.",
            max_rows=MAX_ROWS,
            max_columns=MAX_COLUMNS,
        ),
        where,
    )


def column_letters(index: int) -> str:
    """A column's letters: A for 0, AA for 26."""
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)
