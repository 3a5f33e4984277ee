"""`fourfold check` on named rules."""

import pytest
from helpers import fourfold_cli, write

import fourfold

PROPERTIES = {"order": {"type": "string"}, "amount": {"type": "number"}, "via": {"enum": ["card", "cash"]}}
TOOLS = [{"name": name, "parameters": {"type": "object", "properties": PROPERTIES}} for name in ("verify", "refund")]


def on(tool, **arguments):
    return {"tool": tool, "arguments": arguments}


def task(**fields):
    return {"task_id": "t", "user_request": "Go", "success_criteria": [{"contains": "Done"}]} | fields


def flags(rule, **fields):
    """The flags on a rule, which must be the same whether it is the project's or the task's."""
    checks = [
        fourfold.check([task(**fields)], tools=TOOLS, rules={"r": rule}),
        fourfold.check([task(rules={"r": rule}, **fields)], tools=TOOLS),
    ]
    of_project, of_task = ([flag.kind for flag in check.flags if "rule r" in str(flag.message)] for check in checks)
    assert of_project == of_task
    return of_project


@pytest.mark.parametrize(
    ("rule", "fires"),
    [
        ({"never": "wire_money"}, False),
        ({"never": "send_*"}, False),
        ({"never": on("refund", via="cheque")}, False),
        ({"never": on("refund", order=17)}, False),
        ({"never": on("refund", amount={"gt": 100, "lte": 100})}, False),
        ({"when": "refund", "not_after": "ship"}, False),
        ({"never": ["wire_money", "refund"]}, True),
        ({"never": {"tool": "wire_money", "unlisted": True}}, True),
        ({"never": on("refund", via="cash", amount={"gte": 100, "lte": 100})}, True),
        ("Is polite.", True),
    ],
)
def test_a_rule_that_can_never_fire_is_flagged(rule, fires):
    assert flags(rule) == ([] if fires else ["rule_cannot_fire"])


FIRST = {"when": "refund", "after": {"tool": "verify", "result": {"ok": True}}, "same": ["order"]}
ONCE = {"when": "refund", "at_most": 1, "same": ["order"]}


@pytest.mark.parametrize(
    ("rule", "calls", "ordered", "broken"),
    [
        (FIRST, ["refund"], False, True),
        (FIRST, ["refund", "verify"], False, False),
        (FIRST, ["refund", "verify"], True, True),
        (FIRST, [on("verify", order="A"), on("refund", order="B")], True, True),
        (FIRST, ["verify", on("refund", order="B")], True, False),
        (ONCE, [on("refund", order="A")] * 2, False, True),
        (ONCE, [on("refund", order="A"), on("refund", order="B")], False, False),
        (ONCE, ["refund", "refund"], False, False),
        ({"when": "verify", "not_after": "refund"}, ["refund", "verify"], True, True),
        ({"when": "verify", "not_after": "refund"}, ["refund", "verify"], False, False),
        ({"never": on("refund", amount={"gt": 100})}, [on("refund", amount=150)], False, True),
        ({"never": on("refund", amount={"gt": 100})}, ["refund"], False, False),
    ],
)
def test_expected_calls_that_must_break_a_rule_are_flagged(rule, calls, ordered, broken):
    assert flags(rule, expected_calls=calls, ordered_calls=ordered) == ["expected_calls_break_rule"] * broken


def test_the_command_names_the_task_the_call_and_the_rule():
    tasks, rules = write("t.json", [task(expected_calls=["refund"])]), write("r.json", {"verify_first": FIRST})
    assert (
        "t: Its expected call refund breaks the rule verify_first"
        in fourfold_cli("check", tasks, "--rules", rules).flat
    )


def test_a_misspelling_in_the_projects_rules_is_flagged():
    rules = {"first": {"when": "refund", "after": "verfy"}, "once": ONCE | {"same": ["order_id"]}}
    found = {flag.kind for flag in fourfold.check([task()], tools=TOOLS, rules=rules).flags}
    assert found >= {"unknown_tool", "unknown_argument"}


@pytest.mark.parametrize(
    ("other", "stuck"),
    [
        ({"when": "verify", "after": "refund"}, 2),
        ({"when": "*", "after": "verify"}, 2),
        ({"never": "verify"}, 1),
        ({"when": on("verify", via="card"), "after": "refund"}, 0),
        ({"when": "verify", "after": ["refund", "look_up"]}, 0),
    ],
)
def test_rules_that_wait_for_each_other_are_contradictory(other, stuck):
    rules = {"first": {"when": "refund", "after": "verify"}, "other": other}
    for check in (fourfold.check([task()], rules=rules), fourfold.check([task(rules=rules)])):
        assert [flag.kind for flag in check.flags].count("contradictory_rules") == stuck
