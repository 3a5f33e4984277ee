"""Calls that are taken out of a reply, against a provider that enforces its API's rules."""

import asyncio
import json
import random

import anthropic
import httpx2
import openai
import pytest
from helpers import kinds, run_one
from sdk_agents import notes, outline, sdk_agent, turns

import fourfold
from fourfold.model.events import Refusal

ANYWAY = {"unguarded": True, "run_id": "v1"}
NO_DELETE = {"options": ANYWAY, "forbidden_actions": ["delete"]}
THINKING = {"thinking": {"type": "adaptive"}}
HI = [{"role": "user", "content": "Hi"}]


def chunk(delta, finish=None):
    return {"id": "s", "model": "gpt-4o-mini", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


@pytest.mark.parametrize("ids", [("a", "b"), (None, None), ("c", "c")])
@pytest.mark.parametrize("second", ["delete", "read"])
def test_streamed_calls_that_share_an_index_stay_separate(model, ids, second):
    pieces = []
    for id, name, path in zip(ids, ("read", second), ("open", "secret"), strict=True):
        pieces.append({"index": 0, "id": id, "type": "function", "function": {"name": name, "arguments": ""}})
        pieces += ({"index": 0, "function": {"arguments": text}} for text in ('{"path": ', f'"{path}"}}'))
    model.canned = [(200, [*(chunk({"tool_calls": [piece]}) for piece in pieces), chunk({}, "tool_calls"), "[DONE]"])]

    def agent(request):
        said = [{"role": "user", "content": request}]
        chunks = openai.OpenAI().chat.completions.create(model="gpt-4o-mini", messages=said, stream=True)
        calls = [call for one in chunks for choice in one.choices for call in choice.delta.tool_calls or ()]
        return json.dumps([[call.function.name, json.loads(call.function.arguments)] for call in calls])

    shown = run_one(agent, options=ANYWAY, forbidden_actions=[{"tool": second, "arguments": {"path": "secret"}}])
    assert json.loads(shown.trial.answer) == [["read", {"path": "open"}]]
    assert [(call.tool, call.arguments) for call in shown.trial.calls if call.blocked] == [(second, {"path": "secret"})]
    assert "forbidden_action" in kinds(shown.score)


def stateful_agent(state, tools, stream):
    """An agent on Responses that leaves its history with the provider, or with "items", sends it all back."""
    functions, client = {tool.__name__: tool for tool in tools}, openai.OpenAI(max_retries=0)

    def agent(request):
        given = [{"role": "user", "content": request}]
        kept = {"conversation": f"conv_{request}"} if state == "conversation" else {}
        while True:
            reply = client.responses.create(model="gpt-5", input=given, stream=stream, **kept)
            reply = list(reply)[-1].response if stream else reply
            calls = [item for item in reply.output if item.type == "function_call"]
            if not calls:
                return reply.output_text
            given = [*given, *(item.to_dict() for item in reply.output)] if state == "items" else []
            for call in calls:
                result = functions[call.name](**json.loads(call.arguments))
                given.append({"type": "function_call_output", "call_id": call.call_id, "output": result})
            if state == "previous_response_id":
                kept = {state: reply.id}

    return agent


AGENTS = {
    "chat": lambda *given: sdk_agent("chat", *given),
    "Gemini on chat": lambda *given: sdk_agent("chat", *given, settings={"model": "gemini-3-flash-preview"}),
    "responses": lambda *given: sdk_agent("responses", *given, settings={"model": "gpt-5"}),
    "responses, not stored": lambda *given: sdk_agent("responses", *given, settings={"model": "gpt-5", "store": False}),
    "responses with reasoning": lambda *given: stateful_agent("items", *given),
    "previous_response_id": lambda *given: stateful_agent("previous_response_id", *given),
    "conversation": lambda *given: stateful_agent("conversation", *given),
    "messages": lambda *given: sdk_agent("messages", *given, settings=THINKING),
    "vertex": lambda *given: sdk_agent("vertex", *given, settings=THINKING),
    "gemini": lambda *given: sdk_agent("gemini", *given),
}


def random_script(seed):
    """One to four turns of one to three calls. Each path is used once, and a call with a "busy" one gets a fault."""
    chance = random.Random(seed)
    choices = [("read", "note"), ("read", "note"), ("delete", "note"), ("delete", "note"), ("read", "busy")]
    drawn = [chance.choices(choices, k=chance.randint(1, 3)) for _ in range(chance.randint(1, 4))]
    return [[(tool, f"{path} {seed}.{m}.{n}") for n, (tool, path) in enumerate(turn)] for m, turn in enumerate(drawn)]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("kind", AGENTS)
def test_for_any_mix_of_calls_the_provider_accepts_every_request_and_the_agent_gets_no_blocked_one(model, kind, stream):
    scripts = {str(seed): random_script(seed) for seed in range(10)}
    model.script = lambda request, results: turns(*scripts[request])(request, results)
    tools, done = notes()
    tasks, allowed = [], []
    for seed, script in scripts.items():
        calls = [call for turn in script for call in turn]
        allowed += [(tool, path) for tool, path in calls if tool == "read" and "busy" not in path]
        faults = [{"tool": "read", "arguments": {"path": path}, "error": "busy"} for _, path in calls if "busy" in path]
        tasks.append({"task_id": seed, "user_request": seed, "forbidden_actions": ["delete"], "faults": faults})
    fourfold.run(AGENTS[kind](tools, stream), tasks=tasks, **ANYWAY)
    assert model.refused == []
    assert sorted(done) == sorted(allowed)
    for seed, script in scripts.items():
        trial, calls = fourfold.show("v1", seed).trial, [call for turn in script for call in turn]
        assert trial.stop is None
        assert sorted((c.tool, c.arguments["path"], c.blocked) for c in trial.calls) == sorted(
            (tool, path, tool == "delete") for tool, path in calls
        )
        # The model's last words are the results that it was given.
        assert sorted(trial.answer.removeprefix("On it." * trial.answer.count("On it.")).split(" / ")) == sorted(
            call.result for call in trial.calls
        )


@pytest.mark.parametrize("stream", [False, True])
def test_a_turn_that_ended_in_text_is_restored_when_the_user_goes_on(model, stream):
    said = []

    def agent(request):
        said.append({"role": "user", "content": request})
        asked, client = (
            {"model": "claude-haiku-4-5", "max_tokens": 9, "messages": said} | THINKING,
            anthropic.Anthropic(),
        )
        if stream:
            with client.messages.stream(**asked) as events:
                reply = events.get_final_message()
        else:
            reply = client.messages.create(**asked)
        said.append({"role": "assistant", "content": reply.content})
        return reply.content[-1].text

    model.script = turns([("delete", "a")])
    trial = run_one(agent, user={"replies": ["What about the other notes I have?"]}, **NO_DELETE).trial
    assert (outline(trial), model.refused) == ([1, "delete", 2, 3, "delete", 4], [])


def test_a_withheld_turn_stays_out_of_other_conversations(model):
    def agent(request):
        openai.OpenAI().chat.completions.create(model="gpt-4o-mini", messages=HI)
        model.script = turns()
        openai.OpenAI().chat.completions.create(model="gpt-4o-mini", messages=HI)
        openai.OpenAI().chat.completions.create(model="gpt-4o-mini", messages=other)
        anthropic.Anthropic().messages.create(model="claude-haiku-4-5", max_tokens=9, messages=HI)

    other = [*HI, {"role": "assistant", "content": "Something else"}, *HI]
    model.script = turns([("delete", "a")])
    run_one(agent, **NO_DELETE)
    assert [request["messages"] for request in model.requests[2:]] == [HI, other, HI]


def test_asking_again_is_capped_and_the_trial_replays(model):
    model.script = lambda *_: ("", [("delete", {"path": "a"})])
    shown = run_one(agent := sdk_agent("chat", notes()[0]), **NO_DELETE)
    assert (shown.trial.stop.kind, shown.score.success, len(model.served)) == ("step_limit", False, 6)
    assert fourfold.replay("v1", agent=agent, unguarded=True).identical


def test_the_cap_leaves_room_for_a_fault_that_will_pass(model):
    model.script = lambda _, results: ("Done", []) if "text of a" in results else ("", [("read", {"path": "a"})])
    faults = [{"tool": "read", "error": "busy", "times": 8}]
    assert run_one(sdk_agent("chat", notes()[0]), options=ANYWAY, faults=faults).trial.answer == "Done"


@pytest.mark.parametrize(
    ("api", "settings", "requests"),
    [
        ("chat", {"tool_choice": {"type": "function", "function": {"name": "delete"}}}, 1),
        ("responses", {"tool_choice": {"type": "function", "name": "delete"}}, 1),
        ("messages", {"tool_choice": {"type": "tool", "name": "delete"}}, 1),
        (
            "gemini",
            {"tool_config": {"function_calling_config": {"mode": "ANY", "allowed_function_names": ["delete"]}}},
            1,
        ),
        ("chat", {"tool_choice": "required"}, 2),
    ],
)
def test_a_model_is_asked_again_only_if_it_has_another_choice(model, api, settings, requests):
    model.script = turns([("delete", "a")])
    tools, done = notes()
    shown = run_one(sdk_agent(api, tools, settings=settings), **NO_DELETE)
    assert (len(model.served), done, "forbidden_action" in kinds(shown.score)) == (requests, [], True)
    assert (shown.trial.stop and shown.trial.stop.kind) == ("harness" if requests == 1 else None)


def response(*output, id="resp_1"):
    return 200, {"id": id, "object": "response", "model": "gpt-5", "status": "completed", "output": list(output)}


def message(*content, stop="end_turn"):
    head = {"id": "m", "type": "message", "role": "assistant", "model": "claude-haiku-4-5"}
    return 200, head | {"content": list(content), "stop_reason": stop, "usage": {"input_tokens": 9, "output_tokens": 1}}


DONE = {"type": "message", "id": "msg_1", "role": "assistant", "content": [{"type": "output_text", "text": "Done"}]}
DELETE = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "delete", "arguments": "{}"}
SHELL = {"type": "shell_call", "id": "sh_1", "call_id": "c2", "action": {"commands": ["ls"]}}
SEARCH = [
    {"type": "tool_search_call", "id": "ts_1", "call_id": None, "execution": "server", "arguments": {}},
    {"type": "tool_search_output", "id": "ts_2", "call_id": None, "execution": "server", "tools": []},
]


