"""Which format a file's JSON values are in."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any, cast

from fourfold.formats.base import Format, Item, NoTrials
from fourfold.model.patterns import quote

_MARKS = {
    "logs.tau2_bench": ("simulations",),
    "logs.tau_bench": ("traj",),
    "logs.inspect_log": ("eval",),
    "logs.atif": ("schema_version",),
    "logs.harbor": ("task_checksum",),
    "traces.reading": (
        *("resourceSpans", "resourceLogs", "resourceMetrics", "traceID", "data"),
        *("observations", "traceId", "parent_observation_id", "context", "severity_number"),
    ),
    "logs.conversation": (),
    "logs.records": (),
}
"""Each format's module, and the fields without which it is not even imported.

The more particular come first: a tau-bench result also has a `task_id`.
"""


def _formats(fields: Any) -> Iterator[Format]:
    for name, marks in _MARKS.items():
        if fields is None or not marks or any(mark in fields for mark in marks):
            yield cast("Format", import_module(f"fourfold.formats.{name}"))


def format_of(value: Any) -> Format | None:
    return next((form for form in _formats(value if isinstance(value, dict) else ()) if form.recognises(value)), None)


def recognise(first: Item | None, name: str) -> Format:
    if first is None:
        raise NoTrials("there are no trials in this file.", name)
    if form := format_of(first[0]):
        return form
    raise unrecognised(_describe(first[0]), str(first[1]))


def unrecognised(found: str, where: str) -> NoTrials:
    return NoTrials(f"found {found}. Fourfold reads {'; '.join(form.NAME for form in _formats(None))}.", where)


def _describe(value: Any) -> str:
    if not isinstance(value, dict):
        return f"{quote(value, 40)}, which is not a trial"
    if value.keys() & {"user_request", "tasks", "eval_cases"}:
        return "a task set, not trials. Pass it with --tasks, beside a file of trials"
    if value.keys() & {"function", "parameters", "input_schema", "inputSchema"}:
        return "tool definitions, not trials. Pass them with --tools, beside a file of trials"
    return f"an object with the fields {quote(', '.join(value))}, which is in no known format"
