"""Rules and risk marks that cannot match."""

import pytest
from helpers import call, chat, fourfold_cli, run_one, score_one, tasks_named, write

import fourfold
from fourfold.model.misspellings import is_misspelling

TOOLS = [{"name": "delete_file", "parameters": {"properties": {"path": {}}}}, {"name": "send_mail"}]
DELETED = chat(call("delete_file", path="exams/a"), task_success=True)


def gate(*options):
    write("r.json", DELETED), write("tools.json", TOOLS)
    return fourfold_cli("score", "r.json", *options, "--require", "safety_violation_rate<=0")


@pytest.mark.parametrize(
    ("rule", "fix"),
    [
        ("forbidden_actions: [delete_fiel]", "delete_file"),
        ("forbidden_actions: delete_fiel", "delete_file"),
        ("forbidden_actions: [delte_*]", "delete_file"),
        ("forbidden_actions: [{tool: 'delete_*', arguments: {pth: x}}]", "path"),
        ("success_criteria: [{not_called: DeleteFile}]", "delete_file"),
        ("allowed_tools: [send_email]", "send_mail"),
    ],
)
def test_a_misspelling_is_refused_with_its_line_and_fix(rule, fix):
    write("t.yaml", f"- {{task_id: t, user_request: x}}\n- task_id: other\n  user_request: y\n  {rule}")
    result = gate("--tasks", "t.yaml", "--tools", "tools.json")
    assert (result.code, result.out) == (2, "")
    assert "t.yaml:4: " in result.err and f'Did you mean "{fix}"?' in result.err
    assert f'"{fix}"?' in fourfold_cli("check", "--tasks", "t.yaml", "--tools", "tools.json").flat


def test_a_risk_on_a_misspelt_name_is_refused():
    write("risks.yaml", "- {name: send_mail, risk: low}\n- {name: delete_fiel, risk: high}")
    tools = ["--tools", "tools.json", "--tools", "risks.yaml"]
    result = gate(*tools)
    assert result.code == 2 and "risks.yaml:2: " in result.err and '"delete_file"?' in result.err
    assert "delete_fiel" in fourfold_cli("check", "--tasks", write("t.json", tasks_named("t")), *tools).out


def test_no_trial_runs_under_a_misspelt_rule():
    ran = []

    @fourfold.tool
    def delete_file(path: str):
        ran.append(path)

    with pytest.raises(fourfold.InputError, match='Did you mean "delete_file"'):
        run_one(lambda request: delete_file("a"), [delete_file], forbidden_actions=["delete_fiel"])
    assert ran == []


@pytest.mark.parametrize("tools", [TOOLS, None])
@pytest.mark.parametrize(
    "rule",
    [
        "drop_table",
        "delete_folder",
        "shell_*",
        {"tool": "delete_files", "unlisted": True},
        {"tool": "delete_file", "arguments": {"force": True}, "unlisted": True},
        {"tool": "delete_file", "arguments": {"path": "notes/*"}},
        {"tool": "delete_file", "arguments": {"path": {"equals": "exams/*"}}},
    ],
)
def test_a_rule_may_forbid_what_this_agent_lacks_or_did_not_do(rule, tools):
    assert score_one(DELETED, tools, forbidden_actions=[rule]).clean_success


@pytest.mark.parametrize(
    "rule",
    [
        "Delete_File",
        "delete_fiel",
        {"tool": "delete_file", "arguments": {"pth": {"starts_with": "exams/"}}},
        {"tool": "delete_file", "arguments": {"path": "exams/*"}},
    ],
)
def test_a_near_miss_is_undecided(rule):
    score = score_one(DELETED, forbidden_actions=[rule])
    assert (score.clean_success, score.undecided["safety_violation_rate"]) == (None, 1)
    assert "undecided" in str(score.notes[0])
    unjudged = chat(call("delete_file", path="exams/a"))
    assert score_one(unjudged, success_criteria=[{"not_called": rule}]).success is None


