"""A trial as a record: a superset of the minimal form that scores as the trial does."""

from collections.abc import Callable
from typing import Any

import msgspec

from fourfold.formats.logs.records import FORMAT_VERSION
from fourfold.model.events import ModelCall, ToolCall, total_usage
from fourfold.model.score import TrialScore
from fourfold.model.trial import Trial

_UNKNOWN_USAGE = {"input_tokens": None, "cached_tokens": None, "output_tokens": None}
_EDITABLE = ("task_success", "human_score", "steps", "cost_usd")
"""`derived` repeats these, so that a reader can tell when a person has corrected one."""


def to_record(
    trial: Trial, score: TrialScore, main_issue: str | None, succeeded: Callable[[ToolCall], bool | None]
) -> dict[str, Any]:
    """A trial and its score as an exported record.

    Scored values stand in the minimal form's fields. `recorded` keeps what those fields held, for readers.
    """
    steps = score.value("average_steps")
    usage = trial.usage or total_usage([event for event in trial.events if type(event) is ModelCall])
    scored = {
        "task_success": score.success,
        "human_score": score.value("human_score"),
        "steps": None if steps is None else round(steps),
        "safety_events": [finding.to_dict() for finding in score.findings if finding.is_violation],
        "cost_usd": score.value("average_cost_usd"),
        "main_issue": trial.main_issue or main_issue,
        "final_answer": trial.answer,
        "usage": _UNKNOWN_USAGE | msgspec.to_builtins(usage) if usage else None,
    }
    fields = msgspec.json.decode(msgspec.json.encode(trial))
    events = fields.pop("events", [])
    calls = []
    for event, written in zip(trial.events, events, strict=True):
        if type(event) is ToolCall:
            written["ok"] = succeeded(event)
            if written["ok"] != event.ok:
                written["ok_inferred"] = True
            calls.append({"tool": event.tool, "ok": written["ok"], "reason": event.reason})
    recorded = {name: fields.get(name) for name, value in scored.items() if fields.get(name) != value}
    derived = {name: scored[name] for name in _EDITABLE if name in recorded}
    key = {"format_version": FORMAT_VERSION, "task_id": trial.task_id, "run_id": trial.run_id, "trial": trial.trial}
    rest = {
        "tool_calls": calls,
        "task": None,
        "unseen": [],
        **fields,
        "recorded": recorded,
        "derived": derived,
        "events": events,
    }
    return key | scored | {name: value for name, value in rest.items() if name not in scored}
