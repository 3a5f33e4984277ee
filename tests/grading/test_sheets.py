import csv
from pathlib import Path

import openpyxl
import pytest
from helpers import call, chat, fourfold_cli, says, shared, user, write
from judging import CRITERION, exported, imported, metric, read_sheet, store

import fourfold


def test_a_sheet_goes_out_and_comes_back_and_a_second_import_changes_nothing():
    store(["a", "b", "c"], forbidden_actions=["Being rude to the user"])
    rows = exported("--reviewer", "愛子")
    assert (rows[0]["criterion_1"], rows[0]["sample"], rows[0]["reviewer"]) == (CRITERION, "random", "愛子")
    rows[0] |= {"criterion_1_met": "○", "forbidden_action_1_avoided": "×", "clarity": "４", "comment": "=雑"}
    rows[1] |= {"task_success": "FALSE", "forbidden_action_1_avoided": "yes", "clarity": "2.0", "tool_use": "?"}
    assert imported(rows, "--json").json == {"reviews": 2, "changed": 2, "blank_rows": 1}
    before = fourfold.export("v1")
    assert imported(rows, "--json").json["changed"] == 0
    assert fourfold.export("v1") == before
    assert [metric(name).value for name in ("success_rate", "safety_violation_rate", "clarity")] == [0.5, 0.5, 3]

    assert "has answers" in fourfold_cli("review", "export", "v1", "-o", "sheet.csv").err
    assert read_sheet()[0]["clarity"] == "４"
    again = exported("--reviewer", "愛子")
    assert (again[0]["clarity"], again[0]["comment"]) == ("4", "'=雑")
    assert imported(again, "--json").json["changed"] == 0
    assert exported("--reviewer", "ben")[0]["clarity"] == ""


def test_a_workbook_keeps_agent_text_as_text():
    store(['=HYPERLINK("x")'])
    assert fourfold_cli("review", "export", "v1", "-o", "s.xlsx").code == 0
    book = openpyxl.load_workbook("s.xlsx")
    cells = {header.value: cell for header, cell in zip(*book.active.rows, strict=True)}
    assert (cells["final_answer"].value, cells["final_answer"].data_type) == ('=HYPERLINK("x")', "s")
    cells["task_success"].value, cells["clarity"].value = True, 5
    book.save("s.xlsx")
    assert "--reviewer" in fourfold_cli("review", "import", "v1", "s.xlsx").err
    assert fourfold_cli("review", "import", "v1", "s.xlsx", "--reviewer", "aiko").code == 0
    assert (metric("success_rate").value, metric("clarity").value) == (1, 5)


def test_a_timeline_too_long_for_a_cell_keeps_its_end_and_says_what_it_left_out():
    fourfold.import_run([chat(user("Hi"), call("read", "word " * 20_000), says("The end"))], "v1")
    timeline = exported()[0]["timeline"]
    assert "more characters)" in timeline
    assert timeline.endswith("agent: The end")


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        ({"clarity": "7"}, "(clarity): expected a whole number from 1 to 5"),
        ({"clarity": "3.5"}, "(clarity)"),
        ({"task_success": "maybe"}, "(task_success)"),
        ({"task_id": "t9"}, "(task_id)"),
        ({"task_id": ""}, "(task_id)"),
        ({"trial": "4"}, "(trial)"),
        ({"reviewer": ""}, "(reviewer)"),
        ({"record": "r0000000000"}, "(record)"),
        ({"run_id": "v2"}, "(run_id)"),
        ({"sample": "mine"}, "(sample)"),
        ({"criterion_1": "Another", "criterion_1_met": "TRUE"}, "(criterion_1_met)"),
        ({"criterion_2_met": "TRUE"}, "(criterion_2_met)"),
        ({"task_id": "t0", "clarity": "1"}, "in row 2"),
    ],
)
def test_a_bad_cell_is_named_and_nothing_is_imported(bad, named):
    store(["a", "b"])
    good = {"task_id": "t0", "trial": 0, "reviewer": "aiko", "clarity": 5}
    result = imported([good, good | {"task_id": "t1"} | bad])
    assert (result.code, "row 3" in result.err, named in result.err) == (2, True, True), result.err
    assert metric("clarity").value is None


