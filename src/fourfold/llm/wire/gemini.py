"""Gemini's own API, generateContent, from Google AI or Vertex AI."""

from itertools import groupby, takewhile
from typing import Any

from fourfold.llm.wire.results import Results, inserted
from fourfold.llm.wire.sse import Json

_REFUSALS = ("SAFETY", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT")
_STAND_IN_SIGNATURE = "skip_thought_signature_validator"
"""What the API takes in place of a signature that is not at hand."""


def _field(holder: Json, camel_case: str, snake_case: str) -> Any:
    """A request's field. The API takes both spellings."""
    return holder.get(camel_case) or holder.get(snake_case) or {}


def conversation(request: Json) -> tuple[str, list[Any]]:
    return "contents", _as_list(request["contents"])


def _as_list(value: Any) -> list[Any]:
    """The API takes a lone value for a list of one."""
    return value if isinstance(value, list) else [value] if value else []


def is_from_model(message: Json) -> bool:
    return message.get("role") == "model"


def declarations(request: Json) -> list[Json]:
    """The functions that a request offers."""
    lists = (_field(tool, "functionDeclarations", "function_declarations") for tool in _as_list(request.get("tools")))
    return [function for listed in lists for function in _as_list(listed)]


def forces_call(request: Json) -> bool:
    config = _field(_field(request, "toolConfig", "tool_config"), "functionCallingConfig", "function_calling_config")
    choices = _field(config, "allowedFunctionNames", "allowed_function_names") or declarations(request)
    return str(config.get("mode")).upper() == "ANY" and len(choices) == 1


def answered(request: Json, reply: Json, results: Results, copy: list[Json], rest: list[Any]) -> list[Any]:
    turn = {"role": "model", "parts": items(reply)}
    if not results:
        return [turn, *rest]
    made, added = calls(reply), {}
    for position, result in results.items():
        named = {name: value for name, value in made[position]["functionCall"].items() if name in ("id", "name")}
        outcome = {"error" if result.is_error else "output": result.text}
        added[position] = {"functionResponse": named | {"response": outcome}}
    own: list[Json] = []
    while rest and any(map(_is_result, parts := _as_list(rest[0].get("parts")))):
        own, rest = own + parts, rest[1:]
    return [turn, {"role": "user", "parts": inserted(own, added)}, *rest]


def _is_result(part: Json) -> bool:
    return bool(_field(part, "functionResponse", "function_response"))


def is_reply(body: Json) -> bool:
    return bool(body.get("candidates") or body.get("promptFeedback"))


def _candidate(reply: Json) -> Json:
    """The first candidate, which is the one that an agent goes on with. A prompt that was blocked gets none."""
    return next((one for one in reply.get("candidates") or () if not one.get("index")), {})


def items(reply: Json) -> list[Json]:
    return (_candidate(reply).get("content") or {}).get("parts") or []


def with_items(reply: Json, kept: list[Json], keep_text: bool = True) -> Json:
    return reply | {"candidates": [_candidate(reply) | {"content": {"role": "model", "parts": kept}}]}


def calls(reply: Json) -> list[Json]:
    return [part for part in items(reply) if is_held(part)]


def call_id(call: Json) -> Any:
    return call["functionCall"].get("id")


def refusal(reply: Json) -> str | None:
    ending = _candidate(reply).get("finishReason")
    return ending if ending in _REFUSALS else (reply.get("promptFeedback") or {}).get("blockReason")


def assemble(events: list[Json]) -> Json:
    body: Json = {}
    parts: list[Json] = []
    candidate: Json = {}
    for event in events:
        body |= event
        candidate |= _candidate(event)
        parts += items(event)
    return with_items(body | {"candidates": [candidate]}, _joined(parts)) if candidate else body


def for_playback(reply: Json) -> Json:
    """A recorded reply that the SDK can read. A stored thought signature may have been redacted as a secret."""
    if not items(reply):
        return reply
    return with_items(reply, [_with_stand_in(part) for part in items(reply)])


def _with_stand_in(part: Json) -> Json:
    return part | {"thoughtSignature": _STAND_IN_SIGNATURE} if "thoughtSignature" in part else part


def for_recording(request: Json) -> Json:
    """A request in a form that its replay also has, though that cuts streams elsewhere and has other signatures.

    The SDK keeps a message for each chunk of a stream. Here each turn of the model's is one message.
    """
    contents: list[Any] = []
    for is_turn, run in groupby(conversation(request)[1], lambda one: isinstance(one, dict) and is_from_model(one)):
        if is_turn:
            parts = [part for content in run for part in _as_list(content.get("parts"))]
            contents.append({"role": "model", "parts": [_with_stand_in(part) for part in _joined(parts)]})
        else:
            contents += run
    return request | {"contents": contents}


def _joined(pieces: list[Json]) -> list[Json]:
    parts: list[Json] = []
    for part in pieces:
        if parts and _continues(parts[-1], part):
            parts[-1] = parts[-1] | {"text": parts[-1]["text"] + part["text"]}
        elif part != {"text": ""}:
            parts.append(part)
    return parts


def _continues(earlier: Json, part: Json) -> bool:
    """Whether two parts are pieces of one text. A part with a thought signature must stay as it is."""
    return "text" in part and earlier.keys() == part.keys() and part.keys() <= {"text", "thought"}


def stream(reply: Json, sent: list[Json]) -> list[Json]:
    return [reply]


def before_call(event: Json) -> list[Json]:
    opening = list(takewhile(lambda part: not is_held(part), items(event)))
    head = {name: value for name, value in event.items() if name != "usageMetadata"}
    return [head | {"candidates": [{"content": {"role": "model", "parts": opening}}]}] if opening else []


def opens_call(event: Json) -> bool:
    return bool(calls(event))


def is_last(event: Json) -> bool:
    """Never: the token counts may follow the reply's ending, so clients read until the connection ends."""
    return False


def ends_reply(event: Json) -> bool:
    return bool(_candidate(event).get("finishReason") or refusal(event))


def is_held(item: Json) -> bool:
    return "functionCall" in item
