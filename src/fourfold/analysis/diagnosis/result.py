"""A run's diagnosis."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct

from fourfold.analysis.diagnosis.advice import LEVERS, Blame, Lever, advice_for, lever_for, title_for
from fourfold.analysis.diagnosis.signals import Key
from fourfold.analysis.diagnosis.suggested_rule import SuggestedRule
from fourfold.model.display import WithTrials
from fourfold.model.language import Phrase, tr

if TYPE_CHECKING:
    from fourfold.model.explanation import Explanations


class Example(Struct, frozen=True, gc=False):
    """A trial that shows a cause, and the step to look at."""

    task_id: str
    trial: int | None
    step: int | None = None
    message: Phrase | None = None

    def to_dict(self) -> dict[str, Any]:
        message = self.message and str(self.message)
        return {"task_id": self.task_id, "trial": self.trial, "step": self.step, "message": message}


class Cause(Struct, frozen=True, kw_only=True):
    """One reason why trials failed or were unsafe, with how often it occurs.

    Counts leave out the trials in which it merely followed from another cause.
    """

    kind: str
    tool: str | None
    subject: str | None
    argument: str | None
    blame: Blame
    safety: bool
    inferred: bool
    """Every sighting was read from words or names, and none from a recorded fact."""
    occurrences: int
    trials: int
    failed_trials: int
    successful_trials: int
    main_issue_trials: int
    rate_in_failures: float | None
    rate_in_successes: float | None
    tasks: int
    always_failing_tasks: int
    examples: list[Example]
    over_budget_trials: int = 0
    """Of the successful ones. The ranking counts them with the failures."""
    got_past_trials: int = 0
    """Where successes meet it as often as failures do, the trials that got past it. The other counts leave them out."""
    low_rated_trials: int = 0
    may_take_effect: bool = False
    """Its tool changes something, or may, so a call that reported an error could still have had its effect."""
    rule: SuggestedRule | None = None
    """A rule that would have stopped at least half of its trials."""

    @property
    def key(self) -> Key:
        return self.kind, self.tool, self.subject

    @property
    def lever(self) -> Lever:
        return lever_for(self.kind, self.subject)

    @property
    def title(self) -> str:
        return title_for(self.kind, self.tool, self.subject, self.blame)

    @property
    def advice(self) -> str:
        return advice_for(self.kind, self.tool, self.subject, self.blame, self.argument, self.may_take_effect)

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("kind", "lever", "title", "advice", *self.__struct_fields__)}
        examples = [example.to_dict() for example in self.examples]
        return fields | {"examples": examples, "rule": self.rule and self.rule.to_dict()}


class Proposal(Struct, frozen=True):
    """A change to make. It removes a cause, or comes from a rule that tells failures from successes, or both."""

    cause: Cause | None
    rule: SuggestedRule | None

    @property
    def _adviser(self) -> Cause | SuggestedRule:
        """A rule says more exactly what to change, except where the cause's advice already says what the rule does."""
        is_said = self.cause and self.cause.kind in ("repeated_action", "premature_action")
        adviser = self.cause if is_said else self.rule or self.cause
        assert adviser is not None
        return adviser

    @property
    def lever(self) -> Lever:
        return self._adviser.lever

    @property
    def change(self) -> str:
        return tr("Change the {lever}: {advice}", lever=LEVERS[self.lever], advice=self._adviser.advice)

    @property
    def reason(self) -> str:
        """The cause, and how many trials show it."""
        cause = self.cause
        if cause is None:
            return tr("Successful trials nearly always do so, and failed ones often do not.")
        title = tr("{finding} (inferred)", finding=cause.title) if cause.inferred else cause.title
        seen = tr("{n:,} [trial|trials]", n=cause.trials)
        if cause.failed_trials:
            seen = tr("{trials}, of which {n:,} failed", trials=seen, n=cause.failed_trials)
        elif cause.low_rated_trials and cause.kind != "low_rating":
            seen = tr("{trials}, of which {n:,} [was|were] rated low", trials=seen, n=cause.low_rated_trials)
        if cause.kind == "reported_issue":
            return tr("Noted in {trials}: {examples}.", trials=seen, examples=_what_reviewers_said(cause))
        if cause.kind == "low_rating":
            examples = _what_reviewers_said(cause)
            return tr("{cause}. Seen in {trials}: {examples}.", cause=title, trials=seen, examples=examples)
        return tr("{cause}. Seen in {trials}.", cause=title.rstrip(".。"), trials=seen)

    def to_dict(self) -> dict[str, Any]:
        return {
            "lever": self.lever,
            "change": self.change,
            "reason": self.reason,
            "rule": self.rule and self.rule.to_dict(),
            "cause": self.cause and self.cause.to_dict(),
        }


def _what_reviewers_said(cause: Cause) -> str:
    """The task of each example, with its comment or its rating."""
    said = []
    for example in cause.examples:
        values = example.message.values if example.message else {}
        if "issue" in values:
            said.append(tr("task {task} “{issue}”", task=example.task_id, issue=values["issue"]))
        else:
            said.append(tr("task {task} ({rating:.2g} out of 5)", task=example.task_id, rating=values["rating"]))
    return tr(", ").join(said)


class Diagnosis(WithTrials, Struct, frozen=True, kw_only=True, dict=True):
    """The ranked causes of a run's failures and violations."""

    proposals: list[Proposal]
    """At most three changes, the most useful first."""
    run_id: str | None
    trials: int
    tasks: int
    failed_trials: int
    successful_trials: int
    unknown_trials: int
    unclean_trials: int
    """Those that did not fail, but had a violation or broke a budget."""
    rated_trials: int
    low_rated_trials: int
    """Those with a rating of 3 or less, overall or in any dimension."""
    causes: list[Cause]
    """Safety first, then by how much more often they occur in failures than in successes."""
    unrelated: list[Cause]
    """Seen, but no more often in failures than in successes."""
    rules: list[SuggestedRule]
    """Rules that the run's failures break and its successes keep."""
    unexplained_failures: int
    unexplained_examples: list[Example]
    flagged_successes: int
    """Successes with a signal that would have explained a failure, whether or not it is ranked: the false alarms."""
    levers: dict[Lever, int]
    """Trials by the lever of their main issue."""
    always_failing_tasks: list[str]
    flaky_tasks: list[str]
    failed_once_tasks: list[str]
    """Their only known outcome is a failure, so they could be either."""
    notes: list[Phrase]
    """What kept some trials from being diagnosed in full."""
    explanation: "Explanations | None" = None
    """The judge model's own reading of the failures, if it was asked for. Nothing above depends on it."""

    @property
    def explained_failures(self) -> int:
        return self.failed_trials - self.unexplained_failures

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in (*self.__struct_fields__, "explained_failures")}
        fields["explanation"] = self.explanation and self.explanation.to_dict()
        fields["notes"] = [str(note) for note in self.notes]
        nested = ("proposals", "causes", "unrelated", "rules", "unexplained_examples")
        return fields | {name: [item.to_dict() for item in fields[name]] for name in nested}
