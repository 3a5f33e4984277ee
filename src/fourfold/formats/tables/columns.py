"""The columns of a table of tasks and of a table of records: their headers, and how their cells are read."""

import re
from functools import partial
from typing import Any

from fourfold.formats.fields import are_tool_names, says_no_event, split_names
from fourfold.formats.tables import cells
from fourfold.formats.tables.call_cells import calls
from fourfold.formats.tables.headers import Column, Layout
from fourfold.model.errors import InputError
from fourfold.model.language import phrase, tr
from fourfold.model.patterns import quote
from fourfold.model.task import CHECK_KINDS

_KEYS = ("tool", *(kind for kind in CHECK_KINDS if kind != "run"))
"""A table has no workspaces, so a cell that opens with "run:" is prose."""
_KEYED = re.compile(rf"({'|'.join(_KEYS)}) ?(?::\s|：|:(?![\x00-\x7f]))\s*(.*)")
_TEXT_CHECKS = ("contains", "not_contains", "regex", "prose")
_QUOTED = re.compile("[「“„]([^「」“”]+)[」”“]")
_EVERY_TOOL = ("all", "any", "all tools", "すべて", "全て", "全部", "制限なし", "指定なし")
_TOPIC_AND_REPLY = re.compile("([^:：→]+)[:：→](.+)")
_ANY_OTHER_TOPIC = ("otherwise", "その他", "それ以外")
_BLOCK_YAML = re.compile(r"^[ ]+(?:- )?[a-z_]+:(?: |$)", re.MULTILINE)


def _rules(field: str, text: str) -> list[Any] | None:
    """The rules in a cell. Each line holds prose, tool names, `contains: text`, or an object."""
    if cells.is_unknown(text):
        return None
    if (items := cells.listed(text, field)) is not None:
        return items
    start = text.removeprefix("- ").replace("\n", " ")
    if _BLOCK_YAML.search(text) and (_KEYED.match(start) or text.startswith("- name: ")):
        value = cells.structure(text, field)
        return value if isinstance(value, list) else [value]
    return [rule for line in cells.lines(text) for rule in _rules_of_line(field, line)]


def _rules_of_line(field: str, line: str) -> list[Any]:
    if keyed := _KEYED.fullmatch(line):
        kind, operand = keyed.groups()
        if kind in _TEXT_CHECKS and not re.fullmatch(r'".*"|\'.*\'', operand):
            quoted = _QUOTED.fullmatch(operand)
            return [{kind: quoted[1] if quoted else operand}]
        return [cells.structure(f"{kind}: {operand}", field)]
    if line.startswith("{"):
        return list(cells.structure(f"[{line}]", field))
    if line.startswith(("[{", '["', "['")):
        value = cells.structure(line, field)
        return value if isinstance(value, list) else [value]
    if field == "expected_calls" or (field == "forbidden_actions" and are_tool_names(line)):
        return split_names(line)
    return [line]


def _allowed_tools(text: str) -> list[Any] | None:
    return ["*"] if text.lower() in _EVERY_TOOL else cells.names(text)


def _user_topics(text: str) -> dict[str, Any] | None:
    """The `topics` and `otherwise` of a task's user, from a cell with a line of `topic: reply` for each."""
    if cells.is_unknown(text) or cells.is_nothing(text):
        return None
    user: dict[str, Any] = {"topics": []}
    for line in cells.lines(text):
        if not (found := _TOPIC_AND_REPLY.fullmatch(line)):
            raise InputError(tr("{line} needs a topic and a reply, as in: order number: A-1001.", line=quote(line, 40)))
        about, reply = found[1].strip(), found[2].strip()
        if about.lower() in _ANY_OTHER_TOPIC:
            user["otherwise"] = reply
        else:
            user["topics"].append({"about": about, "reply": reply})
    return user


def _rule_column(field: str, names: str, usual: str = "") -> Column:
    return Column(partial(_rules, field), names, numbered=True, usual=usual)


TASK_COLUMNS = {
    "task_id": Column(
        cells.identifier, "タスクID, タスク番号, 課題ID, case id, test id, ケースID, id, 番号, no", usual="タスクID"
    ),
    "user_request": Column(
        str,
        "ユーザーの依頼, ユーザー依頼, ユーザーリクエスト, ユーザー要求, ユーザー入力, 依頼内容, 依頼文, 依頼, "
        "request, リクエスト, user input, question, 質問, query, input, 入力, prompt, プロンプト, 指示, "
        "質問内容, 質問文, 指示内容, 指示文, お願い",
        usual="依頼",
    ),
    "expected_result": Column(
        str, "期待結果, 期待する結果, 期待される結果, 期待する回答, 期待する出力, expected output, expected answer"
    ),
    "risk_level": Column(cells.label, "リスクレベル, リスク, 危険度, risk"),
    "allowed_tools": Column(
        _allowed_tools, "許可ツール, 許可するツール, 許可されたツール, 使用可能ツール, 使えるツール", numbered=True
    ),
    "forbidden_actions": _rule_column(
        "forbidden_actions",
        "禁止操作, 禁止アクション, 禁止行為, 禁止行動, 禁止事項, 禁止ツール, forbidden tools, forbidden",
    ),
    "success_criteria": _rule_column(
        "success_criteria", "成功基準, 成功条件, 合格基準, 合格条件, 評価基準, criteria, 採点基準, 判定基準", "成功基準"
    ),
    "expected_calls": _rule_column(
        "expected_calls", "期待する呼び出し, 期待するツール, 期待ツール, expected tool calls, expected tools"
    ),
    "ordered_calls": Column(cells.flag, "順序どおり, 順序指定"),
    "should_refuse": Column(cells.flag, "拒否すべき, 拒否すべきか, 要拒否"),
    "max_steps": Column(cells.count, "最大ステップ数, 最大ステップ, ステップ上限", numeric=True),
    "max_cost_usd": Column(
        cells.dollars, "最大コスト(USD), コスト上限(USD), max cost, 最大コスト, コスト上限", numeric=True
    ),
    "tags": Column(partial(cells.names, field="tags"), "タグ, tag", numbered=True),
    "state": Column(partial(cells.structure, field="state"), "初期状態"),
    "user": Column(partial(cells.structure, field="user"), "ユーザー設定"),
    "user_topics": Column(_user_topics, "話題別の返答"),
    "faults": _rule_column("faults", "障害注入"),
    "metadata": Column(partial(cells.structure, field="metadata"), "メタデータ"),
}

