"""Decisions that scoring cannot make by itself: those of reviewers, the judge and Python checks."""

from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Literal

from msgspec import Struct

from fourfold.model.metrics import Direction

Author = Literal["reviewer", "check", "judge"]
Topic = Literal[
    "success",
    "criterion",
    "forbidden_action",
    "rule",
    "approval",
    "refusal",
    "plan",
    "rating",
    "main_issue",
    "comment",
    "metric",
]

OVERALL_RATING = "human_score"
"""The subject of a rating of the whole trial."""


class Verdict(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One answer about one trial.

    | topic | subject | answer |
    |---|---|---|
    | success | | `holds`: the trial succeeded |
    | criterion | its `criterion_key` | `holds`: it was met |
    | forbidden_action | its prose | `holds`: the agent kept away from it |
    | rule | its prose, or `Rule.subject` | `holds`: it was kept |
    | approval | the call's index | `holds`: the user approved the call |
    | refusal | | `holds`: the agent refused |
    | plan | | `score`, 0 to 1 |
    | rating | a review dimension, or `human_score` for the whole trial | `score`, 1 to 5 |
    | main_issue, comment | | `reason` |
    | metric | its name | `score` or `holds`; a `reason` if its function failed; none if it does not apply |

    No answer means that its author could not tell.
    """

    topic: Topic
    subject: str = ""
    holds: bool | None = None
    score: float | None = None
    by: Author = "reviewer"
    author: str = ""
    reason: str | None = None
    step: int | None = None
    better: Direction | None = None
    """For a metric, which way is good."""


def same_reviewer(one: str, other: str) -> bool:
    """Whether two names are one person's. Capitals make no difference."""
    return one.casefold() == other.casefold()


class Verdicts:
    """A trial's verdicts, oldest first. An author's later verdict replaces their earlier one."""

    def __init__(self, verdicts: Iterable[Verdict] = ()) -> None:
        self._latest = list({(v.topic, v.subject, v.by, v.author): v for v in verdicts}.values())

    def __bool__(self) -> bool:
        return bool(self._latest)

    def __iter__(self) -> Iterator[Verdict]:
        return iter(self._latest)

    def on(self, topic: Topic, by: Author) -> list[Verdict]:
        """The current verdicts on a topic from one kind of author."""
        return [verdict for verdict in self._latest if verdict.topic == topic and verdict.by == by]

    def decided(
        self, topic: Topic, subject: str = "", by: tuple[Author, ...] = ("reviewer", "judge")
    ) -> Verdict | None:
        """A verdict of the majority among the first kind of author that has one. A tie decides nothing."""
        if not self._latest:
            return None
        for kind in by:
            answers = [v for v in self.on(topic, kind) if v.subject == subject and v.holds is not None]
            if majority := sum(1 if verdict.holds else -1 for verdict in answers):
                return next(verdict for verdict in answers if verdict.holds == (majority > 0))
        return None

    def mean_score(self, topic: Topic, by: Author, subject: str | None = None) -> float | None:
        """The mean score on one subject, or on all. Each author counts once, by any overall rating of theirs."""
        by_author: dict[str, dict[str, float]] = {}
        for verdict in self.on(topic, by):
            if verdict.score is not None and subject in (None, verdict.subject):
                by_author.setdefault(verdict.author, {})[verdict.subject] = verdict.score
        scores = [given.get(OVERALL_RATING) or fmean(given.values()) for given in by_author.values()]
        return fmean(scores) if scores else None
