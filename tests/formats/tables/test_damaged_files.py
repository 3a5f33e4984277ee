"""Whatever happens to a file of tasks, tools or records, it gives a result or a message."""

import io
import json
import zipfile
from pathlib import Path

import pytest
import yaml
from helpers import call, chat, fourfold_cli, says, write
from hypothesis import given
from hypothesis import strategies as st

import fourfold

PAY = {"tool": "pay", "arguments": {"to": {"regex": "^A"}, "sum": {"lt": 5}}}
TASK = {
    "task_id": "t",
    "user_request": "払って",
    "forbidden_actions": ["send_*", PAY],
    "success_criteria": ["Polite", {"called": PAY}, {"state": {"path": "/a", "exists": True}}, {"json_schema": {}}],
    "max_steps": 3,
    "user": {"approve": [True], "replies": ["はい"]},
    "faults": [{"tool": "pay", "error": "busy"}],
}
TOOLS = [{"name": "pay", "risk": "high", "parameters": {"properties": {"to": {"type": "string", "pattern": "^A"}}}}]
TURN = {"user_content": {"parts": [{"text": "Go"}]}, "intermediate_data": {"tool_uses": [{"name": "pay", "args": {}}]}}
ADK = {"eval_cases": [{"eval_id": "t", "conversation": [TURN, TURN]}]}
TASK_ROWS = [list(TASK), [v if isinstance(v, str) else json.dumps(v) for v in TASK.values()]]
RECORD_ROWS = [
    ["task_id", "成否", "tool_calls", "failed_tools", "cost_usd", "safety_events", "input_tokens", "metadata"],
    ["a", "○", "look (ok), pay ×2", "pay", 0.5, "none", "1,200", "{a: 1}"],
    ["b", "×", '[{"tool": "pay", "ok": false}]', None, None, "Paid twice"],
]
CALL_ROWS = [["task_id", "trial", "tool", "ok", "arguments"], ["a", 0, "pay", "NG", "{to: A}"], [None, None, "look"]]
LOG = [chat(call("pay", to="Ann", sum=1), says("Done"))]

PIECES = [*(bytes([c]) for c in b"\"',;:[]{}()&*!#-?\n\r\t\0\xff\x82 0"), b"null", b"1e999", b"\\ud800", b"9" * 5000]
EDITS = st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0, 0, 1, 5, 10**6]), st.sampled_from(PIECES)), max_size=3)
ODD = st.sampled_from([None, True, -1, 1.5, 10**30, "", "x", "?", "{", [], [[]], [None], {}, {"x": {}}, {"tool": []}])


def damaged(data, edits):
    for share, dropped, piece in edits:
        at = int(share * len(data))
        data = data[:at] + piece + data[at + dropped :]
    return data


def with_a_damaged_member(data, edits, pick):
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(packed, "w") as target:
        names = source.namelist()
        chosen = names[pick] if pick < len(names) else "xl/worksheets/sheet1.xml"
        for name in names:
            target.writestr(name, damaged(source.read(name), edits if name == chosen else []))
    return packed.getvalue()


def ends_cleanly(path):
    role = path.stem
    result = fourfold_cli(
        "score", *([write("log.jsonl", LOG), f"--{role}"] if role != "records" else []), path, "--json"
    )
    assert "Traceback" not in result.err
    assert result.code == 0 or (result.code == 2 and path.name in result.err), result.err


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("role", "rows"), [("tasks", TASK_ROWS), ("records", RECORD_ROWS), ("records", CALL_ROWS), ("records", None)]
)
@given(edits=EDITS, pick=st.integers(-1, 20))
def test_damaged_tables(save, suffix, role, rows, edits, pick):
    path = Path(f"{role}.{suffix}")
    save(path.name, rows) if rows else fourfold.export(LOG, path)
    data = path.read_bytes()
    ends_cleanly(
        write(
            path, with_a_damaged_member(data, edits, pick) if suffix == "xlsx" and pick >= 0 else damaged(data, edits)
        )
    )


@pytest.mark.parametrize("suffix", ["json", "yaml"])
@pytest.mark.parametrize(("role", "value"), [("tasks", [TASK]), ("tasks", ADK), ("tools", TOOLS)])
@given(edits=EDITS)
def test_damaged_text(suffix, role, value, edits):
    text = json.dumps(value, indent=1) if suffix == "json" else yaml.safe_dump(value, allow_unicode=True)
    ends_cleanly(write(f"{role}.{suffix}", damaged(text.encode(), edits)))


def with_odd_value(value, draw):
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 4)) == 0:
        return draw(ODD)
    copy = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[key] = with_odd_value(value[key], draw)
    return copy


@pytest.mark.parametrize(("role", "value"), [("tasks", [TASK]), ("tasks", ADK), ("tools", TOOLS)])
@given(data=st.data())
def test_a_value_of_the_wrong_kind(role, value, data):
    ends_cleanly(write(f"{role}.json", json.dumps(with_odd_value(value, data.draw))))


@pytest.mark.parametrize(("role", "rows"), [("tasks", TASK_ROWS), ("records", RECORD_ROWS), ("records", CALL_ROWS)])
@given(data=st.data())
def test_a_cell_of_the_wrong_kind(save, role, rows, data):
    rows = [list(row) for row in rows]
    odd = data.draw(ODD)
    rows[1][data.draw(st.sampled_from(range(len(rows[1]))))] = odd if isinstance(odd, str) else json.dumps(odd)
    ends_cleanly(save(f"{role}.csv", rows))
