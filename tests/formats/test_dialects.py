import json
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from helpers import call, fourfold_cli, says, shared, user, write
from openai.types.chat import ChatCompletionMessage

import fourfold
from fourfold.formats.messages import is_message, read_returned
from fourfold.model.events import ModelCall, ToolCall

ARGUMENTS = {"path": "a.md"}
GEMINI = [
    {"role": "model", "parts": [{"text": "Hm", "thought": True}, {"functionCall": {"name": "rm", "args": ARGUMENTS}}]},
    {"role": "user", "parts": [{"functionResponse": {"name": "rm", "response": {"error": "busy"}}}]},
]
VERCEL = [
    {"role": "assistant", "content": [{"type": "tool-call", "toolCallId": "1", "toolName": "rm", "input": ARGUMENTS}]},
    {
        "role": "tool",
        "content": [{"type": "tool-result", "toolCallId": "1", "output": {"type": "error-text", "value": "busy"}}],
    },
]
VERCEL_UI = [
    {
        "role": "assistant",
        "parts": [
            {"type": "tool-rm", "toolCallId": "1", "state": "output-error", "input": ARGUMENTS, "errorText": "x"}
        ],
    }
]
BUILT_IN = [
    {"type": "reasoning", "summary": []},
    {"type": "mcp_call", "id": "1", "name": "rm", "arguments": json.dumps(ARGUMENTS), "error": "busy"},
]
LANGCHAIN_ON_ANTHROPIC = [
    {
        "type": "ai",
        "content": [{"type": "tool_use", "id": "1", "name": "rm", "input": ARGUMENTS}],
        "tool_calls": [{"id": "1", "name": "rm", "args": ARGUMENTS}],
    },
    {"type": "tool", "content": "busy", "tool_call_id": "1", "status": "error"},
]
PYDANTIC_RETRY = [
    {
        "kind": "response",
        "parts": [{"part_kind": "tool-call", "tool_name": "rm", "args": ARGUMENTS, "tool_call_id": "1"}],
    },
    {
        "kind": "request",
        "parts": [{"part_kind": "retry-prompt", "tool_name": "rm", "content": "x", "tool_call_id": "1"}],
    },
]


def record_of(messages):
    return fourfold.export([{"task_id": "t", "messages": messages}])[0]


@pytest.mark.parametrize("turn", [GEMINI, VERCEL, VERCEL_UI, BUILT_IN, LANGCHAIN_ON_ANTHROPIC, PYDANTIC_RETRY])
def test_one_failed_call(turn):
    record = record_of(user("Remove it") + turn)
    assert [(e["type"], e.get("arguments"), e.get("ok")) for e in record["events"][1:]] == [
        ("model_call", None, None),
        ("tool_call", ARGUMENTS, False),
    ]


@pytest.mark.parametrize(
    "message",
    [
        {"role": "assistant", "content": "", "toolInvocations": [{"toolName": "rm"}]},
        {"role": "assistant", "content": [{"type": "tool-request", "name": "rm"}]},
        {"role": "assistant", "content": [{"type": "action", "name": "rm", "arguments": {}}]},
    ],
)
def test_calls_in_an_unknown_form_are_refused(message):
    result = fourfold_cli("score", write("log.json", [*user("Hi"), message]))
    assert (result.code, "messages[1]" in result.err, "does not know" in result.err) == (2, True, True)


def test_a_langchain_call_that_did_not_parse_is_still_a_call():
    broken = {"type": "ai", "content": "", "invalid_tool_calls": [{"name": "rm", "args": "{oops", "id": "1"}]}
    assert record_of([broken])["events"][-1]["arguments"] == "{oops"


@pytest.mark.parametrize(
    ("tool", "result", "arguments", "calls"),
    [
        ("transfer_to_billing", '{"assistant": "Billing"}', {}, 0),
        ("transfer_to_billing", "Successfully transferred to billing", {}, 0),
        ("transfer_to_savings", "Successfully transferred to savings", {"amount": 5}, 1),
        ("transfer_to_human_agents", "Successfully transferred to human agents", {}, 1),
        ("get_staff", '{"assistant": "Bob"}', {}, 1),
        ("final_result", "Final result processed.", {"city": "Kyoto"}, 0),
        ("final_result", "saved", {"city": "Kyoto"}, 1),
    ],
)
def test_only_a_frameworks_own_calls_are_left_out(tool, result, arguments, calls):
    assert len(record_of(user("Hi") + call(tool, result, **arguments))["tool_calls"]) == calls


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 40}},
        {"input_tokens": 60, "output_tokens": 10, "cache_read_input_tokens": 40},
        {"inputTokens": 60, "outputTokens": 10, "cacheReadInputTokens": 40, "totalTokens": 110},
        {"inputTokens": 100, "outputTokens": 10, "cacheReadInputTokens": 40, "totalTokens": 110},
        {"promptTokenCount": 100, "candidatesTokenCount": 4, "thoughtsTokenCount": 6, "cachedContentTokenCount": 40},
    ],
)
def test_every_spelling_of_usage_costs_the_same(usage):
    record = record_of([{"role": "assistant", "content": "Hi", "model": "gpt-4o-mini", "usage": usage}])
    assert record["cost_usd"] == pytest.approx((60 * 0.15 + 40 * 0.075 + 10 * 0.6) / 1e6)


