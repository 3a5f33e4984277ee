"""Where a run's judging and reviewing stand."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import msgspec
from msgspec import Struct

from fourfold.grading.calibration import Alpha, Calibration
from fourfold.grading.judge_pass import PassSummary
from fourfold.model.display import Displayed
from fourfold.model.estimate import Spending
from fourfold.model.language import phrase
from fourfold.model.metrics import REVIEW_DIMENSIONS
from fourfold.model.verdict import OVERALL_RATING, Topic, Verdicts
from fourfold.stats.agreement import Level, krippendorff_alpha
from fourfold.store.judgments import Judgment
from fourfold.store.reviews import Review

PROBLEMS = {
    "unreadable": phrase("unreadable reply"),
    "cut_off": phrase("reply cut off"),
    "refused": phrase("refused"),
    "rejected": phrase("request rejected, perhaps as too long"),
    "shortened": phrase("the server read only part of the trial"),
    "no_reply": phrase("no reply"),
}


class JudgeReport(Displayed, Struct):
    """What the judge decided in a run, what that cost, and how far it can be trusted."""

    run_id: str
    spending: Spending
    judges: list[str] = []
    trials: int = 0
    """Those that have the judge's verdicts."""
    decided: int = 0
    cannot_tell: int = 0
    """This and `decided` count answers."""
    topics: set[Topic] = set()
    """What it was asked about."""
    problems: dict[str, int] = {}
    """Trials whose last request came to nothing, by the cause."""
    ratings: dict[str, float] = {}
    """The means of the judge's own sheet. They are no part of any metric."""
    calibration: Calibration = Calibration()
    this_pass: PassSummary | None = None

    def to_dict(self) -> dict[str, Any]:
        shown = {name: getattr(self, name) for name in ("run_id", "judges", "trials", "decided", "cannot_tell")}
        return shown | {
            "unknown": sum(self.problems.values()),
            "problems": self.problems,
            "ratings": self.ratings,
            "requests": self.spending.requests,
            "cost_usd": None if self.spending.unpriced else self.spending.cost_usd,
            "calibration": self.calibration.to_dict(),
            "this_pass": msgspec.to_builtins(self.this_pass),
        }


def count_judgments(run_id: str, judgments: Iterable[tuple[int, str, Judgment]], spending: Spending) -> JudgeReport:
    """Summarise a run's judgments. Those of one trial must be adjacent, oldest first."""
    report, judges = JudgeReport(run_id, spending), set()
    problems: Counter[str] = Counter()
    scores: dict[str, list[float]] = {name: [] for name in REVIEW_DIMENSIONS}
    for _, entries in groupby(judgments, lambda entry: entry[0]):
        by_judge = [(judge, judgment) for _, judge, judgment in entries]
        own, last_judge = [judgment for _, judgment in by_judge], by_judge[-1][0]
        decided_by_another = any(judge != last_judge and not judgment.problem for judge, judgment in by_judge)
        if (problem := own[-1].problem) and not decided_by_another:
            problems[problem] += 1
        verdicts = Verdicts(verdict for judgment in own for verdict in judgment.verdicts)
        report.trials += bool(verdicts)
        for verdict in verdicts:
            judges.add(verdict.author)
            report.topics.add(verdict.topic)
            if verdict.holds is not None or verdict.score is not None:
                report.decided += 1
            elif verdict.topic != "main_issue":
                report.cannot_tell += 1
            if verdict.topic == "rating" and verdict.score and verdict.subject in scores:
                scores[verdict.subject].append(verdict.score)
    report.judges, report.problems = sorted(judges), dict(problems.most_common())
    report.ratings = {name: sum(given) / len(given) for name, given in scores.items() if given}
    return report


class Agreement(Displayed, Struct, frozen=True):
    """How far a run's reviewers agree with each other and with the judge."""

    run_id: str
    reviewers: dict[str, int]
    """The trials that each has reviewed."""
    trials: int
    dimensions: dict[str, Alpha]
    """Krippendorff's alpha: ordinal for ratings; nominal for `task_success` and the other verdicts."""
    judge: JudgeReport | None

    def to_dict(self) -> dict[str, Any]:
        shown = {
            name: msgspec.to_builtins(getattr(self, name)) for name in ("run_id", "reviewers", "trials", "dimensions")
        }
        return shown | {"judge": self.judge and self.judge.to_dict()}


def measure_agreement(run_id: str, reviews: list[Review], judge: JudgeReport | None) -> Agreement:
    """Compute the agreement between reviewers on each rating and each kind of verdict."""
    ratings = (*REVIEW_DIMENSIONS, OVERALL_RATING)
    names = (*ratings, "task_success", "criterion", "forbidden_action", "rule", "approval", "refusal")
    units: dict[str, dict[object, list[float]]] = {name: {} for name in names}
    for review in reviews:
        for verdict in review.verdicts:
            name = {"rating": verdict.subject, "success": "task_success"}.get(verdict.topic, verdict.topic)
            value = verdict.score if verdict.topic == "rating" else verdict.holds
            if name in units and value is not None:
                units[name].setdefault((review.trial, verdict.subject), []).append(value)
    dimensions = {}
    for name, rated in units.items():
        level: Level = "ordinal" if name in ratings else "nominal"
        dimensions[name] = Alpha(
            krippendorff_alpha(rated.values(), level), sum(len(unit) > 1 for unit in rated.values())
        )
    reviewers = dict(sorted(Counter(review.reviewer for review in reviews).items()))
    return Agreement(run_id, reviewers, len({review.trial for review in reviews}), dimensions, judge)
