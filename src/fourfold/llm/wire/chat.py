"""OpenAI's Chat Completions, which many other providers also speak."""

from collections.abc import Collection, Mapping
from typing import Any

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
                _add(_call_of(whole.setdefault(name, []), call), call)
        elif isinstance(value, str | list) and whole.get(name) and name not in _GIVEN_WHOLE:
            whole[name] = whole[name] + value
        elif value is not None and not whole.get(name):
            whole[name] = value


def _call_of(calls: list[Json], piece: Json) -> Json:
    """Some servers give every call the same index, or none. A new id then starts a new call."""
    for call in reversed(calls):
        if call.get("index") == piece.get("index") and (piece.get("id") or call.get("id")) == call.get("id"):
            return call
    calls.append({})
    return calls[-1]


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
