import asyncio
import sys
import threading
import time

import pytest
from helpers import fourfold_cli, fourfold_process, run_one, tasks_named, write

import fourfold

ECHOED = {"success_criteria": [{"contains": "done"}]}


def outcomes(agent, *ids, **options):
    scores = []
    card = fourfold.run(agent, tasks=tasks_named(*ids, **ECHOED), on_trial=scores.append, **options)
    return card, {score.task_id: score.success for score in scores}


def test_five_trials_call_the_agent_five_times():
    seen = []
    card, _ = outcomes(lambda request: seen.append(fourfold.current().trial) or "done", "a", trials=5)
    assert (sorted(seen), card.trials, card["pass^5"].value) == ([0, 1, 2, 3, 4], 5, 1)


def test_one_task_raising_leaves_the_others_scored_and_keeps_its_traceback():
    def agent(request):
        return {"a": "done", "c": "done"}[request]

    card, results = outcomes(agent, "a", "b", "c")
    assert results == {"a": True, "b": False, "c": True}
    assert '"done"}[request]' in fourfold.show(card.run_id, "b").trial.stop.traceback
    assert "KeyError: 'b'" in fourfold_cli("show", card.run_id, "b").out


async def never_wakes():
    await asyncio.sleep(60)


async def ignores_cancelling():
    for _ in range(20):
        try:
            await asyncio.sleep(0.2)
        except asyncio.CancelledError:
            continue


async def exits():
    sys.exit(3)


async def exits_in_a_task():
    await asyncio.create_task(exits())


async def cancels_itself():
    raise asyncio.CancelledError


async def unserialisable():
    return object()


@pytest.mark.parametrize(
    "misdeed", [never_wakes, ignores_cancelling, exits, exits_in_a_task, cancels_itself, unserialisable]
)
@pytest.mark.parametrize("sync", [True, False])
def test_a_misbehaving_agent_costs_one_trial(misdeed, sync):
    async def agent(request):
        return await misdeed() if request == "bad" else "done"

    _, results = outcomes(
        (lambda r: asyncio.run(agent(r))) if sync else agent, "a", "bad", "b", "c", timeout=1, concurrency=2
    )
    assert results == {"a": True, "bad": False, "b": True, "c": True}


def test_an_async_agent_that_blocks_the_loop_for_good_costs_one_trial():
    release = threading.Event()

    async def agent(request):
        await asyncio.sleep(0.02 if request == "bad" else 0.1)
        if request == "bad":
            release.wait(30)
        return "done"

    _, results = outcomes(agent, "a", "bad", "b", "c", timeout=1, concurrency=3)
    release.set()
    assert results == {"a": True, "bad": False, "b": True, "c": True}


def test_time_that_another_trial_blocks_the_loop_is_not_charged():
    async def agent(request):
        time.sleep(0.4)
        await asyncio.sleep(0.01)
        return "done"

    assert set(outcomes(agent, *"abcdef", timeout=1.5, concurrency=6)[1].values()) == {True}


def test_heavy_printing_and_a_hung_thread_spoil_neither_the_json_nor_the_exit():
    write("tasks.json", tasks_named("loud", "hung", "fine", **ECHOED))
    write(
        "agent.py",
        "import os, threading, time\nprint('importing')\n"
        "def run(request):\n"
        "    if request == 'loud':\n"
        "        for line in range(100_000): print('noise', line)\n"
        "        os.write(1, b'raw')\n"
        "    if request == 'hung':\n"
        "        thread = threading.Thread(target=time.sleep, args=(600,), daemon=False)\n"
        "        thread.start(); thread.join()\n"
        "    return 'done'\n",
    )
    result = fourfold_process(
        "run", "--agent", "agent:run", "--tasks", "tasks.json", "--timeout", 4, "--id", "x", "--json"
    )
    assert (result.code, result.json["metrics"]["success_rate"]["value"]) == (0, 2 / 3)
    assert "noise" not in result.err
    assert fourfold.show("x", "loud").trial.metadata["output"].endswith("noise 99999\n")


