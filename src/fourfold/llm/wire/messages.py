"""Anthropic's Messages."""

from typing import Any

import msgspec

from fourfold.llm.wire.results import Results, inserted
from fourfold.llm.wire.sse import Json

_TEXTS = ("text", "thinking", "signature")
_ENDING = ("stop_reason", "stop_sequence")
_ALSO_AT_END = ("container", "stop_details")


def conversation(request: Json) -> tuple[str, list[Any]]:
    return "messages", request["messages"]


def is_from_model(message: Json) -> bool:
    return message.get("role") == "assistant"


def forces_call(request: Json) -> bool:
    kind = (request.get("tool_choice") or {}).get("type")
    return kind == "tool" or (kind == "any" and len(request.get("tools") or ()) == 1)


def answered(request: Json, reply: Json, results: Results, copy: list[Json], rest: list[Any]) -> list[Any]:
    turn = {"role": "assistant", "content": reply["content"]}
    if not results:
        return [turn, *rest]
    made = calls(reply)
    added = {
        position: {"type": "tool_result", "tool_use_id": made[position]["id"], "content": result.text}
        | ({"is_error": True} if result.is_error else {})
        for position, result in results.items()
    }
    own: list[Json] = []
    if rest and rest[0].get("role") == "user" and isinstance(rest[0].get("content"), list):
        own, rest = rest[0]["content"], rest[1:]
    return [turn, {"role": "user", "content": inserted(own, added)}, *rest]


def is_reply(body: Json) -> bool:
    return "content" in body


def items(reply: Json) -> list[Json]:
    return reply["content"] or []


def with_items(reply: Json, kept: list[Json], keep_text: bool = True) -> Json:
    return reply | {"content": kept}


def calls(reply: Json) -> list[Json]:
    return [block for block in items(reply) if is_held(block)]


def call_id(call: Json) -> Any:
    return call.get("id")


def refusal(reply: Json) -> str | None:
    if reply.get("stop_reason") != "refusal":
        return None
    return (reply.get("stop_details") or {}).get("explanation") or "refusal"


def assemble(events: list[Json]) -> Json:
    body: Json = {"type": "message", "role": "assistant"}
    blocks: dict[int, Json] = {}
    pieces: dict[tuple[int, str], list[str]] = {}
    for event in events:
        kind = event.get("type")
        if kind == "message_start":
            body |= event["message"]
        elif kind == "content_block_start":
            blocks[event["index"]] = dict(event["content_block"])
        elif kind == "content_block_delta":
            for name, value in event["delta"].items():
                if name == "citation":
                    blocks[event["index"]]["citations"] = [*(blocks[event["index"]].get("citations") or ()), value]
                elif name != "type" and isinstance(value, str):
                    pieces.setdefault((event["index"], name), []).append(value)
        elif kind == "message_delta":
            # These counts are running totals, not additions.
            counts = {name: value for name, value in (event.get("usage") or {}).items() if value is not None}
            body |= event["delta"] | {"usage": (body.get("usage") or {}) | counts}
        elif kind == "error":
            body["error"] = event.get("error")
    for (index, name), parts in pieces.items():
        if name != "partial_json":
            blocks[index][name] = (blocks[index].get(name) or "") + "".join(parts)
        elif text := "".join(parts):
            try:
                blocks[index]["input"] = msgspec.json.decode(text)
            except ValueError:
                blocks[index]["input"] = text
    return body | {"content": list(blocks.values())}


def stream(reply: Json, sent: list[Json]) -> list[Json]:
    opening: Json = reply | {"content": []} | dict.fromkeys(_ENDING)
    events: list[Json] = [] if sent else [{"type": "message_start", "message": opening}]
    first = sum(event.get("type") == "content_block_start" for event in sent)
    for index, block in enumerate(reply["content"], first):
        deltas = [{"type": f"{name}_delta", name: block[name]} for name in _TEXTS if block.get(name)]
        empty: Json = {name: "" for name in _TEXTS if name in block}
        if "input" in block:
            given = block["input"]
            text = given if isinstance(given, str) else msgspec.json.encode(given).decode()
            deltas, empty = [{"type": "input_json_delta", "partial_json": text}], {"input": {}}
        events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    ending = {name: reply.get(name) for name in _ENDING} | {name: reply[name] for name in _ALSO_AT_END if name in reply}
    return [*events, {"type": "message_delta", "delta": ending, "usage": reply.get("usage")}, {"type": "message_stop"}]


def before_call(event: Json) -> list[Json]:
    return []


def opens_call(event: Json) -> bool:
    return event.get("type") == "content_block_start" and is_held(event["content_block"])


def is_last(event: Json) -> bool:
    return event.get("type") == "message_stop"


def ends_reply(event: Json) -> bool:
    return is_last(event) or (event.get("type") == "message_delta" and bool(event["delta"].get("stop_reason")))


def is_held(item: Json) -> bool:
    return item.get("type") == "tool_use"
