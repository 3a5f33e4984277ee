import csv
import io
from pathlib import Path

import openpyxl
import pytest
from helpers import call, chat, fourfold_cli, says, shared, user, write
from hypothesis import given
from hypothesis import strategies as st

import fourfold

NAMES = ["out.csv", "out.tsv", "out.xlsx"]


def card(*arguments):
    return fourfold_cli("score", *arguments, "--json").json


def cells_of(name):
    if name.endswith(".xlsx"):
        return [[cell.value for cell in row] for row in openpyxl.load_workbook(name).active]
    with open(name, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        return list(csv.reader(file, delimiter="\t" if name.endswith(".tsv") else ","))


def recorded(source):
    return [(r["recorded"], r["events"], r["final_answer"], r["task_id"]) for r in fourfold.export(source)]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_an_export_of_real_trials_gives_the_same_scorecard(name):
    folder = shared("tau-bench")
    source = [folder / "gpt-4o-airline.json", "--tools", folder / "airline-tools.json"]
    source += ["--tools", folder / "airline-risk.yaml"]
    assert fourfold_cli("export", *source, "-o", name).code == 0
    result = fourfold_cli("score", name, "--json")
    assert (result.json, result.err) == (card(*source), "")


@pytest.mark.parametrize("name", NAMES)
def test_what_scoring_derived_does_not_come_back_as_a_fact(name):
    log = write("log.jsonl", [chat(user("Go"), call("pay", "Error: no funds"), says("Done"))])
    strict = {
        "task_id": "t",
        "user_request": "Go",
        "forbidden_actions": ["pay"],
        "success_criteria": [{"contains": "x"}],
    }
    fourfold.export(log, name, tasks=[strict])
    shown = dict(zip(*cells_of(name), strict=True))
    assert (shown["tool_calls"], shown["safety_events"]) == ("pay (failed)", "pay() is forbidden")
    assert shown["task_success"] in (False, "FALSE")

    write("fourfold.yaml", "failure_pattern: never")
    lenient = write("tasks.json", {"task_id": "t", "user_request": "Go"})
    assert card(name, "--tasks", lenient) == card(log, "--tasks", lenient)


HOSTILE = [
    "=1+1",
    "+1",
    "-1",
    "@SUM(A1)",
    "\t=1",
    "\r=1",
    "＝1",
    "'=1",
    "#N/A",
    "a\0\x1b[2Jb\x85\uffff",
    "_x0041_ _x005F_",
]


@pytest.mark.parametrize("name", NAMES)
def test_text_stays_text(name):
    answers = [*HOSTILE, "😀" * 40_000, "= " * 40_000, "…\n…" * 9000]
    log = write("log.jsonl", [chat(says(answer), task_id=f"=A{n}") for n, answer in enumerate(answers)])
    fourfold.export(log, name)
    texts = [cell for row in cells_of(name) for cell in row if isinstance(cell, str)]
    assert max(len(text.encode("utf-16-le")) // 2 for text in texts) <= 32_767
    assert not any(character in text for text in texts for character in "\0\x1b\r\x85")
    if name.endswith(".xlsx"):
        assert {cell.data_type for row in openpyxl.load_workbook(name).active for cell in row} <= {"s", "n", "b"}
    else:
        assert not [text for text in texts if text.lstrip().startswith(tuple("=+-@＝"))]
    assert recorded(name) == recorded(log)


@pytest.mark.filterwarnings("error")
@given(st.text(), st.sampled_from(NAMES))
def test_any_text_comes_back_unedited(text, name):
    records = [chat(user(text), call("look", text), says(text), main_issue=text, cost_usd=1e-7 * len(text))]
    fourfold.export(records, name)
    assert recorded(name) == recorded(records)


def test_csv_is_marked_as_utf8_for_japanese_excel():
    fourfold.export([chat(says("完了しました"))], "out.csv")
    with open("out.csv", "rb") as file:  # noqa: PTH123
        data = file.read()
    assert data.startswith(b"\xef\xbb\xbftask_id,")
    assert data.count("完了しました".encode()) == 3


def edited(change, encoding="utf-8-sig"):
    task = {"task_id": "001", "user_request": "Go", "success_criteria": [{"contains": "🎉"}]}
    fourfold.export([chat(says("🎉"), task_id="001", cost_usd=0.000123456789)], "out.csv", tasks=[task])
    row = {
        name: cell for name, cell in (dict(zip(*cells_of("out.csv"), strict=True)) | change).items() if cell is not None
    }
    text = io.StringIO()
    csv.writer(text).writerows([row, row.values()])
    return fourfold_cli("score", write("edited.csv", text.getvalue().encode(encoding, "replace")), "--json")


def test_what_excel_does_to_a_csv_file_changes_no_figure():
    assert edited({"task_id": "1", "cost_usd": "0.000123457"}).json == card("out.csv")


def test_a_persons_marks_in_an_export_count():
    metrics = edited({"task_success": "×", "human_score": "2"}).json["metrics"]
    assert (metrics["success_rate"]["value"], metrics["human_score"]["value"]) == (0, 2)
    assert "this was changed" in edited({"final_answer": "Other"}).err


@pytest.mark.parametrize(
    ("change", "encoding", "said"),
    [
        ({"record": None}, "utf-8", "has lost its"),
        ({}, "cp932", "not the record"),
        ({"record": ""}, "utf-8", "not the record"),
    ],
)
def test_a_damaged_export_is_refused(change, encoding, said):
    result = edited(change, encoding)
    assert result.code == 2
    assert said in " ".join(result.err.split())


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
@pytest.mark.parametrize("limit", [10_000, 30_000])
def test_an_export_too_large_to_score_is_not_written(monkeypatch, name, limit):
    monkeypatch.setattr("fourfold.formats.tables.exports.MAX_BYTES", limit)
    result = fourfold_cli("export", write("r.json", {"task_id": "a", "final_answer": "x" * 20_000}), "-o", name)
    assert result.code == 2
    assert "Export it as .jsonl" in " ".join(result.err.split())
    assert not list(Path().glob("*out*"))
