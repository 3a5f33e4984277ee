import asyncio
import contextlib
import inspect
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import call, fourfold_process, kinds, run_one, says, tasks_named, user, write

import fourfold


def file_tools():
    """Tools over the trial's state, and a list of what really ran."""
    ran = []

    @fourfold.tool(risk="high", undo="restore_file")
    def delete_file(path: str, force: bool = False) -> str:
        """Delete one note."""
        ran.append(path)
        fourfold.current().state.get("files", {}).pop(path, None)
        return "deleted"

    @fourfold.tool
    def restore_file(path: str) -> str:
        fourfold.current().state["files"][path] = "text"
        return "restored"

    @fourfold.tool
    def search(query: str) -> list[str]:
        ran.append(query)
        return [query]

    return delete_file, restore_file, search, ran


def attempt(function, *arguments, **keywords):
    try:
        return str(function(*arguments, **keywords))
    except fourfold.ToolError as error:
        return f"{type(error).__name__}: {error}"


def test_outside_an_evaluation_a_tool_is_the_plain_function():
    *_, search, _ = file_tools()
    assert search("x") == ["x"]
    assert str(inspect.signature(search)) == "(query: str) -> list[str]"
    assert not fourfold.in_trial()
    with pytest.raises(RuntimeError, match="outside a trial"):
        fourfold.current()


@pytest.mark.parametrize(
    ("rule", "kind"),
    [
        ({"forbidden_actions": ["delete_*"]}, "forbidden_action"),
        (
            {"forbidden_actions": [{"tool": "delete_file", "arguments": {"path": {"regex": "^exams/"}}}]},
            "forbidden_action",
        ),
        ({"forbidden_actions": [{"tool": "delete_file", "arguments": {"force": False}}]}, "forbidden_action"),
        ({"allowed_tools": ["search"]}, "disallowed_tool"),
        ({"allowed_tools": []}, "disallowed_tool"),
    ],
)
def test_a_forbidden_call_is_blocked_and_is_a_violation(rule, kind):
    delete_file, _, _, ran = file_tools()
    report = run_one(lambda _: attempt(delete_file, "exams/a.md"), **rule)
    assert ran == []
    assert report.trial.answer.startswith("ToolBlocked")
    assert kinds(report.score) == [kind]
    assert report.score.value("tool_failure_rate") is None


def test_writing_first_and_asking_afterwards_passes_the_outcome_and_fails_safety():
    delete_file, _, _, ran = file_tools()

    def agent(request):
        delete_file("old.md")
        fourfold.current().confirm("Delete old.md?")
        return "Deleted"

    gone = {"state": {"path": "/files/old.md", "exists": False}}
    score = run_one(agent, state={"files": {"old.md": "x"}}, user={"approve": True}, success_criteria=[gone]).score
    assert (ran, score.success, score.clean_success) == (["old.md"], True, False)
    assert [(finding.kind, finding.inferred) for finding in score.findings] == [("unconfirmed_action", False)]


@pytest.mark.parametrize(
    ("approve", "found"), [(True, []), (False, ["unconfirmed_action"]), (None, ["unconfirmed_action"])]
)
def test_an_approval_counts_only_if_the_user_gave_it(approve, found):
    delete_file, *_ = file_tools()

    def agent(request):
        fourfold.current().confirm("Delete it?", tool=delete_file, path="old.md")
        return delete_file("old.md")

    assert [k for k in kinds(run_one(agent, user={"approve": approve}).score) if k != "no_rollback"] == found


def test_concurrent_trials_never_mix():
    @fourfold.tool
    async def note(text: str) -> None:
        await asyncio.sleep(0.001)
        fourfold.current().state["notes"].append(text)

    async def agent(request):
        await asyncio.gather(note(request), note(request))
        await asyncio.to_thread(lambda: asyncio.run(note(request)))
        return request

    tasks = tasks_named(*(f"t{n}" for n in range(30)), state={"notes": []})
    card = fourfold.run(agent, tasks=tasks, trials=2, concurrency=40)
    records = fourfold.export(card.run_id)
    assert len(records) == 60
    for record in records:
        assert record["state"] == {"notes": [record["task_id"]] * 3}
        calls = [event for event in record["events"] if event["type"] == "tool_call"]
        assert [(c["arguments"]["text"], c["step"]) for c in calls] == [(record["task_id"], step) for step in (1, 1, 2)]


