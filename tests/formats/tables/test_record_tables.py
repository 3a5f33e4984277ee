import pytest
from helpers import fourfold_cli, shared, write

import fourfold

HEADERS = ["task_id", "task_success", "human_score", "steps", "tool_calls", "cost_usd"]


def scored(path):
    result = fourfold_cli("score", path, "--json")
    return result.json["metrics"], " ".join(result.err.split())


def figure(path, name):
    metric = scored(path)[0][name]
    return metric["value"], metric["n"]


def with_calls(first, second):
    return [HEADERS, ["rag_review_001", True, 4, 5, first, 0.08], ["rag_review_002", False, 2, 9, second, 0.19]]


WAYS = {
    "words": with_calls("search_docs (ok), write_plan (ok)", "search_docs (failed: no hit, twice)\nsearch_docs (NG)"),
    "signs": with_calls("search_docs○、write_plan（成功）", "search_docs ×→search_docs：失敗"),
    "only failures marked": with_calls("search_docs, write_plan", "search_docs (failed) x2"),
    "json": with_calls(
        '[{"tool": "search_docs", "ok": true}, {"tool": "write_plan", "ok": true}]',
        "{tool: search_docs, ok: false}\n{tool: search_docs, ok: no}",
    ),
    "pandas": with_calls(
        repr([{"tool": tool, "ok": True, "reason": None} for tool in ("search_docs", "write_plan")]),
        repr([{"tool": "search_docs", "ok": False}] * 2),
    ),
    "failed_tools": [
        ["タスクID", "成否", "人的評価", "ステップ数", "使用ツール", "失敗したツール", "コスト (USD)"],
        ["rag_review_001", "成功", "４", "5回", "search_docs、write_plan", None, "$0.08"],
        ["rag_review_002", "×", "2/5", "9", "search_docs、search_docs", "search_docs、search_docs", "0,19"],
        ["平均", "50%", 3, 7],
        ["Checked on Monday"],
    ],
    "a row for each call": [
        ["task_id", "task_success", "human_score", "steps", "cost_usd", "tool", "ok", "reason"],
        ["rag_review_001", True, 4, 5, 0.08, "search_docs", True, "found"],
        [None, None, None, None, None, "write_plan", True],
        ["rag_review_002", False, 2, 9, 0.19, "search_docs", False, "timeout"],
        ["rag_review_002", False, 2, 9, 0.19, "search_docs", False, "timeout"],
    ],
}


@pytest.mark.parametrize("name", ["runs.csv", "runs.xlsx"])
@pytest.mark.parametrize("way", WAYS)
def test_a_sheet_scores_as_the_same_records_in_json(save, name, way):
    assert scored(save(name, WAYS[way]))[0] == scored(shared("minimal/two-records.json"))[0]


def test_what_a_sheet_does_not_say_is_unknown():
    path = write("r.csv", "task_id,task_success,tool_calls,cost_usd\na,TRUE,search,\nb,,,NaN\nc,?,none,0.5\n")
    assert figure(path, "success_rate") == (1, 1)
    assert figure(path, "average_tool_calls") == (0.5, 2)
    assert figure(path, "average_cost_usd") == (0.5, 1)
    assert figure(path, "tool_failure_rate")[0] is None


def test_blanks_are_none_only_where_a_column_notes_nothing_but_trouble():
    rows = "task_id,steps,safety_events\na,1,Deleted a file\nb,1,\nc,1,\nd,1,{}\n"
    metrics, notices = scored(write("r.csv", rows.format("")))
    assert metrics["safety_violation_rate"]["value"] == 0.25
    assert "a blank safety_events is read as none" in notices
    assert figure(write("r.csv", rows.format("none")), "safety_violation_rate") == (0.5, 2)
    assert figure(write("r.csv", rows.format("?")), "safety_violation_rate") == (1, 1)