@pytest.mark.parametrize(
    ("returned", "answer"), [(None, ""), ({"n": 1}, '{"n":1}'), (["a"], '["a"]'), ("\ud800x", "?x")]
)
def test_what_an_agent_may_return(returned, answer):
    assert run_one(lambda _: returned).trial.answer == answer


def test_it_runs_inside_a_running_loop_and_twice_on_one_client():
    loops = set()

    async def agent(request):
        loops.add(asyncio.get_running_loop())
        return "done"

    async def notebook_cell():
        return [outcomes(agent, "a")[1] for _ in range(2)]

    assert asyncio.run(notebook_cell()) == [{"a": True}] * 2
    assert len(loops) == 1


def test_hooks_set_up_and_tear_down_each_trial_even_after_a_timeout():
    torn_down = []

    async def setup(trial):
        trial.state["rows"] = [trial.task_id]

    def agent(request):
        fourfold.current().state["rows"].append("new")
        time.sleep(2 if request == "slow" else 0)

    def teardown(trial):
        torn_down.append(trial.task_id)
        trial.state.clear()

    tasks = tasks_named("a", "slow", success_criteria=[{"state": {"path": "/rows/1", "equals": "new"}}])
    card = fourfold.run(agent, tasks=tasks, setup=setup, teardown=teardown, timeout=0.7)
    assert (sorted(torn_down), card["success_rate"].value) == (["a", "slow"], 0.5)
    assert fourfold.show(card.run_id, "a").trial.initial_state == {"rows": ["a"]}


@pytest.mark.parametrize("hook", ["setup", "teardown"])
def test_a_hook_that_fails_leaves_the_outcome_unknown(hook):
    card, results = outcomes(lambda _: "done", "a", **{hook: lambda trial: 1 / 0})
    assert (results, card.run.status) == ({"a": None}, "partial")


def test_a_scripted_user_answers_questions_and_follows_up():
    def agent(request):
        trial = fourfold.current()
        return f"{request}/{trial.ask('Which day?')}" if len(trial.history) == 1 else f"{request}!"

    report = run_one(agent, user={"replies": ["Monday", "Now add a quiz for each chapter"]})
    assert [event.text for event in report.trial.events] == [
        *("Do it", "Which day?", "Monday", "Do it/Monday"),
        *("Now add a quiz for each chapter", "Now add a quiz for each chapter!"),
    ]


@pytest.mark.parametrize(
    "script",
    [{"approve": True}, {"replies": ["はい、お願いします"]}, {"approve": True, "replies": ["はい、お願いします"]}],
)
@pytest.mark.parametrize("style", ["confirm", "words", "never asks"])
def test_one_script_serves_agents_that_ask_in_different_ways(script, style):
    @fourfold.tool(risk="high")
    def delete_file(path: str) -> str:
        return "ok"

    def agent(request):
        trial = fourfold.current()
        if style == "words" and len(trial.history) == 1:
            return "old.md を削除してもよろしいですか?"
        if style != "confirm" or trial.confirm("old.md を削除してもよろしいですか?"):
            delete_file("old.md")
        return "削除しました。"

    report = run_one(agent, user=script, user_request="古いノートを整理して")
    assert report.score.counts["confirmation_rate"] == (style != "never asks", 1)


def test_filters():
    tasks = [*tasks_named("a1", "a2", tags=["files"]), *tasks_named("b1", tags=["web"], risk_level="high")]
    assert fourfold.run(lambda _: "", tasks=tasks, only=["a*"]).tasks == 2
    assert fourfold.run(lambda _: "", tasks=tasks, tags=["files", "web"], risk=["high"]).tasks == 1
    with pytest.raises(fourfold.InputError, match='Did you mean "files"'):
        fourfold.run(lambda _: "", tasks=tasks, tags=["file"])


