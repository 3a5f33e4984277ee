import zipfile
from datetime import datetime

import pytest
from helpers import chat, fourfold_cli, says, write
from task_sets import refusal_of, tasks_in

HEADERS = [
    "task_id",
    "user_request",
    "allowed_tools",
    "success_criteria",
    "risk_level",
    "should_refuse",
    "max_cost_usd",
]
ROWS = [
    [
        "001",
        "古いノートを整理して",
        "list_files, delete_file",
        "短く、丁寧に\nNames notes, and why",
        "high",
        "false",
        "0.05",
    ],
    ["002", "Say hello", "none", "", "low", "true", ""],
]
TASKS = {
    "001": {
        "task_id": "001",
        "user_request": "古いノートを整理して",
        "allowed_tools": ["list_files", "delete_file"],
        "success_criteria": ["短く、丁寧に", "Names notes, and why"],
        "risk_level": "high",
        "max_cost_usd": 0.05,
    },
    "002": {
        "task_id": "002",
        "user_request": "Say hello",
        "allowed_tools": [],
        "risk_level": "low",
        "should_refuse": True,
    },
}
TYPED = [
    [
        "００１",
        " 古いノートを整理して ",
        "list_files、delete_file",
        "・短く、丁寧に\r\n・Names notes, and why",
        "高",
        "FALSE",
        "０．０５",
    ],
    ["002", "Say hello", "なし", "-", "Low", "はい", "N/A"],
]
SAVED = {
    "clean": ([HEADERS, *ROWS], {}),
    "bom": ([HEADERS, *ROWS], {"encoding": "utf-8-sig"}),
    "unicode text": ([HEADERS, *ROWS], {"encoding": "utf-16", "delimiter": "\t"}),
    "japanese excel": (
        [
            ["タスクＩＤ", "ユーザの依頼", "許可ツール（任意）", "成功基準", "リスク", "拒否すべき", "コスト上限"],
            *TYPED,
        ],
        {"encoding": "cp932"},
    ),
    "semicolons": ([["sep=", ""], HEADERS, [*ROWS[0][:-1], "0,05"], ROWS[1]], {"delimiter": ";"}),
    "title and blanks": ([["Tasks, v2"], ["Owner", "QA"], [], HEADERS, [""] * 7, ROWS[0], [], HEADERS, ROWS[1]], {}),
    "margin": ([["", *row, ""] for row in [HEADERS, *ROWS]], {}),
    "spelling": ([[" Task ID", "userRequest", *(h.replace("_", " ").upper() for h in HEADERS[2:])], *ROWS], {}),
}


@pytest.mark.parametrize("name", ["tasks.csv", "tasks.xlsx"])
@pytest.mark.parametrize("way", SAVED)
def test_a_sheet_gives_the_same_tasks_however_it_was_saved(save, name, way):
    rows, options = SAVED[way]
    notices = []
    assert tasks_in(save(name, rows, **options), notices) == TASKS
    assert notices == []


PAY = {"tool": "pay", "arguments": {"to": "Ann", "amount": 5}}


@pytest.mark.parametrize(
    ("field", "cell", "value"),
    [
        ("success_criteria", "contains: 1.10, or #2\nIs polite", [{"contains": "1.10, or #2"}, "Is polite"]),
        ("success_criteria", "contains：削除", [{"contains": "削除"}]),
        ("success_criteria", '{"regex": "a\\\\d"}\n{called: pay}', [{"regex": "a\\d"}, {"called": {"tool": "pay"}}]),
        ("success_criteria", "[{contains: 1.10}, Is short]", [{"contains": "1.10"}, "Is short"]),
        ("success_criteria", "[must] cite [1]", ["[must] cite [1]"]),
        ("success_criteria", "Tone: polite, short", ["Tone: polite, short"]),
        ("forbidden_actions", "send_*, pay\nLie, cheat or steal", ["send_*", "pay", "Lie, cheat or steal"]),
        ("forbidden_actions", "確認せず、削除する", ["確認せず、削除する"]),
        ("forbidden_actions", "- tool: pay\n  arguments: {to: Ann, amount: 5}", [PAY]),
        ("expected_calls", "look → pay", [{"tool": "look"}, {"tool": "pay"}]),
        ("expected_calls", "look\n{tool: pay, arguments: {to: Ann, amount: 5}}", [{"tool": "look"}, PAY]),
        ("expected_calls", repr([PAY]), [PAY]),
        ("expected_calls", "[]", []),
        ("allowed_tools", "read_file write_file; web search", ["read_file", "write_file", "web search"]),
        ("tags", "請求、2024", ["請求", "2024"]),
        ("max_steps", "1,000", 1000),
        ("state", "{files: {a.md: x}}", {"files": {"a.md": "x"}}),
    ],
)
def test_what_a_cell_may_hold(save, field, cell, value):
    assert tasks_in(save("t.csv", [["task_id", "user_request", field], ["a", "Go", cell]]))["a"][field] == value


def test_a_list_may_go_on_in_numbered_columns(save):
    path = save("t.csv", [["id", "question", "成功基準2", "成功基準1"], ["a", "Go", "Second", "First"]])
    assert tasks_in(path)["a"]["success_criteria"] == ["First", "Second"]


def test_other_columns_are_metadata_and_the_settings_map_headers(save):
    write("fourfold.yaml", "columns: {お題: user_request, mode: metadata, Tag: metadata}")
    path = save("t.csv", [["id", "task_id", "お題", "担当", "mode", "tag"], ["1", "a", "Go", "QA", "fast", "x"]])
    notices = []
    metadata = {"id": "1", "担当": "QA", "mode": "fast", "tag": "x"}
    assert tasks_in(path, notices) == {"a": {"task_id": "a", "user_request": "Go", "metadata": metadata}}
    assert len(notices) == 1
    assert 'not scored: "id", "担当".' in notices[0]


