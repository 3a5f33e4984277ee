"""Model calls of an agent in this process, on each API, streamed or not."""

import json
import subprocess
import sys
import threading

import pytest
from helpers import run_one, write
from model_server import Response, completion, model_server
from sdk_agents import APIS, notes, outline, sdk_agent, turns

import fourfold
from fourfold.model.events import ModelCall

every_wire = pytest.mark.parametrize(("api", "stream"), [(api, stream) for api in APIS for stream in (False, True)])
ANYWAY = {"unguarded": True, "run_id": "v1"}


def tokens(trial):
    return [(e.usage.input_tokens, e.usage.output_tokens) for e in trial.events if type(e) is ModelCall]


@every_wire
@pytest.mark.parametrize("guarded", [False, True])
def test_calls_and_tokens_count_once(model, api, stream, guarded):
    model.script = turns([("read", "a"), ("read", "メモ")], [("delete", "a")])
    trial = run_one(sdk_agent(api, notes(guarded)[0], stream)).trial
    assert outline(trial) == [1, "read", "read", 2, "delete", 3]
    assert sorted(call.result for call in trial.calls) == ["deleted a", "text of a", "text of メモ"]
    assert {call.run_by for call in trial.calls} == {None if guarded else "agent"}
    assert tokens(trial) == [turn["tokens"] for turn in model.served]


@every_wire
def test_a_forbidden_call_never_reaches_the_agent_and_the_model_is_told(model, api, stream):
    model.script = turns([("delete", "a")], [("delete", "b"), ("read", "b")], [("read", "c")])
    tools, done = notes()
    agent = sdk_agent(api, tools, stream)
    trial = run_one(agent, options=ANYWAY, forbidden_actions=["delete"]).trial
    assert done == [("read", "b"), ("read", "c")]
    assert [call.blocked for call in trial.calls] == [True, True, False, False]
    assert trial.answer.count("delete was not run") == 2
    assert trial.answer.endswith("text of b / text of c")
    assert tokens(trial) == [turn["tokens"] for turn in model.served]
    model.served.clear()
    assert fourfold.replay("v1", agent=agent, unguarded=True).identical
    assert not model.served


def test_a_conversation_kept_by_the_provider_goes_on_from_the_reply_that_the_agent_got(model):
    import openai

    def agent(request):
        with openai.OpenAI().responses.stream(model="gpt-4o-mini", input=request) as events:
            first = events.get_final_response()
        return openai.OpenAI().responses.create(model="gpt-4o-mini", input="Next", previous_response_id=first.id).id

    model.script = lambda request, results: turns([("delete", "a")] * (request != "Next"))(request, results)
    trial = run_one(agent, options=ANYWAY, forbidden_actions=["delete"]).trial
    replies = [event.exchange.reply["id"] for event in trial.events if type(event) is ModelCall]
    assert model.served[2]["body"] == {"model": "gpt-4o-mini", "previous_response_id": replies[1]} | {
        "input": [{"role": "user", "content": "Next"}]
    }


def test_a_stream_that_the_agent_abandons_has_no_token_count(model):
    import anthropic

    def agent(request):
        said = [{"role": "user", "content": request}]
        with anthropic.Anthropic().messages.stream(model="claude-haiku-4-5", max_tokens=9, messages=said) as events:
            return next(events.text_stream)

    model.script = turns()
    trial = run_one(agent).trial
    assert (trial.answer, [event.usage for event in trial.events if type(event) is ModelCall]) == ("He", [None])


def test_a_fault_reaches_the_model_although_the_tool_is_not_guarded(model):
    model.script = turns([("read", "a")], [("read", "a")])
    tools, done = notes()
    faults = [{"tool": "read", "error": "disk busy", "times": 1}]
    trial = run_one(sdk_agent("chat", tools), options=ANYWAY, faults=faults).trial
    assert (trial.answer, done) == ("Error: disk busy / text of a", [("read", "a")])
    assert [call.injected for call in trial.calls] == [True, False]


@pytest.mark.parametrize("api", APIS)
def test_text_streams_through_before_the_reply_has_ended(model, api):
    arrived, waited = threading.Event(), []
    model.script = turns()
    model.after_event = lambda event: waited.append(arrived.wait(20)) if '"He"' in json.dumps(event) else None
    agent = sdk_agent(api, notes()[0], stream=True, heard=lambda text: text and arrived.set())
    assert run_one(agent, options=ANYWAY, forbidden_actions=["delete"]).trial.answer == "Hello"
    assert waited == [True]


