"""Which results are failed calls."""

import json
import subprocess
from dataclasses import dataclass

import pytest
from helpers import call, chat, fourfold_cli, kinds, run_one, score_one, write

import fourfold


def fails(result, tool="act", tools=None):
    return score_one(chat(call(tool, result)), tools).value("tool_failure_rate") == 1


@pytest.mark.parametrize("written", [dict, json.dumps, repr])
@pytest.mark.parametrize(
    ("result", "failed"),
    [
        ({"success": False, "message": "card declined"}, True),
        ({"order": {"id": 1}, "ok": False}, True),
        ({"status": "failed", "failure_reason": "expired_card"}, True),
        ({"id": "re_1", "Status": "DECLINED"}, True),
        ({"response_status": "Error", "message": "nothing found"}, True),
        ({"statusCode": 402, "detail": "Payment Required"}, True),
        ({"errors": [{"message": "locked"}], "data": None}, True),
        ({"content": [{"type": "text", "text": "locked"}], "is_error": True}, True),
        ({"result": {"success": False}}, True),
        ({"exit_code": 1, "stdout": "", "stderr": "boom"}, True),
        ({"output": "1 failed", "metadata": {"exit_code": 1}}, True),
        ({"ステータス": "失敗"}, True),
        ({"ok": 0}, True),
        ({"status": "404 Not Found"}, True),
        ({"code": 500, "message": "Internal Server Error"}, True),
        ({"state": "failed"}, True),
        ({"exit_code": "1"}, True),
        ({"err": "locked"}, True),
        ({"failed": True}, True),
        ({"exception": "ValueError"}, True),
        ({"message": "返金に失敗しました"}, True),
        ({"failed": 2, "passed": 9}, False),
        ({"code": 500, "name": "Room 500", "message": "booked"}, False),
        ({"state": "CA", "city": "Fresno"}, False),
        ({"id": 7, "message": "Failed to log in, please help"}, False),
        ({"error": 0.03, "mean": 4}, False),
        ({"error": 3, "mean": 4}, False),
        ({"error": {"code": 0, "message": "ok"}, "rows": 2}, False),
        ({"success": True, "errors": ["one row was skipped"]}, False),
        ({"returncode": 0, "output": "Error: line 1 of the log"}, False),
        ({"rows": [{"success": False}], "note": "'ok': False"}, False),
        ({"result": 404}, False),
        ({"valid": False, "errors": ["too long"]}, False),
        ({"success": 0, "skipped": 0}, False),
    ],
)
def test_fields_as_an_object_as_json_and_as_python_prints_them(result, failed, written):
    assert fails(written(result)) is failed


@pytest.mark.parametrize(
    "text",
    [
        "Failed to open shelf 9: locked",
        "Refund failed: card expired",
        "Gateway request failed: no such room",
        "Couldn’t charge the card",
        "Unknown tool: act",
        "Input validation error: 'id' is a required property",
        "棚の取得に失敗しました",
        "注文「A1」の返金に失敗しました。カードの期限切れです。",
        "予約できませんでした",
        "申し訳ありません。返金に失敗しました。",
        "Cannot refund order A1",
        "Refund declined",
        "HTTP 500 Internal Server Error",
        "503 Service Unavailable",
        "Timed out after 30s",
        "success: false\nreason: locked",
        "bash: foo: command not found",
        "Exit code 1\n1 failed",
        "Chunk ID: a\nWall time: 0.1 seconds\nProcess exited with code 1\nOutput:\n",
        "<returncode>1</returncode>\n<output>\n1 failed</output>",
        "x" * 5000 + "\n[The command completed with exit code 1.]",
        "Command: pytest\nOutput: 1 failed\nError: (none)\nExit Code: 1\nSignal: (none)",
        "meta=None content=[TextContent(type='text', text='locked')] is_error=True result_type='complete'",
        "Refund(at=datetime.date(2026, 1, 2), status=<Status.FAILED: 'failed'>)",
        '{"success": false, "message": "cut of',
        json.dumps([{"type": "text", "text": '{"ok": false}'}]),
    ],
    ids=lambda text: text[-30:],
)
def test_texts_that_report_a_failure(text):
    assert fails(text)


@pytest.mark.parametrize(
    "text",
    [
        "No requests timed out",
        "No tests failed.",
        "12 passed, 0 failed",
        "Failed: 0",
        "Error: None",
        "エラー: なし",
        "Invitation declined",
        "500 rows were updated",
        "Failed login attempts are listed below",
        "Could not find any flights",
        "Exit code 0\nError: line 1 of the log",
        "Error: line 1 of the log\n[The command completed with exit code 0.]",
        "The script ends with exit code 1 when the file is missing",
        "ログには「接続に失敗しました」とあります",
        "0件が失敗しました",
        "Page(text='is_error=True', is_error=False)",
    ],
)
def test_texts_that_only_speak_of_failure(text):
    assert not fails(text)


@pytest.mark.parametrize(
    ("tool", "result", "failed"),
    [
        ("get_order", {"order_id": "A1", "status": "failed"}, False),
        ("refund_order", {"order_id": "A1", "status": "failed"}, True),
        ("get_order", {"status": "failed", "message": "the database is down"}, True),
        ("get_order", {"order_id": "A1", "success": False}, True),
        ("payment_status", {"status": "failed", "reason": "card expired"}, False),
        ("get_test_result", {"test": "login", "exit_code": 1}, False),
        ("get_payment", "Payment failed: card expired", False),
        ("get_payment", "Failed to fetch the payment", True),
        ("read_file", "make all\nExit code 2", False),
        ("注文照会", "決済に失敗しました", False),
        ("注文照会", "注文の取得に失敗しました", True),
    ],
)
def test_a_look_up_may_report_that_something_else_failed(tool, result, failed):
    assert fails(result, tool) is failed


def test_a_tools_own_rule_stands_beside_the_default():
    tools = [{"name": "act", "fails_when": {"left": {"lt": 1}}, "works_when": {"contains": "already done"}}]
    results = ['{"left": 0, "id": 1}', "{'left': 0}", '{"left": 2}', "Error: locked", "Error: already done"]
    assert [fails(result, tools=tools) for result in results] == [True, True, False, True, False]
    assert not fails('{"left": 0}', "other", tools)
    (record,) = fourfold.export(chat(call("act", results[0])), tools=tools)
    assert record["tool_calls"][0]["ok"] is False
    assert fourfold.score([record])["tool_failure_rate"].value == 1


def test_a_rule_that_cannot_run_is_refused_with_its_line():
    write("tools.yaml", "- name: act\n  fails_when: {regex: '('}"), write("r.json", chat(call("act")))
    assert "tools.yaml:2: fails_when" in fourfold_cli("score", "r.json", "--tools", "tools.yaml").err


@dataclass
class Receipt:
    success: bool


@pytest.mark.parametrize("result", [Receipt(False), subprocess.CompletedProcess("ls", 2), {"left": 0}])
def test_a_live_tool_that_returns_a_failure(result):
    @fourfold.tool(fails_when={"left": 0})
    def refund():
        return result

    def agent(request):
        assert refund() is result
        return "Refunded."

    score = run_one(agent, [refund], success_criteria=[{"called": "refund"}]).score
    assert (score.success, sorted(kinds(score))) == (False, ["criterion_failed", "tool_failed", "unsupported_claim"])