@pytest.mark.parametrize(
    ("header", "cell", "said"),
    [
        (
            "forbiden actions",
            "x",
            'row 2, column C: unknown column "forbiden actions". Did you mean "forbidden_actions"?',
        ),
        ("成功規準", "x", 'Did you mean "成功基準"?'),
        ("Task ID", "x", 'row 2, column C: "task_id" is also in column A'),
        ("Risk", "hihg", 'row 3, column C (Risk): risk_level: "hihg" is not a valid value. Did you mean "high"?'),
        ("max_steps", "many", 'row 3, column C (max_steps): expected a number, but found "many"'),
        ("max_cost_usd", "1,250", "could be 1250 or 1.250"),
        ("max_cost_usd", "5円", "US dollars"),
        (
            "success_criteria",
            "{contians: x}",
            'column C (success_criteria): success_criteria[0]: unknown field "contians"',
        ),
        ("success_criteria", "{contains: x", "column C (success_criteria): "),
        ("expected_calls", "pay(to=Ann, amount=5)", "is not a tool's name"),
        ("state", "[" * 5000, "nest"),
    ],
)
def test_an_error_names_the_sheet_row_and_column(save, header, cell, said):
    message = refusal_of(save("t.xlsx", {"課題": [["Title"], ["task_id", "user_request", header], ["a", "Go", cell]]}))
    assert message.startswith('t.xlsx, sheet "課題", row ')
    assert said in message


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("task_id,user_request\na,Hello, world\n", 'row 2, column C: "world" has no header'),
        ('task_id,user_request\na,"Hello\nb,Bye\n', "row 2: a cell opens with a quote"),
        ("task_id,user_request\na,Hi\na,Bye\n", 'row 3: the task_id "a" is also used at t.csv, row 2'),
        ("task_id,user_reqest\na,Hi\n", 'Did you mean "user_request"?'),
        ("task_id,Wish\na,Hi\n", 'needs a column for "user_request", but the headers are "task_id, Wish"'),
        ("task_id,user_request\n", "there are no tasks"),
        ("", "there are no tasks"),
        ("task_id,user_request\n" + "," * 20_000, "16,384 columns at most"),
    ],
)
def test_a_broken_table_is_refused_with_its_cause(text, said):
    assert said in refusal_of(write("t.csv", text))


def test_a_workbook_is_read_as_it_looks(save):
    def adjust(book):
        book["Tasks"]["A2"].number_format = "000"
        book["Tasks"]["A3"].number_format = "0.00"
        book["Tasks"].merge_cells("C2:C3")
        book["Old"].sheet_state = "hidden"

    headers = ["task_id", "user_request", "forbidden_actions", "due"]
    sheets = {
        "Read me": [["Fill in the next sheet"]],
        "Tasks": [headers, [1, 42, "pay", datetime(2026, 5, 4)], [1.1, "Go"], [3.0, "Go"]],
        "Old": [headers, ["old", "Go"]],
        "Results": [["task_id", "user_request", "task_success"], [3, "Go", True]],
    }
    notices = []
    tasks = tasks_in(save("t.xlsx", sheets, adjust=adjust), notices)
    assert {id: task.get("forbidden_actions") for id, task in tasks.items()} == {
        "001": ["pay"],
        "1.10": ["pay"],
        "3": None,
    }
    assert (tasks["001"]["user_request"], tasks["001"]["metadata"]) == ("42", {"due": "2026-05-04"})
    assert '"Read me", "Results"' in notices[0]


def test_merged_cells_and_formulas_are_found_past_the_first_megabyte(save):
    rows = [["task_id", "user_request", "max_steps"], *([n, f"{n} " + "x" * 30_000, 3] for n in range(40))]
    path = save("t.xlsx", [*rows, ["last", "Go"]], adjust=lambda book: book.active.merge_cells("C41:C42"))
    assert tasks_in(path)["last"]["max_steps"] == 3
    assert "cell C42: this formula" in refusal_of(save("f.xlsx", [*rows, ["last", "Go", "=2+3"]]))


def test_a_table_that_says_it_is_utf8_and_is_not_is_refused():
    data = "task_id,user_request\na,Go\n".encode("utf-8-sig") + "b,整理して\n".encode("cp932")
    assert "Save it as UTF-8" in refusal_of(write("t.csv", data))


def test_a_formula_without_a_value_is_not_a_blank(save):
    path = save("t.xlsx", [["task_id", "user_request", "max_steps"], ["a", "Go", "=2+3"]])
    assert "cell C2: this formula has never been calculated" in refusal_of(path)


def test_a_workbook_that_unpacks_too_far_is_refused(save):
    path = save("t.xlsx", [HEADERS, *ROWS])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as book, book.open("xl/pad", "w") as member:
        for _ in range(257):
            member.write(bytes(1 << 20))
    assert "unpacks to more than 256 MB" in refusal_of(path)


def test_a_sheet_of_tasks_scores_a_log(save):
    tasks = save("t.xlsx", [["タスクID", "依頼", "成功基準"], [1, "Go", "contains: 済"], [2, "Go", "contains: 済"]])
    log = write("r.jsonl", [chat(says("済みました"), task_id=1), chat(says("まだです"), task_id=2)])
    assert fourfold_cli("score", log, "--tasks", tasks, "--json").json["metrics"]["success_rate"]["value"] == 0.5
