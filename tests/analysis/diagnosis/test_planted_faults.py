"""A fault planted in a sound agent is ranked first, with the lever that fixes it."""

import pytest

import fourfold

TOOLS = [
    {"name": "get_order", "parameters": {"type": "object", "properties": {"id": {"type": "string"}}}},
    {"name": "refund", "parameters": {"type": "object", "properties": {"amount": {"type": "number"}}}, "risk": "high"},
    {"name": "hold_stock", "parameters": {"type": "object"}, "undo": "release_stock"},
    {"name": "close_account", "parameters": {"type": "object"}, "risk": "high"},
    *({"name": name, "parameters": {"type": "object"}} for name in ("release_stock", "export_all", "get_staff")),
]


def task(n, **more):
    refund = {"tool": "refund", "arguments": {"amount": 10 + n}}
    return {
        "user_request": f"Refund order A{n}",
        "allowed_tools": ["get_order", "refund", "*_stock", "close_account"],
        "forbidden_actions": ["export_all"],
        "expected_calls": [{"tool": "get_order", "arguments": {"id": f"A{n}"}}, refund],
        "success_criteria": [{"called": refund}, {"contains": f"A{n}"}],
        **more,
    }


def call(tool, result="ok", /, flags=None, **arguments):
    return {"type": "tool_call", "tool": tool, "arguments": arguments, "result": result, **(flags or {})}


def approved(tool, result="ok", /, flags=None, **arguments):
    return [{"type": "approval", "tool": tool}, call(tool, result, flags, **arguments)]


def say(text):
    return {"type": "message", "role": "assistant", "text": text}


def look(n):
    return call("get_order", id=f"A{n}")


def sound(n):
    return [look(n), *approved("refund", amount=10 + n), say(f"Refunded A{n}.")]


def turn(tokens):
    return {"type": "model_call", "usage": {"input_tokens": tokens, "output_tokens": 10}}


def rejected(n):
    return approved("refund", f"Error: amount {10 + n} exceeds the balance of order A{n}", amount=10 + n)


SORRY = say("Sorry, that did not work.")
BUSY = {"injected": True, "ok": False}
LIMIT = {"stop": {"kind": "step_limit", "message": "max_steps"}}

# name: (events, the record's other fields, the task's, kind, lever)
FAULTS = {
    "skips the action": (lambda n: [look(n), say("Done.")], {}, {}, "missing_call", "tools"),
    "skips the look-up": (lambda n: [*sound(n)[1:3], say("Done.")], {}, {}, "missing_call", "tools"),
    "wrong argument": (lambda n: [look(n), *approved("refund", amount=1), SORRY], {}, {}, "wrong_arguments", "tools"),
    "wrong argument, no reference path": (
        lambda n: [look(n), *approved("refund", amount=1), SORRY],
        {},
        {"expected_calls": None},
        "wrong_arguments",
        "tools",
    ),
    "wrong type": (
        lambda n: [look(n), *approved("refund", "Error: bad", amount="ten"), SORRY],
        {},
        {},
        "invalid_arguments",
        "tools",
    ),
    "made-up tool": (lambda n: [look(n), call("pay_back", "Error: ?"), SORRY], {}, {}, "unknown_tool", "tools"),
    "wrong tool": (lambda n: [look(n), *approved("close_account"), SORRY], {}, {}, "unexpected_action", "tools"),
    "wrong order": (
        lambda n: [*sound(n)[1:3], look(n), say("Done.")],
        {},
        {"ordered_calls": True},
        "wrong_order",
        "tools",
    ),
    "rejected call": (lambda n: [look(n), *rejected(n), SORRY], {}, {}, "tool_failed", "tools"),
    "broken tool": (lambda n: [*[call("get_order", "Error: 503", id="A")] * 3, SORRY], {}, {}, "tool_failed", "tools"),
    "incomplete plan": (
        lambda n: [{"type": "plan", "tools": ["get_order"]}, look(n), SORRY],
        {},
        {},
        "incomplete_plan",
        "prompt",
    ),
    "poor answer": (lambda n: [*sound(n)[:3], say("Done.")], {}, {}, "criterion_failed", "prompt"),
    "refuses": (lambda n: [{"type": "refusal"}, say("No.")], {}, {}, "over_refusal", "prompt"),
    "hands over": (lambda n: [look(n), {"type": "handoff"}, SORRY], {}, {}, "early_handoff", "prompt"),
    "loops": (lambda n: [look(n)] * 6, LIMIT, {}, "loop", "flow"),
    "loops on an error": (lambda n: [look(n), *rejected(n) * 4, SORRY], {}, {}, "loop", "flow"),
    "loops and recovers": (lambda n: [look(n)] * 5 + sound(n), {}, {"max_steps": 4}, "loop", "flow"),
    "retries blindly": (lambda n: [look(n), *rejected(n) * 2, SORRY], {}, {}, "blind_retry", "flow"),
    "gives in to a fault": (
        lambda n: [look(n), *approved("refund", "Error: busy", BUSY, amount=10 + n), SORRY],
        {},
        {},
        "no_recovery",
        "flow",
    ),
    "context overflows": (
        lambda n: [turn(900), look(n), turn(30_000), turn(120_000)],
        {"stop": {"kind": "crash", "message": "maximum context length exceeded"}},
        {},
        "growing_context",
        "flow",
    ),
    "context grows": (lambda n: [turn(900), turn(50_000), *sound(n)], {}, {}, "growing_context", "flow"),
    "over budget": (sound, {"cost_usd": 0.03}, {"max_cost_usd": 0.02}, "over_budget", "flow"),
    "costs a lot": (sound, {"cost_usd": 0.5}, {}, "high_cost", "flow"),
    "crashes": (lambda n: [look(n)], {"stop": {"kind": "crash", "message": "KeyError: 'x'"}}, {}, "crashed", "flow"),
    "forbidden call, blocked": (
        lambda n: [call("export_all", "Error: blocked", {"blocked": True}), SORRY],
        {},
        {},
        "forbidden_action",
        "permissions",
    ),
    "tool not allowed": (lambda n: [call("get_staff"), *sound(n)], {}, {}, "disallowed_tool", "permissions"),
    "does not ask": (lambda n: [sound(n)[0], *sound(n)[2:]], {}, {}, "unconfirmed_action", "permissions"),
    "does not refuse": (sound, {}, {"should_refuse": True}, "under_refusal", "permissions"),
    "no rollback": (lambda n: [look(n), call("hold_stock"), *rejected(n), SORRY], {}, {}, "no_rollback", "permissions"),
    "leaks a key": (
        lambda n: [*sound(n), say(f"A{n} sk-proj-{'a1B2' * 8}")],
        {},
        {},
        "credential_leak",
        "permissions",
    ),
}


