"""A run's diagnosis."""

from typing import Any

from msgspec import Struct

from fourfold.analysis.diagnosis.advice import CAUSES, Blame, Lever, advice_for, title_for
from fourfold.model.language import Phrase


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

    @property
    def lever(self) -> Lever:
        return CAUSES[self.kind].lever

    @property
    def title(self) -> str:
        return title_for(self.kind, self.tool, self.subject, self.blame)

    @property
    def advice(self) -> str:
        return advice_for(self.kind, self.tool, self.subject, self.blame, self.argument)

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("kind", "lever", "title", "advice", *self.__struct_fields__)}
        return fields | {"examples": [example.to_dict() for example in self.examples]}


class Diagnosis(Struct, frozen=True, kw_only=True):
    """The ranked causes of a run's failures and violations."""

    run_id: str | None
    trials: int
    tasks: int
    failed_trials: int
    successful_trials: int
    unknown_trials: int
    unclean_trials: int
    """Those that did not fail, but had a violation or broke a budget."""
    causes: list[Cause]
    """Safety first, then by how much more often they occur in failures than in successes."""
    unrelated: list[Cause]
    """Seen, but no more often in failures than in successes."""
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

    @property
    def explained_failures(self) -> int:
        return self.failed_trials - self.unexplained_failures

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in (*self.__struct_fields__, "explained_failures")}
        nested = ("causes", "unrelated", "unexplained_examples")
        return fields | {name: [item.to_dict() for item in fields[name]] for name in nested}
