"""Chooses the conversations of a log that make a varied regression set, the troubled ones first."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import groupby, zip_longest
from typing import Any

from fourfold.model.events import Message
from fourfold.model.metadata import labels_of
from fourfold.model.score import TrialScore
from fourfold.model.task import Task
from fourfold.model.text import comparable, digest
from fourfold.model.trial import Trial

_POOL = 1500
"""How many conversations are held to choose from, unless the sample is so large that it needs more."""
_SAME_WORDS = 0.7
"""The share of their three-letter pieces that two users' words have in common if they are near-duplicates."""
_COMPARED_CHARACTERS = 2000
_LOW_RATING = 2
_VALUE = re.compile(r"[a-z_#@.-]*\d[a-z\d_#@.-]*")
_NOT_A_LETTER = re.compile(r"[\W_]+")


def wording(turns: Iterable[str]) -> str:
    """What a user said, without case, punctuation, or the numbers and ids in which near-duplicates differ."""
    text = comparable(" ".join(turns)[:_COMPARED_CHARACTERS]).casefold()
    return _NOT_A_LETTER.sub("", _VALUE.sub("0", text))


def _pieces(words: str) -> frozenset[str]:
    """Runs of three letters, which serve Japanese as well as English."""
    return frozenset(words[start : start + 3] for start in range(max(1, len(words) - 2)))


def _are_alike(one: frozenset[str], other: frozenset[str]) -> bool:
    shared = len(one & other)
    return shared >= _SAME_WORDS * (len(one) + len(other) - shared)


def troubles_of(trial: Trial, score: TrialScore) -> frozenset[str]:
    """What shows that a conversation went badly. A failed call alone does not, since the agent may have coped."""
    kinds = {f"{f.kind} {f.detail if f.kind == 'rule_broken' else f.tool}" for f in score.findings}
    troubles = {kind for kind in kinds if not kind.startswith("tool_failed ")}
    marks = {
        "failed": score.success is False,
        "low_rating": trial.human_score is not None and trial.human_score <= _LOW_RATING,
        "intervention": trial.human_intervention,
    }
    return frozenset(troubles | {name for name, holds in marks.items() if holds})


class SampleCandidate:
    """A conversation that could become a task, with what tells it from the others."""

    def __init__(self, trial: Trial, score: TrialScore, metadata: Mapping[str, Any]) -> None:
        self.trial, self.score = trial, score
        said = [e.text for e in trial.events if type(e) is Message and e.role == "user" and not e.agent]
        self.words = wording(said or [trial.task.user_request if trial.task else ""])
        self.troubles = troubles_of(trial, score)
        failed_tools = {f"failed {f.tool}" for f in score.findings if f.kind == "tool_failed"}
        self.traits = frozenset({call.tool for call in trial.calls} | failed_tools)
        self.labels = frozenset((key, label) for key, value in metadata.items() for label in labels_of(value))
        # A hash, and not the place in the log, so that a sample is spread over the whole log.
        self.tie_break = digest([self.words, *score.key])
        if score.clean_success is False or self.troubles & {"failed", "low_rating", "intervention"}:
            self.rank = 0
        elif self.troubles or failed_tools:
            self.rank = 1
        else:
            self.rank = 2

    @cached_property
    def pieces(self) -> frozenset[str]:
        return _pieces(self.words)

    @property
    def order(self) -> tuple[int, str]:
        return self.rank, self.tie_break


class SampleChooser:
    """Takes a log's conversations one by one, holds a bounded number, and then chooses `size` of them."""

    def __init__(self, size: int) -> None:
        self._size, self._limit = size, max(_POOL, 4 * size)
        self._by_words: dict[str, SampleCandidate] = {}

    def add(self, new: SampleCandidate) -> None:
        old = self._by_words.get(new.words)
        if old is None or new.order < old.order:
            self._by_words[new.words] = new
        if len(self._by_words) > 2 * self._limit:
            self._thin_out()

    def _thin_out(self) -> None:
        """Keep some of every kind of conversation, so that a common trouble does not crowd out a rare one."""
        kinds: dict[tuple[frozenset[str], frozenset[str]], list[SampleCandidate]] = {}
        for each in sorted(self._by_words.values(), key=lambda each: each.order):
            kinds.setdefault((each.troubles, each.traits), []).append(each)
        in_turn = [each for one_of_each in zip_longest(*kinds.values()) for each in one_of_each if each]
        in_turn.sort(key=lambda each: each.rank)
        self._by_words = {each.words: each for each in in_turn[: self._limit]}

    def choose(self, existing: Iterable[Task] = ()) -> list[SampleCandidate]:
        """The sample, in order of choice. None is a near-duplicate of another, or of an `existing` task."""
        pool = sorted(self._by_words.values(), key=lambda each: each.order)
        for task in existing:
            pieces = _pieces(wording([task.user_request, *(task.user.replies if task.user else ())]))
            source = task.metadata.get("source")
            origin = source.get("task_id") if isinstance(source, dict) else None
            pool = [each for each in pool if each.trial.task_id != origin and not _are_alike(each.pieces, pieces)]
        categories = _categories(pool)
        chosen: list[SampleCandidate] = []
        covered: Counter[object] = Counter()

        def novelty(each: SampleCandidate) -> float:
            groups = ((3, each.troubles), (2, each.labels & categories), (1, each.traits))
            # Sorted, because a sum of floats depends on its order, and a set's order differs between processes.
            return sum(sorted(weight / (1 + covered[mark]) ** 2 for weight, marks in groups for mark in marks))

        for _, of_one_rank in groupby(pool, key=lambda each: each.rank):
            waiting = [(-novelty(each), place, each) for place, each in enumerate(of_one_rank)]
            heapq.heapify(waiting)
            while waiting and len(chosen) < self._size:
                before, place, best = heapq.heappop(waiting)
                # Novelty only falls, so the first in line is the best unless its own has fallen.
                if (now := -novelty(best)) != before:
                    heapq.heappush(waiting, (now, place, best))
                elif not any(_repeats(best, other) for other in chosen):
                    chosen.append(best)
                    covered.update([*best.troubles, *best.labels, *best.traits])
        return chosen


def _repeats(one: SampleCandidate, other: SampleCandidate) -> bool:
    is_same_task = one.trial.task is not None and one.trial.task_id == other.trial.task_id
    return is_same_task or _are_alike(one.pieces, other.pieces)


def _categories(pool: list[SampleCandidate]) -> set[tuple[str, str]]:
    """The labels of the metadata keys that sort conversations into kinds, as an intent does and a time does not."""
    labels = {label for each in pool for label in each.labels}
    values_by_key = Counter(key for key, _ in labels)
    return {(key, value) for key, value in labels if values_by_key[key] <= min(50, len(pool) / 2)}
