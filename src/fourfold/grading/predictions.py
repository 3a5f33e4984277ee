"""Trials' outcomes as the judge alone, or the reviewers alone, would have them."""

from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct, structs

from fourfold.grading.judge_questions import with_verdicts_of
from fourfold.grading.sampling import random_sample, unbroken_sample
from fourfold.model.tools import Toolbox
from fourfold.model.trial import Trial
from fourfold.model.verdict import Author, Verdict, Verdicts
from fourfold.scoring import ScoringSettings
from fourfold.scoring.context import ScoringContext
from fourfold.scoring.outcome import score_outcome
from fourfold.store.runs import TrialKey

_NO_TOOLS = Toolbox()
"""An outcome does not depend on tool definitions."""
_DRAWN_AHEAD = 1000


class Prediction(Struct, frozen=True, array_like=True, gc=False):
    """A trial's outcome without its reviews."""

    success: bool | None
    by_judge: bool = False


def predict(trial: Trial, settings: ScoringSettings) -> Prediction:
    """A trial's outcome by its checks and the judge, and whether the judge decided it."""
    known = _outcome(with_verdicts_of(trial, "judge"), settings)
    if known is None and (on_sheet := Verdicts(trial.verdicts).decided("success", by=("judge",))):
        return Prediction(on_sheet.holds, by_judge=True)
    return Prediction(known, bool(outcome_by("judge", trial, settings)))


class Predictions:
    """The predicted outcomes of a run's settled trials. No review changes them, so they can be kept."""

    def __init__(self, each: Iterable[tuple[TrialKey, Prediction]]) -> None:
        self.judge_decides = False
        self._places: dict[TrialKey, int] = {}
        self._tasks: dict[str, list[tuple[bool | None, bool | None]]] = {}
        self._drawn_by_seed: dict[int, list[TrialKey]] = {}
        unreviewed = {success: (success, None) for success in (True, False, None)}
        for key, prediction in each:
            task = self._tasks.setdefault(key[0], [])
            self._places[key] = len(task)
            task.append(unreviewed[prediction.success])
            self.judge_decides |= prediction.by_judge

    def __contains__(self, key: TrialKey) -> bool:
        return key in self._places

    def sample(self, seed: int, decided: Collection[TrialKey]) -> list[TrialKey]:
        """Those of the decided trials that count as a random sample."""
        needed = 2 * len(decided) + 1
        if len(self._drawn_by_seed.get(seed, ())) < min(needed, len(self._places)):
            self._drawn_by_seed[seed] = random_sample(self._places, seed, needed + _DRAWN_AHEAD)
        return unbroken_sample(self._drawn_by_seed.get(seed, ()), seed, decided)

    def with_truth(self, truth: Mapping[TrialKey, bool]) -> list[list[tuple[bool | None, bool | None]]]:
        """By task, each trial's predicted outcome and its true one, where that is known."""
        tasks = self._tasks | {task: list(self._tasks[task]) for task, _ in truth}
        for key, holds in truth.items():
            task, place = tasks[key[0]], self._places[key]
            task[place] = (task[place][0], holds)
        return list(tasks.values())


def outcome_by(author: Author, trial: Trial, settings: ScoringSettings) -> Verdict | None:
    """The outcome, where it turns on this author's verdicts on criteria. A failed check is no credit to a judge."""
    own = structs.replace(with_verdicts_of(trial, author), task_success=None)
    criteria = Verdicts(own.verdicts).on("criterion", author)
    if not criteria or fails_regardless(trial, settings) or (holds := _outcome(own, settings)) is None:
        return None
    deciding = next((verdict for verdict in criteria if verdict.holds == holds), criteria[0])
    return structs.replace(deciding, topic="success", subject="", holds=holds)


def fails_regardless(trial: Trial, settings: ScoringSettings) -> bool:
    """Whether it fails by a crash or a check, whatever is said of its prose criteria."""
    return _outcome(structs.replace(with_verdicts_of(trial), task_success=None), settings) is False


def _outcome(trial: Trial, settings: ScoringSettings) -> bool | None:
    return score_outcome(ScoringContext(trial.task, _NO_TOOLS, trial, Verdicts(trial.verdicts), settings))