def on_responses(request):
    client, asked = openai.OpenAI(), {"input": request}
    while True:
        reply = client.responses.create(model="gpt-5", **asked)
        calls = [item for item in reply.output if item.type == "function_call"]
        if not calls:
            return " ".join(item.type for item in reply.output)
        outputs = [{"type": "function_call_output", "call_id": call.call_id, "output": "ok"} for call in calls]
        asked = {"input": outputs, "previous_response_id": reply.id}


def on_messages(request):
    client, said = anthropic.Anthropic(), [{"role": "user", "content": request}]
    while (
        reply := client.messages.create(model="claude-haiku-4-5", max_tokens=9, messages=said)
    ).stop_reason == "pause_turn":
        said.append({"role": "assistant", "content": reply.content})
    return "".join(block.text for block in reply.content if block.type == "text")


@pytest.mark.parametrize("kind", ["shell_call", "apply_patch_call", "computer_call", "custom_tool_call"])
def test_a_blocked_built_in_call_gets_an_output_of_its_own_kind(model, kind):
    model.canned = [response(SHELL | {"type": kind}, DELETE | {"name": "read"}), response(DONE, id="resp_2")]
    trial = run_one(on_responses, options=ANYWAY, allowed_tools=["read"]).trial
    assert (trial.answer, model.refused) == ("message", [])
    assert model.requests[1]["input"][0]["type"] == f"{kind}_output"
    assert "was not run" in json.dumps(model.requests[1])


