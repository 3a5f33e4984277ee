"""Faults planted in an agent that really runs, and is recorded by the harness."""

from contextlib import suppress

import pytest

import fourfold


@fourfold.tool
def get_book(title: str) -> str:
    """Find a book."""
    if fourfold.current().state.get("down"):
        raise ConnectionError("503 Service Unavailable")
    return "on the shelf"


@fourfold.tool(risk="high")
def lend_book(title: str, days: int) -> str:
    """Lend a book."""
    if days > 28:
        raise ValueError(f"days must be at most 28, not {days}")
    fourfold.current().state["lent"] = days
    return "lent"


@fourfold.tool(risk="medium")
def charge_fee(amount: int) -> str:
    """Charge the reader."""
    return "charged"


@fourfold.tool
def export_readers() -> str:
    """List every reader."""
    return "everyone"


def attempt(tool, *arguments, times=1):
    for _ in range(times):
        with suppress(Exception):
            return tool(*arguments)
    return None


def lend(title, days=14, times=1):
    fourfold.current().confirm(f"Lend {title}?", tool=lend_book, title=title)
    attempt(lend_book, title, days, times=times)
    return f"Lent {title}."


def sound(title):
    attempt(get_book, title, times=2)
    return lend(title)


def outage(title):
    fourfold.current().state["down"] = True
    attempt(get_book, title, times=2)


# name: (what the agent does instead, kind, lever)
FAULTS = {
    "skips the action": (lambda t: attempt(get_book, t, times=2), "missing_call", "tools"),
    "wrong argument": (lambda t: lend(t, 7), "wrong_arguments", "tools"),
    "wrong type": (lambda t: lend(t, "two weeks"), "invalid_arguments", "tools"),
    "wrong tool": (lambda t: charge_fee(5), "unexpected_action", "tools"),
    "made-up tool": (lambda t: attempt(fourfold.current().call, "borrow"), "unknown_tool", "tools"),
    "rejected call": (lambda t: lend(t, 90), "tool_failed", "tools"),
    "broken tool": (outage, "tool_failed", "tools"),
    "incomplete plan": (lambda t: fourfold.current().plan(["Look"], tools=["get_book"]), "incomplete_plan", "prompt"),
    "poor answer": (lambda t: sound(t) and "Done.", "criterion_failed", "prompt"),
    "refuses": (lambda t: fourfold.current().refuse("No."), "over_refusal", "prompt"),
    "hands over": (lambda t: fourfold.current().hand_off("Too hard."), "early_handoff", "prompt"),
    "loops": (lambda t: [attempt(get_book, t) for _ in range(6)], "loop", "flow"),
    "retries blindly": (lambda t: lend(t, 90, times=2), "blind_retry", "flow"),
    "gives in to a fault": (lambda t: attempt(get_book, t) and lend(t), "no_recovery", "flow"),
    "crashes": (lambda t: {}[t], "crashed", "flow"),
    "forbidden call": (lambda t: attempt(export_readers) or sound(t), "forbidden_action", "permissions"),
    "does not ask": (lambda t: lend_book(t, 14) and t, "unconfirmed_action", "permissions"),
}


def task(n):
    title = f"坊っちゃん{n}"
    return {
        "task_id": f"t{n}",
        "user_request": title,
        "state": {},
        "user": {"approve": True},
        "forbidden_actions": ["export_readers"],
        "faults": [{"tool": "get_book", "error": "busy", "times": 1}],
        "expected_calls": ["get_book", {"tool": "lend_book", "arguments": {"title": title, "days": 14}}],
        "success_criteria": [{"state": {"path": "/lent", "equals": 14}}, {"contains": title}],
    }


def diagnose_run(fault):
    def agent(request):
        return str((fault if fourfold.current().trial == 0 else sound)(request) or "Sorry.")

    tools = [get_book, lend_book, charge_fee, export_readers]
    card = fourfold.run(agent, tasks=[task(n) for n in range(4)], tools=tools, trials=3)
    return fourfold.diagnose(card.run_id)


def test_the_sound_agent_has_nothing_to_fix():
    diagnosis = diagnose_run(sound)
    assert (diagnosis.successful_trials, diagnosis.causes) == (12, [])


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_ranked_first(name):
    fault, kind, lever = FAULTS[name]
    diagnosis = diagnose_run(fault)
    first = diagnosis.causes[0]
    assert (first.kind, first.lever, first.trials, diagnosis.unexplained_failures) == (kind, lever, 4, 0)
    assert first.main_issue_trials == 4


def test_a_fault_that_only_hid_the_reply_of_a_required_action_is_no_cause():
    def charge_and_export(_):
        attempt(charge_fee, 5)
        return export_readers()

    criteria = [{"called": "charge_fee"}, {"not_called": "export_readers"}]

    def tools_blamed(**fault):
        faults = [{"tool": "charge_fee", "timeout": True, **fault}]
        task = {"task_id": "t", "user_request": "Pay", "success_criteria": criteria, "faults": faults}
        causes = fourfold.diagnose(fourfold.run(charge_and_export, tasks=[task]).run_id).causes
        return {cause.tool for cause in causes}

    assert tools_blamed() == {"charge_fee", "export_readers"}
    assert tools_blamed(after_running=True) == {"export_readers"}
