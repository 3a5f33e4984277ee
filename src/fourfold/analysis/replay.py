"""The result of a replay: for each trial, whether and where it differed from its recording."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from fourfold.model.display import WithTrials


class ReplayedTrial(Struct, frozen=True):
    """How one trial's replay compared with its recording."""

    task_id: str
    trial: int
    recorded_success: bool | None
    step: int | None = None
    """The first step that differs."""
    kind: str | None = None
    diff: list[str] = []
    success: bool | None = None
    """How it ended after going live."""


class Replay(WithTrials, Struct):
    """The result of replaying a run."""

    run_id: str
    live_from: int | None = None
    new_run_id: str | None = None
    """The run that holds the trials that went live."""
    trials: list[ReplayedTrial] = []

    @property
    def identical(self) -> bool:
        """Whether every trial matched its recording. After going live, this covers only the replayed calls."""
        return all(trial.step is None for trial in self.trials)

    def trial_rows(self) -> Iterator[dict[str, Any]]:
        return ({"run_id": self.run_id} | row for row in self.to_dict()["trials"])

    def to_dict(self) -> dict[str, Any]:
        live = {} if self.live_from is None else {"live_from": self.live_from, "new_run_id": self.new_run_id}
        trials = [
            {"task_id": t.task_id, "trial": t.trial, "identical": t.step is None}
            | {"step": t.step, "kind": t.kind, "diff": t.diff}
            | ({"recorded_success": t.recorded_success, "success": t.success} if live else {})
            for t in self.trials
        ]
        return {"run_id": self.run_id, "identical": self.identical, **live, "trials": trials}
