"""OpenAI's Responses."""

from collections.abc import Collection, Iterator, Mapping
from itertools import dropwhile
from typing import Any

from fourfold.llm.wire.sse import Json

ECHOED = ("instructions", "tools")
"""A reply repeats these from its request."""
_LAST = ("response.completed", "response.incomplete", "response.failed")


def conversation(request: Json) -> tuple[str, list[Any]]:
    given = request.get("input") or []
    return "input", given if isinstance(given, list) else [{"role": "user", "content": given}]


def assemble(events: list[Json]) -> Json:
    body: Json = next((event["response"] for event in reversed(events) if "response" in event), {})
    return body | {"output": body.get("output") or _finished_items(events)}


def _finished_items(events: list[Json]) -> list[Json]:
    return [event["item"] for event in events if event.get("type") == "response.output_item.done"]


def stream_id(events: list[Json]) -> str | None:
    return next((event["response"].get("id") for event in events if "response" in event), None)


def left_hanging(sent: list[Json]) -> list[str]:
    """The reasoning that a stream had last given. The API takes it back only together with the item that followed."""
    return [item["id"] for item in _finished_items(sent)[-1:] if item.get("type") == "reasoning"]


def stream(reply: Json, sent: list[Json]) -> list[Json]:
    opening: Json = reply | {"output": [], "status": "in_progress", "usage": None}
    events: list[Json] = [] if sent else [{"type": "response.created", "response": opening}]
    earlier = _finished_items(sent)
    for index, item in enumerate(reply["output"], len(earlier)):
        events += (event | {"output_index": index} for event in _item_events(item))
    ending = f"response.{reply.get('status')}"
    # A stream keeps the id that it began with, or clients refuse it.
    whole = reply | {"output": earlier + reply["output"], "id": stream_id(sent) or reply.get("id")}
    events.append({"type": ending if ending in _LAST else _LAST[0], "response": whole})
    return [event | {"sequence_number": number} for number, event in enumerate(events, len(sent))]


def _item_events(item: Json) -> Iterator[Json]:
    kind, about = item.get("type"), {"item_id": item.get("id")}
    empty: Json = {"arguments": ""} if kind == "function_call" else {"content": []} if kind == "message" else {}
    yield {"type": "response.output_item.added", "item": item | empty}
    if kind == "function_call":
        yield about | {"type": "response.function_call_arguments.delta", "delta": item["arguments"]}
        yield about | {"type": "response.function_call_arguments.done", "arguments": item["arguments"]}
    for index, part in enumerate(item["content"] if kind == "message" else ()):
        field = "refusal" if part["type"] == "refusal" else "text"
        place = about | {"content_index": index}
        yield place | {"type": "response.content_part.added", "part": part | {field: ""}}
        yield place | {"type": f"response.{part['type']}.delta", "delta": part[field], "logprobs": []}
        yield place | {"type": f"response.{part['type']}.done", field: part[field], "logprobs": []}
        yield place | {"type": "response.content_part.done", "part": part}
    yield {"type": "response.output_item.done", "item": item}


def opens_call(event: Json) -> bool:
    return event.get("type") == "response.output_item.added" and "call_id" in event["item"]


def is_last(event: Json) -> bool:
    return event.get("type") in _LAST


def without(reply: Json, call_ids: Collection[str | None], from_first_call: bool) -> Json:
    items = dropwhile(lambda item: from_first_call and "call_id" not in item, reply["output"])
    return reply | {"output": [item for item in items if "call_id" not in item or item["call_id"] not in call_ids]}


def answered(reply: Json, results: Mapping[str | None, str]) -> list[Json]:
    items: list[Json] = []
    for item in (item for item in reply["output"] if "call_id" in item and item["call_id"] in results):
        text = results[item["call_id"]]
        if item["type"] in ("function_call", "custom_tool_call"):
            # With its id, the API would ask for the reasoning item that came with the call.
            call = {name: value for name, value in item.items() if name not in ("id", "status")}
            items += [call, {"type": f"{item['type']}_output", "call_id": item["call_id"], "output": text}]
        else:  # The output of a shell or a computer has a form of its own, with no place for an error.
            items.append({"role": "developer", "content": text})
    return items
