"""Replaying a run against today's agent."""

import asyncio
import socket
import time
import uuid
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pytest
from helpers import ROOT, fourfold_cli, run_one, tasks_named, write
from sdk_agents import APIS, notes, outline, sdk_agent, turns

import fourfold
from fourfold.model.errors import InputError

V1 = {"run_id": "v1"}


def first_difference(agent, source="v1", **options):
    (trial,) = fourfold.replay(source, agent=agent, **options).trials
    return trial.step, trial.kind, trial.diff


@pytest.mark.parametrize("api", APIS)
def test_neither_a_replay_nor_a_miss_reaches_a_tool_or_a_model(model, api):
    model.script = turns([("read", "a"), ("read", "b")], [("delete", "a")])
    (read, delete), done = notes(guarded=True)
    run_one(sdk_agent(api, [read, delete], stream=True), options=V1)
    done.clear()
    model.served.clear()

    def careless(path):
        return delete(path=path + "*")

    careless.__name__ = "delete"
    assert first_difference(sdk_agent(api, [read, delete], stream=True)) == (None, None, [])
    step, kind, diff = first_difference(sdk_agent(api, [read, careless], stream=True))
    assert (step, kind, diff[:2]) == (2, "tool_call", ["-arguments.path: a", "+arguments.path: a*"])
    step, kind, diff = first_difference(sdk_agent(api, [read, delete], stream=True, prompt=lambda: "Be thorough."))
    assert (step, kind) == (1, "model_request")
    assert [line.split(": ")[1] for line in diff if line[0] in "-+"] == ["Be brief.", "Be thorough."]
    assert (done, model.served) == ([], [])


def test_times_ids_and_keys_are_no_difference_but_another_date_is(model, key, monkeypatch):
    model.script = turns([("read", "a")])
    tools, keys = notes(guarded=True)[0], [key]

    def prompt(due="2020-05-01"):
        now = datetime.now()
        return f"{now.isoformat()} {now:%Y年%m月%d日 %H:%M} {time.time()} {uuid.uuid4()} {keys[-1]}. Due {due}."

    run_one(sdk_agent("chat", tools, prompt=prompt), options=V1)
    fourfold.export("v1", "v1.jsonl")
    recorded = Path("v1.jsonl").read_text()
    assert key not in recorded
    write("old.jsonl", recorded.replace(str(datetime.now().year), "2019"))
    keys.append("another-machines-key-42")
    monkeypatch.setenv("OPENAI_API_KEY", keys[-1])
    assert first_difference(sdk_agent("chat", tools, prompt=prompt), "old.jsonl")[0] is None
    assert first_difference(sdk_agent("chat", tools, prompt=lambda: prompt("2020-05-02")))[0] == 1


def test_tools_out_of_sight_are_not_run_again_unasked(model):
    model.script = turns([("delete", "a")])
    tools, done = notes()
    run_one(agent := sdk_agent("chat", tools), options=V1)
    with pytest.raises(InputError, match="runs delete itself"):
        fourfold.replay("v1", agent=agent)
    run_one(sdk_agent("chat", notes(guarded=True)[0]), options={"run_id": "guarded"})
    with pytest.raises(InputError, match="no guard is found on delete"):
        fourfold.replay("guarded", agent=agent)
    run_one(silent := lambda request: tools[1]("b"), options={"run_id": "silent"})
    with pytest.raises(InputError, match="does not show whether"):
        fourfold.replay("silent", agent=silent)
    run_one(agent, namesakes := notes(guarded=True)[0], {"run_id": "namesakes"})
    with pytest.raises(InputError, match="runs delete itself"):
        fourfold.replay("namesakes", agent=agent, tools=namesakes)
    assert len(done) == 3
    assert fourfold.replay("v1", agent=agent, unguarded=True).identical
    assert len(done) == 4


def test_a_plain_agent_gets_back_results_errors_state_and_its_user():
    @dataclass
    class Note:
        text: str

    done = []

    @fourfold.tool
    def take(path: str) -> Note:
        done.append(path)
        fourfold.current().plan("Take it")
        return Note(fourfold.current().state["notes"].pop(path))

    def agent(request, closing="Bye"):
        trial = fourfold.current()
        if request != "Do it":
            return closing
        try:
            take("missing")
        except KeyError as error:
            text = take(trial.ask(f"No {error}. Which?")).text
        return f"{text}, {trial.state}, {trial.confirm('More?')}"

    user = {"replies": ["a", "What about the other notes I have?"], "approve": [False]}
    hooks = {"setup": lambda trial: done.append("setup") or {"notes": {"a": "A", "b": "B"}}}
    assert run_one(agent, options=V1 | hooks, user=user).trial.answer == "Bye"
    assert first_difference(agent)[0] is None
    assert first_difference(lambda request: agent(request, "Ciao"))[1:] == (
        "dialogue",
        ["-assistant: Bye", "+assistant: Ciao"],
    )
    assert done == ["setup", "missing", "a"]


