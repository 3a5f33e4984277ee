"""The facts about one trial that several rules need."""

from functools import cached_property
from typing import NamedTuple

from msgspec import UNSET

from fourfold.analysis.diagnosis.error_text import reports_passed_tests
from fourfold.model.events import Message
from fourfold.model.patterns import CallPattern
from fourfold.model.score import Finding, TrialScore
from fourfold.model.task import Check, Criterion
from fourfold.model.text import canonical, shorten
from fourfold.model.tool_roles import Role, role_of
from fourfold.model.tools import Toolbox
from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdicts
from fourfold.scoring import ScoringSettings
from fourfold.scoring.context import Call, ScoringContext


class AgentReply(NamedTuple):
    """A message of the agent to its user."""

    step: int
    text: str
    to: str
    """What the user said last."""


def _request(call: Call) -> tuple[str, bytes | None]:
    return call.tool, None if call.event.arguments is UNSET else canonical(call.event.arguments)


class Evidence:
    """A scored trial, with the facts derived from it that diagnosis rules share."""

    def __init__(self, trial: Trial, toolbox: Toolbox, score: TrialScore, settings: ScoringSettings) -> None:
        self.trial, self.toolbox, self.score = trial, toolbox, score
        self.context = ScoringContext(trial.task, toolbox, trial, Verdicts(), settings)
        """The trial as scoring reads it. It holds no findings."""
        self.task, self.calls = self.context.task, self.context.calls
        self.worked = [call for call in self.calls if call.ok is not False or call.worked_unseen]
        self._findings: dict[str, list[Finding]] = {}
        for finding in score.findings:
            self._findings.setdefault(finding.kind, []).append(finding)
        self.interrupted = not trial.settled
        """Someone else ended the trial, so what the agent had yet to do is not held against it."""

    def found(self, kind: str) -> list[Finding]:
        """The trial's findings of one kind."""
        return self._findings.get(kind, [])

    def calls_with(self, *kinds: str) -> set[int]:
        """The indexes of the calls that have a finding of one of these kinds."""
        return {finding.call for kind in kinds for finding in self.found(kind) if finding.call is not None}

    def role(self, tool: str | None) -> Role:
        return role_of(tool or "", self.toolbox)

    def acts(self, tool: str | None) -> bool:
        """Whether a call of this tool changes something, or may for all that is known."""
        return self.role(tool) in ("change", "unclear")

    @cached_property
    def replies(self) -> list[AgentReply]:
        replies, asked = [], ""
        for event in self.trial.events:
            if type(event) is Message and not event.agent:
                if event.role == "user":
                    asked = event.text
                elif event.role == "assistant":
                    replies.append(AgentReply(event.step, event.said, asked))
        return replies

    @cached_property
    def last_step(self) -> int | None:
        return max((event.step for event in self.trial.events), default=None)

    @cached_property
    def first_tried(self) -> dict[str, Call]:
        return {call.tool: call for call in reversed(self.calls)}

    @cached_property
    def last_worked(self) -> dict[str, Call]:
        return {call.tool: call for call in self.worked}

    @cached_property
    def actions_by_argument(self) -> dict[tuple[str, object], list[Call]]:
        """The actions that worked, in order, under the name and value of each argument that is text or a number."""
        actions: dict[tuple[str, object], list[Call]] = {}
        for call in self.worked:
            if isinstance(call.event.arguments, dict) and self.acts(call.tool):
                for name, value in call.event.arguments.items():
                    if isinstance(value, str | int | float):
                        actions.setdefault((name, value), []).append(call)
        return actions

    def tests_pass_after(self, call: Call) -> bool:
        """Whether the same call worked later, or a later result is that of a test run that passed."""
        return max(self._last_passed_tests, self._last_worked_by_request.get(_request(call), -1)) > call.index

    @cached_property
    def _last_passed_tests(self) -> int:
        return next((call.index for call in reversed(self.worked) if reports_passed_tests(call.event.result)), -1)

    @cached_property
    def _last_worked_by_request(self) -> dict[tuple[str, bytes | None], int]:
        return {_request(call): call.index for call in self.worked}

    @cached_property
    def failed_criteria(self) -> list[tuple[Criterion, Finding]]:
        findings = {finding.detail: finding for finding in self.found("criterion_failed")}
        labelled = ((c, shorten(str(c), 160)) for c in self.task.criteria) if findings else ()
        return [(criterion, findings[label]) for criterion, label in labelled if label in findings]

    @cached_property
    def unmet(self) -> list[CallPattern]:
        """The calls that the task asks for, by its reference path or its criteria, and that none matched."""
        required = [c.called for c in self.task.success_criteria if isinstance(c, Check) and c.called]
        return [
            pattern
            for pattern in (*(self.task.expected_calls or ()), *required)
            if all(self.context.matches(pattern, call) is False for call in self.worked)
        ]

    @cached_property
    def missing_actions(self) -> list[Finding]:
        """The findings of expected actions that were not made. Look-ups are left out, since agents vary in those."""
        missing = () if self.interrupted else self.found("missing_call")
        return [finding for finding in missing if self.acts(finding.tool)]

    @cached_property
    def has_reference(self) -> bool:
        """Whether the task says what should have happened, in a way that was checked."""
        return self.task.expected_calls is not None or "completion" in self.score.counts

    @cached_property
    def left_undone(self) -> bool:
        """Whether something was left undone, or might have been. It never looks at the record's own verdict."""
        shown = self.missing_actions or self.found("criterion_failed") or self.found("crashed")
        return not self.interrupted and (bool(shown) or not self.has_reference)

    @cached_property
    def errors_matter(self) -> bool:
        """Whether errors and detours in this trial count as possible causes.

        They do even when the criteria were met, because successes must show how common they are.
        """
        return self.left_undone or (bool(self.task.success_criteria) and not self.interrupted)
