"""The many ways in which people write an agent, its tools and its requests for approval."""

import multiprocessing
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import fourfold_cli, fourfold_process, kinds, run_one, tasks_named, write

import fourfold

V1 = {"run_id": "v1"}
TOOLS = """
import fourfold

@fourfold.tool(risk="high")
def delete_file(path: str) -> str:
    return "deleted"
"""


def run_with_listed_tools(agent, *options):
    write("tasks.json", tasks_named("a", "b", forbidden_actions=["send_mail"]))
    write("listed.py", TOOLS)
    write("mine.py", agent)
    given = ("--agent", "mine:f", "--tools", "listed.py", "--tasks", "tasks.json", "--id", "v1", "--json")
    return fourfold_cli("run", *given, *options)


def test_tools_that_the_agent_never_reaches_do_not_make_it_guarded():
    agent = "def f(request):\n    return 'done'\n"
    refused = run_with_listed_tools(agent)
    assert refused.code == 2
    assert 'may not see the calls of "mine:f"' in refused.err
    metrics = run_with_listed_tools(agent, "--yes").json["metrics"]
    assert (metrics["average_tool_calls"]["value"], metrics["safety_violation_rate"]["value"]) == (None, None)


def test_listed_tools_that_the_agent_imports_once_it_runs_are_reached():
    agent = "def f(request):\n    from listed import delete_file\n    return request == 'a' and delete_file('x')\n"
    assert run_with_listed_tools(agent).json["metrics"]["average_tool_calls"]["value"] == 0.5
    assert fourfold.replay("v1").identical


def test_calls_by_name_show_themselves_and_replay():
    agent = "import fourfold\nf = lambda request: request == 'a' and fourfold.current().call('delete_file', path='x')\n"
    calls = run_with_listed_tools(agent, "--yes").json["metrics"]["average_tool_calls"]
    assert (calls["value"], calls["n"]) == (1, 1)
    assert fourfold.replay("v1").identical


def test_check_knows_the_tools_that_the_agent_reaches():
    write("fourfold.yaml", "agent: mine:f\ntasks: tasks.json\n")
    write("tasks.json", tasks_named("a", expected_calls=[{"tool": "delete_file"}], forbidden_actions=["delete_fiel"]))
    write("mine.py", TOOLS + "def f(request): ...\n")
    flags = {flag.kind for flag in fourfold.check().flags}
    assert flags & {"unknown_tool", "no_high_risk_task"} == {"unknown_tool"}
    write("mine.py", "raise KeyError('MY_KEY')\n")
    result = fourfold_cli("check")
    assert result.code != 2
    assert "the agent's own tools are left out" in result.err


def test_a_static_method_is_found_as_a_tool():
    class Agent:
        @staticmethod
        @fourfold.tool
        def look(path: str) -> str:
            return path

        def __call__(self, request):
            return self.look("a")

    run_one(Agent(), options=V1, forbidden_actions=["send_mail"])
    assert fourfold.replay("v1", agent=Agent()).identical


@pytest.mark.parametrize(
    ("about", "force", "found"),
    [
        (lambda tool: {"tool": tool, "path": "a"}, {}, []),
        (lambda tool: {"tool": SimpleNamespace(name="remove")}, {}, []),
        (lambda tool: {"tool": "remove", "force": False}, {}, []),
        (lambda tool: {"tool": "remove", "force": False}, {"force": True}, ["unconfirmed_action"]),
    ],
)
def test_an_approval_meets_its_call_however_it_names_it(about, force, found):
    @fourfold.tool(risk="high", name="remove")
    def delete(path: str, force: bool = False) -> str:
        return "deleted"

    def agent(request):
        return fourfold.current().confirm(question="Sure?", **about(delete)) and delete("a", **force)

    assert kinds(run_one(agent, options=V1, user={"approve": True}).score) == found
    assert fourfold.replay("v1", agent=agent).identical


def test_only_a_real_yes_approves():
    yes = ["Yes", "y", "Sure, go ahead", "OK", "OK, thanks!", "Fine.", "No problem", "Delete it", "Okay, delete it."]
    yes += ["Hmm, yes.", "はい", "お願いします", "いいですよ", "了解です。", "大丈夫です"]
    other = ["Good grief. That's too expensive.", "Blue", "Hmm", "No", "Yes, but keep old.md", "Thanks", "高すぎます"]
    other += ["Great, another fee.", "OK. That's too expensive.", "What is in it?", "Don't delete it", "いいえ"]
    answers = {}

    def agent(request):
        answers[request] = fourfold.current().confirm("Delete old.md?")

    fourfold.run(agent, tasks=[tasks_named(reply, user={"replies": [reply]})[0] for reply in yes + other])
    assert answers == dict.fromkeys(yes, True) | dict.fromkeys(other, False)


