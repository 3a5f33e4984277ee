"""OpenAI's Responses."""

from collections.abc import Iterator
from typing import Any

from fourfold.llm.wire.results import Results
from fourfold.llm.wire.sse import Json

ECHOED = ("instructions", "tools")
"""A reply repeats these from its request."""
_LAST = ("response.completed", "response.incomplete", "response.failed")
_BLANK_SCREEN = (
    "data:image/png;base64,"
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)
"""One pixel. A computer call can be answered only with a screenshot."""


def conversation(request: Json) -> tuple[str, list[Any]]:
    given = request.get("input") or []
    return "input", given if isinstance(given, list) else [{"role": "user", "content": given}]


def conversation_id(request: Json) -> str | None:
    """The conversation in which the provider keeps the request's items and those of its reply, if there is one."""
    given = request.get("conversation")
    return given.get("id") if isinstance(given, dict) else given


def is_from_model(message: Json) -> bool:
    if "role" in message:
        return bool(message["role"] == "assistant")
    return not _is_output(message) or message.get("execution") == "server"


def _is_output(item: Json) -> bool:
    return str(item.get("type")).endswith(("_call_output", "tool_search_output"))


def forces_call(request: Json) -> bool:
    choice = request.get("tool_choice")
    if isinstance(choice, dict) and choice.get("type") == "allowed_tools":
        return choice.get("mode") == "required" and len(choice.get("tools") or ()) == 1
    return isinstance(choice, dict) or (choice == "required" and len(request.get("tools") or ()) == 1)


def answered(request: Json, reply: Json, results: Results, copy: list[Json], rest: list[Any]) -> list[Any]:
    turn = items(reply)
    is_unreadable = (item.get("type") == "reasoning" and not item.get("encrypted_content") for item in turn)
    if request.get("store") is False and any(is_unreadable):
        # The provider has not kept that reasoning, and would ask for it if it saw the ids of the items that followed.
        others = (item for item in turn if item.get("type") != "reasoning")
        turn = [{name: value for name, value in item.items() if name != "id"} for item in others]
    return [*turn, *outputs(reply, results), *rest]


def outputs(reply: Json, results: Results) -> list[Json]:
    """The items that give these results to a reply's calls. Each kind of call has its own form."""
    made = calls(reply)
    given: list[Json] = []
    notes: list[Json] = []
    for position, result in results.items():
        call, text = made[position], result.text
        output = {"type": f"{call['type']}_output", "call_id": call_id(call), "output": text}
        if call["type"] == "shell_call":
            printed = {"stdout": "", "stderr": text} if result.is_error else {"stdout": text, "stderr": ""}
            output["output"] = [printed | {"outcome": {"type": "exit", "exit_code": int(result.is_error)}}]
        elif call["type"] == "apply_patch_call":
            output["status"] = "failed" if result.is_error else "completed"
        elif call["type"] == "computer_call":
            output["output"] = {"type": "computer_screenshot", "image_url": _BLANK_SCREEN}
            notes.append({"role": "developer", "content": text})
        elif call["type"] == "tool_search_call":
            output = {"type": "tool_search_output", "call_id": call_id(call), "execution": "client", "tools": []}
            notes.append({"role": "developer", "content": text})
        given.append(output | ({"caller": call["caller"]} if call.get("caller") else {}))
    return given + notes


def is_reply(body: Json) -> bool:
    return isinstance(body.get("output"), list)


def items(reply: Json) -> list[Json]:
    return reply["output"] or []


def with_items(reply: Json, kept: list[Json], keep_text: bool = True) -> Json:
    return reply | {"output": kept}


def calls(reply: Json) -> list[Json]:
    has_output = {item.get("call_id") for item in items(reply) if _is_output(item)}
    asked = (item for item in items(reply) if is_held(item) and str(item.get("type")).endswith("_call"))
    return [item for item in asked if call_id(item) not in has_output and not _is_hosted(item)]


def _is_hosted(call: Json) -> bool:
    in_container = (call.get("environment") or {}).get("type") == "container_reference"
    return in_container or call.get("execution") == "server"


def call_id(call: Json) -> Any:
    return call.get("call_id") or call.get("id")


def refusal(reply: Json) -> str | None:
    return "content_filter" if (reply.get("incomplete_details") or {}).get("reason") == "content_filter" else None


def assemble(events: list[Json]) -> Json:
    body: Json = next((event["response"] for event in reversed(events) if "response" in event), {})
    if events and events[-1].get("type") == "error":
        body = body | {"status": "failed", "error": events[-1].get("error") or events[-1]}
    return body | {"output": body.get("output") or _finished_items(events)}


def _finished_items(events: list[Json]) -> list[Json]:
    return [event["item"] for event in events if event.get("type") == "response.output_item.done"]


def stream_id(events: list[Json]) -> str | None:
    return next((event["response"].get("id") for event in events if "response" in event), None)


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


def before_call(event: Json) -> list[Json]:
    return []


def opens_call(event: Json) -> bool:
    return event.get("type") == "response.output_item.added" and is_held(event["item"])


def is_last(event: Json) -> bool:
    return event.get("type") in _LAST


def ends_reply(event: Json) -> bool:
    return is_last(event)


def is_held(item: Json) -> bool:
    return bool(item.get("call_id")) or item.get("type") == "function_call"