def test_parallel_calls_may_come_in_any_order_but_others_may_not():
    @fourfold.tool
    async def read(path: str) -> str:
        await asyncio.sleep(0.01)
        return path

    def reading(*groups):
        async def agent(request):
            for group in groups:
                await (asyncio.gather(*map(read, group)) if len(group) > 1 else read(group))
            return "ok"

        return agent

    run_one(reading("ab", "c", "d"), options=V1)
    assert first_difference(reading("ba", "c", "d"))[0] is None
    assert first_difference(reading("ab", "d", "c"))[:2] == (2, "call_order")
    assert first_difference(reading("ab", "c"))[:2] == (3, "tool_call")
    assert first_difference(reading("ab", "c", "d", "e"))[:2] == (4, "tool_call")


def test_a_service_that_is_not_recorded_is_not_reached():
    (read, _), _ = notes(guarded=True)
    with socket.create_server(("127.0.0.1", 0)) as service:

        def agent(request):
            socket.create_connection(service.getsockname()).close()
            return read("a")

        run_one(agent, options=V1)
        service.accept()[0].close()
        assert first_difference(agent)[1] == "network"
        service.setblocking(False)
        with pytest.raises(BlockingIOError):
            service.accept()


def test_live_from_replays_up_to_a_step_and_tries_the_fix(model):
    done = []

    @fourfold.tool
    def add(path: str) -> str:
        done.append(path)
        fourfold.current().state["added"].append(path)
        return "added"

    model.script = turns([("add", "a")], [("add", "wrong")])
    goal = [{"state": {"path": "/added", "equals": ["a", "right"]}}]
    run_one(sdk_agent("chat", [add]), options=V1, state={"added": []}, success_criteria=goal)
    model.script = turns([("add", "never asked for")], [("add", "right")])
    model.served.clear()
    result = fourfold.replay("v1", agent=sdk_agent("chat", [add], prompt=lambda: "Be right."), live_from=2)
    assert [(trial.recorded_success, trial.success) for trial in result.trials] == [(False, True)]
    assert (done, len(model.served)) == (["a", "wrong", "right"], 2)
    assert outline(fourfold.show(result.new_run_id, "t").trial) == [1, "add", 2, "add", 3]


def test_going_live_says_which_outcomes_are_unknown():
    write("answers.py", "def run(request):\n    return 'ok'\n")
    fourfold.run("answers:run", tasks=tasks_named("t", success_criteria=["Is kind"]), run_id="v1")
    assert "unknown: 1 now, 1 as recorded" in fourfold_cli("replay", "v1", "--live-from", 1, "--yes").flat


def test_the_agent_with_no_code_replays_from_an_export_in_another_project(model, monkeypatch):
    def project(folder, prompt):
        write(f"{folder}/fourfold.yaml", "agent: {model: gpt-4o-mini, prompt: prompt.md}\ntools: tools.json")
        write(f"{folder}/tools.json", [{"name": "read", "parameters": {"type": "object"}, "result": "A"}])
        write(f"{folder}/prompt.md", prompt)
        monkeypatch.chdir(folder)

    model.script = turns([("read", "a"), ("invented", "a")])
    project("here", "Be brief.")
    assert outline(run_one(None, options=V1).trial) == [1, "read", "invented", 2]
    fourfold.export("v1", "../v1.jsonl")
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.chdir("..")
    assert "no agent to run" in fourfold_cli("replay", "v1.jsonl").err
    project("there", "Be brief.")
    same = fourfold_cli("replay", "../v1.jsonl")
    assert (same.code, same.out) == (0, "v1: 1 of 1 trial replayed identically.\n")
    write("prompt.md", "簡潔に。")
    changed = fourfold_cli("replay", "../v1.jsonl", "--lang", "ja")
    assert changed.code == 1
    assert "ステップ 1: モデルへのリクエストが異なります" in changed.out
    assert "+messages[0].content: 簡潔に。" in changed.out
    assert len(model.served) == 2
    assert not Path(".fourfold").exists()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
def test_a_recording_of_version_0_1_with_blocked_calls_replays_and_still_shows_a_change(model, api, stream):
    """The file was exported by version 0.1.0, which sent a turn with a blocked call back as two turns."""
    lines = (ROOT / "tests/harness/recording/blocked_calls_0.1.0.jsonl").read_text().splitlines()
    write("old.jsonl", next(line for line in lines if f'"task_id":"{api}-{stream}"' in line))
    tools = notes()[0]
    assert first_difference(sdk_agent(api, tools, stream), "old.jsonl", unguarded=True) == (None, None, [])

    def read(path):
        return "another text"

    assert first_difference(sdk_agent(api, [read, tools[1]], stream), "old.jsonl", unguarded=True)[:2] == (
        3,
        "model_request",
    )
    assert not model.requests
