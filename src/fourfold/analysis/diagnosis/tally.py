"""Adds trials up into ranked causes. Unless they are to be listed, memory does not grow with the trials."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from math import floor, inf, log2
from typing import Any, NamedTuple

from msgspec import structs

from fourfold.analysis.diagnosis.advice import CAUSES, Blame, Lever
from fourfold.analysis.diagnosis.comments import same_comments
from fourfold.analysis.diagnosis.proposals import choose_proposals
from fourfold.analysis.diagnosis.result import Cause, Diagnosis, Example
from fourfold.analysis.diagnosis.rule_tally import RuleTally
from fourfold.analysis.diagnosis.signals import Key, Outcome, Signal, TrialDiagnosis, explaining
from fourfold.model.language import Phrase, phrase

_MAX_SUBJECTS = 500
"""Per kind and tool. Texts that never repeat would otherwise each be a cause."""
_MAX_CAUSES = 3000
_MAX_COMBINATIONS = 5000
_MAX_GROUPS = 15_000
_EXPLANATORY_RATIO = 2
"""A cause explains failures only if it is this many times as common in them as in successes."""
_COST_BANDS_PER_DOUBLING = 8
_HIGH_COST_RATIO = 3
_SYMPTOMS = ("criterion_failed", "reported_issue", "low_rating")
_WRONG_IN_ANY_TRIAL = ("repeated_action", "unsupported_claim")
_HARMLESS_IN_SUCCESS = (*_SYMPTOMS, "missing_call", "wrong_arguments", "early_handoff", "not_told")
_ORDER = {kind: place for place, kind in enumerate(CAUSES)}

_GroupKey = tuple[Key, frozenset[Key], bool]
"""A signal, those that it may follow from, and whether it could have made the trial fail."""
UNEXPLAINED = Signal("unexplained", phrase("No rule explains this failure"))

SignalsByTrial = dict[tuple[str, int], Signal]
"""By task id and trial number, the signal that shows a cause in that trial."""

_EXAMPLES = 3
_CAUSES_WITH_RULES = 40
"""A rule is looked for only for this many causes, from the top."""

_Rank = tuple[bool, bool, bool, int, str, int]


class _Candidate(NamedTuple):
    """A possible example. The lowest rank is the best."""

    rank: _Rank
    example: Example
    argument: str | None


class SignalGroup:
    """Counts and examples of the trials that share a signal."""

    __slots__ = (
        "actions", "best", "blames", "decisive", "low_rated", "main", "occurrences", "outcomes", "recorded", "safety",
        "shortfall", "shown", "tasks",
    )  # fmt: skip

    def __init__(self, lists_trials: bool = False) -> None:
        self.shown: SignalsByTrial | None = {} if lists_trials else None
        self.outcomes: Counter[Outcome] = Counter()
        self.decisive: Counter[Outcome] = Counter()
        self.blames: Counter[Blame] = Counter()
        self.tasks: dict[str, int] = {}
        self.best: list[_Candidate] = []
        self.occurrences = self.main = self.recorded = self.safety = self.actions = self.low_rated = self.shortfall = 0

    def count(self, trial: TrialDiagnosis, signals: list[Signal], by: int) -> bool:
        """Add a trial (`by` is 1) or take it out again (-1). Returns False if that leaves the best examples unknown."""
        shown = next((signal for signal in signals if signal.explains), signals[0])
        is_main = trial.main_issue is not None and trial.main_issue.key == shown.key
        if self.shown is not None:
            self.shown[trial.task_id, trial.trial or 0] = shown
        self.outcomes[trial.outcome] += by
        self.decisive[trial.outcome] += by * shown.explains
        self.blames[shown.blame] += by
        self.tasks[sys.intern(trial.task_id)] = self.tasks.get(trial.task_id, 0) + by
        self.occurrences += by * len(signals)
        self.main += by * is_main
        self.recorded += by * (not shown.inferred)
        self.safety += by * shown.safety
        self.actions += by * (shown.tool in trial.actions)
        self.low_rated += by * (trial.shortfall > 0)
        self.shortfall += by * trial.shortfall
        if by < 0:
            if not self.tasks[trial.task_id]:
                del self.tasks[trial.task_id]
            had = len(self.best)
            self.best = [
                best for best in self.best if (best.example.task_id, best.example.trial) != (trial.task_id, trial.trial)
            ]
            return len(self.best) in (had, self.outcomes.total())
        # The example to open is a failure that this is the main issue of, with an id that is short to type.
        rank = (not is_main, trial.success is not False, shown.inferred, len(trial.task_id), trial.task_id)
        if len(self.best) < _EXAMPLES or rank <= self.best[-1].rank[:-1]:
            example = Example(trial.task_id, trial.trial, shown.step, shown.message)
            self._keep_best([_Candidate((*rank, trial.trial or 0), example, shown.argument)])
        return True

    def _keep_best(self, more: list[_Candidate]) -> None:
        by_task: dict[str, _Candidate] = {}
        for candidate in sorted([*self.best, *more], key=lambda candidate: candidate.rank):
            by_task.setdefault(candidate.example.task_id, candidate)
        self.best = list(by_task.values())[:_EXAMPLES]

    def merge(self, other: "SignalGroup") -> None:
        """Add another group's trials to this one."""
        if other.shown:
            self.shown = self.shown or {}
            self.shown.update(other.shown)
        self.outcomes += other.outcomes
        self.decisive += other.decisive
        self.blames += other.blames
        self.tasks |= other.tasks
        self.occurrences += other.occurrences
        self.main += other.main
        self.recorded += other.recorded
        self.safety += other.safety
        self.actions += other.actions
        self.low_rated += other.low_rated
        self.shortfall += other.shortfall
        self._keep_best(other.best)