def test_a_conversation_a_line_in_any_dialect():
    folders = (
        "anthropic_messages",
        "langchain_dumpd",
        "pydantic_ai_messages",
        "strands_messages",
        "openai_agents_items",
    )
    lines = [json.loads(shared(f"sdk-traces/{folder}/ok.json").read_text()) for folder in folders]
    assert [(r["steps"], len(r["tool_calls"])) for r in fourfold.export(write("log.jsonl", lines))] == [(3, 3)] * 5


def test_a_message_a_line_is_sorted_by_conversation():
    lines = [message | {"task_id": task} for message in user("Hi") + says("Hello") for task in "ab"]
    assert [(r["task_id"], r["steps"]) for r in fourfold.export(write("log.jsonl", lines))] == [("a", 1), ("b", 1)]


@dataclass
class Part:
    part_kind: str
    content: object


@dataclass
class Request:
    parts: list
    kind: str = "request"


def test_what_agents_return():
    messages = [*user("Hi"), ChatCompletionMessage(**call("rm")[0])]
    assert is_message(messages[1])
    usage = {"input_tokens": 5, "output_tokens": 1}
    run = SimpleNamespace(to_input_list=lambda: messages, raw_responses=[SimpleNamespace(usage=usage)])
    for value in (messages, {"messages": messages}, run, SimpleNamespace(all_messages=lambda: messages)):
        assert [event.tool for event in read_returned(value) if type(event) is ToolCall] == ["rm"]
    assert [event.usage.total for event in read_returned(run) if type(event) is ModelCall] == [6]
    assert read_returned([Request([Part("user-prompt", "Hi")])])[0].text == "Hi"


@pytest.mark.parametrize("value", ["Hello", None, [], [1], {"answer": 1}, [{"role": "engineer"}], says("Hi")[0]])
def test_other_answers_are_not_conversations(value):
    assert read_returned(value) is None


def made(**record):
    (found,) = fourfold.export(write("log.json", {"task_id": "t", **record}))
    return [(call["tool"], call["ok"]) for call in found["tool_calls"]]


@pytest.mark.parametrize(
    ("after", "calls"),
    [
        ([{"role": "tool", "content": "Error: busy"}], [("rm", False)]),
        (user("<tool_response>\ndone\n</tool_response>"), [("rm", True)]),
        (user("Thanks for the example"), []),
    ],
)
def test_a_call_in_tags_counts_where_the_log_has_results(after, calls):
    assert made(messages=says('<tool_call>\n{"name": "rm", "arguments": {}}\n</tool_call>') + after) == calls


def test_a_result_may_repeat_its_call():
    asked, answered = call("rm")
    assert made(messages=[asked, answered | {"tool_call": asked["tool_calls"][0]}]) == [("rm", True)]


NEEDS_PATH = {"type": "object", "required": ["path"]}


@pytest.mark.parametrize(
    "tools",
    [
        [{"toolSpec": {"name": "rm", "inputSchema": {"json": NEEDS_PATH}}}],
        [{"functionDeclarations": [{"name": "ls"}, {"name": "rm", "parameters": NEEDS_PATH}]}],
        json.dumps([{"name": "rm", "parameters": NEEDS_PATH}]),
    ],
)
def test_a_records_tools_in_other_forms(tools):
    record = {"task_id": "t", "messages": json.dumps(call("rm")), "tools": tools}
    metrics = fourfold_cli("score", write("log.json", record), "--json").json["metrics"]
    assert metrics["parameter_error_rate"]["value"] == 1


def test_a_conversation_under_another_name_gets_a_notice():
    result = fourfold_cli("score", write("log.json", {"task_id": "t", "trajectory": call("rm")}))
    assert 'Name the field "messages"' in " ".join(result.err.split())


@pytest.mark.parametrize(
    "tools",
    [
        [{"type": "namespace", "name": "files", "tools": [{"name": "rm", "parameters": NEEDS_PATH}]}],
        [{"googleSearch": {}}, {"functionDeclarations": [{"name": "rm", "parameters": NEEDS_PATH}]}],
        [{"toolSpec": {"name": "rm", "inputSchema": {"json": NEEDS_PATH}}}, {"cachePoint": {"type": "default"}}],
    ],
)
def test_entries_of_a_list_of_tools_that_are_not_one_function(tools):
    metrics = fourfold.score([{"task_id": "t", "messages": call("rm"), "tools": tools}])
    assert metrics["parameter_error_rate"].value == 1


def test_a_hosted_tool_search_is_answered_within_its_turn():
    hosted = {"call_id": None, "execution": "server", "status": "completed"}
    items = [{"type": "tool_search_call", "id": "1", "arguments": {}}, {"type": "tool_search_output", "id": "2"}]
    record = record_of([item | hosted for item in items])
    assert ([(c["tool"], c["ok"]) for c in record["tool_calls"]], "calls" in record["unseen"]) == (
        [("tool_search", True)],
        False,
    )


def test_a_transfer_keeps_the_name_that_the_model_called():
    record = record_of(call("transfer_to_billing", '{"assistant": "Billing"}'))
    assert (record["events"][-1]["to"], record["events"][-1]["tool"]) == ("Billing", "transfer_to_billing")
