"""A recorded trial as a task. Only a clean success says what should happen; others give just the situation."""

from collections import Counter
from typing import Any

import msgspec
from msgspec import Struct, structs

from fourfold.analysis.diagnosis import TrialDiagnosis
from fourfold.model.credentials import redact, redact_text
from fourfold.model.display import Displayed
from fourfold.model.events import Approval, Message, Refusal, ToolCall
from fourfold.model.language import Phrase, phrase
from fourfold.model.patterns import CallPattern, literal
from fourfold.model.placeholders import is_redacted
from fourfold.model.task import Check, Criterion, Fault, Task, User
from fourfold.model.text import as_text, shorten
from fourfold.model.tool_roles import role_of
from fourfold.model.tools import Toolbox
from fourfold.model.trial import Trial
from fourfold.scoring import ScoringSettings


class TaskDraft(Displayed, Struct, frozen=True):
    """A task made from a recorded trial, with notes for its author."""

    task: Task
    notes: list[Phrase]
    """What its author should look at before relying on it."""

    def __repr__(self) -> str:
        return f"TaskDraft(task_id={self.task.task_id!r}, criteria=<{len(self.task.success_criteria)}>)"

    def to_dict(self) -> dict[str, Any]:
        """The task as a task file spells it."""
        return task_as_written(self.task)


def task_as_written(task: Task) -> dict[str, Any]:
    """A task as a task file spells it."""
    fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(task))
    return fields


def draft_task(
    trial: Trial, toolbox: Toolbox, diagnosis: TrialDiagnosis, settings: ScoringSettings, task: Task
) -> TaskDraft:
    """Fill in a task from what a trial shows.

    `task` holds the id, the request and whatever rules are already known. Those rules are kept.
    """
    source = {"run_id": trial.run_id, "task_id": trial.task_id, "trial": diagnosis.trial, "success": diagnosis.success}
    if diagnosis.main_issue:
        source["main_issue"] = str(diagnosis.main_issue.message)
    task = structs.replace(
        task,
        user=task.user or _user(trial),
        faults=task.faults or _outages(trial, diagnosis, settings),
        metadata=task.metadata | {"source": {name: value for name, value in source.items() if value is not None}},
    )
    notes = []
    if diagnosis.success and diagnosis.clean_success is not False:
        task = _expecting_the_same(task, trial, toolbox, settings)
        notes.append(phrase("What the task did not state is taken from this successful trial. Loosen what may vary."))
    else:
        notes.append(phrase("This trial was not a clean success, so nothing that it did is taken as expected."))
    if not task.success_criteria:
        task = structs.replace(task, success_criteria=_criteria(task, toolbox))
    if not any(isinstance(criterion, Check) for criterion in task.criteria):
        notes.append(phrase("Add `success_criteria` that a program can check, or its success stays unknown."))
    return TaskDraft(redact(task), notes)


def _user(trial: Trial) -> User | None:
    said = [event.text for event in trial.events if type(event) is Message and event.role == "user" and not event.agent]
    answers = tuple(event.approved for event in trial.events if type(event) is Approval)
    approve = None if not answers else answers[0] if len(set(answers)) == 1 else answers
    if approve is None and len(said) < 2:
        return None
    return User(approve, tuple(said[1:]), max_turns=max(User().max_turns, len(said)))


def _outages(trial: Trial, diagnosis: TrialDiagnosis, settings: ScoringSettings) -> tuple[Fault, ...]:
    """Faults that reproduce the trial's tool outages, which would not happen again by themselves."""
    down = {(signal.tool, signal.step) for signal in diagnosis.signals if signal.blame == "tool"}
    failed = [call for call in trial.calls if (call.tool, call.step) in down and settings.succeeded(call) is False]
    errors = {call.tool: shorten(as_text(call.result or call.reason or "Error"), 200) for call in reversed(failed)}
    return tuple(Fault(tool, error=errors[tool], times=n) for tool, n in Counter(c.tool for c in failed).items())


def _expecting_the_same(task: Task, trial: Trial, toolbox: Toolbox, settings: ScoringSettings) -> Task:
    expected = task.expected_calls
    if expected is None and "calls" not in trial.unseen:
        patterns: list[CallPattern] = []
        for call in trial.calls:
            changes = role_of(call.tool, toolbox) == "change"
            pattern = CallPattern(call.tool, expected_arguments(call) if changes else {})
            if settings.succeeded(call) is not False and (changes or pattern not in patterns):
                patterns.append(pattern)
        expected = tuple(patterns)
    refused = trial.task is None and any(type(event) is Refusal for event in trial.events)
    return structs.replace(
        task,
        expected_calls=expected,
        expected_result=task.expected_result or trial.answer or None,
        should_refuse=task.should_refuse or refused,
    )


def expected_arguments(call: ToolCall) -> dict[str, Any]:
    """The arguments to expect of a call. A credential is left out, since no call could match its placeholder."""
    given = call.arguments if isinstance(call.arguments, dict) else {}
    return {name: literal(value) for name, value in given.items() if not is_redacted(redact_text(as_text(value)))}


def _criteria(task: Task, toolbox: Toolbox) -> tuple[Criterion, ...]:
    """Success criteria made from the expected actions. Look-ups are left out, since agents may vary in those."""
    actions = (p for p in task.expected_calls or () if role_of(p.tool, toolbox) in ("change", "unclear"))
    if checks := tuple(Check(called=pattern) for pattern in actions):
        return checks
    return (str(phrase("The answer agrees with the expected result")),) if task.expected_result else ()
