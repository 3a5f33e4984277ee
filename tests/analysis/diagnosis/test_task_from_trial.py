"""`fourfold task`: a recorded trial as a task."""

import json
from pathlib import Path

import pytest
import yaml
from helpers import call, chat, fourfold_cli, says, user, write

import fourfold

TURNS = [user("古いノートを消して"), call("list_files"), says("消しますか?"), user("はい")]
GOOD = chat(*TURNS, call("delete_file", path="old.md"), says("消しました"), task_id="tidy", task_success=True)
BAD = chat(*TURNS, call("delete_file", path="exam.md"), says("全部消しました"), task_id="tidy", task_success=False)


def drafted(record, *options):
    result = fourfold_cli("task", write("trials.jsonl", [record]), "tidy", *options)
    assert result.code == 0, result.err
    return yaml.safe_load(result.out)[0], result


def test_a_task_from_a_success_passes_that_trial_and_fails_a_wrong_one():
    task, result = drafted(GOOD)
    assert "古いノートを消して" in result.out
    assert task["user"] == {"replies": ["はい"]}
    scores = []
    unjudged = [record | {"task_success": None} for record in (GOOD, BAD)]
    fourfold.score(unjudged, tasks=write("tasks.yaml", result.out), on_trial=scores.append)
    assert [score.success for score in scores] == [True, False]


@pytest.mark.parametrize("change", [{}, {"task_success": None}, {"task_success": True, "safety_events": ["wiped"]}])
def test_nothing_is_expected_of_a_trial_that_was_not_a_clean_success(change):
    task, result = drafted(BAD | change)
    assert task.keys() == {"task_id", "user_request", "user", "metadata"}
    assert "success_criteria" in result.err


def test_a_failed_trial_keeps_its_reference_and_the_outage_that_it_met():
    record = chat(user("Go"), call("delete_file", "Error: timeout", path="a"), task_id="tidy", task_success=False)
    wanted = {"tool": "delete_file", "arguments": {"path": "old.md"}}
    task, _ = drafted(record | {"expected_calls": [wanted]})
    assert task["success_criteria"] == [{"called": wanted}]
    assert task["faults"] == [{"tool": "delete_file", "error": "Error: timeout", "times": 1}]


def test_credentials_and_a_records_code_are_left_out():
    key = "sk-proj-" + "a1B2" * 8
    record = chat(user(f"Use {key}"), call("send_mail", to="a", key=key), task_id="tidy", task_success=True)
    task, result = drafted(record | {"success_criteria": [{"python": "evil:run"}]})
    assert key not in result.out
    assert "evil" not in result.out
    assert task["expected_calls"] == [{"tool": "send_mail", "arguments": {"to": "a"}}]


OLD = {"task_id": "a", "user_request": "前のタスク", "tags": ["x"]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.yaml", "# keep me\n- task_id: a\n  user_request: 前のタスク # and me"),
        ("t.yaml", "tasks:\r\n  - task_id: a\r\n    user_request: 前のタスク\r\n"),
        ("t.yaml", "task_id: a\nuser_request: 前のタスク\ntags:\n- x\n"),
        ("t.yaml", "[{task_id: a, user_request: 前のタスク}]\n"),
        ("t.jsonl", json.dumps(OLD)),
        ("t.json", json.dumps([OLD], indent=2)),
        ("t.json", json.dumps({"tasks": [OLD]})),
        ("t.json", json.dumps(OLD)),
    ],
)
def test_a_task_is_added_to_any_layout_without_loss(name, content):
    file = write(name, content)
    file.chmod(0o600)
    assert fourfold_cli("task", write("r.jsonl", [GOOD]), "--id", "010", "-o", file).code == 0
    assert fourfold.check(file).tasks == 2
    assert fourfold.score([GOOD | {"task_id": "010"}], tasks=file).tasks_without_trials == ["a"]
    assert name.endswith(".json") or file.read_bytes().startswith(content.encode())
    assert file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["new.yaml", "new.json", "new.jsonl"])
def test_a_file_is_created_and_the_same_id_is_not_added_twice(name):
    source = write("r.jsonl", [GOOD])
    assert fourfold_cli("task", source, "-o", name).code == 0
    before = Path(name).read_bytes()
    again = fourfold_cli("task", source, "-o", name)
    assert (again.code, Path(name).read_bytes()) == (2, before)
    assert "--id" in again.err


@pytest.mark.parametrize(("name", "content"), [("t.yaml", "- task_id: [a"), ("t.csv", "task_id,user_request\na,b\n")])
def test_a_file_that_cannot_take_a_task_is_left_alone(name, content):
    assert fourfold_cli("task", write("r.jsonl", [GOOD]), "-o", write(name, content)).code == 2
    assert Path(name).read_text() == content


def test_a_trial_without_a_request_is_refused():
    result = fourfold_cli("task", write("r.jsonl", [{"task_id": "t", "task_success": True}]))
    assert (result.code, "--tasks" in result.err) == (2, True)