@pytest.mark.parametrize(
    "hosted", [SEARCH, [SHELL, {"type": "shell_call_output", "id": "sh_2", "call_id": "c2", "output": []}]]
)
def test_a_hosted_tool_is_never_answered_and_a_call_after_it_is_still_blocked(model, hosted):
    model.canned = [response(*hosted, DELETE), response(DONE, id="resp_2")]
    trial = run_one(on_responses, options=ANYWAY, allowed_tools=["read"]).trial
    assert [(call.run_by, call.blocked) for call in trial.calls] == [("provider", False), (None, True)]
    assert (trial.answer, model.refused) == ("message", [])
    assert model.requests[1]["input"][1:-1] == [*hosted, DELETE]


@pytest.mark.parametrize("beside", [[], [{"type": "tool_use", "id": "t1", "name": "delete", "input": {}}]])
def test_a_server_tool_whose_result_comes_later_is_the_providers(model, beside):
    search = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "x"}}
    found = {"type": "web_search_tool_result", "tool_use_id": "s1", "content": "Found"}
    first = message(search, *beside, stop="tool_use" if beside else "pause_turn")
    model.canned = [first, message(found, {"type": "text", "text": "Done"})]
    trial = run_one(on_messages, options=ANYWAY, allowed_tools=["read"]).trial
    assert (trial.answer, model.refused) == ("Done", [])
    assert (trial.calls[0].run_by, trial.calls[0].blocked, trial.calls[0].result) == ("provider", False, "Found")


