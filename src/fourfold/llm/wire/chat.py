"""OpenAI's Chat Completions, which many other providers also speak."""

from itertools import takewhile
from typing import Any

import msgspec

from fourfold.llm.wire.results import Results, inserted
from fourfold.llm.wire.sse import DONE, Json

_GIVEN_WHOLE = ("role", "id", "type", "name", "format")
"""Some servers repeat these in every chunk. Any other text comes in pieces."""


def conversation(request: Json) -> tuple[str, list[Any]]:
    return "messages", request["messages"]


def is_from_model(message: Json) -> bool:
    return message.get("role") == "assistant"


def forces_call(request: Json) -> bool:
    choice = request.get("tool_choice") or request.get("function_call")
    if isinstance(choice, dict) and (allowed := choice.get("allowed_tools")):
        return allowed.get("mode") == "required" and len(allowed.get("tools") or ()) == 1
    return isinstance(choice, dict) or (choice in ("required", "any") and len(request.get("tools") or ()) == 1)


def answered(request: Json, reply: Json, results: Results, copy: list[Json], rest: list[Any]) -> list[Any]:
    said: Json = {name: value for name, value in _message(reply).items() if value} | {"role": "assistant"}
    if not said.get("tool_calls"):
        if results:
            return [said, {"role": "function", "name": said["function_call"]["name"], "content": results[0].text}]
        return [said if "function_call" in said else {"content": ""} | said, *rest]
    ids = _ids_to_send(said["tool_calls"], results, copy)
    made = [call | {"id": name} for call, name in zip(said["tool_calls"], ids, strict=True)]
    added = {n: {"role": "tool", "tool_call_id": ids[n], "content": result.text} for n, result in results.items()}
    own = list(takewhile(lambda message: message.get("role") == "tool", rest))
    return [said | {"tool_calls": made}, *inserted(own, added), *rest[len(own) :]]


def _ids_to_send(made: list[Json], results: Results, copy: list[Json]) -> list[Any]:
    """An id for each call of a turn. Some servers give none or repeat one, and the agent then makes up its own."""
    agents_ids = (call.get("id") for message in copy for call in message.get("tool_calls") or ())
    given = [call.get("id") for call in made]
    ids = []
    for position, name in enumerate(given):
        if position in results:
            ids.append(name if name and given.count(name) == 1 else f"withheld{position}")
        else:
            ids.append(next(agents_ids, name))
    return ids


def is_reply(body: Json) -> bool:
    return bool(body.get("choices"))


def _message(reply: Json) -> Json:
    message: Json = reply["choices"][0]["message"]
    return message


def items(reply: Json) -> list[Json]:
    said = _message(reply)
    return said.get("tool_calls") or ([said["function_call"]] if said.get("function_call") else [])


def with_items(reply: Json, kept: list[Json], keep_text: bool = True) -> Json:
    said: Json = dict(_message(reply)) if keep_text else {"role": "assistant", "content": None}
    if _message(reply).get("tool_calls"):
        said["tool_calls"] = kept
    elif not kept:
        said.pop("function_call", None)
    return reply | {"choices": [reply["choices"][0] | {"message": said}]}


def calls(reply: Json) -> list[Json]:
    return items(reply)


def call_id(call: Json) -> Any:
    return call.get("id")


def refusal(reply: Json) -> str | None:
    return "content_filter" if reply["choices"][0].get("finish_reason") == "content_filter" else None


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
            _add(choice, {"logprobs": piece.get("logprobs"), "error": piece.get("error")})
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
            whole[name] = _joined(whole[name], value)
        elif value is not None and not whole.get(name):
            whole[name] = value


def _joined(so_far: Any, more: Any) -> Any:
    """Two pieces as one. Mistral's reasoning models give their thinking as a list of parts, and then plain text."""
    if isinstance(so_far, str) and isinstance(more, list):
        return [{"type": "text", "text": so_far}, *more]
    if isinstance(so_far, list) and isinstance(more, str):
        if so_far[-1].get("type") == "text":
            return [*so_far[:-1], {"type": "text", "text": so_far[-1]["text"] + more}]
        return [*so_far, {"type": "text", "text": more}] if more else so_far
    return so_far + more


def _add_call(made: list[Json], piece: Json) -> None:
    """Add a piece to the call that it continues, or start a new call with it.

    Some servers give every call the same index or none, and the same id or none. Then only the content can tell.
    """
    same_index = (call for call in reversed(made) if call.get("index") == piece.get("index"))
    call = next((call for call in same_index if not piece.get("id") or piece["id"] == call.get("id")), None)
    so_far, more = (call or {}).get("function") or {}, piece.get("function") or {}
    is_renamed = so_far.get("name") and more.get("name") and more["name"] != so_far["name"]
    if call is None or is_renamed:
        made.append(call := {})
    elif _starts_second_object(so_far.get("arguments"), more.get("arguments")):
        made.append(call := call | {"function": {"name": so_far.get("name")}})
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
        if any(_has_role(event, number) for event in sent):
            said.pop("role", None)  # OpenAI's SDK would join the two into "assistantassistant".
        made = [call | {"index": index} for index, call in enumerate(said.pop("tool_calls", None) or ())]
        deltas = [said, *({"tool_calls": [call]} for call in made)]
        events += [head | {"choices": [{"index": number, "delta": delta, "finish_reason": None}]} for delta in deltas]
        ending = {name: value for name, value in choice.items() if name != "message"}
        events.append(head | {"choices": [ending | {"index": number, "delta": {}}]})
    return [*events, *([head | {"choices": [], "usage": reply["usage"]}] if reply.get("usage") else ()), DONE]


def _has_role(event: Json, choice_number: int) -> bool:
    pieces = (piece for piece in event.get("choices") or () if (piece.get("index") or 0) == choice_number)
    return any((piece.get("delta") or {}).get("role") for piece in pieces)


def before_call(event: Json) -> list[Json]:
    piece = event["choices"][0]
    said = {name: value for name, value in piece["delta"].items() if name not in ("tool_calls", "function_call")}
    if not any(value for name, value in said.items() if name != "role"):
        return []
    head = {name: value for name, value in event.items() if name != "usage"}
    return [head | {"choices": [piece | {"delta": said, "finish_reason": None}]}]


def opens_call(event: Json) -> bool:
    deltas = (choice.get("delta") or {} for choice in event.get("choices") or ())
    return any(delta.get("tool_calls") or delta.get("function_call") for delta in deltas)


def is_last(event: Json) -> bool:
    return event is DONE


def ends_reply(event: Json) -> bool:
    return event is DONE or any(choice.get("finish_reason") for choice in event.get("choices") or ())


def is_held(item: Json) -> bool:
    return True
