"""What one trial contributes to a diagnosis. It holds no events, so it is cheap to pass between processes."""

from typing import Any, Literal

from msgspec import Struct, structs

from fourfold.analysis.diagnosis.advice import Blame, Lever, lever_for
from fourfold.analysis.diagnosis.candidate_rules import NO_RULE_EVIDENCE, RuleEvidence
from fourfold.model.display import Displayed
from fourfold.model.language import Phrase
from fourfold.model.score import TrialScore

Key = tuple[str, str | None, str | None]
"""Kind, tool and subject. Signals with the same key are one cause."""

Outcome = Literal["failed", "over_budget", "succeeded", "unknown"]
"""`over_budget` is a success that broke its task's budget."""


class Signal(Struct, frozen=True, array_like=True, gc=False):
    """Something in a trial that could be a cause. Successes have them too, which is what makes rates comparable."""

    kind: str
    message: Phrase
    step: int | None = None
    tool: str | None = None
    subject: str | None = None
    """What tells it from others of its kind on the same tool: an argument, an error without its ids, a criterion."""
    explains: bool = True
    """Whether it could be why the trial failed. An error that the agent got past could not."""
    follows: tuple[Key, ...] = ()
    """The trial's other signals of which this may be just the consequence."""
    inferred: bool = False
    safety: bool = False
    blame: Blame = "agent"
    argument: str | None = None

    @property
    def key(self) -> Key:
        return self.kind, self.tool, self.subject

    @property
    def lever(self) -> Lever:
        return lever_for(self.kind, self.subject)

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "lever": self.lever,
            "tool": self.tool,
            "argument": self.argument,
            "blame": self.blame,
            "step": self.step,
            "message": str(self.message),
            "inferred": self.inferred,
            "explains": self.explains,
        }


class TrialDiagnosis(Displayed, Struct, frozen=True, array_like=True, gc=False):
    """One trial's signals, with its main issue and first wrong step."""

    run_id: str | None
    task_id: str
    trial: int | None
    success: bool | None
    clean_success: bool | None
    outcome: Outcome
    signals: tuple[Signal, ...]
    main_issue: Signal | None
    """None for a clean trial, and for a failure that nothing in the record explains."""
    first_wrong_step: int | None
    cost_usd: float | None
    shortfall: int = 0
    """By how many points its lowest rating is short of the best, if that rating is low."""
    actions: tuple[str, ...] = ()
    """Of the tools that its signals name, those that change something or may."""
    rules: RuleEvidence = NO_RULE_EVIDENCE
    rated: bool = False
    notes: tuple[Phrase, ...] = ()
    """What kept it from being diagnosed in full."""

    def numbered(self, score: TrialScore) -> "TrialDiagnosis":
        """A copy with its score's trial number. A record without a number gets one only after it is read."""
        return self if self.trial == score.trial else structs.replace(self, trial=score.trial)

    def to_dict(self) -> dict[str, Any]:
        return {
            "run_id": self.run_id,
            "task_id": self.task_id,
            "trial": self.trial,
            "success": self.success,
            "clean_success": self.clean_success,
            "main_issue": self.main_issue and self.main_issue.to_dict(),
            "first_wrong_step": self.first_wrong_step,
            "signals": [signal.to_dict() for signal in self.signals],
        }


def explaining(signals: list[Signal], *kinds: str) -> tuple[Key, ...]:
    """The keys of the signals that could explain a failure: all of them, or those of some kinds."""
    return tuple(dict.fromkeys(s.key for s in signals if s.explains and (not kinds or s.kind in kinds)))
