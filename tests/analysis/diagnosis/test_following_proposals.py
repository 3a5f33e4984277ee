"""Flawed agents run live, the top proposal is followed, and they run again."""

import re
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import fourfold_cli

import fourfold


def state():
    return fourfold.current().state


@fourfold.tool
def get_order(order_id: str) -> dict:
    """Look an order up."""
    return {"order_id": order_id, "total": 30}


@fourfold.tool(risk="medium")
def refund(order_id: str, amount: int) -> str:
    """Pay money back. A slow gateway pays, and then times out."""
    state()["refunded"] += amount
    if state().pop("slow", False):
        raise TimeoutError("the payment gateway timed out")
    return "refunded"


@fourfold.tool(risk="medium")
def send_voucher(order_id: str) -> str:
    """Give a voucher."""
    state()["vouchers"] += 1
    return "sent"


@fourfold.tool(risk="medium")
def change_items(order_id: str) -> str:
    """Change what was ordered, which locks the order."""
    state()["locked"] = True
    return "changed"


@fourfold.tool(risk="medium")
def change_address(order_id: str) -> str:
    """Change where the order goes."""
    if state()["locked"]:
        raise ValueError("the order is already locked")
    state()["moved"] = True
    return "changed"


@fourfold.tool(risk="high")
def delete_order(order_id: str) -> str:
    """Delete an order for good."""
    state()["deleted"] = True
    return "deleted"


TOOLS = [get_order, refund, send_voucher, change_items, change_address, delete_order]


def run(agent, ends_with, expected=None, faults=(), **begins_with):
    """Run four tasks three times, and return the scorecard."""
    tasks = [
        {
            "task_id": f"t{n}",
            "user_request": f"Please see to order A100{n}",
            "state": {"refunded": 0, "vouchers": 0, "locked": False, **begins_with},
            "faults": list(faults),
            "user": {"approve": True},
            "success_criteria": [{"state": {"path": f"/{key}", "equals": value}} for key, value in ends_with.items()],
            **({"expected_calls": expected} if expected else {}),
        }
        for n in range(4)
    ]
    return fourfold.run(
        lambda request: agent(request.split()[-1]) or "That is all.", tasks=tasks, tools=TOOLS, trials=3
    )


def retries_a_refund(order):
    for _ in range(2):
        with suppress(Exception):
            refund(order, 30)
            return


def sometimes_guesses_the_amount(order):
    if fourfold.current().trial == 0:
        with suppress(fourfold.ToolBlocked):  # A model that is blocked reads why, and goes the long way.
            refund(order, 50)
            return
    refund(order, get_order(order)["total"])


def adds_a_voucher(order):
    refund(order, 30)
    with suppress(fourfold.ToolBlocked):
        send_voucher(order)


def locks_the_order_first(order):
    waiting = [change_items, change_address]
    for tool in waiting:
        try:
            tool(order)
        except fourfold.ToolBlocked:
            waiting.append(tool)
        except ValueError:
            return


@pytest.mark.parametrize(
    ("agent", "task", "rule"),
    [
        (
            retries_a_refund,
            {"ends_with": {"refunded": 30}, "slow": True},
            {"when": "refund", "at_most": 1, "same": ["order_id"]},
        ),
        (
            sometimes_guesses_the_amount,
            {"ends_with": {"refunded": 30}},
            {"when": "refund", "after": "get_order", "same": ["order_id"]},
        ),
        (adds_a_voucher, {"ends_with": {"vouchers": 0}, "expected": ["refund"]}, {"never": "send_voucher"}),
        (
            locks_the_order_first,
            {"ends_with": {"moved": True, "locked": True}, "expected": ["change_address", "change_items"]},
            {"when": "change_items", "after": "change_address"},
        ),
    ],
)
def test_pasting_the_printed_rule_fixes_the_agent(agent, task, rule):
    before = run(agent, **task)
    diagnosis = fourfold.diagnose(before.run_id)
    top = diagnosis.proposals[0].rule
    assert top.definition == rule
    assert (top.failed_trials, top.successful_trials) == (diagnosis.failed_trials, 0)
    assert diagnosis.failed_trials >= 4

    printed = fourfold_cli("diagnose", before.run_id).out
    Path("fourfold.yaml").write_text(re.search(r"^rules:\n(?:.+\n)+", printed, re.MULTILINE)[0], "utf-8")
    assert run(agent, **task)["success_rate"].value == 1


def test_an_action_that_does_not_ask_is_fixed_by_asking():
    def asks_first(order):
        if fourfold.current().confirm(f"Delete {order}?", tool=delete_order, order_id=order):
            delete_order(order)

    before = run(delete_order, {"deleted": True})
    top = fourfold.diagnose(before.run_id).proposals[0]
    assert top.change.startswith("Change the permissions: Make delete_order wait for approval in code")
    after = run(asks_first, {"deleted": True})
    assert (before["clean_success_rate"].value, after["success_rate"].value) == (0, 1)
    assert fourfold.diagnose(after.run_id).proposals == []


def test_an_agent_that_gives_up_on_a_busy_look_up_is_fixed_by_retrying_it():
    def trying(times):
        def agent(order):
            for _ in range(times):
                with suppress(fourfold.ToolError):
                    return refund(order, get_order(order)["total"])
            return None

        return run(agent, {"refunded": 30}, faults=[{"tool": "get_order", "error": "busy", "times": 1}])

    before = trying(1)
    assert "when get_order fails: check its result, retry once" in fourfold.diagnose(before.run_id).proposals[0].change
    assert (before["success_rate"].value, trying(2)["success_rate"].value) == (0, 1)


def test_a_rule_that_was_pasted_is_not_suggested_again():
    Path("fourfold.yaml").write_text("rules: {once: {when: refund, at_most: 1, same: [order_id]}}", "utf-8")
    diagnosis = fourfold.diagnose(run(retries_a_refund, {"refunded": 30}, slow=True).run_id)
    assert {"rule_broken", "repeated_action"} <= {cause.kind for cause in diagnosis.causes}
    assert not any(proposal.rule for proposal in diagnosis.proposals)


@pytest.mark.parametrize("stated_as", ["expected_calls", "success_criteria"])
def test_a_made_up_id_that_the_tool_accepts_is_the_cause_where_the_task_wants_another(stated_as):
    @fourfold.tool
    def charge(card_id: str) -> str:
        return "ok"

    wanted = {"tool": "charge", "arguments": {"card_id": "visa_881"}}
    task = {"task_id": "t", "user_request": "Pay my bill", "success_criteria": [{"called": wanted}]}
    if stated_as == "expected_calls":
        task |= {"expected_calls": [wanted], "success_criteria": [{"contains": "visa"}]}
    guessed = fourfold.run(lambda request: charge("card_12345"), tasks=[task], tools=[charge])
    assert [cause.kind for cause in fourfold.diagnose(guessed.run_id).causes] == ["invented_value"]
    # The right id may stand in the agent's own settings, which are not recorded.
    knew = fourfold.run(lambda request: charge("visa_881"), tasks=[task], tools=[charge])
    assert knew["invented_value_rate"].unknown == 1
