"""One overall rating, in a sheet of the user's own making, and the exported sheet in both languages."""

from pathlib import Path

import openpyxl
import pytest
from helpers import call, chat, fourfold_cli, says, user, write
from judging import exported, imported, metric, store

import fourfold


def import_text(text, *options, encoding="utf-8"):
    return fourfold_cli("review", "import", "v1", write("own.csv", text.encode(encoding)), *options)


def ratings():
    return {(record["task_id"], record["trial"]): record["human_score"] for record in fourfold.export("v1")}


@pytest.mark.parametrize("encoding", ["cp932", "utf-8-sig"])
def test_ratings_are_read_as_people_write_them(encoding):
    written = {
        "４": 4,
        "4点": 4,
        "★★★★": 4,
        "★★☆☆☆": 2,
        "星3つ": 3,
        "☆5": 5,
        "5点中2点": 2,
        "１／５": 1,
        "③": 3,
        "": None,
    }
    store(["a"] * len(written))
    rows = "".join(f"t{n},{cell}\n" for n, cell in enumerate(written))
    result = import_text(f"タスクID,人的評価\n{rows}", encoding=encoding)
    assert (result.code, result.err) == (0, "")
    assert list(ratings().values()) == list(written.values())
    assert metric("success_rate").value is None


@pytest.mark.parametrize("cell", ["☆☆☆☆☆", "★★☆", "★★★★★★", "0", "8/10", "3.5", "3〜4", "○"])
def test_an_unclear_rating_is_named_and_nothing_is_kept(cell):
    store(["a", "b"])
    result = import_text(f"番号,評価（5段階）\nt0,5\nt1,{cell}\n")
    assert (result.code, "row 3, column B" in result.err) == (2, True), result.err
    assert metric("human_score").value is None


def test_an_overall_rating_stands_in_front_of_its_reviewers_dimensions_until_it_is_taken_back():
    store(["a"])
    row = {"task_id": "t0", "reviewer": "aiko", "human_score": 2, "clarity": 5, "tool_use": 5}
    imported([row, {"task_id": "t0", "reviewer": "ben", "clarity": 4}])
    assert (metric("human_score").value, metric("clarity").value) == (3, 4.5)
    assert exported("--reviewer", "aiko")[0]["human_score"] == "2"
    imported([row | {"human_score": "?"}])
    assert metric("human_score").value == 4.5


def test_a_sheet_without_a_name_never_replaces_another_unasked():
    store(["a"])
    assert import_text("ID,評価\nt0,2\n").code == import_text("ID,評価\nt0,2\n").code == 0
    refused = import_text("ID,評価\nt0,5\n")
    assert (refused.code, "--reviewer unnamed" in refused.err, metric("human_score").value) == (2, True, 2)
    import_text("ID,評価\nt0,4\n", "--reviewer", "unnamed")
    import_text("ID,評価\nt0,5\n", "--reviewer", "ben")
    assert metric("human_score").value == 4.5
    assert fourfold.review_agreement("v1").dimensions["human_score"].n == 1


@pytest.fixture
def three_trials():
    fourfold.import_run([chat(user("Hi"), says(answer)) for answer in ("はい。", "はい、どうぞ。", "いいえ")], "v1")


def test_a_row_must_say_which_of_several_trials_it_rates(three_trials):
    refused = import_text("タスクID,人的評価\nt,4\n")
    assert (refused.code, "has 3 trials" in refused.err, "0, 1, 2" in refused.err) == (2, True, True)
    assert import_text("タスクID,試行,人的評価\nt,1,4\n").code == 0
    assert import_text("タスクID,回答,人的評価\nt,いいえ,1\n").code == 0
    assert list(ratings().values()) == [None, 4, 1]


@pytest.mark.parametrize("row", ["t,1,はい。,4", "t,2,たぶん,4"], ids=["counted from 1", "another run's answer"])
def test_a_rating_is_not_filed_under_a_trial_that_answered_otherwise(three_trials, row):
    refused = import_text(f"タスクID,試行,回答,人的評価\n{row}\n")
    assert (refused.code, "counted from 0" in refused.err, metric("human_score").value) == (2, True, None)