_Part = tuple[_GroupKey, SignalGroup]


class CauseTally:
    """Counts the signals of one run's trials, which may come in any order.

    Whether one signal accounts for another is known only at the end, when its rate in successes is. So a signal is
    counted apart for each set of signals that it may follow from, and the counts are put together in `finish`.
    """

    def __init__(self, lists_trials: bool = False) -> None:
        """With `lists_trials`, `finish` also fills in `trials_by_cause`, and no trial may be replaced."""
        self.trials_by_cause: dict[Key, SignalsByTrial] = {}
        self._run_id: str | None = None
        self._outcomes: Counter[Outcome] = Counter()
        self._unclean = self._rated = self._low_rated = 0
        self._levers: Counter[Lever] = Counter()
        self._by_task: dict[str, list[int]] = {}
        """Failures and successes."""
        self._keys: set[Key] = set()
        self._subjects: Counter[tuple[str, str | None]] = Counter()
        self._contexts: set[frozenset[Key]] = set()
        self._groups: dict[_GroupKey, SignalGroup] = {}
        self._failures: dict[frozenset[Key], SignalGroup] = {}
        self._lists_trials = lists_trials
        self._flagged_successes = 0
        self._usual_costs: Counter[int] = Counter()
        self._rules = RuleTally()
        self._notes: Counter[Phrase] = Counter()

    def add(self, trial: TrialDiagnosis) -> None:
        self._count(trial, 1)

    def replace(self, old: TrialDiagnosis, new: TrialDiagnosis) -> bool:
        """Replace a trial's diagnosis, and return whether the result is exactly that of adding all trials anew.

        After False, the tally is of no further use.
        """
        return self._count(old, -1) and self._count(new, 1) and not self._is_full()

    def _is_full(self) -> bool:
        """Whether a size limit is reached. From then on, where a signal is counted depends on the trials before it."""
        return (
            len(self._keys) >= _MAX_CAUSES
            or self._rules.is_full
            or len(self._contexts) >= _MAX_COMBINATIONS
            or len(self._groups) >= _MAX_GROUPS
            or max(self._subjects.values(), default=0) >= _MAX_SUBJECTS
        )

    def _count(self, trial: TrialDiagnosis, by: int) -> bool:
        self._run_id, exact = trial.run_id, True
        self._rules.count(trial, by)
        self._outcomes[trial.outcome] += by
        self._unclean += by * (trial.success is not False and trial.clean_success is False)
        self._rated += by * trial.rated
        self._low_rated += by * (trial.shortfall > 0)
        for note in trial.notes:
            self._notes[note] += by
        counts = self._by_task.setdefault(trial.task_id, [0, 0])
        if trial.success is not None:
            counts[trial.success] += by
        if trial.main_issue:
            self._levers[trial.main_issue.lever] += by
        alike: dict[Key, list[Signal]] = {}
        for signal in trial.signals:
            alike.setdefault(self._bounded_key(signal.key), []).append(signal)
        for key, signals in alike.items():
            follows = min((signal.follows for signal in signals), key=len)
            exact &= self._group(key, follows, any(signal.explains for signal in signals)).count(trial, signals, by)
        explanations = explaining(list(trial.signals))
        if trial.success is False:
            exact &= self._group_in(self._failures, self._context(explanations)).count(trial, [UNEXPLAINED], by)
        elif trial.success and explanations:
            self._flagged_successes += by
        if trial.cost_usd:
            exact &= self._count_cost(trial, trial.cost_usd, explanations, by)
        return exact

    def _bounded_key(self, key: Key) -> Key:
        """The key itself, or a coarser one once there are too many like it."""
        if key in self._keys:
            return key
        kind, tool, _ = key
        has_room = len(self._keys) < _MAX_CAUSES
        if has_room and self._subjects[kind, tool] < _MAX_SUBJECTS:
            self._keys.add(key)
            self._subjects[kind, tool] += 1
            return key
        return kind, tool if (kind, tool) in self._subjects else None, "…"

    def _context(self, keys: tuple[Key, ...]) -> frozenset[Key]:
        """The set under which these keys are counted. Past the limit on combinations, only the first key is used."""
        context = frozenset(map(self._bounded_key, keys))
        if len(self._contexts) < _MAX_COMBINATIONS:
            self._contexts.add(context)
        return context if context in self._contexts else frozenset(map(self._bounded_key, keys[:1]))

    def _group(self, key: Key, follows: tuple[Key, ...], explains: bool) -> SignalGroup:
        """The group that counts a signal. Past the limit on groups, a new combination counts as the signal alone."""
        place = (key, self._context(follows), explains)
        has_room = place in self._groups or len(self._groups) < _MAX_GROUPS
        return self._group_in(self._groups, place if has_room else (key, frozenset(), explains))

    def _group_in(self, groups: dict[Any, SignalGroup], place: object) -> SignalGroup:
        """The group at a place, which is added if there is none yet."""
        if place not in groups:
            groups[place] = SignalGroup(self._lists_trials)
        return groups[place]

    def _count_cost(self, trial: TrialDiagnosis, cost: float, explanations: tuple[Key, ...], by: int) -> bool:
        band = floor(log2(cost) * _COST_BANDS_PER_DOUBLING)
        self._usual_costs[band] += by * (trial.success is not False)
        if all(signal.lever != "flow" for signal in trial.signals):
            signal = Signal("high_cost", phrase("The trial cost ${cost:.4g}", cost=cost), explains=False)
            reasons = tuple(key for key in explanations if key[0] not in _SYMPTOMS)
            return self._group(("high_cost", None, str(band)), reasons, explains=False).count(trial, [signal], by)
        return True

    def _parts(self) -> Iterator[_Part]:
        """The groups. Of the cost bands, those several times above the median trial that did not fail are one cause."""
        bands = sorted(+self._usual_costs)
        reached = zip(bands, accumulate(self._usual_costs[band] for band in bands), strict=True)
        median = next((band for band, trials in reached if trials >= self._usual_costs.total() / 2), inf)
        for (key, follows, explains), group in self._groups.items():
            if key[0] != "high_cost":
                yield (key, follows, explains), group
            elif int(key[2] or 0) > median + log2(_HIGH_COST_RATIO) * _COST_BANDS_PER_DOUBLING:
                yield (("high_cost", None, None), follows, explains), group

    def finish(self) -> Diagnosis:
        """Rank the causes of all the trials added so far."""
        parts = [(place, group) for place, group in self._parts() if group.tasks]
        parts, wordings = _with_comments_joined(parts)
        origins = self._explanatory(_merged((key, group) for (key, _, _), group in parts))
        own = [(key, explains, group) for (key, follows, explains), group in parts if origins.isdisjoint(follows)]
        seen = _merged((key, group) for key, _, group in own)
        explanatory = self._explanatory(seen)
        # When successes meet a thing as often, what sets the failures apart is that they did not get past it.
        shared = {key for key in explanatory if not seen[key].safety and self._excess(seen[key]) <= 0}
        groups = seen | _merged((key, group) for key, explains, group in own if explains and key in shared)
        unexplained = SignalGroup()
        for keys, group in self._failures.items():
            if explanatory.isdisjoint(wordings.get(key, key) for key in keys):
                unexplained.merge(group)
        listed = groups | {UNEXPLAINED.key: unexplained}
        self.trials_by_cause = {key: group.shown for key, group in listed.items() if group.shown}
        always = {task for task, (failed, passed) in self._by_task.items() if failed > 1 and not passed}
        causes: list[Cause] = []
        unrelated: list[Cause] = []
        for key, group in sorted(groups.items(), key=lambda item: self._rank(*item)):
            got_past = seen[key].outcomes.total() - group.outcomes.total()
            (causes if self._is_cause(key[0], group) else unrelated).append(self._cause(key, group, always, got_past))
        tasks = sorted(self._by_task.items(), key=lambda item: (len(item[0]), item[0]))
        # Where the user's own rule on a tool is being broken, another would say the same again.
        ruled: Counter[str | None] = Counter()
        for cause in causes:
            if cause.kind == "rule_broken":
                ruled[cause.tool] += cause.trials
        for place, cause in enumerate(causes[:_CAUSES_WITH_RULES]):
            if cause.tool is None or ruled[cause.tool] < cause.trials:
                causes[place] = structs.replace(cause, rule=self._rules.preventing(cause))
        rules = [rule for rule in self._rules.telling() if rule.candidate.tool not in ruled]
        return Diagnosis(
            proposals=choose_proposals(causes, rules),
            rules=rules,
            run_id=self._run_id,
            trials=self._outcomes.total(),
            tasks=len(tasks),
            failed_trials=self._outcomes["failed"],
            successful_trials=_successes(self._outcomes),
            unknown_trials=self._outcomes["unknown"],
            unclean_trials=self._unclean,
            rated_trials=self._rated,
            low_rated_trials=self._low_rated,
            causes=causes,
            unrelated=unrelated,
            unexplained_failures=unexplained.outcomes["failed"],
            unexplained_examples=[Example(best.example.task_id, best.example.trial) for best in unexplained.best],
            flagged_successes=self._flagged_successes,
            levers=dict(sorted((+self._levers).items(), key=lambda item: (-item[1], item[0]))),
            always_failing_tasks=[task for task, _ in tasks if task in always],
            flaky_tasks=[task for task, (failed, passed) in tasks if failed and passed],
            failed_once_tasks=[task for task, counts in tasks if counts == [1, 0]],
            notes=sorted(+self._notes, key=repr),
        )

    def _is_cause(self, kind: str, group: SignalGroup) -> bool:
        """Whether something needs fixing, as opposed to being merely as common in successes as in failures."""
        if group.safety or self._excess(group) > 0 or kind in _WRONG_IN_ANY_TRIAL:
            return True
        if kind == "reported_issue" and (group.outcomes.total() > 1 or group.low_rated or group.outcomes["unknown"]):
            return True
        if kind == "low_rating":
            return self._nothing_failed or group.outcomes["unknown"] > 0
        return self._nothing_failed and (kind not in _HARMLESS_IN_SUCCESS or group.outcomes["unknown"] > 0)

    @property
    def _nothing_failed(self) -> bool:
        return not (self._outcomes["failed"] or self._outcomes["over_budget"])

    def _rates(self, outcomes: Counter[Outcome]) -> tuple[float, float]:
        """A group's rate among the trials that failed or broke a budget, and among the other successes."""
        bad, all_bad = (counts["failed"] + counts["over_budget"] for counts in (outcomes, self._outcomes))
        return bad / (all_bad or 1), outcomes["succeeded"] / (self._outcomes["succeeded"] or 1)

    def _excess(self, group: SignalGroup) -> float:
        """How much higher a group's rate is in failures than in successes."""
        in_bad, in_good = self._rates(group.outcomes)
        return in_bad - in_good

    def _explanatory(self, groups: dict[Key, SignalGroup]) -> set[Key]:
        """The keys of the signals that are common enough in failures, relative to successes, to explain them."""
        rates = {key: self._rates(group.decisive) for key, group in groups.items()}
        return {key for key, (in_bad, in_good) in rates.items() if in_bad and in_bad >= _EXPLANATORY_RATIO * in_good}

    def _rank(self, key: Key, group: SignalGroup) -> tuple[object, ...]:
        """A cause's sort key. Violations go by their number, since one is as bad in a success as in a failure."""
        trials = group.outcomes.total()
        weight = trials if group.safety else trials + group.low_rated if self._nothing_failed else self._excess(group)
        # A rating says that something is wrong, but not what, so it comes after the causes that do.
        is_vague = key[0] == "low_rating" or (key[0] == "reported_issue" and trials == 1 and self._nothing_failed)
        tie_break = (key[0] in _SYMPTOMS, -group.main, -trials, -group.shortfall, _ORDER[key[0]], str(key))
        return not group.safety, is_vague, -weight, *tie_break

    def _cause(self, key: Key, group: SignalGroup, always_failing: set[str], got_past: int) -> Cause:
        failed, succeeded = group.outcomes["failed"], _successes(group.outcomes)
        all_failed, all_succeeded = self._outcomes["failed"], _successes(self._outcomes)
        lead = group.blames["tool"] - group.blames["agent"]
        return Cause(
            kind=key[0],
            tool=key[1],
            subject=key[2],
            argument=group.best[0].argument,
            blame="tool" if lead > 0 else "agent" if lead < 0 else "unknown",
            safety=bool(group.safety),
            inferred=not group.recorded,
            occurrences=group.occurrences,
            trials=group.outcomes.total(),
            failed_trials=failed,
            successful_trials=succeeded,
            main_issue_trials=group.main,
            rate_in_failures=failed / all_failed if all_failed else None,
            rate_in_successes=succeeded / all_succeeded if all_succeeded else None,
            tasks=len(group.tasks),
            always_failing_tasks=len(group.tasks.keys() & always_failing),
            examples=[best.example for best in group.best],
            over_budget_trials=group.outcomes["over_budget"],
            got_past_trials=got_past,
            low_rated_trials=group.low_rated,
            may_take_effect=bool(group.actions),
        )


