"""Headers in a person's own Japanese, and the slips of someone who is new to spreadsheets and terminals."""

import ast
import re
from pathlib import Path

import pytest
from helpers import fourfold_cli, write

import fourfold


def in_japanese(*arguments):
    return fourfold_cli(*arguments, "--lang", "ja")


@pytest.mark.parametrize(
    "headers",
    [
        "番号,お願い,合格の条件,AIの答え,点数（５点満点）,ひとこと",
        "タスクのID,質問の内容,採点の基準,返答,人間の評価,評価の理由",
    ],
)
def test_natural_headers_are_read(headers):
    write("s.csv", f"{headers}\n1,川は？,出典がある,信濃川,2,出典がない\n")
    result = in_japanese("diagnose", "s.csv")
    assert (result.code, result.err) == (0, "")
    assert "タスク 1「出典がない」" in result.out


@pytest.mark.parametrize("score", ["点数", "点数1", "点数(100点満点)"])
def test_a_score_on_another_scale_is_no_rating_and_the_warning_names_the_headers_that_the_sheet_lacks(score):
    write("s.csv", f"番号,依頼,回答,{score},思ったこと\n1,川は？,信濃川,80,短い\n")
    result = in_japanese("score", "s.csv")
    assert result.code == 0
    assert '見出しを "成功基準", "人的評価", "コメント" などに' in result.err


@pytest.mark.parametrize(
    ("command", "table", "wanted"),
    [("check", "番号,頼みごと\n1,a\n", '("依頼")'), ("score", "依頼,人的評価\na,3\n", '("タスクID")')],
)
def test_a_missing_column_is_named_in_japanese(command, table, wanted):
    result = in_japanese(command, write("s.csv", table))
    assert (result.code, wanted in result.err) == (2, True)


@pytest.mark.parametrize("rating", ["6", "０", "10点"])
def test_a_rating_off_the_scale_is_quoted_as_it_was_typed(rating):
    result = in_japanese("score", write("s.csv", f"番号,人的評価\n1,{rating}\n"))
    assert result.code == 2
    assert f'B 列 (人的評価): 点数は 1〜5 で書いてください。今は "{rating}"' in result.err


def test_two_requests_under_one_id_are_pointed_out_and_a_repeated_request_is_not():
    slip = fourfold_cli("score", write("s.csv", "番号,依頼,人的評価\n1,川は？,3\n2,山は？,4\n2,海は？,5\n"))
    assert "row 4, column A (番号): row 3 has the same task id but another request" in slip.err
    assert fourfold_cli("score", write("t.csv", "番号,依頼,人的評価\n1,川は？,3\n1,川は？,4\n1,,4\n")).err == ""


@pytest.mark.parametrize("typed", ["わたしの課題一覧.cs", "わたしの課題一覧", "わたしの課題一欄.csv"])
def test_a_mistyped_task_file_is_answered_with_the_one_beside_it(typed):
    write("わたしの課題一覧.csv", "番号,依頼\n1,a\n")
    assert 'Did you mean "わたしの課題一覧.csv"?' in fourfold_cli("check", typed).err


def test_a_full_width_space_is_pointed_out_unless_it_is_in_the_name_of_a_file():
    write("第1回　評価.csv", "番号,人的評価\n1,9\n")
    assert "full-width space" in fourfold_cli("score　s.csv").err
    assert "full-width space" in fourfold_cli("score", "s.csv　--json").err
    assert "full-width space" not in fourfold_cli("score", "第1回　評価.csv").err


def test_a_sheet_exported_without_a_name_asks_for_one():
    fourfold_cli("import", write("s.csv", "番号,依頼,回答\n1,川は？,信濃川\n"), "--id", "a")
    assert "Write your name" in fourfold_cli("review", "export", "a", "-o", "r.csv").out
    assert "Write your name" not in fourfold_cli("review", "export", "a", "-o", "r.csv", "--reviewer", "花子").out


def test_a_markdown_report_lists_numbered_tasks_in_order():
    fourfold_cli("report", write("s.csv", "番号,人的評価\n10,3\n2,3\n1,3\n"), "-o", "r.md")
    assert "1, 2, 10" in Path("r.md").read_text("utf-8")


@pytest.mark.parametrize("command", [("schema", "tasks"), ("completion", "bash")])
def test_every_command_takes_a_language(command):
    assert in_japanese(*command).code == 0


def test_every_comment_in_the_code_of_the_japanese_project_is_japanese():
    comments = []
    for file in (file for file in fourfold.init(lang="ja") if file.suffix == ".py"):
        code = file.read_text("utf-8")
        documented = (ast.Module, ast.ClassDef, ast.FunctionDef)
        docstrings = [ast.get_docstring(node) for node in ast.walk(ast.parse(code)) if isinstance(node, documented)]
        comments += [line for text in docstrings if text for line in text.splitlines() if line]
        comments += re.findall(r"  # (.*)", code)
    assert comments
    assert [comment for comment in comments if not re.search("[ぁ-ん]", comment)] == []
