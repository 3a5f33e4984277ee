"""The visible sheets of an xlsx workbook, with each cell as its author sees it."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, time
from functools import partial
from itertools import islice
from typing import IO, Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from fourfold.formats.io.decoding import MAX_BYTES
from fourfold.formats.tables.sheets import MAX_COLUMNS, MAX_ROWS, Line, Sheet, too_large, trimmed, unpacked_size
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.text import clean_text

MAX_CELLS = 50_000_000
"""Blank ones count where a row has something to their right."""

_LONGEST_FORMULA_BYTES = 20_000
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_WITHOUT_VALUE = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_CURRENCY = re.compile(r"[¥￥円€£₩₹]|(?<=\[\$)[^\]$-]+(?=[\]-])|CHF|EUR|JPY|GBP|\bkr\b|zł|Kč")
"""Other than the dollar. Excel writes one as a sign, or as [$CHF-807]."""
_PADDED = re.compile(r"(0+)(?:\.(0+))?")


def workbook_sheets(data: bytes, name: str) -> list[Sheet]:
    with _reading(name):
        if unpacked_size(io.BytesIO(data)) > MAX_BYTES:
            raise InputError(
                tr(
                    "this workbook unpacks to more than {limit} MB. Split it, or use JSONL.",
                    limit=MAX_BYTES >> 20,
                ),
                name,
            )
        reader: Any = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        reader.read()
        xml = {sheet.name: partial(reader.archive.open, part.target) for sheet, part in reader.parser.find_sheets()}
        visible = [sheet for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"]
    return [
        Sheet(name, s.title, _lines(s, xml[s.title], tr('{name}, sheet "{title}"', name=name, title=s.title)))
        for s in visible
    ]


@contextmanager
def _reading(where: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions, which are not read.
            yield
    except InputError:
        raise
    except Exception:  # The library has no error of its own for a damaged file.
        raise InputError(tr("this is not an xlsx workbook, or it is damaged. Save it again as .xlsx."), where) from None


def _lines(sheet: Any, open_xml: Callable[[], IO[bytes]], where: str) -> Iterator[Line]:
    merged: dict[int, dict[int, int]] = {}
    with _reading(where), open_xml() as file:  # The streaming reader shows neither merged cells nor formulas.
        for xml in _overlapping_pieces(file):
            _refuse_uncalculated(xml, where)
            for match in _MERGED.finditer(xml):
                left, top, _, bottom = (bound or 1 for bound in range_boundaries(match[1].decode()))
                merged.setdefault(top, {})[left - 1] = bottom
    sheet.reset_dimensions()  # Some programs declare a size that leaves rows out.
    rows = enumerate(sheet.iter_rows(), 1)
    spanning: dict[int, tuple[int, str]] = {}
    budget = MAX_CELLS
    while True:
        with _reading(where):
            batch = [(number, [_text(cell) for cell in row]) for number, row in islice(rows, 100)]
        if not batch:
            return
        for number, cells in batch:
            budget -= len(cells) + len(spanning)
            if number > MAX_ROWS or len(cells) > MAX_COLUMNS:
                raise too_large(where)
            if budget < 0:
                raise InputError(
                    tr("a sheet may have {max_cells:,} cells at most. Delete unused columns.", max_cells=MAX_CELLS),
                    where,
                )
            if not (cells := trimmed(cells)):
                continue
            # A cell that is merged downwards holds for each of its rows.
            spanning = {column: span for column, span in spanning.items() if span[0] >= number}
            for column, (_, text) in spanning.items():
                cells += [""] * (column + 1 - len(cells))
                cells[column] = text
            last_rows = merged.get(number, {})
            spanning |= {c: (last, cells[c]) for c, last in last_rows.items() if c < len(cells) and cells[c]}
            yield number, cells


def _overlapping_pieces(file: IO[bytes]) -> Iterator[bytes]:
    """A sheet's XML in pieces, so that every cell with a formula is whole in one of them."""
    piece = b""
    while block := file.read(1 << 20):
        piece = piece[-2 * _LONGEST_FORMULA_BYTES :] + block
        yield piece


def _refuse_uncalculated(xml: bytes, where: str) -> None:
    for formula in _WITHOUT_VALUE.finditer(xml):
        end = formula.start()
        opening = xml[xml.rfind(b"<c ", max(0, end - _LONGEST_FORMULA_BYTES), end) : end]
        if b't="str"' not in opening and (cell := re.search(rb'r="(\w+)"', opening)):
            raise InputError(
                tr("this formula has never been calculated. Open the workbook in a spreadsheet program and save it."),
                tr("{where}, cell {cell}", where=where, cell=cell[1].decode()),
            )


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return clean_text(unescape(value)).replace("\r\n", "\n")
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if type(value) not in (int, float):
        return str(value)
    style = cell.number_format
    if padded := _PADDED.fullmatch(style):
        # The formats 000 and 0.00 are how ids such as 001 and 1.10 are kept. Nothing is rounded away.
        decimals = len(padded[2] or "")
        shown = f"{value:0{len(style)}.{decimals}f}"
        if float(shown) == value and decimals != 3:
            return shown
    plain = str(value) if type(value) is int else f"{value:.15g}"
    return currency[0] + plain if (currency := _CURRENCY.search(style)) else plain
