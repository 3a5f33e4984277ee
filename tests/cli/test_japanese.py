"""Errors, warnings and help in Japanese, and records that do not depend on the language."""

import re

import pytest
from helpers import fourfold_cli, write
from rich.cells import cell_len

import fourfold

TASK = "- {task_id: a, user_request: b}\n"


@pytest.mark.parametrize("words", ["--help --lang ja", "run --lang=ja -h", "review export --lang ja --help"])
def test_help(words):
    shown = fourfold_cli(*words.split()).out
    assert shown.startswith("使い方: fourfold") and not re.search(r"Default|\b(the|and|of)\b", shown)
    assert max(map(cell_len, shown.splitlines())) <= 80


def test_the_locale_chooses_the_language_unless_the_option_does(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "ja")
    assert fourfold_cli("review", "import", "v1").err == (
        "エラー: SHEET を指定してください。SHEET: 記入済みのシート。"
        "使い方は `fourfold review import --help` で確認できます。\n"
    )
    assert fourfold_cli("score", "--lang", "en").err.startswith("error: SOURCE is missing.")


@pytest.mark.parametrize(
    ("name", "content", "english", "japanese"),
    [
        ("t.yaml", None, "(No such file or directory)", "(ファイルまたはフォルダーが見つかりません)"),
        ("t.yaml", "- task_id: a\n  user_request: 件名: b\n", "a colon stands where", "書けない位置にコロン"),
        ("t.yaml", '- task_id: "a\n', "a quote is not closed", "引用符が閉じられていません"),
        ("t.json", '[{"task_id": "a" "b"}]', "a comma or a closing bracket", "カンマか閉じかっこが足りません"),
        ("t.yaml", "- {task_id: a, user_request: b, max_steps: 0}", "a whole number of at least 1", "1 以上の整数"),
        ("t.csv", "タスクID,依頼,リスク\na,b,最高\n", "t.csv, row 2, column C", "t.csv、2 行目、C 列"),
    ],
)
def test_a_mistake_in_a_file(name, content, english, japanese):
    if content:
        write(name, content)
    assert english in fourfold_cli("check", name).err
    assert japanese in fourfold_cli("check", name, "--lang", "ja").err


def test_an_error_in_a_worker_process():
    write("tasks.yaml", TASK)
    write("in_worker.py", "import multiprocessing as m\nassert not m.parent_process()\ndef run(request): return 'x'")
    result = fourfold_cli("run", "--tasks", "tasks.yaml", "--agent", "in_worker:run", "--workers", 2, "--lang", "ja")
    assert result.code == 2 and "「in_worker」のインポートに失敗しました" in result.err


def test_a_stop_is_stored_in_english_and_shown_in_japanese():
    def agent(request):
        return object()

    with fourfold.use_language("ja"):
        fourfold.run(agent, tasks=write("tasks.yaml", TASK), run_id="v1")
    assert "the agent returned a object" in fourfold_cli("export", "v1", "--lang", "ja").out
    assert "エージェントが返した object は" in fourfold_cli("show", "v1", "--lang", "ja").out


def test_python_raises_in_english_unless_it_is_asked(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "ja")
    with pytest.raises(fourfold.InputError, match="no such file or stored run"):
        fourfold.score("absent.jsonl")
    with fourfold.use_language("ja"), pytest.raises(fourfold.InputError, match="保存された実行もありません"):
        fourfold.score("absent.jsonl")


def test_the_language_may_stand_before_the_command():
    assert fourfold_cli("--lang", "ja").out.startswith("使い方")
    assert "保存された実行もありません" in fourfold_cli("--lang", "ja", "score", "absent.jsonl").err


def test_risk_levels_are_typed_and_shown_in_japanese():
    write("tasks.yaml", "- {task_id: a, user_request: b, risk_level: 高}\n- {task_id: c, user_request: d}")
    write("echo_agent.py", "def run(request): return request")
    run = ["run", "--tasks", "tasks.yaml", "--agent", "echo_agent:run", "--lang", "ja", "--by", "risk_level"]
    assert re.findall(r"(?m)^  (高|\(指定なし\)) +1 ", fourfold_cli(*run).out) == ["高", "(指定なし)"]
    assert "1 タスク" in fourfold_cli(*run, "--risk", "高", "--id", "high").out


def test_a_breach_of_a_schema():
    criterion = "{json_schema: {properties: {n: {type: integer}}}}"
    write("tasks.yaml", f"- {{task_id: a, user_request: b, success_criteria: [{criterion}]}}")
    write("run.jsonl", [{"task_id": "a", "final_answer": '{"n": "三"}'}])
    shown = fourfold_cli("show", "run.jsonl", "--tasks", "tasks.yaml", "--lang", "ja").out
    assert '"三" は integer 型ではありません' in shown