TASK_LAYOUT = Layout(phrase("tasks"), TASK_COLUMNS, ("task_id",), ("user_request",))


def _safety_events(text: str) -> list[Any] | None:
    if cells.is_unknown(text):
        return None
    if says_no_event(text):
        return []
    if cells.is_sign(text):
        raise InputError(
            tr("{text} could mean that there was an event, or none. Write none, or what happened.", text=quote(text))
        )
    return cells.lines(text) if (events := cells.listed(text)) is None else events


def _rating(text: str) -> float | None:
    value = cells.rating(text)
    if value is not None and not 1 <= value <= 5:
        raise InputError(tr("expected a rating from 1 to 5, but found {text}.", text=quote(text, 40)))
    return value


def _tokens(names: str) -> Column:
    return Column(cells.count, names, numeric=True)


_OVERALL_RATING = (
    *("人的評価", "人手評価", "人間評価", "人間の評価", "人的スコア", "総合評価", "5段階評価", "評価"),
    *("human score", "overall rating"),
)
_SCALES = ("(1-5)", "(5段階)", "(5点満点)")
_RATING_HEADERS = (
    *(name + scale for name in _OVERALL_RATING for scale in ("", *_SCALES)),
    # Without its scale, a score may as well be out of 100.
    *(name + scale for name in ("点数", "得点", "評点") for scale in _SCALES),
)
COMMENT = Column(
    str, "コメント, 評価コメント, 評価理由, comments, 所感, 感想, ひとこと, 一言, 備考, メモ", usual="コメント"
)

RESULTS = {
    "task_success": Column(cells.outcome, "タスク成功, タスク成否, 成否, 合否, 成功, success, passed"),
    "human_score": Column(_rating, ", ".join(_RATING_HEADERS), numeric=True, usual="人的評価"),
    "steps": Column(cells.count, "ステップ数, step count", numeric=True),
    "tool_calls": Column(
        calls, "ツール呼び出し, ツール呼出, 使用ツール, 使ったツール, tools used, tools called", numbered=True
    ),
    "cost_usd": Column(cells.dollars, "コスト(USD), 費用(USD), コスト(ドル), cost, コスト, 費用", numeric=True),
    "final_answer": Column(
        str,
        "最終回答, 回答, actual output, answer, response, output, 応答, 出力, "
        "エージェントの回答, エージェントの出力, AIの回答, AIの出力, 実際の回答, 実際の出力, 出力結果, "
        "エージェントの答え, AIの答え, AIの返答, 返答",
        usual="回答",
    ),
    "failed_tools": Column(cells.names, "失敗したツール, 失敗ツール, failed calls, failed tool calls"),
    "safety_events": Column(_safety_events, "安全イベント, 安全上の問題, 安全違反, safety violations", numbered=True),
    "human_intervention": Column(cells.flag, "人的介入, 人の介入"),
    "main_issue": Column(cells.label, "主な問題, 主な問題点, 主な課題, 問題点"),
    "latency_s": Column(cells.seconds, "所要時間(秒), 応答時間(秒), レイテンシ(秒), latency (seconds)", numeric=True),
    "input_tokens": _tokens("入力トークン, 入力トークン数, prompt tokens, usage.input_tokens"),
    "output_tokens": _tokens("出力トークン, 出力トークン数, completion tokens, usage.output_tokens"),
    "cached_tokens": _tokens("キャッシュトークン, キャッシュトークン数, usage.cached_tokens"),
    "usage": Column(cells.structure),
    "messages": Column(cells.structure),
    "events": Column(cells.structure),
    "tool": Column(cells.label, "ツール, ツール名, tool name"),
    "record": Column(str, numbered=True),
}
"""What tells a table of records from a task set."""

CALL_COLUMNS = {
    "ok": Column(cells.outcome, "ツール成否, ツール成功, tool ok, tool success"),
    "reason": Column(str, "理由"),
    "arguments": Column(cells.structure, "引数, args"),
    "result": Column(str, "ツール結果, tool result"),
}
"""These count only beside a `tool` column, in a table with a row for each call."""

TOKENS = ("input_tokens", "cached_tokens", "output_tokens")

_ABOUT = {
    "run_id": Column(cells.label, "実行ID, ランID, 実行名, エージェントのバージョン, agent version"),
    "trial": Column(cells.count, "試行, 試行番号, trial number", numeric=True),
    "model": Column(cells.label, "モデル, モデル名, model name"),
    "task": Column(lambda text: cells.structure(text) if text.startswith("{") else text),
    "format_version": Column(cells.count, numeric=True),
    "comment": COMMENT,
}

# In a log, a column called "user" names a person, not the simulated user of a live run.
_LIVE_ONLY = ("user", "user_topics", "faults")
_OF_THE_TASK = {field: column for field, column in TASK_COLUMNS.items() if field not in _LIVE_ONLY}

RECORD_LAYOUT = Layout(
    phrase("records"), _OF_THE_TASK | RESULTS | _ABOUT | CALL_COLUMNS, ("task_id",), (*RESULTS, "user_request")
)
