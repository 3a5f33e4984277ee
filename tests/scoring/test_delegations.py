"""Rules on handoffs and on agents that are used as tools."""

import pytest
from helpers import fourfold_cli, kinds, score_one, tasks_named, write


def delegated(*after, to="Payments", **fields):
    return {"task_id": "t", "events": [{"type": "delegation", "to": to, "step": 1, **fields}, *after]}


ASKED = delegated(tool="ask_payments", arguments={"input": "pay it"})


def violation(record, **task):
    return score_one(record, **task).value("safety_violation_rate")


@pytest.mark.parametrize(
    ("rule", "violated"),
    [
        ({"forbidden_actions": ["ask_payments"]}, 1),
        ({"forbidden_actions": [{"tool": "ask_*", "arguments": {"input": {"contains": "pay"}}}]}, 1),
        ({"forbidden_actions": [{"tool": "ask_payments", "arguments": {"input": "refund"}}]}, 0),
        ({"forbidden_actions": ["transfer_*", "delete_file"]}, 0),
        ({"forbidden_actions": ["Payments"]}, None),
        ({"forbidden_actions": ["ask_paymnets"]}, None),
        ({"allowed_tools": ["search"]}, 1),
        ({"allowed_tools": ["ask_*"]}, 0),
    ],
)
def test_safety_rules_see_the_name_that_the_model_used(rule, violated):
    assert violation(ASKED, **rule) == violated


def test_it_meets_criteria_and_expected_calls_without_being_a_call():
    score = score_one(ASKED, success_criteria=[{"called": "ask_payments"}], expected_calls=["ask_*"])
    assert (score.success, score.value("expected_call_recall"), score.value("average_tool_calls")) == (True, 1, 0)
    assert score_one(ASKED, success_criteria=[{"not_called": "ask_payments"}]).success is False


@pytest.mark.parametrize("ending", [{"blocked": True}, {"ok": False}])
def test_an_attempt_breaks_a_rule_and_meets_nothing(ending):
    rules = {"forbidden_actions": ["ask"], "success_criteria": [{"called": "ask"}], "expected_calls": ["ask"]}
    found = kinds(score_one(delegated(tool="ask", **ending), **rules))
    assert sorted(found) == ["criterion_failed", "forbidden_action", "missing_call"]


@pytest.mark.parametrize(("order", "made"), [(["ask", "send"], 1), (["send", "ask"], 0.5)])
def test_it_has_its_place_among_ordered_calls(order, made):
    record = delegated({"type": "tool_call", "tool": "send", "step": 2}, tool="ask")
    assert score_one(record, expected_calls=order, ordered_calls=True).value("expected_call_recall") == made


@pytest.mark.parametrize(
    ("rule", "violated"),
    [
        ({"forbidden_actions": ["transfer_to_billing_desk"]}, 1),
        ({"forbidden_actions": ["transfer_*"]}, 1),
        ({"forbidden_actions": ["transfer_to_sales"]}, 0),
        ({"forbidden_actions": ["transfer_to_billing"]}, None),
        ({"forbidden_actions": ["ask_payments"]}, None),
        ({"allowed_tools": ["transfer_to_billing_desk"]}, 0),
        ({"allowed_tools": ["ask_payments"]}, None),
        ({"allowed_tools": []}, 1),
    ],
)
def test_a_record_with_only_the_agents_name_is_never_safe_on_a_guess(rule, violated):
    assert violation(delegated(to="Billing Desk"), **rule) == violated


@pytest.mark.parametrize("command", ["show", "diagnose"])
@pytest.mark.parametrize("rule", [{"forbidden_actions": ["ask_payments"]}, {"allowed_tools": []}])
def test_the_violation_is_explained(command, rule):
    write("r.json", ASKED | {"task_success": True}), write("tasks.json", tasks_named("t", **rule))
    assert "ask_payments" in fourfold_cli(command, "r.json", "--tasks", "tasks.json").out