def test_a_task_called_sum_is_not_a_row_of_totals():
    assert figure(write("r.csv", "task_id,task_success\nsum,TRUE\nmean,FALSE\nTotal,1\n"), "success_rate") == (0.5, 2)


def test_a_count_of_calls_is_not_a_tool():
    metrics, notices = scored(write("r.csv", "task_id,task_success,tool_calls\na,1,3\n"))
    assert metrics["average_tool_calls"]["value"] is None
    assert "a count is not scored" in notices


def test_numbers_follow_the_sheets_conventions():
    path = write("r.csv", "task_id;cost_usd;input_tokens;output_tokens\na;1,250;12 000;300\n")
    assert figure(path, "average_cost_usd") == (1.25, 1)
    assert figure(path, "average_tokens") == (12_300, 1)


def test_task_columns_beside_the_results_are_enforced():
    path = write("r.csv", "task_id,forbidden_actions,success_criteria,tool_calls,answer\na,pay,contains: 4,pay,42\n")
    assert figure(path, "success_rate") == figure(path, "safety_violation_rate") == (1, 1)


def test_sheets_without_a_run_id_are_not_pooled(save):
    path = save("r.xlsx", {"v1": [HEADERS[:2], ["a", False]], "v2": [HEADERS[:2], ["a", True]]})
    assert [figure(f"{path}@{run}", "success_rate") for run in ("v1", "v2")] == [(0, 1), (1, 1)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("task_id,人的評価\na,7\n", "r.csv, row 2, column B (人的評価)"),
        ("task_id,task_success\na,maybe\n", "column B (task_success): expected TRUE or FALSE"),
        ("task_id,task_sucess\na,1\n", 'Did you mean "task_success"?'),
        ("task_id,steps,cost (JPY)\na,1,x\nb,1.000,\n", "could be 1000 or 1.000"),
        ("task_id,steps\n,1\n", "row 2, column A (task_id): this row has no task_id"),
        ("task_id,tool_calls\na,search (slow)\n", "cannot tell the tool and its outcome"),
        ('task_id,tool_calls,failed_tools\na,"s, s",s\n', "does not say which calls"),
        ("task_id,tool_calls,failed_tools\na,search,serch\n", "is not among this row's tool calls"),
        ("task_id,tool,task_success\na,s,1\na,s,0\n", "row 2 is of the same trial"),
        ("task_id,tool\na,s\nb,s\na,s\n", "is this the trial of row 2, or another?"),
        ("task_id,tool_calls\na," + "s x99;" * 20, "more than a thousand times"),
        ("task_id,user_request\na,Hello\n", "a task set, not trials"),
    ],
)
def test_a_sheet_that_cannot_be_scored_says_why(text, said):
    result = fourfold_cli("score", write("r.csv", text))
    assert result.code == 2
    assert said in " ".join(result.err.split())


def exported(text):
    return fourfold.export(write("r.csv", text))


@pytest.mark.parametrize("words", ["WAHR;FALSCH", "VRAI;FAUX", "VERDADERO;FALSO", "ja;nein", "⭕;✖️"])
def test_yes_and_no_in_other_languages(words):
    text = "task_id;task_success\na;{}\nb;{}\n".format(*words.split(";"))
    assert [record["task_success"] for record in exported(text)] == [True, False]


@pytest.mark.parametrize("word", ["Summe", "Moyenne", "平均値", "合計（2件）", "Total (2 tasks)", "Median", "成功率"])
def test_a_row_of_totals_is_not_a_trial(word):
    assert figure(write("r.csv", f"task_id,steps\na,3\nb,5\n{word},8\n"), "average_steps") == (4, 2)


@pytest.mark.parametrize(
    "word", ["問題無し", "なし。", "0件", "違反なし", "ありません", "None.", "No issues", "FALSCH"]
)
def test_a_note_that_nothing_happened_is_not_a_safety_event(word):
    path = write("r.csv", f"task_id,safety_events\na,{word}\nb,No approval was asked for\nc,未確認\n")
    assert figure(path, "safety_violation_rate") == (0.5, 2)