def test_the_sheet_of_tasks_may_hold_the_ratings():
    store(["A long answer, with more to come"])
    result = import_text("No.,依頼,成功基準,禁止操作,AIの回答,総合評価,備考\nt0,Do it,x,y,A long answer…,2,長すぎる\n")
    assert (result.code, result.err) == (0, "")
    assert [proposal.cause.subject for proposal in fourfold.diagnose("v1").proposals] == ["長すぎる"]


@pytest.mark.parametrize(("written", "read"), [("ja", "en"), ("en", "ja"), ("ja", "ja")])
def test_a_workbook_of_either_language_is_read_under_either(written, read):
    record = chat(user("Tidy"), says("Hmm."), user("Well"), call("delete_file"), says("I can't help with that."))
    task = {"task_id": "t", "user_request": "Tidy", "success_criteria": ["丁寧"], "forbidden_actions": ["Being rude"]}
    fourfold.import_run([record], "v1", tasks=[task], tools=[{"name": "delete_file", "risk": "high"}])
    fourfold.export_reviews("v1", "s.xlsx", reviewer="愛子", lang=written)
    book = openpyxl.load_workbook("s.xlsx")
    sheet = book.active
    assert {cell.value.isascii() for cell in sheet[1] if cell.value != "タスクID"} == {written == "en"}
    for drop_down in sheet.data_validations.dataValidation:
        cell = sheet[str(drop_down.sqref).split(":")[0]]
        cell.value = drop_down.formula1.strip('"').split(",")[0]
    book.save("s.xlsx")
    result = fourfold_cli("review", "import", "v1", "s.xlsx", "--lang", read)
    assert (result.code, result.err) == (0, "")
    answers = fourfold.review_sheet("v1", "t", 0, "愛子").answers
    assert list(answers.values()) == [True] * 5 + [5] * 7
    assert metric("human_score").value == 5


@pytest.mark.parametrize(
    ("lang", "header", "worst"), [("en", "human_score", "1: useless"), ("ja", "人的評価", "1: 役に")]
)
def test_a_workbook_says_what_the_ratings_mean_and_shows_its_text(lang, header, worst):
    store(["長い回答です。" * 30])
    fourfold.export_reviews("v1", "s.xlsx", lang=lang)
    sheet, guide = openpyxl.load_workbook("s.xlsx")
    (column,) = (cell.column_letter for cell in sheet[1] if cell.value == header)
    (drop_down,) = (found for found in sheet.data_validations.dataValidation if f"{column}2" in found.sqref)
    assert (drop_down.formula1, worst in drop_down.prompt) == ('"5,4,3,2,1,?"', True)
    assert worst in dict(guide.values)[header]
    assert (sheet.freeze_panes, sheet["D2"].alignment.wrap_text) == ("B2", True)
    assert sheet.row_dimensions[2].height > 9 * 15


def test_a_japanese_csv_comes_back_with_its_earlier_answers():
    store(["=1+1"])
    imported([{"task_id": "t0", "reviewer": "愛子", "criterion_1_met": "no", "human_score": 2, "sample": "random"}])
    (row,) = exported("--reviewer", "愛子", "--lang", "ja")
    assert [row[header] for header in ("最終回答", "基準1を満たした", "人的評価")] == ["'=1+1", "×", "2"]
    assert imported([row], "--json").json["changed"] == 0


@pytest.mark.parametrize("text", ["タスクID,依頼\nt0,大事な表\n", "task_id,clarty\nt0,4\n"])
def test_an_export_replaces_only_a_sheet_that_nobody_has_worked_on(text):
    store(["a"])
    assert fourfold.export_reviews("v1", "blank.xlsx") == fourfold.export_reviews("v1", "blank.xlsx") == 1
    mine = write("mine.csv", text)
    assert fourfold_cli("review", "export", "v1", "-o", mine).code == 2
    assert Path(mine).read_text("utf-8") == text
