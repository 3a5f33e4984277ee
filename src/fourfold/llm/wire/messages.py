"""Anthropic's Messages."""

from collections.abc import Collection, Mapping
from itertools import dropwhile
from typing import Any

import msgspec

from fourfold.llm.wire.sse import Json

_TEXTS = ("text", "thinking", "signature")
_ENDING = ("stop_reason", "stop_sequence")


def conversation(request: Json) -> tuple[str, list[Any]]:
    return "messages", request["messages"]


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
    ending = {name: reply.get(name) for name in _ENDING}
    return [*events, {"type": "message_delta", "delta": ending, "usage": reply.get("usage")}, {"type": "message_stop"}]


def opens_call(event: Json) -> bool:
    return event.get("type") == "content_block_start" and _is_call(event["content_block"])


def is_last(event: Json) -> bool:
    return event.get("type") == "message_stop"


def _is_call(block: Json) -> bool:
    return block.get("type") == "tool_use"


def without(reply: Json, call_ids: Collection[str | None], from_first_call: bool) -> Json:
    blocks = dropwhile(lambda block: from_first_call and not _is_call(block), reply["content"])
    return reply | {"content": [block for block in blocks if not (_is_call(block) and block["id"] in call_ids)]}


def answered(reply: Json, results: Mapping[str | None, str]) -> list[Json]:
    said = [block for block in reply["content"] if not _is_call(block) or block["id"] in results]
    given = [{"type": "tool_result", "tool_use_id": call_id, "content": text} for call_id, text in results.items()]
    return [{"role": "assistant", "content": said}, {"role": "user", "content": given}]