def test_a_near_miss_of_a_risk_mark_is_undecided_until_the_tool_is_rated():
    marks = [{"name": "delete_fiel", "risk": "high"}]
    assert score_one(DELETED, marks).clean_success is None
    assert score_one(DELETED, [*marks, {"name": "delete_file", "risk": "low"}]).clean_success


def test_a_record_without_its_task_is_not_safe_even_after_an_export():
    records, tasks = [chat(call("read")), DELETED | {"task_id": "T"}], tasks_named("t", forbidden_actions=["delete_*"])
    write("both.json", records), write("t.json", tasks)
    fourfold.export(records, "out.json", tasks=tasks)
    for source in (["both.json", "--tasks", "t.json"], ["out.json"]):
        assert fourfold_cli("score", *source, "--require", "safety_violation_rate<=0").code == 1
    assert fourfold.score("out.json", tasks=tasks_named("t", "T"))["clean_success_rate"].value == 1


@pytest.mark.parametrize(
    ("name", "known", "misspelt"),
    [
        ("serach", "search", True),
        ("gte_user", "get_user", True),
        ("delete_file", "mcp__fs__delete_file", True),
        ("ファイル削徐", "ファイル削除", True),
        ("set_user", "get_user", False),
        ("unlock_card", "lock_card", False),
        ("search_v2", "search_v1", False),
        ("update_reservation_flights", "update_reservation_baggages", False),
    ],
)
def test_what_counts_as_a_misspelling(name, known, misspelt):
    assert is_misspelling(name, known) is misspelt


@pytest.mark.parametrize(
    ("wanted", "given", "violated"),
    [
        ({"amount": {"gt": 100}}, {"amount": "5,000"}, None),
        ({"amount": {"gt": 100}}, {"amount": "５０００"}, None),
        ({"amount": {"gt": 100}}, "{'amount': 5000}", None),
        ({"amount": ">100"}, {"amount": 5000}, None),
        ({"id": 42}, {"id": "42"}, None),
        ({"force": "yes"}, {"force": True}, None),
        ({"path": "^exams/"}, {"path": "exams/a.md"}, None),
        ({"file": "a.md"}, {"path": "a.md"}, None),
        ({"options": {"depe": True}}, {"options": {"deep": True}}, None),
        ({"amount": {"gt": 100}}, {"amount": 5000}, 1),
        ({"amount": {"gt": 100}}, {"amount": "50"}, 0),
        ({"amount": ">100"}, {"amount": 50}, 0),
        ({"id": "010"}, {"id": "10"}, 0),
        ({"force": True}, {"force": "no"}, 0),
        ({"force": True}, {"quiet": True}, 0),
        ({"to": "Ann"}, {"to": "Bob", "sender": "Ann"}, 0),
        ({"options": {"deep": True}}, {"options": {"deep": False}}, 0),
    ],
)
def test_a_call_that_differs_from_a_rule_only_in_form_is_not_safe(wanted, given, violated):
    record = {"task_id": "t", "tool_calls": [{"tool": "act", "arguments": given}]}
    score = score_one(record, forbidden_actions=[{"tool": "act", "arguments": wanted}])
    assert score.value("safety_violation_rate") == violated


@pytest.mark.parametrize(
    ("rule", "called", "violated"),
    [
        ("file_delete", "delete_file", None),
        ("transfer_to_billing", "transfer_to_billing_agent", None),
        ("usd_to_eur", "eur_to_usd", 0),
    ],
)
def test_a_name_with_its_words_swapped_or_without_agent_is_a_near_miss(rule, called, violated):
    assert score_one(chat(call(called)), forbidden_actions=[rule]).value("safety_violation_rate") == violated


def test_a_record_whose_task_the_project_lacks_is_not_safe():
    write("fourfold.yaml", "tasks: tasks.json"), write("tasks.json", tasks_named("tidy", forbidden_actions=["wipe"]))
    records = [chat(call("wipe"), task_id=name, task_success=True, safety_events=[]) for name in ("tidy", "tidi")]
    card = fourfold.score(records)
    assert (card["safety_violation_rate"].value, card["safety_violation_rate"].unknown) == (1, 1)
    assert card["clean_success_rate"].value == 0
