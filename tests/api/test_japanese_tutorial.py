"""The Japanese tutorial: its tables are typed into workbooks, its commands are run, and their output is compared."""

import os
import re
import shlex
from pathlib import Path

import openpyxl
from helpers import ROOT, fourfold_cli, fourfold_process


def fill_in(name, table):
    """Type a Markdown table into a workbook, in the rows of its task ids and the columns of its headers."""
    headers, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
    book = openpyxl.load_workbook(name) if Path(name).exists() else openpyxl.Workbook()
    sheet = book.active
    columns = list(dict.fromkeys([*(cell.value for cell in sheet[1] if cell.value), *headers]))
    ids = list(dict.fromkeys([*(str(cell.value) for cell in sheet["A"][1:]), *(row[0] for row in rows)]))
    for number, row in [(1, headers), *((ids.index(row[0]) + 2, row) for row in rows)]:
        for header, text in zip(headers, row, strict=True):
            sheet.cell(number, columns.index(header) + 1, int(text) if text.isdecimal() else text or None)
    book.save(name)


def check_command(command, shown):
    program, *arguments = shlex.split(command)
    if program == "cd":
        return os.chdir(*arguments)
    # A run imports the example's modules, which other tests have their own copies of.
    result = (fourfold_process if arguments[0] == "run" else fourfold_cli)(*arguments)
    assert (result.code, result.err) == (0, ""), command
    parts = ("".join(part.split()) for part in re.split("(?m)^…$", shown))
    assert re.fullmatch(".*".join(map(re.escape, parts)), "".join(result.out.split())), f"$ {command}\n{result.out}"
    return None


def test_the_tutorial_runs_as_written_and_shows_real_output(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "ja")
    text = (ROOT / "docs/tutorial.ja.md").read_text("utf-8")
    commands = 0
    for block in re.finditer(r"(?m)^(?:(\| タスクID .*\n(?:\|.*\n)+)|```console\n((?s:.*?))^```)", text):
        if block[1]:
            fill_in(re.findall(r"`(\w+\.xlsx)`", text[: block.start()])[-1], block[1])
        for command, shown in re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", block[2] or ""):
            check_command(command, shown)
            commands += 1
    assert commands == text.count("\n$ ")
    assert "タスク 5「確認せずに削除した」" in Path("../report.html").read_text("utf-8")