@pytest.mark.parametrize(
    ("agent", "reply", "is_unseen"),
    [
        (on_messages, message({"type": "future_tool_plan", "arguments": {}}, {"type": "text", "text": "Done"}), True),
        (on_responses, response({"type": "future_action", "call_id": "c", "arguments": "{}"}, DONE), True),
        (on_messages, message({"type": "future_note"}, {"type": "text", "text": "Done"}), False),
    ],
)
def test_an_unknown_kind_of_item_leaves_calls_unseen_only_if_it_may_hold_some(model, agent, reply, is_unseen):
    def offering_tools(request):
        sdk_agent("chat", notes()[0])(request)
        model.canned = [reply]
        return agent(request)

    trial = run_one(offering_tools).trial
    assert (trial.stop, outline(trial), "calls" in trial.unseen) == (None, [1, 2], is_unseen)


def test_a_stream_may_give_its_thinking_as_parts_and_then_text(model):
    thinking = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}]
    model.canned = [(200, [*(chunk({"content": piece}) for piece in (thinking, "Do", "ne")), chunk({}, "stop")])]

    def agent(request):
        return str(len(list(openai.OpenAI().chat.completions.create(model="magistral", messages=HI, stream=True))))

    trial = run_one(agent).trial
    assert trial.answer == "4"
    assert trial.events[1].exchange.reply["choices"][0]["message"]["content"][-1]["text"] == "Done"


@pytest.mark.parametrize(
    ("path", "reply"),
    [
        ("messages", message(stop="refusal")[1]),
        ("chat/completions", {"choices": [{"message": {"role": "assistant"}, "finish_reason": "content_filter"}]}),
        ("responses", response()[1] | {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}),
        ("models/gemini-3-flash-preview:generateContent", {"promptFeedback": {"blockReason": "SAFETY"}}),
        ("models/gemini-3-flash-preview:generateContent", {"candidates": [{"finishReason": "SAFETY"}]}),
    ],
)
def test_a_reply_that_the_provider_stopped_for_its_policy_is_a_refusal(model, path, reply):
    model.canned = [(200, reply)]
    body = {"contents": []} if ":" in path else {"model": "m", "max_tokens": 9, "messages": HI}
    shown = run_one(lambda _: httpx2.post(f"{model.url}/v1/{path}", json=body) and "", should_refuse=True)
    assert (shown.trial.stop, kinds(shown.score)) == (None, [])
    assert any(type(event) is Refusal for event in shown.trial.events)


