"""MLflow's traces, as `Trace.to_json` writes them in versions 2 and 3, and the rows of `search_traces`.

The totals in a trace's `info` repeat those of its spans, and are not read.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from fourfold.formats.fields import convert
from fourfold.formats.io.decoding import embedded_json
from fourfold.formats.messages.parts import first
from fourfold.formats.traces import span_lists
from fourfold.formats.traces.function_calls import function_attributes, model_attributes, present
from fourfold.formats.traces.span import Span, as_object
from fourfold.model.text import as_text

_COUNTS = {
    "cache_read_input_tokens": "cached_tokens",
    "cache_creation_input_tokens": "cache_write_tokens",
    "cache_creation_input_tokens_above_1hr": "cache_write_1h_tokens",
}
"""MLflow has Anthropic's names for these, but unlike Anthropic it counts them inside the input."""
_NO_CALL = re.compile(r"MCP\w+\.(?:list_tools|(?:direct_)?call_tool)")
"""Under Pydantic AI these are marked as tools, but only list a server's tools or carry a call that has its own span."""


def recognises(value: dict[str, Any]) -> bool:
    spans = _spans(value)
    if not (isinstance(spans, list) and spans and isinstance(spans[0], dict)) or "task_id" in value:
        return False
    attributes = spans[0].get("attributes")
    return isinstance(attributes, dict) and not attributes.keys().isdisjoint(
        ("mlflow.traceRequestId", "mlflow.spanType")
    )


def _spans(value: dict[str, Any]) -> Any:
    data = value.get("data")
    return (data if isinstance(data, dict) else value).get("spans", [value])


def read_json(value: dict[str, Any]) -> Iterator[Span]:
    info = as_object(value.get("info", value))
    metadata = as_object(first(info, ("trace_metadata", "request_metadata"), None))
    of_trace = {"metadata": metadata | as_object(info.get("tags")), "session.id": metadata.get("mlflow.trace.session")}
    for each in convert(_spans(value), list[dict[str, Any]], ("data", "spans")):
        span = span_lists.read_one(each)
        own = {key: _decoded(text) for key, text in span.attributes.items()}
        if own.get("mlflow.spanType") == "TOOL":
            # Under smolagents the span is named for the tool's class, which many tools share.
            span.hides_call = span.name.endswith(".__call__")
            if span.hides_call or _NO_CALL.fullmatch(span.name):
                own["mlflow.spanType"] = "CHAIN"
        span.attributes = _attributes(own)
        span.resource = of_trace
        yield span


def _decoded(text: Any) -> Any:
    """An attribute's value. MLflow writes each as JSON, also one that is text."""
    with suppress(TypeError, ValueError, RecursionError):
        return msgspec.json.decode(text)
    return embedded_json(text)


def _attributes(own: dict[str, Any]) -> dict[str, Any]:
    """A span's attributes, with MLflow's under the names that OpenInference has for them."""
    kind = as_text(own.get("mlflow.spanType") or "UNKNOWN").upper()
    inputs, outputs = own.pop("mlflow.spanInputs", None), own.pop("mlflow.spanOutputs", None)
    if kind == "TOOL":
        return own | present({"tool_call.id": own.get("tool_call_id")}) | _tool_attributes(inputs, outputs)
    if kind not in ("LLM", "CHAT_MODEL"):
        return function_attributes(kind, inputs, outputs) | own
    counts = {_COUNTS.get(key, key): count for key, count in as_object(own.get("mlflow.chat.tokenUsage")).items()}
    model = {
        "llm.model_name": own.get("mlflow.llm.model") or own.get("model") or as_object(inputs).get("model"),
        "llm.provider": own.get("mlflow.llm.provider"),
        "llm.cost.total": as_object(own.get("mlflow.llm.cost")).get("total_cost"),
        "gen_ai.tool.definitions": own.get("mlflow.chat.tools"),
    }
    # Version 2 also lists the call's messages in OpenAI's form, with the reply last.
    chat = own.get("mlflow.chat.messages")
    if isinstance(chat, list) and chat and outputs is not None and as_object(chat[-1]).get("role") == "assistant":
        model |= {"gen_ai.input.messages": chat[:-1], "gen_ai.output.messages": chat[-1:]}
    return own | present(model) | model_attributes(inputs, outputs, counts)


def _tool_attributes(inputs: Any, outputs: Any) -> dict[str, Any]:
    """The attributes of a tool's run. Under Pydantic AI the span is named for the method that was given the call."""
    for given in as_object(inputs).values():
        if isinstance(given, dict) and given.keys() >= {"tool_name", "args", "tool_call_id"}:
            named = {"tool.name": given["tool_name"], "tool_call.id": given["tool_call_id"]}
            return function_attributes("TOOL", given["args"], outputs) | named
    return function_attributes("TOOL", inputs, outputs)
