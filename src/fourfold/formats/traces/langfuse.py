"""Langfuse's exports: a trace with its observations, or observations alone.

An observation becomes a span with the attributes that Langfuse's own SDK would have sent for it.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct

from fourfold.formats.fields import convert, snake_case
from fourfold.formats.io.decoding import unquoted
from fourfold.formats.traces.span import Span, as_object, nanoseconds
from fourfold.model.text import as_text

_PREFIX = "langfuse.observation."


class _Observation(Struct):
    id: str
    trace_id: str
    type: str
    name: str | None = None
    parent_observation_id: str | None = None
    start_time: datetime | None = None
    end_time: datetime | None = None
    level: str | None = None
    status_message: str | None = None
    input: Any = None
    output: Any = None
    metadata: Any = None
    model: str | None = None
    provided_model_name: str | None = None
    usage: Any = None
    usage_details: Any = None
    cost_details: Any = None
    total_cost: float | None = None
    calculated_total_cost: float | None = None
    session_id: str | None = None


def recognises(value: dict[str, Any]) -> bool:
    observations = value.get("observations", value.get("data", [value]))
    first = observations[0] if isinstance(observations, list) and observations else None
    if not (isinstance(first, dict) and "id" in first and "type" in first):
        return False
    return _renamed(first).keys() >= {"trace_id", "start_time"}


def _renamed(observation: dict[str, Any]) -> dict[str, Any]:
    """An observation with its keys in snake_case.

    The web app and the API write camelCase, and exports to blob storage snake_case.
    """
    return {snake_case(name): field for name, field in observation.items()}


def read_json(value: dict[str, Any]) -> Iterator[Span]:
    trace = as_object(value.get("trace", value if "observations" in value else None))
    of_trace = {f"langfuse.trace.metadata.{name}": field for name, field in as_object(trace.get("metadata")).items()}
    observations = value.get("observations", value.get("data", [value]))
    renamed = [_renamed(each) for each in convert(observations, list[dict[str, Any]], ("observations",))]
    for each in convert(renamed, list[_Observation], ("observations",)):
        metadata = as_object(each.metadata)
        total = each.total_cost or each.calculated_total_cost
        own = {
            "type": each.type,
            "input": unquoted(each.input),
            "output": unquoted(each.output),
            "model.name": each.model or each.provided_model_name,
            "usage_details": each.usage_details or each.usage,
            "cost_details": each.cost_details or (total and {"total": total}),
        }
        attributes = {_PREFIX + name: field for name, field in own.items() if field is not None}
        yield Span(
            each.trace_id,
            each.id,
            each.parent_observation_id or "",
            each.name or "",
            nanoseconds(each.start_time),
            nanoseconds(each.end_time),
            each.status_message or "" if each.level == "ERROR" else None,
            as_object(metadata.pop("attributes", None)) | attributes | {"metadata": metadata},
            [],
            as_text(as_object(metadata.get("scope")).get("name", "")),
            of_trace | {"session.id": trace.get("sessionId") or trace.get("session_id") or each.session_id or None},
        )