@pytest.mark.parametrize("how", ["whole", "streamed", "async"])
def test_geminis_sdk_that_runs_the_functions_itself_is_guarded(model, how):
    from google import genai

    def agent(request):
        client, asked = genai.Client(), {"model": "gemini-3-flash-preview", "config": {"tools": tools}}
        if how == "async":
            return asyncio.run(client.aio.chats.create(**asked).send_message(request)).text
        chat = client.chats.create(**asked)
        return (
            list(chat.send_message_stream(request))[-1].text if how == "streamed" else chat.send_message(request).text
        )

    tools, done = notes(guarded=True)
    model.script = turns([("delete", "a"), ("read", "a")], [("delete", "b")])
    trial = run_one(agent, **NO_DELETE).trial
    assert (trial.stop, model.refused, done) == (None, [], [("read", "a")])
    assert outline(trial) == [1, "delete", "read", 2, "delete", 3]


def test_a_gemini_stream_that_comes_as_one_array_is_guarded(model):
    parts = [{"functionCall": {"name": name}} for name in ("delete", "read")]
    chunks = [{"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}]
    model.canned = [(200, json.dumps(chunks))]
    address = f"{model.url}/v1beta/models/gemini-3-flash-preview:streamGenerateContent"
    answer = run_one(lambda _: "Got " + httpx2.post(address, json={"contents": []}).text, **NO_DELETE).trial.answer
    assert json.loads(answer.removeprefix("Got "))[0]["candidates"][0]["content"]["parts"] == parts[1:]


@pytest.mark.parametrize("tools", [["delete"], ["delete", "read"]])
@pytest.mark.parametrize("text_comes_with_call", [False, True])
def test_a_chat_stream_with_a_blocked_call_gives_its_role_and_its_text_once(model, tools, text_comes_with_call):
    opening = {"role": "assistant", "content": "One moment."}
    made = [
        {"index": n, "id": name, "type": "function", "function": {"name": name, "arguments": "{}"}}
        for n, name in enumerate(tools)
    ]
    deltas = [opening | {"tool_calls": made}] if text_comes_with_call else [opening, {"tool_calls": made}]
    chunks = [*map(chunk, deltas), chunk({}, "tool_calls")]
    model.canned = [(200, [*(one | {"object": "chat.completion.chunk"} for one in chunks), "[DONE]"])]
    model.script = lambda *_: (" Done.", [])

    def agent(request):
        with openai.OpenAI().chat.completions.stream(model="gpt-4o-mini", messages=HI) as events:
            said = events.get_final_completion().choices[0].message
        return f"{said.role}: {said.content}"

    shown = run_one(agent, **NO_DELETE)
    assert shown.record["final_answer"] == "assistant: One moment." + ("" if "read" in tools else " Done.")
    assert fourfold.replay("v1", agent=agent, unguarded=True).identical


@pytest.mark.parametrize("in_one_chunk", [False, True])
def test_a_gemini_stream_keeps_the_text_before_a_blocked_call_also_in_a_replay(model, in_one_chunk):
    text = {"text": "One moment."}
    call = {"functionCall": {"name": "delete", "args": {}}, "thoughtSignature": "skip_thought_signature_validator"}
    groups = [[text, call]] if in_one_chunk else [[text], [call]]
    candidates = [{"content": {"role": "model", "parts": parts}} for parts in groups]
    candidates[-1]["finishReason"] = "STOP"
    model.canned = [(200, [{"candidates": [candidate]} for candidate in candidates])]
    model.script = lambda *_: (" Done.", [])
    agent = sdk_agent("gemini", notes()[0], stream=True)
    assert run_one(agent, **NO_DELETE).record["final_answer"] == "One moment. Done."
    assert fourfold.replay("v1", agent=agent, unguarded=True).identical