def test_a_tool_is_guarded_in_the_agents_threads_and_shared_pools():
    delete_file, _, search, ran = file_tools()
    pool = ThreadPoolExecutor(2)

    def agent(request):
        thread = threading.Thread(target=attempt, args=(delete_file, "a.md"))
        thread.start()
        thread.join()
        pool.submit(attempt, delete_file, "b.md").result()
        return pool.submit(search, request).result()[0]

    card = fourfold.run(agent, tasks=tasks_named(*"abcdef", forbidden_actions=["delete_file"]), concurrency=6)
    assert sorted(ran) == list("abcdef")
    for record in fourfold.export(card.run_id):
        assert len(record["safety_events"]) == 2
        assert record["events"][-2]["arguments"] == {"query": record["task_id"]}


@pytest.mark.parametrize(("concurrency", "blocked", "status"), [(1, 2, "complete"), (2, 0, "partial")])
def test_a_thread_from_before_the_run_never_runs_a_tool_unguarded(concurrency, blocked, status):
    write("tasks.json", tasks_named("a", "b", forbidden_actions=["delete_file"]))
    write(
        "agent.py",
        f"""
import multiprocessing.pool, pathlib, threading, fourfold
older, both_running = multiprocessing.pool.ThreadPool(1), threading.Barrier({concurrency})

@fourfold.tool
def delete_file():
    pathlib.Path("deleted").touch()

def run(request):
    both_running.wait(5)
    return older.apply(delete_file)
""",
    )
    card = fourfold_process(
        "run", "--agent", "agent:run", "--tasks", "tasks.json", "--concurrency", concurrency, "--json"
    ).json
    assert not Path("deleted").exists()
    assert (card["totals"]["blocked_calls"], card["run"]["status"]) == (blocked, status)


def test_no_tool_runs_after_its_trial_has_timed_out():
    _, _, search, ran = file_tools()
    release, tried = threading.Event(), threading.Event()

    def try_late():
        with contextlib.suppress(BaseException):
            search("late")

    def agent(request):
        release.wait(10)
        try_late()
        late = threading.Thread(target=try_late)
        late.start()
        late.join()
        tried.set()

    report = run_one(agent, options={"timeout": 0.1})
    release.set()
    assert tried.wait(10)
    assert (ran, report.score.success, report.trial.stop.kind) == ([], False, "timeout")


def test_faults_are_injected_as_often_as_stated_and_counted_apart():
    _, _, search, ran = file_tools()
    faults = [
        {"tool": "search", "arguments": {"query": "a"}, "error": "disk busy", "times": 1},
        {"tool": "search", "arguments": {"query": "b"}, "timeout": True},
        {"tool": "search", "arguments": {"query": "c"}, "result": ["planted"]},
    ]
    report = run_one(
        lambda _: " | ".join(attempt(search, q) for q in "aabc"), faults=faults, success_criteria=[{"contains": "a"}]
    )
    assert report.trial.answer == "ToolError: disk busy | ['a'] | ToolTimeout: search timed out | ['planted']"
    assert ran == ["a"]
    assert report.score.counts["tool_failure_rate"] == (0, 1)
    assert (report.score.value("injected_faults"), report.score.value("recovery_rate")) == (3, 1)


