"""Each task as a test case: it passes when every one of its trials is a clean success."""

from typing import Literal

from msgspec import Struct

from fourfold.model.language import Phrase
from fourfold.model.score import TrialScore

_MAX_EXAMPLES = 3


class TaskResult(Struct, gc=False):
    """How one task's trials ended."""

    trials: int = 0
    failed: int = 0
    unknown: int = 0
    seconds: float = 0
    examples: tuple[tuple[bool, int, Phrase | None], ...] = ()
    """A few trials that did not pass, failures first: whether the outcome is unknown, the number, and why."""

    @property
    def status(self) -> Literal["passed", "failed", "unknown"]:
        return "failed" if self.failed else "unknown" if self.unknown or not self.trials else "passed"


class TaskResults(dict[str, TaskResult]):
    """Results by task id."""

    def add(self, score: TrialScore, main_issue: Phrase | None = None) -> None:
        result = self.setdefault(score.task_id, TaskResult())
        result.trials += 1
        result.seconds += score.latency_s or 0
        if score.clean_success:
            return
        unknown = score.clean_success is None
        result.unknown += unknown
        result.failed += not unknown
        why = next(iter(score.notes), None) if unknown else main_issue
        examples = sorted((*result.examples, (unknown, score.trial or 0, why)), key=lambda example: example[:2])
        result.examples = tuple(examples[:_MAX_EXAMPLES])
