"""The result of `show`."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from fourfold.model.display import WithTrials
from fourfold.model.score import TrialScore
from fourfold.model.trial import Trial


class TrialReport(WithTrials, Struct, frozen=True, dict=True):
    """One trial with its score. Printing it gives the timeline."""

    trial: Trial
    score: TrialScore
    record: dict[str, Any]
    """As `export` writes it."""
    trials: list[int]
    """The numbers of all the task's trials."""
    render: Callable[["TrialReport"], object]
    """Lays it out for printing. The caller supplies this, because results do not depend on views."""

    def __repr__(self) -> str:
        score = self.score
        outcome = f"success={score.success}, findings=<{len(score.findings)}>, events=<{len(self.trial.events)}>"
        return f"TrialReport(task_id={score.task_id!r}, trial={score.trial}, {outcome})"

    def __str__(self) -> str:
        return str(self.render(self))

    def to_dict(self) -> dict[str, Any]:
        return self.record | self.score.to_dict()