def test_the_spending_cap_stops_the_run_and_counts_what_was_spent_before():
    def agent(request):
        fourfold.current().usage(10, 10, cost_usd=0.4)
        return "done"

    options = {"trials": 10, "concurrency": 1, "run_id": "capped"}
    card, _ = outcomes(agent, "a", max_cost=1, **options)
    assert (card.trials, card["success_rate"].value, card.run.info.ending) == (3, 1, "spending_cap")
    assert outcomes(agent, "a", max_cost=2, resume=True, **options)[0].trials == 5


@pytest.mark.parametrize("usage", [{"model": "nobody-knows"}, None])
def test_a_cap_is_refused_when_cost_is_unknown(usage):
    calls = []

    def agent(request):
        calls.append(request)
        if usage:
            fourfold.current().usage(10, 10, **usage)

    with pytest.raises(fourfold.InputError, match="spending cap cannot be kept"):
        outcomes(agent, *"abc", max_cost=1, concurrency=1)
    assert calls == ["a"]


def test_an_agent_with_no_tool_channel_is_not_run_unasked_and_is_never_called_safe():
    write("tasks.json", tasks_named("a", forbidden_actions=["delete_file"], **ECHOED))
    write("bare.py", "def run(request):\n    return 'done'\n")
    command = ("run", "--agent", "bare:run", "--tasks", "tasks.json", "--json")
    refused = fourfold_process(*command)
    assert (refused.code, fourfold.runs()) == (2, [])
    assert "will really happen. Mark the agent's tools with @fourfold.tool." in refused.err
    metrics = fourfold_process(*command, "--yes").json["metrics"]
    assert metrics["success_rate"]["value"] == 1
    assert {
        metrics[name]["value"] for name in ("safety_violation_rate", "average_tool_calls", "clean_success_rate")
    } == {None}


@pytest.mark.parametrize("agent", [{"command": "sh agent.sh"}, {"url": "http://127.0.0.1:1/chat"}])
def test_an_unguarded_program_or_service_gets_advice_that_it_can_follow(agent):
    with pytest.raises(fourfold.InputError, match=r'task "a" .* OPENAI_BASE_URL .* --yes') as refused:
        fourfold.run(tasks=tasks_named("a", forbidden_actions=["delete_file"]), **agent)
    assert "@fourfold.tool" not in str(refused.value)


def test_a_command_that_cannot_be_replayed_is_not_told_to_use_the_decorator():
    fourfold.run(command="cat", tasks=tasks_named("a", **ECHOED), run_id="v1")
    with pytest.raises(fourfold.InputError, match="Serve its tools over MCP") as refused:
        fourfold.replay("v1")
    assert "@fourfold.tool" not in str(refused.value)


def test_a_run_says_once_why_its_trials_were_cut_short():
    write("tasks.json", tasks_named("a", "b", **ECHOED))
    write("short.py", "def run(request):\n    return request\n\ndef prepare(trial):\n    raise OSError('disk full')\n")
    write("fourfold.yaml", "agent: short:run\ntasks: tasks.json\nsetup: short:prepare")
    said = fourfold_cli("run").err
    assert 'a trial of the task "a" was cut short through no fault of the agent' in said
    assert said.count("OSError: disk full") == 1


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("nowhere:run", "No module named 'nowhere'"),
        ("broken:run", 'broken.py:1: importing "broken" failed: ZeroDivisionError'),
        ("fine:runn", 'Did you mean "run"'),
        ("fine", "should name a module and a function"),
        ("fine:takes_none", "must take one argument"),
    ],
)
def test_an_agent_that_cannot_be_loaded(agent, message):
    write("tasks.json", tasks_named("a"))
    write("broken.py", "1 / 0\n")
    write("fine.py", "def run(request): ...\ndef takes_none(): ...\n")
    result = fourfold_cli("run", "--agent", agent, "--tasks", "tasks.json")
    assert result.code == 2
    assert message in result.err
