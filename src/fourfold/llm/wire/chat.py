"""OpenAI's Chat Completions, which many other providers also speak."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from fourfold.llm.wire.sse import DONE, Json

_GIVEN_WHOLE = ("role", "id", "type", "name", "format")
"""Some servers repeat these in every chunk. Any other text comes in pieces."""


def conversation(request: Json) -> tuple[str, list[Any]]:
    return "messages", request["messages"]


def assemble(events: list[Json]) -> Json:
    body: Json = {}
    choices: dict[int, Json] = {}
    for event in events:
        if event is not DONE:
            body |= {name: value for name, value in event.items() if value and name != "obfuscation"}
        for piece in event.get("choices") or ():
            number = piece.get("index") or 0
            choice = choices.setdefault(number, {"index": number, "message": {"role": "assistant", "content": None}})
            _add(choice["message"], piece.get("delta") or {})
            choice["finish_reason"] = piece.get("finish_reason") or choice.get("finish_reason")
            _add(choice, {"logprobs": piece.get("logprobs")})
    for choice in choices.values():
        for call in choice["message"].get("tool_calls") or ():
            call.pop("index", None)
    return body | {"object": "chat.completion", "choices": [choices[number] for number in sorted(choices)]}


def _add(whole: Json, piece: Json) -> None:
    for name, value in piece.items():
        if isinstance(value, dict):
            _add(whole.setdefault(name, {}), value)
        elif name == "tool_calls":
            for call in value or ():
                _add_call(whole.setdefault(name, []), call)
        elif isinstance(value, str | list) and whole.get(name) and name not in _GIVEN_WHOLE:
            whole[name] = whole[name] + value
        elif value is not None and not whole.get(name):
            whole[name] = value


def _add_call(calls: list[Json], piece: Json) -> None:
    """Add a piece to the call that it continues, or start a new call with it.

    Some servers give every call the same index or none, and the same id or none. Then only the content can tell.
    """
    same_index = (call for call in reversed(calls) if call.get("index") == piece.get("index"))
    call = next((call for call in same_index if not piece.get("id") or piece["id"] == call.get("id")), None)
    so_far, more = (call or {}).get("function") or {}, piece.get("function") or {}
    is_renamed = so_far.get("name") and more.get("name") and more["name"] != so_far["name"]
    if call is None or is_renamed:
        calls.append(call := {})
    elif _starts_second_object(so_far.get("arguments"), more.get("arguments")):
        calls.append(call := call | {"function": {"name": so_far.get("name")}})
    _add(call, piece)


def _starts_second_object(so_far: Any, more: Any) -> bool:
    """Whether a piece of arguments opens an object although the arguments so far are a whole one."""
    if not (isinstance(so_far, str) and isinstance(more, str) and more.lstrip().startswith("{")):
        return False
    try:
        msgspec.json.decode(so_far)
    except (ValueError, RecursionError):
        return False
    return True


def stream(reply: Json, sent: list[Json]) -> list[Json]:
    head = {name: value for name, value in reply.items() if name != "usage"} | {"object": "chat.completion.chunk"}
    if sent and sent[-1].get("id"):
        head["id"] = sent[-1]["id"]
    events = []
    for choice in reply.get("choices") or ():
        number, said = choice.get("index") or 0, dict(choice["message"])
        calls = [call | {"index": index} for index, call in enumerate(said.pop("tool_calls", None) or ())]
        deltas = [said, *({"tool_calls": [call]} for call in calls)]
        events += [head | {"choices": [{"index": number, "delta": delta, "finish_reason": None}]} for delta in deltas]
        ending = {name: value for name, value in choice.items() if name != "message"}
        events.append(head | {"choices": [ending | {"index": number, "delta": {}}]})
    return [*events, *([head | {"choices": [], "usage": reply["usage"]}] if reply.get("usage") else ()), DONE]


def opens_call(event: Json) -> bool:
    deltas = (choice.get("delta") or {} for choice in event.get("choices") or ())
    return any(delta.get("tool_calls") or delta.get("function_call") for delta in deltas)


def is_last(event: Json) -> bool:
    return event is DONE


def without(reply: Json, call_ids: Collection[str | None], from_first_call: bool) -> Json:
    choice = reply["choices"][0]
    calls = [call for call in choice["message"].get("tool_calls") or () if (call.get("id") or None) not in call_ids]
    said = {"role": "assistant", "content": None} if from_first_call else choice["message"]
    return reply | {"choices": [choice | {"message": said | {"tool_calls": calls}}]}


def answered(reply: Json, results: Mapping[str | None, str]) -> list[Json]:
    said = reply["choices"][0]["message"]
    if legacy := said.get("function_call"):
        return [said, {"role": "function", "name": legacy["name"], "content": results[None]}]
    calls = [call for call in said["tool_calls"] if (call.get("id") or None) in results]
    given = [{"role": "tool", "tool_call_id": c.get("id"), "content": results[c.get("id") or None]} for c in calls]
    return [{name: value for name, value in said.items() if value} | {"tool_calls": calls}, *given]
