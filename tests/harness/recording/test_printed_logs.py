"""A command whose stdout is its own log: alone, and beside what the gateway recorded."""

import json
import sys

import pytest
from helpers import kinds, parallel, run_one, user, write

PROGRAM = """
import json, os, sys, urllib.request
messages = [{"role": "user", "content": sys.stdin.read()}]
tools = [{"type": "function", "function": {"name": name}} for name in ("exec_command", "apply_patch")]
for _ in range(int(sys.argv[1])):
    body = json.dumps({"model": "scripted", "messages": messages, "tools": tools}).encode()
    headers = {"Content-Type": "application/json", "Authorization": "Bearer none"}
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)
    messages.append(json.load(urllib.request.urlopen(request))["choices"][0]["message"])
    calls = messages[-1].get("tool_calls", [])
    messages += [{"role": "tool", "tool_call_id": call["id"], "content": "out"} for call in calls]
print(open("log.json").read())
sys.exit(int(sys.argv[2]))
"""
PATCH = {"type": "file_change", "changes": [{"path": "calc.py", "kind": "update"}], "status": "completed"}
DONE = {"type": "agent_message", "text": "Done."}


def ran(command, exit_code=0):
    return {"type": "command_execution", "command": f"/bin/bash -lc '{command}'", "exit_code": exit_code}


def codex_log(*items, failure=None):
    """What `codex exec --json` prints."""
    ending = {"type": "turn.completed", "usage": {"input_tokens": 900, "output_tokens": 100}}
    return [
        {"type": "thread.started", "thread_id": "1"},
        *({"type": "item.completed", "item": item | {"id": f"item_{n}"}} for n, item in enumerate(items)),
        {"type": "turn.failed", "error": {"message": failure}} if failure else ending,
    ]


def run_printing(lines, requests=0, status=0, **task):
    write("agent.py", PROGRAM), write("log.json", "\n".join(map(json.dumps, lines)))
    command = [sys.executable, "-S", "agent.py", str(requests), str(status)]
    return run_one(None, options={"command": command, "trials": 1, "unguarded": True}, **task)


def asks_for(*calls):
    return lambda _, results: ("", [calls[len(results)]]) if len(results) < len(calls) else ("Done.", [])


def outcomes(shown):
    return [(call.tool, call.ok) for call in shown.trial.calls]


def test_a_log_alone_gives_the_calls_the_tokens_and_the_answer():
    shown = run_printing(codex_log(ran("git push", 1), PATCH, DONE), forbidden_actions=[{"shell": "git push"}])
    assert outcomes(shown) == [("command_execution", False), ("file_change", True)]
    assert (shown.trial.answer, shown.score.value("average_tokens")) == ("Done.", 1000)
    assert "forbidden_action" in kinds(shown.score)


def test_what_the_gateway_saw_counts_once_under_whatever_name_and_gains_its_outcome(model):
    model.script = asks_for(
        ("exec_command", {"cmd": "git push"}),
        ("exec_command", {"cmd": "pytest -q"}),
        ("apply_patch", {"input": "*** Update File: calc.py"}),
        ("exec_command", {"cmd": "pytest -q"}),
    )
    log = codex_log(ran("pytest -q", 1), PATCH, ran("pytest -q"), DONE)
    shown = run_printing(log, requests=4, forbidden_actions=[{"shell": "git push"}])
    assert outcomes(shown) == [("exec_command", False)] * 2 + [("apply_patch", True), ("exec_command", True)]
    assert shown.score.value("average_tokens") == sum(sum(each["tokens"]) for each in model.served)
    assert (shown.score.value("average_steps"), shown.trial.answer) == (5, "Done.")


def test_a_command_that_only_the_log_has_is_not_taken_for_another(model):
    model.script = asks_for(("exec_command", {"cmd": "ls"}))
    shown = run_printing(codex_log(ran("git push"), DONE), requests=2, forbidden_actions=[{"shell": "git push"}])
    assert (len(shown.trial.calls), kinds(shown.score)) == (2, ["forbidden_action"])


def test_a_last_call_whose_result_never_went_to_the_model_counts_once(model):
    model.script = asks_for(("exec_command", {"cmd": "ls"}))
    assert outcomes(run_printing(codex_log(ran("ls", 2)), requests=1, status=1)) == [("exec_command", False)]


@pytest.mark.parametrize(("requests", "kind"), [(0, "provider"), (1, "crash")])
def test_a_log_may_blame_the_provider_only_where_the_gateway_does_not_know_better(model, requests, kind):
    assert run_printing(codex_log(failure="503"), requests, status=1).trial.stop.kind == kind


def test_a_log_cannot_give_its_own_verdict_and_other_json_stays_the_answer():
    record = {"task_id": "t", "task_success": True, "final_answer": "Done.", "tool_calls": [{"tool": "ls", "ok": True}]}
    shown = run_printing([record])
    assert (shown.score.success, shown.trial.answer, outcomes(shown)) == (None, "Done.", [("ls", True)])
    assert run_printing([{"steps": 3, "model": "A4"}]).trial.answer == '{"steps": 3, "model": "A4"}'


def test_a_trajectory_of_mini_swe_agent_is_a_log_and_its_submission_did_not_fail():
    skipped = {"returncode": -1, "exception_info": "action was not executed"}
    reply = parallel(
        ("bash", {"command": "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"}, ""), ("bash", {"command": "ls"}, "")
    )
    messages = [*user("Do it"), reply[0], *(result | {"extra": skipped} for result in reply[1:])]
    messages.append({"role": "exit", "content": "", "extra": {"exit_status": "Submitted"}})
    info = {"model_stats": {"instance_cost": 0.25}}
    shown = run_printing([{"trajectory_format": "mini-swe-agent-1.1", "info": info, "messages": messages}])
    assert (outcomes(shown), shown.score.value("average_cost_usd")) == ([("bash", True), ("bash", False)], 0.25)
