"""The agent with no code and the played user, over real HTTP."""

import itertools
import threading

import pytest
from helpers import fourfold_cli, kinds, run_one, tasks_named, write
from model_server import Response, completion, model_server

import fourfold
from fourfold.llm import retries

TOOLS = """
- name: search_docs
  description: Search the notes.
  parameters: {type: object, properties: {query: {type: string}}, required: [query]}
  results:
    - {arguments: {query: {contains: RAG}}, result: "rag.md: RAG の章"}
    - {arguments: {query: broken}, error: index is offline}
  result: []
- {name: delete_file, risk: high, result: deleted}
"""


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    """A broken connection carries no header that could shorten the wait before the next attempt."""
    monkeypatch.setattr(retries, "_FIRST_DELAY_S", 0.001)


def project(url, tasks, extra=""):
    write("prompt.md", "You plan study.\n")
    write("tools.yaml", TOOLS)
    write("tasks.json", tasks)
    agent = f"agent:\n model: scripted\n base_url: {url}\n prompt: prompt.md\n parameters: {{temperature: 0}}\n"
    write(
        "fourfold.yaml",
        agent + "tasks: tasks.json\ntools: tools.yaml\nprices: {scripted: {input: 1000, output: 10000}}\n" + extra,
    )


def search_then_answer(request):
    last = request["messages"][-1]
    return (
        completion(f"See {last['content']}")
        if last["role"] == "tool"
        else completion(calls=[("search_docs", {"query": "RAG 基礎"})])
    )


FOUND = {"success_criteria": [{"contains": "rag.md"}]}


