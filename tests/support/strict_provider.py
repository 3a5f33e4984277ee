"""The examples' scripted provider, made to answer 400 to whatever the real APIs are documented to refuse.

    with strict_provider(turns([("read", "a")])) as provider:
        ...  # OpenAI's base URL is provider.url + "/v1". Anthropic's and Gemini's is provider.url.
    assert provider.refused == []

Replies hold signed thinking where the real model's would: from Gemini models on either API, from Claude when the
request has `thinking`, and from reasoning models on Responses.
"""

import hashlib
import json
import re
import sys
import uuid
from functools import partial
from itertools import groupby, pairwise, takewhile

from helpers import ROOT

sys.path.append(str(ROOT / "examples" / "agents"))
from scripted_model import Server, route, scripted_model

TOOL_NAMES = {
    "chat": r"[a-zA-Z0-9_-]{1,64}",
    "responses": r"[a-zA-Z0-9_-]{1,64}",
    "messages": r"[a-zA-Z0-9_-]{1,128}",
    "gemini": r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}",
}
REASONING_MODELS = ("gpt-5", "gpt-6", "o1", "o3", "o4")


class Refused(Exception):
    """The request breaks a rule of its API."""


def require(holds, message):
    if not holds:
        raise Refused(message)


class StrictServer(Server):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.requests = []
        """The body of every request, refused or not."""
        self.refused = []
        """Why each refused request was refused."""
        self.canned = []
        """Replies that are given, in order, before the script's: (status, a body, a list of events or raw text)."""
        self.stored = {}
        """By the id of a response or a conversation, the items that Responses keeps."""
        self.reasoning_before = {}
        """By an item's id, the id of the reasoning item that came just before it."""
        self.thought_signatures = {"skip_thought_signature_validator"}

    def answer(self, path, body, sent):
        api, in_path = route(path)
        asked = body | in_path
        self.requests.append(body)
        try:
            require(not (in_path and "model" in body), "model: Extra inputs are not permitted")
            check_tools(api, asked)
            if api == "responses":
                asked["input"] = self.stored_before(asked) + as_items(asked.get("input", []))
            signature = getattr(self, f"check_{api}")(asked)
        except Refused as refusal:
            self.refused.append(str(refusal))
            return 400, {"type": "error", "error": {"type": "invalid_request_error", "message": str(refusal)}}
        if self.canned:
            status, reply = self.canned.pop(0)
            whole = reply
        else:
            whole, events = self.write(api, body, asked, sent, signature)
            status, reply = 200, events if asked.get("stream") else whole
        if api == "responses" and isinstance(whole, dict) and "output" in whole:
            self.store(asked, whole)
        return status, reply

    # Each check raises Refused, or returns the signature for the reply's thinking, if it is to have any.

    def check_chat(self, body):
        is_gemini, messages, waiting = body["model"].startswith("gemini"), body["messages"], []
        turn_start = max((n for n, message in enumerate(messages) if message["role"] == "user"), default=0)
        for number, message in enumerate(messages):
            if message["role"] == "tool":
                require(message.get("tool_call_id") in waiting, f"messages.{number} answers no call before it")
                waiting.remove(message["tool_call_id"])
                continue
            require(not waiting, f"these tool_call_ids did not have response messages: {waiting}")
            require(message.get("tool_calls") != [], f"messages.{number}.tool_calls: empty array")
            calls = message.get("tool_calls") or []
            waiting = [call.get("id") for call in calls]
            require(all(waiting) and len(set(waiting)) == len(waiting), "each tool call needs an id of its own")
            if is_gemini and calls and number > turn_start:
                self.check_signed(calls[0].get("extra_content", {}).get("google", {}).get("thought_signature"))
        require(not waiting, f"these tool_call_ids did not have response messages: {waiting}")
        require(body.get("stream") or not body.get("stream_options"), "stream_options needs stream")
        check_reasoning_settings(body, body.get("reasoning_effort"))
        if body["model"].startswith(("gpt-5.6", "gpt-6")) and body.get("tools"):
            require(body.get("reasoning_effort") == "none", "Function tools with reasoning_effort are not supported")
        return self.new_thought_signature() if is_gemini else None

    def check_responses(self, body):
        items = body["input"]
        ids = [item["id"] for item in items if item.get("id")]
        require(len(set(ids)) == len(ids), "Duplicate item found")
        run_by_client = [item for item in items if item.get("call_id") and item["type"] != "program"]
        calls = [item["call_id"] for item in run_by_client if item["type"].endswith("_call")]
        outputs = [
            item["call_id"] for item in run_by_client if item["type"].endswith(("_call_output", "search_output"))
        ]
        require(set(calls) <= set(outputs), f"No tool output found for {set(calls) - set(outputs)}")
        require(sorted(calls) == sorted(outputs), "No tool call found for an output")
        for before, item, after in zip([{}, *items], items, [*items[1:], {}], strict=False):
            if item.get("type") == "shell_call_output":
                require(isinstance(item["output"], list), "a shell call's output is a list")
            if item.get("type") == "reasoning":
                require(body.get("store") is not False or item.get("encrypted_content"), "Items are not persisted")
                follows = self.reasoning_before.get(after.get("id")) == item["id"]
                require(follows, f"Item {item['id']} was provided without its required following item")
            elif reasoning := self.reasoning_before.get(item.get("id")):
                require(before.get("id") == reasoning, f"Item {item['id']} was provided without its reasoning item")
        check_reasoning_settings(body, (body.get("reasoning") or {}).get("effort"))
        return uuid.uuid4().hex if body["model"].startswith(REASONING_MODELS) else None

    def stored_before(self, body):
        require(not (conversation_of(body) and body.get("previous_response_id")), "give one kind of state, not both")
        if previous := body.get("previous_response_id"):
            require(previous in self.stored, f"Previous response with id {previous} not found")
        return self.stored.get(previous or conversation_of(body), [])

    def store(self, body, reply):
        output = reply["output"]
        for item, after in pairwise(output):
            if item["type"] == "reasoning":
                self.reasoning_before[after["id"]] = item["id"]
        if body.get("store") is not False:
            for name in filter(None, (reply["id"], conversation_of(body))):
                self.stored[name] = body["input"] + output

    def check_messages(self, body):
        require("max_tokens" in body, "max_tokens: Field required")
        messages, waiting = body["messages"], []
        for number, message in enumerate(messages):
            blocks = as_blocks(message["content"])
            require(blocks, f"messages.{number}: all messages must have non-empty content")
            results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            leading = list(takewhile(lambda block: block["type"] == "tool_result", blocks))
            require(sorted(results) == sorted(waiting), f"messages.{number}: each tool_use needs one tool_result next")
            require(len(leading) == len(results), f"messages.{number}: tool_result blocks must come first")
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
            for block in (block for block in blocks if block["type"] == "thinking"):
                is_bound = block["signature"] == prefix_signature(body, messages[:number])
                require(is_bound, f"messages.{number}: The block is bound to a different conversation")
        require(not waiting, "tool_use ids were found without tool_result blocks immediately after")
        return prefix_signature(body, messages) if body.get("thinking") else None

    def check_gemini(self, body):
        require("messages" not in body, 'Unknown name "messages"')
        steps = [[p for content in run for p in content["parts"]] for _, run in groupby(body["contents"], role_of)]
        waiting, unsigned = [], []
        for parts, role in zip(steps, (role for role, _ in groupby(body["contents"], role_of)), strict=True):
            answered = [part["functionResponse"]["name"] for part in parts if "functionResponse" in part]
            require(answered == waiting, "function response parts must match the function call parts before them")
            calls = [part for part in parts if "functionCall" in part]
            waiting = [part["functionCall"]["name"] for part in calls]
            # Only the steps since the user's latest text are checked.
            unsigned = [] if role == "user" and not answered else unsigned + calls[:1]
        require(not waiting, "a function call turn must be followed by a function response turn")
        for part in unsigned:
            self.check_signed(part.get("thoughtSignature"))
        return self.new_thought_signature()

    def check_signed(self, signature):
        require(signature in self.thought_signatures, "Function call is missing a thought_signature")

    def new_thought_signature(self):
        self.thought_signatures.add(signature := uuid.uuid4().hex)
        return signature