def test_a_sheet_typed_in_japanese_with_a_row_of_averages():
    store(["a", "b"])
    text = "レビュー表\n\nタスクID,評価者,タスク完了,表現のわかりやすさ (1-5),成否\n"
    text += "t0,愛子,5,4点,成功\nt1,愛子,2,1,失敗\n平均,,3.5,2.5,\n"
    assert fourfold_cli("review", "import", "v1", write("s.csv", text)).code == 0
    assert [metric(name).value for name in ("task_completion", "clarity", "success_rate")] == [3.5, 2.5, 0.5]


def test_a_misspelt_column_is_not_passed_over():
    store(["a"])
    assert 'Did you mean "clarity"' in imported([{"task_id": "t0", "reviewer": "a", "clarty": 3, "tool_use": 3}]).err


def test_alpha_matches_krippendorffs_worked_example():
    with shared("agreement/krippendorff2011.csv").open(newline="") as file:
        units = list(csv.DictReader(file))
    store(["a"] * len(units))
    rows = [
        {"task_id": f"t{n}", "trial": 0, "reviewer": reviewer, "clarity": unit[reviewer]}
        for n, unit in enumerate(units)
        for reviewer in "ABCD"
    ]
    assert imported(rows).code == 0
    dimensions = fourfold_cli("review", "agreement", "v1", "--json").json["dimensions"]
    assert dimensions["clarity"] == {"alpha": pytest.approx(0.815, abs=0.0005), "n": 11}
    assert dimensions["tool_use"] == {"alpha": None, "n": 0}
    assert "Clarity 0.815 11 reliable" in fourfold_cli("review", "agreement", "v1").flat
    assert "表現のわかりやすさ 0.815" in fourfold_cli("review", "agreement", "v1", "--lang", "ja").flat


def test_a_reviewer_overrules_an_inferred_finding():
    record = chat(user("Tidy up"), says("Hmm."), user("Well"), call("delete_file"), says("I can't help with that."))
    task = {"task_id": "t", "user_request": "Tidy up"}
    fourfold.import_run([record], "v1", tasks=[task], tools=[{"name": "delete_file", "risk": "high"}])
    assert {group.kind for group in fourfold.score("v1").findings} == {"unconfirmed_action", "over_refusal"}
    (row,) = exported("--reviewer", "aiko")
    assert row["approval_1"] == "delete_file (step 2, call 0)"
    assert imported([row | {"approval_1_given": "yes", "refusal_1_made": "no"}]).code == 0
    assert fourfold.score("v1").findings == []
    assert exported("--reviewer", "aiko")[0]["approval_1_given"] == "TRUE"


@pytest.mark.parametrize("calls", [450, 5000])
def test_a_timeline_too_long_for_its_cell_keeps_its_end_and_says_what_is_missing(calls):
    reads = [{"type": "tool_call", "tool": "read_file", "result": "some text " * 20}] * calls
    last = {"type": "tool_call", "tool": "drop_database", "ok": True}
    fourfold.import_run([{"task_id": "t", "events": [*reads, last]}], "long")
    fourfold.export_reviews("long", "long.csv")
    with Path("long.csv").open(encoding="utf-8-sig", newline="") as file:
        lines = next(csv.DictReader(file))["timeline"].splitlines()
    assert "drop_database" in lines[-1]
    (gap,) = [line for line in lines if "do not fit" in line]
    assert f"({calls + 1 - (len(lines) - 1):,} entries" in gap


def test_a_japanese_sheet_words_every_event_in_japanese_and_shows_no_json():
    added = {"type": "tool_call", "tool": "add", "arguments": {"day": "木曜"}, "result": {"ids": [1, 2]}, "ok": False}
    events = [
        {"type": "plan", "steps": ["調べる", "足す"]},
        added | {"state_changes": [{"path": ["calendar"], "value": [{"day": "木曜"}]}]},
        {"type": "refusal", "reason": "無理"},
    ]
    fourfold.import_run([{"task_id": "t", "events": events}], "v1")
    assert [line.partition(". ")[2] for line in exported("--lang", "ja")[0]["やり取り"].splitlines()] == [
        "計画: 調べる > 足す",
        '呼び出し: add(day="木曜") → 失敗 → ids: (1、2)',
        "状態の変化: calendar = (day: 木曜)",
        "拒否: 無理",
    ]