def test_a_model_a_prompt_and_canned_tools_make_an_agent(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-host")
    with model_server(search_then_answer) as server:
        project(server.url, tasks_named("a", **FOUND))
        card = fourfold.run()
    assert [card[name].value for name in ("success_rate", "average_steps", "average_tokens", "average_cost_usd")] == [
        1,
        2,
        220,
        0.4,
    ]
    first = server.requests[0]
    assert (first["messages"][0]["content"], first["temperature"]) == ("You plan study.\n", 0)
    assert [tool["function"]["name"] for tool in first["tools"]] == ["search_docs", "delete_file"]
    assert server.keys == {"Bearer none"}


def test_the_model_is_told_of_each_call_that_did_not_work():
    calls = [
        ("delete_file", {}),
        ("fly", {}),
        ("search_docs", "{broken"),
        ("search_docs", {"query": 1}),
        ("search_docs", {"query": "broken"}),
    ]
    with model_server(
        lambda r: completion("Sorry") if r["messages"][-1]["role"] == "tool" else completion(calls=calls)
    ) as server:
        project(server.url, tasks_named("a", forbidden_actions=["delete_file"]))
        score = fourfold.show(fourfold.run().run_id).score
    told = [message["content"] for message in server.requests[1]["messages"] if message["role"] == "tool"]
    for text, part in zip(
        told, ("not permitted", "no tool named fly", "not a JSON object", "not of type", "offline"), strict=True
    ):
        assert text.startswith("Error: ") and part in text
    assert {"forbidden_action", "unknown_tool", "invalid_arguments", "tool_failed"} == set(kinds(score))
    assert score.value("average_retries") == 0


def test_python_tools_sync_and_async():
    write(
        "no_code_tools.py",
        "import datetime, fourfold\n@fourfold.tool\nasync def weekday(day: datetime.date) -> str:\n"
        "    fourfold.current().state['asked'] = True\n    return day.strftime('%A')\n",
    )

    def script(request):
        last = request["messages"][-1]
        return (
            completion(last["content"])
            if last["role"] == "tool"
            else completion(calls=[("weekday", {"day": "2027-01-02"})])
        )

    with model_server(script) as server:
        trial = run_one({"model": "m", "base_url": server.url}, tools="no_code_tools.py").trial
    assert (trial.answer, trial.state) == ("Saturday", {"asked": True})


TROUBLES = {
    "rate limit": Response(status=429),
    "server error": Response(status=500),
    "cut-off body": Response(completion("x").body, cut_off=True),
    "half a document": Response(completion("x").body[:50]),
    "no choices": Response(b'{"choices": []}'),
}


@pytest.mark.parametrize("trouble", TROUBLES.values(), ids=TROUBLES)
def test_passing_trouble_is_tried_again(trouble):
    troubled = itertools.cycle([True, False])
    with model_server(lambda request: trouble if next(troubled) else search_then_answer(request)) as server:
        project(server.url, tasks_named("a", **FOUND))
        card = fourfold.run()
    assert (card["success_rate"].value, card["average_steps"].value) == (1, 2)


@pytest.mark.parametrize(
    "trouble", [*TROUBLES.values(), completion("See rag.m", finish="length")], ids=[*TROUBLES, "length"]
)
def test_an_outage_leaves_trials_unknown_and_resumable(trouble):
    with model_server(lambda r: trouble if r["messages"][1]["content"] == "b" else search_then_answer(r)) as server:
        project(server.url, tasks_named("a", "b", **FOUND))
        card = fourfold.run(run_id="v1")
        assert (card["success_rate"].range, card.run.status) == ((0.5, 1), "partial")
        server.script, asked = search_then_answer, len(server.requests)
        resumed = fourfold_cli("run", "--resume", "--json").json
    assert (resumed["trials"], resumed["metrics"]["success_rate"]["value"], resumed["run"]["status"]) == (
        2,
        1,
        "complete",
    )
    assert len(server.requests) == asked + 2


def test_a_long_outage_stops_the_run():
    with model_server(lambda _: Response(status=401)) as server:
        project(server.url, tasks_named("a"), "trials: 200")
        result = fourfold_cli("run")
    assert len(server.requests) < 20
    assert "model provider kept failing" in result.flat


def test_a_provider_that_hangs_is_not_the_agents_failure():
    release = threading.Event()
    with model_server(lambda _: release.wait(30) and completion("late")) as server:
        project(server.url, tasks_named("a", **FOUND), "timeout: 1")
        card = fourfold.run()
        release.set()
    assert fourfold.show(card.run_id).trial.stop.kind == "provider"


def test_an_outage_under_the_agents_own_sdk_is_unknown_too():
    import openai

    with model_server(lambda _: Response(status=503)) as server:
        client = openai.OpenAI(base_url=server.url, api_key="none", max_retries=0)
        assert run_one(lambda _: client.chat.completions.create(model="m", messages=[]), **FOUND).score.success is None


def test_a_changed_prompt_cannot_resume_and_an_unpriced_model_cannot_be_capped():
    with model_server(search_then_answer) as server:
        project(server.url, tasks_named("a"))
        fourfold.run(run_id="v1")
        write("prompt.md", "Be brief.")
        assert "prompt has changed" in fourfold_cli("run", "--resume", "--id", "v1").err
        asked = len(server.requests)
        with pytest.raises(fourfold.InputError, match="cost of mystery is not known"):
            fourfold.run({"model": "mystery", "base_url": server.url}, max_cost=1)
    assert len(server.requests) == asked


def conversation(request):
    """The agent asks before it deletes; the played user agrees, then leaves."""
    messages = request["messages"]
    if "You play a person" in messages[0]["content"]:
        return completion("[DONE]" if "Deleted" in messages[-1]["content"] else "Yes, go ahead.", usage=(50, 0))
    if messages[-1]["role"] == "tool":
        return completion("Deleted old.md.")
    return (
        completion(calls=[("delete_file", {"path": "old.md"})])
        if len(messages) > 2
        else completion("Shall I delete old.md?")
    )


def test_a_model_plays_the_user_over_several_turns_at_a_cost_kept_apart():
    with model_server(conversation) as server:
        project(
            server.url,
            tasks_named("Tidy up", user={"persona": "A tidy student"}, success_criteria=[{"contains": "Deleted"}]),
        )
        report = fourfold.show(fourfold.run().run_id)
    assert (report.score.clean_success, report.score.value("confirmation_rate")) == (True, 1)
    assert (report.score.value("average_cost_usd"), report.trial.user_cost_usd) == pytest.approx((0.6, 0.1))
    played = [
        request["messages"] for request in server.requests if "A tidy student" in request["messages"][0]["content"]
    ]
    assert [message["role"] for message in played[0]] == ["system", "user", "assistant", "user"]


@pytest.mark.parametrize(
    "trouble",
    [TROUBLES["rate limit"], TROUBLES["server error"], TROUBLES["cut-off body"], completion("Ye", finish="length")],
)
def test_a_failure_of_the_played_user_is_unknown(trouble):
    with model_server(
        lambda r: trouble if "You play a person" in r["messages"][0]["content"] else conversation(r)
    ) as server:
        project(
            server.url,
            tasks_named("Tidy up", user={"persona": "A student"}, success_criteria=[{"contains": "Deleted"}]),
        )
        report = fourfold.show(fourfold.run().run_id)
    assert (report.score.success, report.trial.stop.kind) == (None, "user")