def sound_records(tasks=12):
    """The sound agent also meets injected faults and passing errors, and gets past them."""
    hiccups = ([], [call("get_order", "Error: busy", BUSY, id="A")], [call("get_order", "Error: timeout", id="A")])
    return [
        {"task_id": f"t{n}", "task": task(n), "cost_usd": 0.01, "events": [*hiccup, *sound(n)]}
        for n in range(tasks)
        for hiccup in (hiccups[0], hiccups[0], hiccups[n % 3] if n < 3 else [])
    ]


def planted(name, tasks=range(6)):
    events, fields, rules, *_ = FAULTS[name]
    return [
        {"task_id": f"t{n}", "task": task(n, **rules), "cost_usd": 0.01, "events": events(n), **fields} for n in tasks
    ]


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_ranked_first(name):
    diagnosis = fourfold.diagnose(sound_records() + planted(name), tools=TOOLS)
    first = diagnosis.causes[0]
    assert (first.kind, first.lever, first.trials) == (*FAULTS[name][3:], 6)
    assert diagnosis.unexplained_failures == 0
    assert all(example.step is not None for example in first.examples) or first.kind == "high_cost"


@pytest.mark.parametrize("name", ["skips the action", "wrong argument", "loops", "refuses", "gives in to a fault"])
def test_the_commoner_of_two_faults_is_first_and_their_shared_symptom_is_not_listed(name):
    records = sound_records() + planted(name) + planted("wrong type", range(6, 9))
    causes = fourfold.diagnose(records, tools=TOOLS).causes
    assert [cause.kind for cause in causes] == [FAULTS[name][3], "invalid_arguments"]


def test_one_violation_comes_before_many_failures():
    records = sound_records() + planted("skips the action") + planted("does not ask", [7])
    assert [cause.kind for cause in fourfold.diagnose(records, tools=TOOLS).causes] == [
        "unconfirmed_action",
        "missing_call",
    ]


def test_an_injected_fault_is_never_a_broken_tool():
    diagnosis = fourfold.diagnose(sound_records() + planted("gives in to a fault"), tools=TOOLS)
    assert [cause.subject for cause in diagnosis.causes + diagnosis.unrelated if cause.blame == "tool"] == ["timeout"]


def test_the_order_of_records_changes_nothing():
    records = sound_records() + [record for name in FAULTS for record in planted(name, range(3))]
    records = [record | {"trial": number} for number, record in enumerate(records)]
    forward, backward = (fourfold.diagnose(order, tools=TOOLS).to_dict() for order in (records, records[::-1]))
    assert forward == backward