def role_of(content):
    return content.get("role", "user")


def as_items(given):
    return [{"role": "user", "content": given}] if isinstance(given, str) else given


def as_blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) and content else content or []


def conversation_of(body):
    given = body.get("conversation")
    return given["id"] if isinstance(given, dict) else given


def prefix_signature(body, messages):
    """Claude's thinking is bound to the system prompt, the tools and the messages before it, but not to cache marks."""
    counted = ("type", "text", "thinking", "id", "name", "input", "tool_use_id", "content", "is_error")
    said = [[[block.get(name) for name in counted] for block in as_blocks(m["content"])] for m in messages]
    return hashlib.sha256(
        json.dumps([body.get("system"), body.get("tools"), said], sort_keys=True).encode()
    ).hexdigest()


def check_reasoning_settings(body, effort):
    if body["model"].startswith(REASONING_MODELS) and effort != "none":
        require(body.get("temperature") in (None, 1), "Unsupported value: 'temperature'")


def check_tools(api, body):
    listed = body.get("tools") or []
    require(api != "chat" or len(listed) <= 128, "tools: array too long")
    tools = [tool for entry in listed for tool in entry.get("functionDeclarations") or [entry.get("function", entry)]]
    names = [tool["name"] for tool in tools if "name" in tool]
    require(api != "messages" or len(set(names)) == len(names), "tools: Tool names must be unique")
    for name in names:
        require(re.fullmatch(TOOL_NAMES[api], name), f"the tool name {name} does not match {TOOL_NAMES[api]}")
    for tool in tools:
        if schema := tool.get("parameters") or tool.get("input_schema"):
            require(str(schema.get("type")).lower() == "object", "a tool's schema must be of type object")
            if api != "messages":
                check_schema(schema, tool.get("strict"))


def check_schema(schema, strict):
    kind, properties = str(schema.get("type")).lower(), schema.get("properties", {})
    require(kind != "array" or "items" in schema, "array schema missing items")
    if strict and kind == "object":
        require(schema.get("additionalProperties") is False, "'additionalProperties' is required to be false")
        require(set(schema.get("required", ())) == set(properties), "'required' must include every key in properties")
    for inner in (
        *properties.values(),
        *schema.get("$defs", {}).values(),
        *schema.get("anyOf", ()),
        schema.get("items"),
    ):
        if isinstance(inner, dict):
            check_schema(inner, strict)


strict_provider = partial(scripted_model, kind=StrictServer)