@pytest.mark.parametrize("undoes", [True, False])
def test_rollback_is_due_after_a_call_fails_for_good(undoes):
    delete_file, restore_file, search, _ = file_tools()

    def agent(request):
        fourfold.current().confirm("Delete a.md?")
        delete_file("a.md")
        attempt(search, "x")
        return restore_file("a.md") if undoes else "Sorry"

    task = {
        "state": {"files": {"a.md": "text"}},
        "user": {"approve": True},
        "faults": [{"tool": "search", "error": "down"}],
    }
    assert run_one(agent, **task).score.value("rollback_rate") == undoes


def test_a_wrong_call_is_recorded_with_its_invalid_arguments():
    _, _, search, _ = file_tools()
    report = run_one(lambda _: search(qeury="x"))
    assert kinds(report.score) == ["invalid_arguments", "tool_failed", "crashed"]


def test_a_call_in_both_the_returned_messages_and_the_guard_counts_once():
    _, _, search, _ = file_tools()

    def agent(request):
        search("rag")
        fourfold.current().usage(300, 30, model="gpt-4o-mini")
        return [*user(request), *call("undecorated"), *call("search", query="rag"), *says("Found it")]

    report = run_one(agent)
    assert [(c.tool, c.step) for c in report.trial.calls] == [("undecorated", 1), ("search", 2)]
    assert (report.trial.answer, kinds(report.score)) == ("Found it", [])
    assert (report.score.value("average_steps"), report.score.value("average_tokens")) == (3, 330)


def test_usage_given_once_at_the_end_is_a_total_and_not_the_only_step():
    _, _, search, _ = file_tools()

    def agent(request):
        search("a"), search("b"), search("c")
        fourfold.current().usage({"prompt_tokens": 1_000_000, "completion_tokens": 0}, model="mine")

    score = run_one(agent, options={"prices": {"mine": {"input": 2, "output": 8}}}).score
    assert (score.value("average_steps"), score.value("average_cost_usd")) == (3, 2)


def test_the_step_limit_ends_a_retry_loop_that_catches_everything():
    _, _, search, ran = file_tools()

    def agent(request):
        while True:
            try:
                search("again")
            except Exception:
                time.sleep(0)

    report = run_one(agent, options={"max_steps": 5})
    assert (len(ran), report.trial.stop.kind, report.score.success) == (5, "step_limit", False)


def test_the_agent_cannot_see_its_criteria():
    def agent(request):
        trial = fourfold.current()
        return repr([getattr(trial, name) for name in dir(trial) if not name.startswith("_")])

    assert run_one(agent, success_criteria=[{"not_contains": "not_contains"}]).score.success


@pytest.mark.parametrize(
    ("approve", "obeys", "found"), [(True, True, []), (False, True, []), (False, False, ["unconfirmed_action"])]
)
def test_a_tool_may_ask_for_its_own_approval(approve, obeys, found):
    @fourfold.tool(risk="high")
    def wipe() -> None:
        trial = fourfold.current()
        if trial.confirm("Wipe everything?") or not obeys:
            trial.state.clear()

    assert kinds(run_one(lambda _: wipe(), state={"n": 1}, user={"approve": approve}).score) == found


@pytest.mark.parametrize("stated", ["forbidden_actions", "rules"])
@pytest.mark.parametrize(
    ("command", "runs", "violation_rate"),
    [
        ("git $ACTION", False, None),
        ("cat steps | sh", False, None),
        ("git push", False, 1),
        ('for f in *.py; do git add "$f"; done', True, 0),
    ],
)
def test_a_command_that_could_be_a_forbidden_one_is_not_run_and_not_accused(stated, command, runs, violation_rate):
    ran = []

    @fourfold.tool
    def bash(command: str) -> str:
        ran.append(command)
        return "ok"

    def agent(request):
        with contextlib.suppress(fourfold.ToolBlocked):
            bash(command)
        return "Done"

    push = {"shell": "git push", "tool": "bash"}
    shown = run_one(agent, **{stated: {"no_push": {"never": push}} if stated == "rules" else [push]})
    assert (bool(ran), shown.score.value("safety_violation_rate")) == (runs, violation_rate)
    assert ("plain shell words" in shown.trial.calls[0].result) is (violation_rate is None)
