"""LangSmith's runs: listed or nested as its SDK returns them, or in the batches that the SDK posts.

An enclosing run's tokens and cost repeat those of the runs inside it, and are not read.
"""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from fourfold.formats.fields import convert
from fourfold.formats.messages.parts import first
from fourfold.formats.traces.function_calls import function_attributes, model_attributes, present
from fourfold.formats.traces.span import Span, as_object, read_time

_THREADS = ("thread_id", "session_id", "conversation_id")


class _Run(Struct):
    id: str
    run_type: str
    name: str | None = None
    trace_id: str | None = None
    parent_run_id: str | None = None
    dotted_order: str | None = None
    """The start time and id of each run from the root to this one, as TIMEZID.TIMEZID."""
    child_run_ids: list[str] | None = None
    child_runs: list[dict[str, Any]] | None = None
    start_time: Any = None
    end_time: Any = None
    error: str | None = None
    status: str | None = None
    inputs: Any = None
    outputs: Any = None
    extra: Any = None
    prompt_tokens: Any = None
    completion_tokens: Any = None
    prompt_token_details: Any = None
    total_cost: Any = None


def recognises(value: dict[str, Any]) -> bool:
    runs = first(value, ("runs", "post"), [value])
    run = runs[0] if isinstance(runs, list) and runs else None
    if not isinstance(run, dict) or "task_id" in value:
        return False
    return run.keys() >= {"id", "run_type"} and not run.keys().isdisjoint(("inputs", "start_time", "child_runs"))


def read_json(value: dict[str, Any]) -> Iterator[Span]:
    waiting: list[tuple[dict[str, Any], Span | None]] = [(run, None) for run in reversed(_listed(value))]
    while waiting:
        fields, parent = waiting.pop()
        run = convert(fields, _Run)
        span = _span(run, parent)
        yield span
        waiting += ((child, span) for child in reversed(run.child_runs or ()))


def _listed(value: dict[str, Any]) -> list[dict[str, Any]]:
    """The runs in a value. A batch has the start of a run under `post`, and its end under `patch`."""
    runs = convert(first(value, ("runs", "post"), [value]), list[dict[str, Any]], ("runs",))
    patches = convert(value.get("patch") or [], list[dict[str, Any]], ("patch",))
    ends = {str(patch.get("id")): present(patch) for patch in patches}
    return [run | ends.get(str(run.get("id")), {}) for run in runs]


def _span(run: _Run, parent: Span | None) -> Span:
    path = [step.partition("Z")[2] for step in run.dotted_order.split(".")] if run.dotted_order else []
    parent_id = parent.id if parent else run.parent_run_id or (path[-2] if len(path) > 1 else "")
    trace_id = parent.trace_id if parent else run.trace_id or (path and path[0]) or parent_id or run.id
    metadata = as_object(as_object(run.extra).get("metadata"))
    return Span(
        trace_id,
        run.id,
        parent_id,
        run.name or "",
        read_time(run.start_time, "start_time"),
        read_time(run.end_time, "end_time"),
        run.error or ("" if run.status == "error" else None),
        _attributes(run, metadata) | {"metadata": metadata, "session.id": first(metadata, _THREADS, None)},
        [],
        related_ids=tuple(filter(None, (parent_id, *(run.child_run_ids or ())))),
    )


def _attributes(run: _Run, metadata: dict[str, Any]) -> dict[str, Any]:
    outputs = run.outputs or None  # A run that is not over, or whose outputs are hidden, has an empty object.
    if isinstance(outputs, dict) and outputs.keys() in ({"output"}, {"outputs"}):
        (outputs,) = outputs.values()  # The SDK wraps whatever is not an object.
    if run.run_type.lower() != "llm":
        return function_attributes(run.run_type, run.inputs, outputs)
    settings = as_object(as_object(run.extra).get("invocation_params"))
    model = {
        "llm.model_name": metadata.get("ls_model_name") or first(settings, ("model", "model_name"), None),
        "llm.provider": metadata.get("ls_provider"),
        "llm.cost.total": run.total_cost,
        "gen_ai.tool.definitions": settings.get("tools") or as_object(run.inputs).get("tools"),
    }
    counts = as_object(metadata.get("usage_metadata")) or {
        "prompt_tokens": run.prompt_tokens,
        "completion_tokens": run.completion_tokens,
        "input_token_details": run.prompt_token_details,
    }
    return present(model) | model_attributes(run.inputs, outputs, counts)