def _with_comments_joined(parts: list[_Part]) -> tuple[list[_Part], dict[Key, Key]]:
    """The groups, with like comments under their commonest wording, and the new key of each comment that repeats.

    A comment that repeats is a cause of its own, whatever else its trials show.
    """
    trials: Counter[str] = Counter()
    for ((kind, _, comment), _, _), group in parts:
        if kind == "reported_issue":
            trials[comment or ""] += group.outcomes.total()
    same = same_comments(sorted(trials, key=lambda comment: (-trials[comment], len(comment), comment)))
    repeated = {first for comment, first in same.items() if trials[comment] > 1 or comment != first}
    wordings: dict[Key, Key] = {
        ("reported_issue", None, comment): ("reported_issue", None, first)
        for comment, first in same.items()
        if first in repeated
    }
    joined: list[_Part] = [
        ((wordings[key], frozenset(), explains) if key in wordings else (key, follows, explains), group)
        for (key, follows, explains), group in parts
    ]
    return joined, wordings


def _successes(outcomes: Counter[Outcome]) -> int:
    return outcomes["succeeded"] + outcomes["over_budget"]


def _merged(parts: Iterable[tuple[Key, SignalGroup]]) -> dict[Key, SignalGroup]:
    merged: dict[Key, SignalGroup] = defaultdict(SignalGroup)
    for key, part in parts:
        merged[key].merge(part)
    return merged