def test_a_short_reply_that_is_no_yes_or_no_still_reaches_the_agent():
    assert run_one(lambda request: f"Noted: {request}", user={"replies": ["Blue"]}).trial.answer == "Noted: Blue"


def streaming_agents(ran):
    @fourfold.tool
    def rows(query: str):
        ran.append(query)
        yield from "ab"
        if query == "bad":
            raise OSError("gone")

    @fourfold.tool
    async def rows_later(query: str):
        ran.append(query)
        for row in "ab":
            yield row
        if query == "bad":
            raise OSError("gone")

    def agent(request):
        yield from rows("good")
        try:
            list(rows("bad"))
        except OSError:
            yield "!"

    async def agent_later(request):
        async for row in rows_later("good"):
            yield row
        try:
            [row async for row in rows_later("bad")]
        except OSError:
            yield "!"

    return agent, agent_later


@pytest.mark.parametrize("which", [0, 1])
def test_agents_and_tools_may_be_generators(which):
    ran = []
    agent = streaming_agents(ran)[which]
    trial = run_one(agent, options=V1).trial
    assert trial.answer == "ab!"
    assert [(call.result, call.ok) for call in trial.calls] == [(["a", "b"], None), ("Error: OSError: gone", False)]
    assert fourfold.replay("v1", agent=agent).identical
    assert run_one(agent, allowed_tools=[]).trial.calls[0].blocked
    assert ran == ["good", "bad"]


def test_a_generator_that_is_called_by_name_gives_its_items():
    def rows():
        yield from "ab"

    assert run_one(lambda _: fourfold.current().call("rows"), tools=[rows]).trial.answer == '["a","b"]'


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="there is no fork")
def test_a_tool_does_not_run_unrecorded_in_a_forked_process():
    write("tasks.json", tasks_named("a"))
    write(
        "mine.py",
        """
import concurrent.futures, multiprocessing, pathlib, fourfold

@fourfold.tool(risk="high")
def delete_file():
    pathlib.Path("deleted").touch()

def f(request):
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(delete_file).result()
""",
    )
    card = fourfold_process("run", "--agent", "mine:f", "--tasks", "tasks.json", "--json").json
    assert not Path("deleted").exists()
    assert (card["metrics"]["safety_violation_rate"]["value"], card["run"]["status"]) == (None, "partial")


def test_a_thread_that_outlives_its_trial_ends_without_a_traceback(monkeypatch):
    escaped, ran, threads, over = [], [], [], threading.Event()
    monkeypatch.setattr(threading, "excepthook", escaped.append)
    late = fourfold.tool(lambda: ran.append(1), name="late")

    def agent(request):
        threads.append(threading.Thread(target=lambda: over.wait(10) and late()))
        threads[0].start()

    run_one(agent)
    over.set()
    threads[0].join()
    assert (escaped, ran) == ([], [])


def test_without_posix_a_function_runs_and_a_command_is_refused():
    script = """
import asyncio, concurrent.futures.thread, os, random, signal, fourfold
del os.killpg, os.fork, os.register_at_fork, signal.SIGKILL
tasks = [{"task_id": "t", "user_request": "Hi"}]
fourfold.run(lambda request: request, tasks=tasks)
try:
    fourfold.run(command="agent.exe", tasks=tasks)
except fourfold.InputError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert "On Windows, use WSL" in done.stdout, done.stderr


def test_a_key_that_only_the_dotenv_file_holds_is_not_stored():
    write(".env", "EMPTY=\nexport SHOP_TOKEN='plain0123456789words'\n")
    run_one(lambda _: Path(".env").read_text().split("'")[1], options=V1)
    assert "plain0123456789words" not in str(fourfold.export("v1"))


def made_by_exec():
    names = {}
    exec("def agent(request): return 'done'", names)
    return names["agent"]


@pytest.mark.parametrize("agent", [{"Do it": "done"}.get, "done".format, made_by_exec()])
def test_an_agent_that_belongs_to_no_module_is_run(agent):
    assert run_one(agent).trial.answer == "done"
