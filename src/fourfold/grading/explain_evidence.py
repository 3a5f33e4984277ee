"""What the judge is shown of a failed trial, and whether a quotation really stands in it."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

import msgspec
from msgspec import structs

from fourfold.formats.base import BACKGROUND
from fourfold.grading.judge_request import trial_record
from fourfold.model.events import Event, Message
from fourfold.model.score import TrialScore
from fourfold.model.task import MUST_BE_TOLD
from fourfold.model.text import as_text, comparable
from fourfold.model.tools import Tool
from fourfold.model.trial import Trial

_SHORTEST_QUOTE_BYTES = 10
"""About two English words or four Japanese characters. Less than that is found in almost any step."""


def evidence_for(failed: Trial, score: TrialScore, successful: Trial | None) -> dict[str, Any]:
    """A failed trial with its task, prompt and tools, and a successful trial of that task. Both have been redacted."""
    prompt = prompt_of(failed)
    found = [{"step": finding.step, "finding": str(finding.message)} for finding in score.findings]
    evidence = {
        "agent_prompt": prompt,
        "tools": tools_of([failed, successful] if successful else [failed]),
        "task": _task(failed),
        "background": {name: value for name, value in _background(failed).items() if value != prompt},
        "failed_trial": _conversation(failed, prompt),
        "automatic_findings": found,
        "successful_trial": successful and _conversation(successful, prompt),
    }
    return {name: value or None for name, value in evidence.items()}


def prompt_of(trial: Trial) -> str | None:
    """The system messages that open a trial, or else the policy that its log gives."""
    opening = [event.text for event in takewhile(_is_prompt, trial.events) if type(event) is Message]
    return "\n\n".join(opening) or as_text(_background(trial).get("policy") or "") or None


def tools_of(trials: Sequence[Trial]) -> list[dict[str, Any]]:
    """The definitions of the trials' tools. One that was called, but is not defined, has only its name."""
    fields = ("name", "description", "parameters", "risk")
    defined = {tool.name: tool for trial in trials for tool in trial.tools}
    others = {call.tool: Tool(call.tool) for trial in trials for call in trial.calls if call.tool not in defined}
    tools = (defined | others).values()
    return [{name: getattr(tool, name) for name in fields if getattr(tool, name)} for tool in tools]


def _is_prompt(event: Event) -> bool:
    return type(event) is Message and event.role == "system" and not event.agent


def _background(trial: Trial) -> dict[str, Any]:
    given = trial.metadata.get(BACKGROUND)
    return given if isinstance(given, dict) else {"note": given} if given else {}


def _task(trial: Trial) -> dict[str, Any] | None:
    if trial.task is None:
        return None
    fields = msgspec.to_builtins(trial.task) | {MUST_BE_TOLD: trial.task.metadata.get(MUST_BE_TOLD)}
    left_out = ("task_id", "tags", "metadata")
    return {name: value for name, value in fields.items() if name not in left_out and value not in (None, "")}


def _conversation(trial: Trial, shown_prompt: str | None) -> dict[str, Any]:
    """A trial without what the evidence gives once for both: the task, and the prompt if it is the same."""
    opening = len(list(takewhile(_is_prompt, trial.events))) if prompt_of(trial) == shown_prompt else 0
    return trial_record(structs.replace(trial, events=trial.events[opening:], task=None))


def quotation_problem(conversation: dict[str, Any], step: int | None, quote: str) -> str | None:
    """Why a quotation does not count as standing in this step of a trial. None if it does stand there."""
    timeline = conversation["timeline"]
    entries = [entry for entry in timeline if entry["step"] == step]
    if not entries:
        return "no_such_step"
    if step == timeline[-1]["step"]:
        entries.append({name: conversation[name] for name in ("final_answer", "stopped") if name in conversation})
    wanted = _normalised(quote)
    if len(wanted.encode()) < _SHORTEST_QUOTE_BYTES:
        whole_texts = (entry.get(name) for entry in entries for name in ("text", "tool", "result", "final_answer"))
        is_there = any(wanted == _normalised(as_text(text)) for text in whole_texts if text is not None)
    else:
        is_there = any(wanted in _normalised(text) for entry in entries for text in _spellings(entry))
    return None if wanted and is_there else "misquoted"


def _spellings(value: Any) -> Iterator[str]:
    """A JSON value as it was sent, and each text in it without JSON's escapes, since a model may quote either."""
    yield as_text(value)
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _spellings(part)
    elif isinstance(value, str) and value.startswith(("{", "[")):
        try:
            yield from _spellings(msgspec.json.decode(value))
        except (msgspec.DecodeError, RecursionError):
            return


def _normalised(text: str) -> str:
    """Text without what a faithful quotation may still change: spacing, width and the style of quotation marks."""
    return re.sub(r"\s+", "", comparable(text))
