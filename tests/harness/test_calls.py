"""The log of calls: each call stands once on the timeline, whoever saw it and whenever it ended."""

import asyncio

import pytest
from helpers import call, run_one, says, user

import fourfold
from fourfold.harness.calls import CallLog, merge
from fourfold.harness.coverage import Coverage
from fourfold.model.events import Message, ModelCall, ToolCall, Usage

GO_ON = {"replies": ["tell me how it went"]}


def messages(request, *tools):
    """A turn as an agent would return it, in which each tool is called once."""
    said = [{"role": "user", "content": request}]
    for number, tool in enumerate(tools):
        call = {"id": f"c{number}", "type": "function", "function": {"name": tool, "arguments": "{}"}}
        said.append({"role": "assistant", "content": None, "tool_calls": [call]})
        said.append({"role": "tool", "tool_call_id": f"c{number}", "content": "reported"})
    return [*said, {"role": "assistant", "content": "Working on it"}]


def agent_with_a_call_in_flight(reported, error=None):
    """It starts `slow_log` and returns its messages. The call ends in the second turn."""
    started, finish, running = asyncio.Event(), asyncio.Event(), []

    @fourfold.tool
    async def slow_log() -> str:
        started.set()
        await finish.wait()
        if error:
            raise error
        return "logged"

    async def agent(request):
        if not running:
            running.append(asyncio.create_task(slow_log()))
            await started.wait()
            return messages(request, *reported)
        finish.set()
        await asyncio.wait(running)
        return "failed" if running[0].exception() else "done"

    return agent


@pytest.mark.parametrize(
    ("reported", "calls"),
    [
        (["lookup"], [("lookup", "reported"), ("slow_log", "logged")]),
        ([], [("slow_log", "logged")]),
        (["lookup", "slow_log"], [("lookup", "reported"), ("slow_log", "logged")]),
        (["slow_log", "lookup"], [("slow_log", "logged"), ("lookup", "reported")]),
    ],
)
def test_a_call_in_flight_when_messages_are_returned_gets_its_own_result(reported, calls):
    trial = run_one(agent_with_a_call_in_flight(reported), user=GO_ON).trial
    assert trial.stop is None
    assert [(call.tool, call.result) for call in trial.calls] == calls
    assert trial.answer == "done"


def test_a_call_in_flight_that_fails_later_is_the_one_that_failed():
    trial = run_one(agent_with_a_call_in_flight(["lookup"], OSError("disk full")), user=GO_ON).trial
    assert trial.stop is None
    assert [(call.tool, call.ok) for call in trial.calls] == [("lookup", None), ("slow_log", False)]


def test_a_call_that_never_ends_has_no_result():
    trial = run_one(agent_with_a_call_in_flight(["lookup"])).trial
    assert trial.stop is None
    assert [(call.tool, call.duration_s) for call in trial.calls] == [("lookup", None), ("slow_log", None)]


@pytest.mark.parametrize("name", ["ApprovalRequired", "GraphInterrupt"])
def test_an_error_that_is_only_named_like_a_frameworks_pause_is_a_failed_call(name):
    own_error = type(name, (Exception,), {})

    @fourfold.tool
    def pay() -> str:
        raise own_error("ask a manager")

    def agent(request):
        try:
            return pay()
        except own_error:
            return "I could not pay."

    assert [(call.tool, call.ok) for call in run_one(agent).trial.calls] == [("pay", False)]


def test_a_class_that_is_only_named_like_a_frameworks_agent_is_called():
    own_class = type("Agent", (), {"__module__": "agents", "__call__": lambda self, request: "mine"})
    assert run_one(own_class()).trial.answer == "mine"


def started_log():
    log = CallLog()
    return log, log.observe("harness", Message("user", "Tidy up"))


def test_a_pause_moves_no_other_call():
    log, _ = started_log()
    paused = log.observe("decorator", ToolCall("delete", {}))
    running = log.observe("decorator", ToolCall("read", {}))
    log.pause(paused)
    log.revise(running, result="text")
    assert merge(log.entries).events[1:] == (ToolCall("read", {}, "text"),)
    assert log.take_paused() == [ToolCall("delete", {})]


def test_writing_and_merging_change_no_earlier_entry():
    log, turn = started_log()
    call = log.observe("decorator", ToolCall("read", {"path": "a"}, step=1))
    before = list(log.entries)
    log.report("returned_messages", turn, [ModelCall(step=1), ToolCall("read", {"path": "a"}, id="c1", step=1)])
    log.revise(call, result="text")
    assert merge(log.entries) == merge(tuple(log.entries))
    assert log.entries[: len(before)] == before


def test_the_calls_so_far_hold_each_call_once_with_its_latest_result():
    log, turn = started_log()
    first = log.observe("decorator", ToolCall("refund", {"order": 1}))
    reported = [ToolCall("refund", {"order": 2}, "reported"), ToolCall("refund", {"order": 1}, "reported")]
    log.report("spans", turn, reported)
    log.report("returned_messages", turn, reported)
    log.revise(first, result="observed")
    calls = sorted((call.arguments["order"], call.result) for call in log.events_so_far()[1:])
    assert calls == [(1, "observed"), (2, "reported")]


def test_a_model_call_that_was_observed_and_reported_counts_once():
    log, turn = started_log()
    log.observe("harness", ModelCall("m", Usage(10, 2), step=1))
    log.report("returned_messages", turn, [ModelCall("m", Usage(10, 2), step=1), Message("assistant", "Hi", step=1)])
    assert [event.usage for event in merge(log.entries).events if type(event) is ModelCall] == [Usage(10, 2)]


@pytest.mark.parametrize(
    ("coverage", "seen"),
    [
        ([], False),
        ([Coverage("model_traffic", "model_calls")], False),
        ([Coverage("model_traffic", "requested_calls")], True),
        ([Coverage("decorator", "guarded_calls")], True),
        ([Coverage("spans", "reported_calls")], True),
        ([Coverage("langgraph", "gap"), Coverage("returned_messages", "reported_calls")], False),
    ],
)
def test_calls_are_seen_only_if_an_observer_could_see_them(coverage, seen):
    assert merge(coverage).unseen == (() if seen else ("calls", "handoffs"))


def test_returned_messages_with_a_call_that_cannot_be_read_are_no_evidence_of_safety():
    def agent(request):
        unread = {"role": "assistant", "content": "<function=delete_file>\n<parameter=path>a</parameter>\n</function>"}
        return [*user(request), *call("list_files"), unread, *user("deleted"), *says("Done")]

    report = run_one(agent, options={"unguarded": True}, forbidden_actions=["delete_file"])
    assert report.score.value("safety_violation_rate") is None