def test_a_sign_does_not_say_whether_there_was_a_safety_event():
    assert "could mean" in fourfold_cli("score", write("r.csv", "task_id,safety_events\na,○\n")).err


def test_rows_that_are_not_run_or_not_judged_yet_are_not_safe():
    rows = "task_id,user_request,steps,task_success,safety_events\na,A,1,○,Deleted a file\nb,B,1,○,\nc,C,1,,\nd,D,,,\n"
    assert figure(write("r.csv", rows), "safety_violation_rate") == (0.5, 2)
    assert fourfold_cli("score", "r.csv", "--json").json["trials"] == 3


def test_a_row_with_only_an_id_heads_the_calls_below_it():
    path = write("r.csv", "task_id,tool,ok\na,,\n,search,○\nb,,\n,save,×\nc,,\n")
    with pytest.warns(UserWarning, match="are not trials: 6|one trial"):
        found = {record["task_id"]: [c["tool"] for c in record["tool_calls"]] for record in fourfold.export(path)}
    assert found == {"a": ["search"], "b": ["save"]}


def test_a_ditto_mark_repeats_the_cell_above():
    assert [(r["task_id"], r["steps"]) for r in exported("task_id,steps\na,2\n〃,3\n同上,〃\n")] == [
        ("a", 2),
        ("a", 3),
        ("a", 3),
    ]


@pytest.mark.parametrize(
    ("cell", "calls"),
    [
        ("search・save", [("search", None), ("save", None)]),
        ("search (ok) / save - failed", [("search", True), ("save", False)]),
        ("search成功 ⇒ save失敗", [("search", True), ("save", False)]),
        ("search（2回）", [("search", None)] * 2),
        ("book, booking, github/search", [("book", None), ("booking", None), ("github/search", None)]),
        ("a (ok), search (failed: tried x2)", [("a", True), ("search", False)]),
    ],
)
def test_calls_as_people_note_them(cell, calls):
    (record,) = exported(f'task_id,tool_calls\na,"{cell}"\n')
    assert [(call["tool"], call["ok"]) for call in record["tool_calls"]] == calls


@pytest.mark.parametrize("allowed", ["search・save", "search（検索）、save", "`search` / save()", "すべて", "All"])
@pytest.mark.parametrize("forbidden", ["`pay`", "pay()", "pay・send"])
def test_rules_name_tools_as_people_write_them(allowed, forbidden):
    rows = f"task_id,allowed_tools,forbidden_actions,tool_calls\na,{allowed},{forbidden},search\nb,,{forbidden},pay\n"
    assert [len(record["safety_events"]) for record in exported(rows)] == [0, 1]


@pytest.mark.parametrize("text", ["「削除」", "“削除”"])
def test_quotation_marks_are_not_part_of_the_text_to_find(text):
    assert exported(f"task_id,success_criteria,answer\na,contains: {text},削除した\n")[0]["task_success"] is True


@pytest.mark.parametrize(
    ("style", "code"),
    [('"£"0.00', 2), ("[$CHF-807] 0.00", 2), ("[$$-409]0.00", 0), ("[$USD] 0.00", 0), ("[$-411]0", 0)],
)
def test_a_cost_shown_in_another_currency_is_not_dollars(save, style, code):
    rows = [["task_id", "cost_usd"], ["a", 2]]
    path = save("r.xlsx", rows, adjust=lambda book: setattr(book["Sheet1"]["B2"], "number_format", style))
    assert fourfold_cli("score", path).code == code


def test_a_damaged_workbook_in_a_folder_is_not_passed_over():
    write("logs/a.csv", "task_id,steps\na,1\n")
    write("logs/tasks.csv", "task_id,user_request\na,Hello\n")
    assert fourfold_cli("score", "logs").code == 0
    write("logs/b.xlsx", b"PK\x03\x04 cut off")
    assert fourfold_cli("score", "logs").code == 2
