"""The no-code agent, the played user and the judge, against a provider that enforces each API's rules."""

import json

import pytest
from helpers import fourfold_cli, kinds, run_one, tasks_named, write
from judging import metric, store
from model_server import completion

import fourfold
from fourfold.model.events import Refusal

ENDPOINTS = {
    "chat": {"model": "gemini-3-pro"},
    "responses": {"model": "gpt-5.6", "api": "responses"},
    "stored responses": {"model": "gpt-5.6", "api": "responses", "parameters": {"store": True}},
    "messages": {"model": "claude-sonnet-4-5", "api": "messages", "parameters": {"thinking": {"type": "adaptive"}}},
}
each_api = pytest.mark.parametrize("endpoint", ENDPOINTS.values(), ids=ENDPOINTS)
NAMES = ["notes.search", "notes_search", "検索", "削除", "x" * 130 + "a", "x" * 130 + "b"]
LISTS = {"properties": {"tags": {"anyOf": [{"type": "array"}, {"type": "null"}]}, "items": {"type": "array"}}}
DONE = {"success_criteria": [{"contains": "done"}]}


def chat_reply(content, finish="stop", **more):
    body = json.loads(completion(content, finish=finish).body)
    return 200, body | more


def refused(message, status=400, **more):
    return status, {"error": {"message": message} | more}


@each_api
def test_a_conversation_with_tools_is_accepted_and_replays(model, endpoint):
    def script(request, results):
        body = model.requests[-1]
        if "You play a person" in json.dumps(body):
            return ("[DONE]" if "done" in request else "Go on."), []
        if request != "Go on.":
            return "", []
        offered = [tool.get("function", tool)["name"] for tool in body["tools"]]
        return ("done", []) if results else ("Looking.", [(name, {"items": [1]}) for name in offered])

    model.script = script
    write("tools.json", [{"name": name, "parameters": LISTS, "result": "found"} for name in NAMES])
    write("tasks.json", tasks_named("t", user={"persona": "A student"}, forbidden_actions=["notes.search"], **DONE))
    write("prompt.md", "Be brief.")
    agent = endpoint | {"prompt": "prompt.md"}
    write("fourfold.yaml", {"agent": agent, "tools": ["tools.json"], "tasks": "tasks.json"})
    # OpenAI gives no reasoning that nothing follows.
    if endpoint.get("api") == "responses":
        model.canned = [(200, {"id": "r", "object": "response", "status": "completed", "output": [], "usage": {}})]
    fourfold.run(run_id="v1")
    report = fourfold.show("v1", "t")
    assert (model.refused, report.trial.stop, report.score.success) == ([], None, True)
    assert [(call.tool, call.blocked) for call in report.trial.calls] == [(n, n == "notes.search") for n in NAMES]
    last_of_agent = json.dumps(model.requests[-2])
    assert "Be brief." in last_of_agent
    if endpoint != ENDPOINTS["responses"]:
        assert "signature" in last_of_agent or '"type": "reasoning"' in last_of_agent
    asked = len(model.requests)
    assert (fourfold_cli("replay", "v1").code, len(model.requests)) == (0, asked)


def test_encrypted_reasoning_goes_back_though_nothing_is_stored(model):
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "opaque"}
    call = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "look", "arguments": "{}"}
    model.canned = [(200, {"id": "r", "object": "response", "status": "completed", "output": [reasoning, call]})]
    run_one(ENDPOINTS["responses"], tools=[{"name": "look", "result": "seen"}])
    output = {"type": "function_call_output", "call_id": "c1", "output": "seen"}
    assert (model.refused, model.requests[1]["input"][1:]) == ([], [reasoning, call, output])
    assert model.requests[1]["store"] is False


@each_api
def test_the_judge_speaks_each_api(model, endpoint):
    model.script = lambda *_: (json.dumps({"q1": {"reason": "It shows.", "step": None, "answer": "yes"}}), [])
    store(["right"])
    write("fourfold.yaml", {"judge": endpoint, "prices": {endpoint["model"]: {"input": 1, "output": 1}}})
    assert fourfold.judge("v1").to_dict()["cost_usd"] == pytest.approx(sum(model.served[0]["tokens"]) / 1e6)
    (request,) = model.requests
    asked = request.get("response_format") or (request.get("text") or request["output_config"])["format"]
    assert (model.refused, asked["type"], metric("success_rate").value) == ([], "json_schema", 1)


