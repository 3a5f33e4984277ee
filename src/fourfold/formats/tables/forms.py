"""A workbook for people to fill in: wrapped text, marked answer cells with drop-downs, and a sheet of instructions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO

from msgspec import Struct

from fourfold.formats.tables.sheets import column_letters
from fourfold.formats.tables.writing import Cell, check_sheet_size, workbook_cell

_HEADER_COLOUR, _ANSWER_COLOUR, _UNASKED_COLOUR = "DCE6F1", "FFF9DB", "E4E4E4"
_GUIDE_WIDTHS = {"A": 30, "B": 80}
_LINES_FOR_A_COMMENT = 3
_LINE_HEIGHT, _TALLEST_ROW = 16, 409
"""In points. Excel allows no taller row."""
_LONGEST_HINT = 255
"""Excel's limit. It reports a workbook with a longer one as damaged."""


class FormColumn(Struct, frozen=True):
    header: str
    width: int
    is_answer: bool = False
    choices: tuple[str, ...] = ()
    """What its drop-down offers. Other values may still be typed."""
    hint: str = ""
    """Shown beside a cell while it is selected."""


class Form(Struct, frozen=True):
    """A table to fill in. A row lacks the keys of the columns that do not apply to it."""

    columns: Mapping[str, FormColumn]
    rows: Sequence[Mapping[str, Cell]]
    guide_title: str
    guide: Sequence[tuple[str, str]]
    """Terms and what they mean. A term with no text is a heading."""

    def plain_table(self) -> tuple[dict[str, int], list[list[Cell]]]:
        """The headers with their widths, and the rows, for a format that holds nothing else."""
        headers = {column.header: column.width for column in self.columns.values()}
        return headers, [[row.get(key) for key in self.columns] for row in self.rows]


def write_form(form: Form, file: BinaryIO) -> None:
    """Write a form as xlsx. Its header row and first column stay in view."""
    from openpyxl import Workbook

    check_sheet_size(len(form.rows) + 1, len(form.columns))
    book = Workbook(write_only=True)
    sheet: Any = book.create_sheet("Fourfold")
    guide: Any = book.create_sheet(form.guide_title)
    cell_of = _CellMaker()

    sheet.freeze_panes = "B2"
    sheet.print_title_rows, sheet.print_title_cols = "1:1", "A:A"
    last_row = len(form.rows) + 1
    sheet.auto_filter.ref = f"A1:{column_letters(len(form.columns) - 1)}{last_row}"
    for index, column in enumerate(form.columns.values()):
        letters = column_letters(index)
        sheet.column_dimensions[letters].width = column.width
        if column.choices:
            sheet.data_validations.append(_drop_down(column, f"{letters}2:{letters}{last_row}"))
    _print_landscape(sheet, pages_wide=2)
    widths = [column.width for column in form.columns.values()]
    sheet.row_dimensions[1].height = _height([column.header for column in form.columns.values()], widths)
    sheet.append([cell_of.heading(sheet, column.header) for column in form.columns.values()])
    for number, row in enumerate(form.rows, 2):
        values = [row.get(key) for key in form.columns]
        sheet.row_dimensions[number].height = _height(values, widths, _LINES_FOR_A_COMMENT)
        sheet.append([cell_of.entry(sheet, column, row, key) for key, column in form.columns.items()])

    for letters, width in _GUIDE_WIDTHS.items():
        guide.column_dimensions[letters].width = width
    _print_landscape(guide, pages_wide=1)
    for number, (term, text) in enumerate(form.guide, 1):
        guide.row_dimensions[number].height = _height([term, text], _GUIDE_WIDTHS.values())
        make = cell_of.plain if text else cell_of.heading
        guide.append([make(guide, term), make(guide, text or None)])
    book.save(file)


def _drop_down(column: FormColumn, cells: str) -> Any:
    from openpyxl.worksheet.datavalidation import DataValidation

    return DataValidation(
        type="list",
        formula1=f'"{",".join(column.choices)}"',
        sqref=cells,
        allow_blank=True,
        prompt=column.hint[:_LONGEST_HINT],
        showInputMessage=True,
    )


def _height(values: Iterable[Cell], widths: Iterable[int], least_lines: int = 1) -> int:
    """The points that a row needs for its wrapped text. LibreOffice does not work this out when it opens the file."""
    from rich.cells import cell_len

    lines = least_lines
    for value, width in zip(values, widths, strict=True):
        if isinstance(value, str):
            # A line seldom breaks at its very last letter.
            lines = max(lines, sum(1 + cell_len(line) // (width - 2) for line in value.split("\n")))
    return min(_TALLEST_ROW, _LINE_HEIGHT * lines + 6)


def _print_landscape(sheet: Any, pages_wide: int) -> None:
    sheet.page_setup.orientation = "landscape"
    sheet.page_setup.fitToWidth, sheet.page_setup.fitToHeight = pages_wide, 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = True


class _CellMaker:
    """Makes the cells of one workbook, which share their styles."""

    def __init__(self) -> None:
        from openpyxl.styles import Alignment, Border, Font, PatternFill, Side

        line = Side(style="thin", color="BFBFBF")
        self._border = Border(left=line, right=line, top=line, bottom=line)
        self._wrapped = Alignment(wrap_text=True, vertical="top")
        self._centred = Alignment(horizontal="center", vertical="top")
        self._bold = Font(name="Calibri", size=11, bold=True)
        colours = (_HEADER_COLOUR, _ANSWER_COLOUR, _UNASKED_COLOUR)
        self._fills = {colour: PatternFill("solid", fgColor=colour) for colour in colours}

    def plain(self, sheet: Any, value: Cell) -> Any:
        cell = workbook_cell(sheet, value)
        cell.alignment, cell.border = self._wrapped, self._border
        return cell

    def heading(self, sheet: Any, text: str | None) -> Any:
        cell = self.plain(sheet, text)
        cell.font, cell.fill = self._bold, self._fills[_HEADER_COLOUR]
        return cell

    def entry(self, sheet: Any, column: FormColumn, row: Mapping[str, Cell], key: str) -> Any:
        cell = self.plain(sheet, row.get(key))
        if key not in row:
            cell.fill = self._fills[_UNASKED_COLOUR]
        elif column.is_answer:
            cell.fill = self._fills[_ANSWER_COLOUR]
            if column.choices:
                cell.alignment = self._centred
            else:
                cell.number_format = "@"  # A comment that starts with "-" or "=" is then not taken for a formula.
        return cell
