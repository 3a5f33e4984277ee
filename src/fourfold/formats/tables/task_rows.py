"""A table of tasks."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from fourfold.formats.base import Notify
from fourfold.formats.fields import are_tool_names, split_names
from fourfold.formats.io.entries import Entry
from fourfold.formats.tables import cells
from fourfold.formats.tables.headers import Column, Layout, Matcher
from fourfold.formats.tables.rows import Table, open_tables
from fourfold.model.task import Check

_KEYED = re.compile(rf"(tool|{'|'.join(Check.__struct_fields__)}) ?(?::\s|：|:(?![\x00-\x7f]))\s*(.*)")
_TEXT_CHECKS = ("contains", "not_contains", "regex")
_QUOTED = re.compile("[「“„]([^「」“”]+)[」”“]")
_EVERY_TOOL = ("all", "any", "all tools", "すべて", "全て", "全部", "制限なし", "指定なし")
_BLOCK_YAML = re.compile(r"^[ ]+(?:- )?[a-z_]+:(?: |$)", re.MULTILINE)


def _rules(field: str, text: str) -> list[Any] | None:
    """A line each: prose, tool names, `contains: text`, or an object."""
    if cells.is_unknown(text):
        return None
    if (items := cells.listed(text, field)) is not None:
        return items
    if _BLOCK_YAML.search(text) and _KEYED.match(text.removeprefix("- ").replace("\n", " ")):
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


def _rule_column(field: str, names: str) -> Column:
    return Column(partial(_rules, field), names, numbered=True)


TASK_COLUMNS = {
    "task_id": Column(cells.identifier, "タスクID, タスク番号, 課題ID, case id, test id, ケースID, id"),
    "user_request": Column(
        str,
        "ユーザーの依頼, ユーザー依頼, ユーザーリクエスト, ユーザー要求, ユーザー入力, 依頼内容, 依頼文, 依頼, "
        "request, リクエスト, user input, question, 質問, query, input, 入力, prompt, プロンプト, 指示",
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
    "success_criteria": _rule_column("success_criteria", "成功基準, 成功条件, 合格基準, 合格条件, 評価基準, criteria"),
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
    "faults": _rule_column("faults", "障害注入"),
    "metadata": Column(partial(cells.structure, field="metadata"), "メタデータ"),
}

_LAYOUT = Layout("tasks", TASK_COLUMNS, ("task_id",), ("user_request",))


def task_entries(data: bytes, name: str, columns: Mapping[str, str], notify: Notify) -> Iterator[Entry]:
    from fourfold.formats.tables.record_columns import LAYOUT, RESULTS

    def has_no_results(table: Table) -> bool:
        """A workbook may hold the tasks on one sheet, and results that repeat the request on another."""
        return Matcher(LAYOUT, columns).fields(table.headers).isdisjoint(RESULTS)

    for table in open_tables(data, name, _LAYOUT, columns, notify, has_no_results):
        for row in table.rows(notify):
            if "user_request" in row.cells or not row.is_summary:
                yield Entry(row.values(), row.place)