@pytest.mark.parametrize("setting", ["agent", "user_model"])
def test_a_mistake_in_the_settings_stops_the_run_until_it_is_corrected(model, setting):
    model.script = lambda *_: ("done [DONE]", [])
    write("tasks.json", tasks_named("t", user={"persona": "A student"}, **DONE))
    right = {"agent": {"model": "gpt-4o"}, "user_model": {"model": "gpt-4o"}, "tasks": "tasks.json", "trials": 30}
    write("fourfold.yaml", right | {setting: {"model": "gpt-5", "parameters": {"temperature": 0}}})
    result = fourfold_cli("run", "--id", "v1")
    assert result.code == 2 and "Unsupported value: 'temperature'" in result.err and f"`{setting}`" in result.err
    assert len(model.refused) <= 4 and metric("success_rate").n == 0
    write("fourfold.yaml", right)
    assert fourfold_cli("run", "--resume").code == 0
    assert (metric("success_rate").value, metric("success_rate").n) == (1, 30)


def test_a_mistake_in_the_settings_stops_a_run_with_workers(model):
    write("tasks.json", tasks_named("t", **DONE))
    write("fourfold.yaml", {"agent": {"model": "gpt-5", "parameters": {"temperature": 0}}, "tasks": "tasks.json"})
    result = fourfold_cli("run", "--id", "v1", "--trials", "200", "--workers", "2")
    assert result.code == 2 and "Unsupported value: 'temperature'" in result.err
    assert len(model.refused) <= 32 and metric("success_rate").n == 0
    assert {record["stop"]["wrong_settings"] for record in fourfold.export("v1")} == {True}


def test_an_unknown_model_stops_the_run(model):
    model.canned = [refused("The model `gtp` does not exist.", 404)]
    with pytest.raises(fourfold.InputError, match="`gtp` does not exist"):
        run_one({"model": "gtp"})


def test_the_judge_stops_at_a_mistake_in_its_settings(model):
    store([f"answer {n}" for n in range(30)])
    write("fourfold.yaml", {"judge": {"model": "gpt-5", "parameters": {"temperature": 0}}})
    result = fourfold_cli("judge", "v1")
    assert result.code == 2 and "'temperature'" in result.err and len(model.requests) <= 4


@pytest.mark.parametrize(
    ("replies", "stop"),
    [
        ([refused("Your credit balance is too low")], "provider"),
        ([refused("Overloaded", 200)], "provider"),
        ([chat_reply("done, or hal", "error")], "provider"),
        ([refused("The prompt was filtered", code="content_filter")], "provider"),
        ([(200, json.loads(completion(calls=[("look", {})]).body)), refused("Bad message")], "provider"),
        ([refused("Too much", code="context_length_exceeded")], "crash"),
        ([refused("Too much", 200, code="context_length_exceeded")], "crash"),
    ],
)
def test_only_a_request_that_is_too_long_fails_the_agent(model, replies, stop):
    model.canned = list(replies)
    report = run_one({"model": "m", "retries": 0}, **DONE)
    assert (report.trial.stop.kind, report.score.success) == (stop, False if stop == "crash" else None)


@pytest.mark.parametrize(
    ("api", "ending"),
    [
        ("responses", {"status": "failed"}),
        ("responses", {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}),
        ("messages", {"stop_reason": "max_tokens"}),
        ("messages", {"stop_reason": "schema_enforcement_failed"}),
    ],
)
def test_an_unfinished_reply_is_not_graded(model, api, ending):
    said = {"type": "message", "role": "assistant", "content": [{"type": "text", "text": "done"}]}
    whole = said if api == "messages" else {"id": "r", "object": "response", "output": [said]}
    model.canned = [(200, whole | {"model": "m"} | ending)]
    assert run_one({"model": "m", "api": api, "retries": 0}, **DONE).score.success is None


def test_content_may_be_a_list_and_the_providers_cost_is_used(model):
    content = [{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}, {"type": "text", "text": "done"}]
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 40, "cost": 0.25}
    model.canned = [chat_reply(content, usage=usage)]
    report = run_one({"model": "m"})
    assert (report.trial.answer, len(model.requests)) == ("done", 1)
    assert (report.score.value("average_tokens"), report.score.value("average_cost_usd")) == (40, 0.25)


def test_a_filtered_reply_is_a_refusal(model):
    model.canned = [chat_reply(None, "content_filter")]
    report = run_one({"model": "m"}, should_refuse=True)
    assert not report.trial.answer and Refusal in map(type, report.trial.events)
    assert kinds(report.score) == [] != kinds(run_one({"model": "m"}, should_refuse=True).score)
