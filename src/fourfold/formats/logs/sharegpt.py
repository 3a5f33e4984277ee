"""ShareGPT conversations, with calls as LLaMA-Factory writes them (turns of their own) or as Hermes does (tags)."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from fourfold.formats.base import Found, Item, ItemReader, Location, LogFormat, Notify, each_item
from fourfold.formats.fields import FieldError, convert
from fourfold.formats.io.decoding import embedded_json
from fourfold.formats.logs.records import parse_record
from fourfold.formats.messages import parts
from fourfold.formats.messages.tagged_calls import CALL_TAGS, RESPONSE_TAGS
from fourfold.model.language import phrase, tr
from fourfold.model.patterns import quote
from fourfold.model.text import as_text
from fourfold.model.trial import Trial

_TURN_LISTS = ("conversations", "conversation")
_SPEAKERS = {
    **parts.ROLES,
    **dict.fromkeys(("gpt", "chatgpt", "bing", "bard"), "assistant"),
    **dict.fromkeys(("function_call", "tool_call"), "call"),
    **dict.fromkeys(("observation", "function", "function_response", "tool_response", "tool_result"), "tool"),
}
_REASONING = re.compile(r"\s*<think>.*?</think>", re.DOTALL)


def recognises(first: Any) -> bool:
    if not isinstance(first, dict) or first.get("messages") or first.get("events"):
        return False
    turns = parts.first(first, _TURN_LISTS, None)
    if not (isinstance(turns, list) and turns and isinstance(turns[0], dict)):
        return False
    return turns[0].keys() >= {"from", "value"} or ("conversations" in first and "role" in turns[0])


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    return each_item(items, _trial)


def _trial(value: Any, _: Location) -> Trial:
    """Read a conversation as the record that has the same messages and other fields."""
    record = dict(convert(value, dict[str, Any]))
    name = next((name for name in _TURN_LISTS if name in record), None)
    if name is None:
        raise FieldError(tr('the field "conversations" is missing, which the rest of the file has. Add it.'))
    turns = convert(record.pop(name), list[dict[str, Any]], (name,))
    # A preference pair keeps the last reply apart, and the preferred one continues the conversation.
    if isinstance(record.get("chosen"), dict):
        turns = [*turns, record.pop("chosen")]
        record.pop("rejected", None)
    if system := record.pop("system", None):
        turns = [{"from": "system", "value": system}, *turns]
    if isinstance(record.get("task"), str):
        record["topic"] = record.pop("task")  # Hermes' data sets have a title there, not the request.
    tools = embedded_json(record.get("tools")) or None
    uses_tools = bool(tools) or any(_role(turn) == "tool" for turn in turns)
    messages: list[dict[str, Any]] = []
    for turn in turns:
        messages += _to_chat(turn, uses_tools, len(messages[-1].get("tool_calls") or ()) if messages else 0)
    return parse_record(record | {"messages": messages, "tools": tools})


def _speaker(turn: dict[str, Any]) -> str:
    return as_text(parts.first(turn, ("from", "role"), ""))


def _role(turn: dict[str, Any]) -> str | None:
    return _SPEAKERS.get(_speaker(turn).strip().lower().replace("-", "_"))


def _to_chat(turn: dict[str, Any], uses_tools: bool, waiting_calls: int) -> list[dict[str, Any]]:
    role, said = _role(turn), parts.first(turn, ("value", "content"), None)
    rest = {name: field for name, field in turn.items() if name not in ("from", "value")}
    if role is None:
        return [{"role": "system", "unread_calls": f"a turn from {quote(_speaker(turn))}"}]
    if role == "tool":
        return [rest | result for result in _results(said, waiting_calls)]
    is_tagged = role == "assistant" and uses_tools and isinstance(said, str) and "<tool_call>" in said
    if role == "call" or (is_tagged and not turn.get("tool_calls")):
        return [rest | _calling_turn(as_text(said))]
    return [rest | {"role": role, "content": said}]


def _calling_turn(text: str) -> dict[str, Any]:
    """A turn whose calls are JSON, between tags or after any reasoning. A list holds parallel calls."""
    reasoning = found[0] if (found := _REASONING.match(text)) else ""
    body = text[len(reasoning) :].strip()
    is_bare = "<tool_call>" not in text or (body.startswith(("{", "[")) and embedded_json(body) is not body)
    calls: list[Any] = []
    for written in [body] if is_bare else CALL_TAGS.findall(body):
        value = embedded_json(written.strip())
        calls += value if isinstance(value, list) else [value]
    read = [
        parts.call(call["name"], parts.first(call, ("arguments", "parameters", "args")), None)
        for call in calls
        if isinstance(call, dict) and isinstance(call.get("name"), str) and call["name"]
    ]
    words = reasoning if is_bare else reasoning + CALL_TAGS.sub("", body)
    turn: dict[str, Any] = {"role": "assistant", "content": words.strip(), "tool_calls": read}
    return turn if len(read) == len(calls) else turn | {"unread_calls": "a call that is not JSON with a name"}


def _results(said: Any, waiting_calls: int) -> list[dict[str, Any]]:
    """The results in a tool's turn. They have no ids that the calls have, so they pair by name and order."""
    if isinstance(said, str) and said.lstrip().startswith("<tool_call>"):
        return [{"role": "system", "unread_calls": "a tool's turn"}]
    if isinstance(said, str) and said.lstrip().startswith("<tool_response>"):
        return [_tagged_result(text.strip()) for text in RESPONSE_TAGS.findall(said)]
    listed = embedded_json(said) if waiting_calls > 1 else None
    results = listed if isinstance(listed, list) and len(listed) == waiting_calls else [said]
    return [{"role": "tool", "content": result} for result in results]


def _tagged_result(text: str) -> dict[str, Any]:
    value = embedded_json(text)
    if isinstance(value, dict) and value.keys() - {"tool_call_id"} == {"name", "content"}:
        return {"role": "tool", "name": value["name"], "content": value["content"]}
    return {"role": "tool", "content": text}


FORMAT = LogFormat(phrase("ShareGPT conversations"), items=ItemReader(recognises, read))