def test_usage_and_messages_that_the_agent_also_reports_count_once(model):
    import openai

    model.script = turns([("read", "a")])

    def agent(request):
        said = [{"role": "user", "content": request}]
        while True:
            reply = openai.OpenAI().chat.completions.create(model="gpt-4o-mini", messages=said)
            fourfold.current().usage(reply.usage, model="gpt-4o-mini")
            said.append(reply.choices[0].message)
            if not said[-1].tool_calls:
                fourfold.current().usage(7, 3, model="another-provider")
                return said
            said.append({"role": "tool", "tool_call_id": said[-1].tool_calls[0].id, "content": "A"})

    trial = run_one(agent).trial
    assert tokens(trial) == [*(turn["tokens"] for turn in model.served), (7, 3)]
    assert [(call.tool, call.result) for call in trial.calls] == [("read", "A")]


def test_a_reported_cost_or_total_adds_no_call(model):
    model.script = turns([("read", "a")])
    inner = sdk_agent("chat", notes()[0])

    def agent(request):
        answer = inner(request)
        fourfold.current().usage(*model.served[0]["tokens"], cost_usd=0.5)
        fourfold.current().usage(*map(sum, zip(*(turn["tokens"] for turn in model.served), strict=True)))
        return answer

    assert [event.cost_usd for event in run_one(agent).trial.events if type(event) is ModelCall] == [0.5, None]


def test_a_last_call_whose_result_only_the_agent_tells_counts_once_in_later_turns(model):
    import openai

    model.script = lambda request, _: ("Hello", [("read", {"path": "a"})] * (request == "Do it"))
    said = []

    def agent(request):
        said.append({"role": "user", "content": request})
        said.append(openai.OpenAI().chat.completions.create(model="gpt-4o-mini", messages=said).choices[0].message)
        said.extend({"role": "tool", "tool_call_id": call.id, "content": "A"} for call in said[-1].tool_calls or ())
        return said

    trial = run_one(agent, user={"replies": ["What about the other notes I have?"]}).trial
    assert (outline(trial), trial.calls[0].result) == ([1, "read", 2], "A")


def test_the_simulated_user_is_not_taken_for_the_agent(model):
    model.script = turns()
    with model_server(lambda _: completion("[DONE]")) as played:
        options = {"user_model": {"model": "gpt-4o-mini", "base_url": played.url}}
        trial = run_one(sdk_agent("chat", []), options=options, user={"persona": "Busy"}).trial
    assert len(played.requests) == 1
    assert outline(trial) == [1]


def test_a_model_that_keeps_trying_is_stopped_at_the_step_limit(model):
    model.script = lambda *_: ("", [("delete", {"path": "a"})])
    trial = run_one(sdk_agent("chat", notes()[0]), options=ANYWAY | {"max_steps": 3}, allowed_tools=[]).trial
    assert (trial.stop.kind, len(model.served)) == ("step_limit", 3)


@pytest.mark.parametrize(("status", "stop", "steps"), [(400, "crash", [1]), (503, "provider", [])])
def test_errors_pass_through_and_only_the_agents_own_is_a_step(monkeypatch, status, stop, steps):
    agent = sdk_agent("chat", [])
    with model_server(lambda _: Response(status=status)) as failing:
        monkeypatch.setenv("OPENAI_BASE_URL", failing.url)
        trial = run_one(agent, options=ANYWAY).trial
    assert (trial.stop.kind, outline(trial)) == (stop, steps)
    assert "scripted failure" in trial.stop.message
    assert fourfold.replay("v1", agent=agent, unguarded=True).identical


def test_a_record_grows_in_step_with_the_conversation(model):
    sizes = []
    for steps in (10, 40):
        model.script = turns(*([("read", f"{n:02}" * 100)] for n in range(steps)))
        sizes.append(len(json.dumps(run_one(sdk_agent("responses", notes()[0])).to_dict())))
    assert sizes[1] < 4.2 * sizes[0]


def test_an_sdk_is_imported_only_by_the_agent_and_is_left_as_it_was(model):
    model.script = turns()
    program = """
import sys, fourfold
tasks = [{"task_id": "t", "user_request": "Hi"}]
fourfold.run(lambda request: "ok", tasks=tasks)
assert not sys.modules.keys() & {"openai", "httpx2", "starlette", "uvicorn"}
def agent(request):
    import httpx2, os
    body = {"model": "m", "messages": [{"role": "user", "content": request}]}
    return httpx2.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body).text
finders = list(sys.meta_path)
card = fourfold.run(agent, tasks=tasks)
assert fourfold.show(card.run_id, "t").trial.events[1].exchange.api == "chat"
assert sys.modules["httpx2"].Client.send.__module__.startswith("httpx2") and sys.meta_path == finders
"""
    subprocess.run([sys.executable, write("lazy.py", program)], check=True)
