"""Google ADK's sessions and ShareGPT's conversations."""

import json

import pytest
from google.genai import types
from helpers import write

import fourfold


def read_one(content):
    (record,) = fourfold.export(write("log.json", content))
    return record


def calls(record):
    return [(e["tool"], e.get("arguments"), e.get("result")) for e in record["events"] if e["type"] == "tool_call"]


def event(role, *parts, prompt=None, by_alias=False, **fields):
    """An event with its content and usage as Gemini's SDK writes them, nulls included."""
    content = types.Content(role=role, parts=parts).model_dump(mode="json", by_alias=by_alias)
    if prompt:
        usage = types.GenerateContentResponseUsageMetadata(prompt_token_count=prompt, candidates_token_count=10)
        fields["usageMetadata" if by_alias else "usage_metadata"] = usage.model_dump(by_alias=by_alias)
    return {"author": "shop", "invocationId" if by_alias else "invocation_id": "e", "content": content} | fields


def text(words):
    return types.Part(text=words)


def call(name, id="c", **arguments):
    return types.Part(function_call=types.FunctionCall(id=id, name=name, args=arguments))


def result(name, id="c", **response):
    return types.Part(function_response=types.FunctionResponse(id=id, name=name, response=response))


@pytest.mark.parametrize("by_alias", [False, True])
@pytest.mark.parametrize("is_bare", [False, True])
def test_a_streamed_session_counts_each_reply_once(by_alias, is_bare):
    events = [
        event("user", text("Where is order 7?"), by_alias=by_alias, author="user"),
        event("model", text("Let me"), by_alias=by_alias, partial=True),
        event("model", text("Let me look."), prompt=100, by_alias=by_alias),
        event("model", call("find", order=7), prompt=100, by_alias=by_alias),
        event("user", result("find", result="Osaka"), by_alias=by_alias),
        {"author": "shop", "actions": {"stateDelta": {"seen": True}}},
        event("model", text("In Osaka."), prompt=150, by_alias=by_alias),
    ]
    record = read_one(events if is_bare else {"id": "s", "state": {"task_id": 7}, "events": events})
    assert (record["steps"], record["usage"]["input_tokens"], record["usage"]["output_tokens"]) == (2, 250, 20)
    assert (calls(record), record["final_answer"]) == ([("find", {"order": 7}, "Osaka")], "In Osaka.")
    assert is_bare or record["task_id"] == "7"


def test_what_adk_writes_for_itself_is_no_call_and_no_step():
    waiting = {"requested_tool_confirmations": {"c": {}}}
    record = read_one(
        [
            event("model", call("refund", order=7), prompt=100),
            event("model", call("adk_request_confirmation", "d")),
            event("user", result("refund", error="This tool call requires confirmation."), actions=waiting),
            event("user", result("adk_request_confirmation", "d", confirmed=True), author="user"),
            event("user", result("refund", result="Refunded.")),
            event("model", call("set_model_response", "e", done=True), prompt=150),
            event("user", result("set_model_response", "e", done=True)),
            event("model", text('{"done": true}')),
        ]
    )
    assert (record["steps"], calls(record)) == (2, [("refund", {"order": 7}, "Refunded.")])
    assert json.loads(record["final_answer"]) == {"done": True}


@pytest.mark.parametrize(
    "last",
    [
        event("model", types.Part(executable_code=types.ExecutableCode(code="import os", language="PYTHON"))),
        event("model", text("Sunny."), grounding_metadata={"web_search_queries": ["weather"]}),
        event("model", call("refund"), partial=True),
    ],
)
def test_work_that_shows_as_no_call_leaves_the_calls_unknown(last):
    assert "calls" in read_one({"events": [event("model", text("Hello.")), last]})["unseen"]


def test_a_session_that_ends_in_an_error_has_a_stop():
    failed = {"author": "shop", "errorCode": "429", "errorMessage": "Resource exhausted"}
    assert read_one({"events": [event("user", text("Hello")), failed]})["stop"]["kind"] == "provider"


def conversation(*turns, **fields):
    return [{"conversations": [{"from": who, "value": said} for who, said in (("human", "Go."), *turns)]} | fields]


FIND, PAY = '{"name": "find", "arguments": {"order": 7}}', '{"name": "pay", "arguments": "{}"}'


@pytest.mark.parametrize(
    ("calling", "answering"),
    [
        (("function_call", f"<think>Both.</think>[{FIND}, {PAY}]"), ("observation", '["Osaka", "Paid"]')),
        (
            ("gpt", f"<tool_call>\n{FIND}\n</tool_call>\n<tool_call>\n{PAY}\n</tool_call>"),
            (
                "tool",
                '<tool_response>{"tool_call_id": "x", "name": "pay", "content": "Paid"}</tool_response>\n'
                "<tool_response>\nOsaka\n</tool_response>",
            ),
        ),
    ],
)
def test_parallel_calls_get_their_own_results(calling, answering):
    record = read_one(conversation(calling, answering, ("gpt", "Done."), task_id="a", task_success=True, tools=""))
    assert calls(record) == [("find", {"order": 7}, "Osaka"), ("pay", {}, "Paid")]
    assert (record["task_id"], record["task_success"], record["steps"]) == ("a", True, 2)


def test_a_call_that_ends_a_conversation_with_tools_is_read():
    tools = json.dumps([{"name": "find", "parameters": {"type": "object"}}])
    record = read_one(conversation(tools=tools, chosen={"from": "gpt", "value": f"<tool_call>{FIND}</tool_call>"}))
    assert calls(record) == [("find", {"order": 7}, None)]


@pytest.mark.parametrize(
    "turns",
    [
        [("function_call", "find(order=7)")],
        [("gpt", "<tool_call>{'name': 'find'}</tool_call>"), ("tool", "Osaka")],
        [("gpt", f"<functioncall> {FIND}")],
        [("gpt", "Wait."), ("executor", "rm -r build")],
        [("gpt", "Wait."), ("observation", "Deleted.")],
        [("gpt", "Wait."), ("tool", "<tool_call>run(...)</tool_call>")],
    ],
)
def test_calls_in_another_notation_are_unknown(turns):
    assert "calls" in read_one(conversation(*turns))["unseen"]
