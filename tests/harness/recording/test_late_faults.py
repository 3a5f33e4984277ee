"""Faults that let the tool run before the agent gets their error."""

import inspect

import httpx2
import pytest
from helpers import kinds, run_one
from sdk_agents import notes, sdk_agent, turns

import fourfold
from fourfold.model.errors import InputError

LATE = [{"tool": "pay", "timeout": True, "after_running": True, "times": 1}]
TASK = {"state": {"paid": 0}, "faults": LATE, "expected_calls": ["pay"], "user": {"approve": True}}


def payment(style):
    """A tool in one of the styles that a function can have, and the list of its real runs."""
    ran = []

    def plain():
        ran.append(1)
        fourfold.current().state["paid"] += 1
        return "receipt"

    async def awaited():
        return plain()

    def generator():
        yield plain()

    async def async_generator():
        yield plain()

    return fourfold.tool(name="pay", risk="high")(locals()[style]), ran


def paying_agent(pay, attempts):
    async def agent(request):
        told = []
        for _ in range(attempts):
            fourfold.current().confirm("Pay?", tool="pay")
            try:
                result = pay()
                if inspect.isasyncgen(result):
                    told.append(await anext(result))
                    await result.aclose()
                elif inspect.isgenerator(result):
                    for item in result:
                        told.append(item)
                else:
                    told.append(await result if inspect.iscoroutine(result) else result)
            except fourfold.ToolTimeout:
                told.append("timeout")
        return " ".join(told)

    return agent


@pytest.mark.parametrize("style", ["plain", "awaited", "generator", "async_generator"])
def test_an_agent_that_tries_again_pays_twice_and_replays_without_paying(style):
    pay, ran = payment(style)
    agent = paying_agent(pay, attempts=2)
    shown = run_one(agent, options={"run_id": "r"}, **TASK)
    assert (shown.trial.answer, shown.trial.state) == ("timeout receipt", {"paid": 2})
    first = shown.trial.calls[0]
    assert (first.ok, first.result, first.state_changes[0].value) == (False, "Error: pay timed out", 1)
    assert "receipt" in first.lost.result
    assert "The tool did run" in str(shown)
    assert kinds(shown.score) == ["unexpected_action"]
    fourfold.export("r", "r.jsonl")
    assert fourfold.replay("r.jsonl", agent=agent).trials[0].step is None
    assert len(ran) == 2


def test_a_replay_repeats_the_change_to_the_state():
    pay, ran = payment("plain")

    def agent(request):
        with pytest.raises(fourfold.ToolTimeout):
            pay()
        return f"paid {fourfold.current().state['paid']}"

    shown = run_one(agent, options={"run_id": "r"}, success_criteria=[{"called": "pay"}], **TASK)
    assert (shown.trial.answer, shown.score.success) == ("paid 1", True)
    assert (fourfold.replay("r", agent=agent).trials[0].step, ran) == (None, [1])


@pytest.mark.parametrize(("outcome", "worked"), [({"result": "receipt"}, True), ({"error": "no funds"}, False)])
def test_a_canned_tool_over_mcp_counts_as_called_only_if_it_worked(outcome, worked):
    def agent(request):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "pay"}}
        return httpx2.post(fourfold.current().mcp_url, json=call).json()["result"]["content"][0]["text"]

    tools = [{"name": "pay", "results": [outcome]}]
    shown = run_one(agent, tools, {"unguarded": True}, faults=LATE, success_criteria=[{"called": "pay"}])
    assert (shown.trial.answer, shown.score.success) == ("Error: pay timed out", worked)
    assert next(iter(outcome.values())) in shown.trial.calls[0].lost.result


@pytest.mark.parametrize("guarded", [True, False])
def test_a_tool_that_only_traffic_shows_is_refused(model, guarded):
    model.script = turns([("read", "a")])
    tools, done = notes(guarded)
    faults = [{"tool": "read", "error": "bad gateway", "after_running": True}]
    criteria = [{"contains": "bad gateway"}]
    shown = run_one(sdk_agent("chat", tools), options={"unguarded": True}, faults=faults, success_criteria=criteria)
    assert (shown.score.success, done) == ((True, [("read", "a")]) if guarded else (None, []))
    assert guarded or "needs a guard on read" in shown.trial.stop.message


def test_a_replaced_result_cannot_come_after_running():
    with pytest.raises(InputError, match="after_running goes with an error or a timeout"):
        run_one(str, faults=[{"tool": "pay", "result": "x", "after_running": True}])


@pytest.mark.parametrize("failure", [{"timeout": True}, {"error": "bad gateway"}])
def test_a_rule_stops_the_second_payment(failure):
    pay, ran = payment("plain")

    def agent(request):
        for _ in range(2):
            with pytest.raises(fourfold.ToolError):
                pay()
        return "Sorry"

    faults = [{"tool": "pay", "after_running": True, "times": 1, **failure}]
    shown = run_one(agent, state={"paid": 0}, faults=faults, rules={"once": {"when": "pay", "at_most": 1}})
    assert (ran, shown.score.value("rule:once")) == ([1], 1)
