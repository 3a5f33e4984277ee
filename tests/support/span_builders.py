"""Spans in the GenAI conventions, and the files that hold them. Times are in seconds."""

import json


def span(id, parent=None, start=0, end=None, *, name="work", trace="1", error=None, events=(), **attributes):
    """A double underscore in an attribute's name stands for a dot."""
    attributes = {key.replace("__", "."): value for key, value in attributes.items() if value is not None}
    attributes = {k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in attributes.items()}
    start, end = 1_700_000_000 + start, 1_700_000_000 + (start + 0.5 if end is None else end)
    return locals()


def agent(id, parent=None, start=0, end=60, name="helper", **more):
    return span(id, parent, start, end, gen_ai__operation__name="invoke_agent", gen_ai__agent__name=name, **more)


def chat(id, parent, start, history, says=None, calls=(), **more):
    """`history` is what the user and the assistant said in turn. A call's id is its tool's name."""
    inputs = [
        {"role": ("user", "assistant")[number % 2], "parts": [{"type": "text", "content": text}]}
        for number, text in enumerate(history)
    ]
    parts = [{"type": "tool_call", "id": name, "name": name, "arguments": {"n": 1}} for name in calls]
    usual = {
        "gen_ai__operation__name": "chat",
        "gen_ai__request__model": "gpt-4o-mini",
        "gen_ai__usage__input_tokens": 100,
        "gen_ai__usage__output_tokens": 10,
        "gen_ai__input__messages": inputs,
        "gen_ai__output__messages": [{"role": "assistant", "parts": parts or [{"type": "text", "content": says}]}],
    }
    return span(id, parent, start, **usual | more)


def tool(id, parent, start, name, result="done", **more):
    usual = {
        "gen_ai__operation__name": "execute_tool",
        "gen_ai__tool__name": name,
        "gen_ai__tool__call__result": result,
    }
    return span(id, parent, start, **usual | more)


def _pairs(attributes):
    kinds = {str: "stringValue", int: "intValue", float: "doubleValue", bool: "boolValue"}
    return [{"key": k, "value": {kinds[type(v)]: str(v) if type(v) is int else v}} for k, v in attributes.items()]


def otlp(spans, scope="test", **resource):
    encoded = [
        {
            "traceId": s["trace"],
            "spanId": s["id"],
            "parentSpanId": s["parent"] or "",
            "name": s["name"],
            "startTimeUnixNano": str(int(s["start"] * 1e9)),
            "endTimeUnixNano": str(int(s["end"] * 1e9)),
            "attributes": _pairs(s["attributes"]),
            "events": [{"name": name, "attributes": _pairs(fields)} for name, fields in s["events"]],
            "status": {"code": 2, "message": s["error"]} if s["error"] else {},
        }
        for s in spans
    ]
    scopes = [{"scope": {"name": scope}, "spans": encoded}]
    return {"resourceSpans": [{"resource": {"attributes": _pairs(resource)}, "scopeSpans": scopes}]}


def jaeger(spans):
    encoded = [
        {
            "traceID": s["trace"],
            "spanID": s["id"],
            "operationName": s["name"],
            "references": [{"refType": "CHILD_OF", "traceID": s["trace"], "spanID": s["parent"]}] * bool(s["parent"]),
            "startTime": int(s["start"] * 1e6),
            "duration": int((s["end"] - s["start"]) * 1e6),
            "tags": [
                {"key": key, "value": value}
                for key, value in (
                    s["attributes"] | ({"error": True, "otel.status_description": s["error"]} if s["error"] else {})
                ).items()
            ],
            "logs": [],
            "processID": "p1",
        }
        for s in spans
    ]
    return {"data": [{"traceID": "1", "spans": encoded, "processes": {"p1": {"serviceName": "app", "tags": []}}}]}
