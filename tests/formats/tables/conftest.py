import csv
import io

import openpyxl
import pytest
from helpers import write


@pytest.fixture
def save():
    """Save rows under a name. For a workbook they may be a dict of sheets, and `adjust` may change it further."""

    def save(name, rows, encoding="utf-8", adjust=None, **dialect):
        if not name.endswith(".xlsx"):
            text = io.StringIO()
            csv.writer(text, **dialect).writerows(rows)
            return write(name, text.getvalue().encode(encoding))
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, lines in (rows if isinstance(rows, dict) else {"Sheet1": rows}).items():
            sheet = book.create_sheet(title)
            for line in lines:
                sheet.append(line)
        if adjust:
            adjust(book)
        data = io.BytesIO()
        book.save(data)
        return write(name, data.getvalue())

    return save
