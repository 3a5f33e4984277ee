"""What the judge model says of a run's failures. It is an opinion: no metric, verdict or cause is made from it."""

from collections import Counter
from typing import Any, Literal

import msgspec
from msgspec import Struct

from fourfold.model.display import Displayed

Culprit = Literal["agent", "tool", "simulated_user", "task"]


class TrialExplanation(Struct, frozen=True):
    """Why one trial failed. The quotation was found in that step of the trial; the rest is the model's word."""

    task_id: str
    trial: int | None
    step: int
    fault: Culprit
    why: str
    quote: str
    compared_with: int | None
    """The successful trial of the same task that the model read beside it."""


class NoExplanation(Struct, frozen=True):
    """A failed trial on which the model gave no verdict."""

    task_id: str
    trial: int | None
    problem: str


class DraftEdit(Struct, frozen=True):
    """A change to the prompt, or to the description of `tool`. Without `old_text`, `new_text` is to be added."""

    tool: str | None
    old_text: str | None
    new_text: str


class ExplainedCause(Struct, frozen=True):
    """Failures that the model puts down to one cause."""

    cause: str
    trials: list[TrialExplanation]
    edit: DraftEdit | None = None
    edit_discarded: bool = False
    """The model drafted an edit to a tool or a passage that the agent does not have."""


class Explanations(Displayed, Struct, frozen=True, kw_only=True):
    """The judge model's reading of a run's failed trials."""

    written_by_model: str
    """The judge's name."""
    causes: list[ExplainedCause]
    """The one with the most trials comes first."""
    ungrouped: list[TrialExplanation]
    no_verdict: list[NoExplanation]
    grouping_problem: str | None
    """Why there are explanations but no causes."""
    requests: int
    cost_usd: float | None
    """Of this call's requests. None if the price is not known."""
    error: str | None
    """The first that the endpoint gave."""

    @property
    def explained(self) -> list[TrialExplanation]:
        return [*(trial for cause in self.causes for trial in cause.trials), *self.ungrouped]

    @property
    def problems(self) -> dict[str, int]:
        """The trials without a verdict, counted by the reason."""
        return dict(Counter(trial.problem for trial in self.no_verdict).most_common())

    def to_dict(self) -> dict[str, Any]:
        counts = {"faults": count_faults(self.explained), "problems": self.problems}
        return {**msgspec.to_builtins(self), **counts}


def count_faults(trials: list[TrialExplanation]) -> dict[Culprit, int]:
    """Count trials by whose fault they were, the commonest first."""
    return dict(Counter(trial.fault for trial in trials).most_common())
