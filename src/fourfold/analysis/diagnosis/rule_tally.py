"""Counts the trials that each candidate rule would have stopped, and picks the rules worth suggesting."""

import re
from collections import Counter
from collections.abc import Iterator

from fourfold.analysis.diagnosis.blocked_calls import is_identifier
from fourfold.analysis.diagnosis.candidate_rules import CandidateRule
from fourfold.analysis.diagnosis.result import Cause
from fourfold.analysis.diagnosis.signals import Signal, TrialDiagnosis
from fourfold.analysis.diagnosis.suggested_rule import SuggestedRule
from fourfold.stats.intervals import wilson

_MAX_RULES = 5000
_MAX_TOOLS = 500
_MAX_SUGGESTED = 5
_HARMED_SHARE = 0.1
"""A rule may stop at most this share of the sound trials that call its tool."""

_PERSON = re.compile("user|customer|account|member|ユーザー|顧客|会員", re.IGNORECASE)
"""One person may rightly ask for the same kind of action twice, so a rule is better tied to something else."""
_TO_A_PERSON = re.compile("human|escalat|hand_?(?:off|over)|operator|有人|担当者|オペレータ|エスカレ", re.IGNORECASE)

_CONDITIONS = {
    "repeated_action": ("at_most",),
    "unexpected_action": ("at_most", "after", "not_after", "never"),
    "premature_action": ("after",),
    "wrong_order": ("after",),
    "missing_call": ("after",),
    "wrong_arguments": ("after",),
    "invented_value": ("after",),
    "tool_failed": ("after", "not_after"),
    "criterion_failed": ("at_most", "after", "not_after"),
}
"""By kind of cause, the conditions of the rules that could prevent it."""

_Tag = tuple[str, str | None] | None
"""A kind of cause with its tool, or a failed criterion with its name. None stands for any trial."""
_Counts = Counter[tuple[_Tag, bool | None]]
"""Trials by tag and success."""


def _tag(cause: Cause | Signal) -> _Tag:
    return cause.kind, cause.subject if cause.kind == "criterion_failed" else cause.tool


def _total(counts: _Counts, tag: _Tag) -> int:
    return sum(counts[tag, success] for success in (True, False, None))


class RuleTally:
    """The counts for a run. Past its limits it takes no new rules or tools, so those that it has stay exact."""

    def __init__(self) -> None:
        self._callers: dict[str, _Counts] = {}
        self._listed: dict[CandidateRule, _Counts] = {}
        self._expected: Counter[CandidateRule] = Counter()
        self._wanted: Counter[str] = Counter()
        self._unchecked: Counter[str] = Counter()

    @property
    def is_full(self) -> bool:
        return len(self._listed) >= _MAX_RULES or len(self._callers) >= _MAX_TOOLS

    def count(self, trial: TrialDiagnosis, by: int) -> None:
        """Add a trial (`by` is 1) or take it out again (-1)."""
        seen = trial.rules
        for tool in seen.wanted:
            self._wanted[tool] += by
        if not seen.actions:
            return
        signals = [signal for signal in trial.signals if signal.kind in _CONDITIONS]
        tags = {None, *(_tag(signal) for signal in signals if signal.explains or signal.kind == "invented_value")}
        for tool in seen.actions:
            if tool in self._callers or len(self._callers) < _MAX_TOOLS:
                self._unchecked[tool] += by * seen.unchecked
                counts = self._callers.setdefault(tool, Counter())
                for tag in tags:
                    if tag is None or tag[1] == tool or tag[0] in ("missing_call", "wrong_order", "criterion_failed"):
                        counts[tag, trial.success] += by
        for rule in seen.listed:
            if self._admits(rule):
                for tag in tags:
                    if tag is None or tag[1] in (rule.tool, rule.other) or tag[0] == "criterion_failed":
                        self._listed[rule][tag, trial.success] += by
        for rule in seen.expected:
            if self._admits(rule):
                self._expected[rule] += by

    def _admits(self, rule: CandidateRule) -> bool:
        if rule not in self._listed and rule.tool in self._callers and len(self._listed) < _MAX_RULES:
            self._listed[rule] = Counter()
        return rule in self._listed

    def _stopped(self, rule: CandidateRule) -> _Counts:
        """The trials that break a rule."""
        if rule.condition == "never":
            return self._callers[rule.tool]
        return self._callers[rule.tool] - self._listed[rule] if rule.condition == "after" else self._listed[rule]

    def _rules(self) -> Iterator[CandidateRule]:
        seen = (rule for rule, counts in self._listed.items() if _total(counts, None) or self._expected[rule])
        bans = (CandidateRule(tool, "never") for tool in self._callers if self._may_be_banned(tool))
        return (rule for rule in (*seen, *bans) if not self._unchecked[rule.tool])

    def _may_be_banned(self, tool: str) -> bool:
        """One trial is too little to take a tool away for, and an agent must always be able to reach a person."""
        return not self._wanted[tool] and _total(self._callers[tool], None) > 1 and not _TO_A_PERSON.search(tool)

    def preventing(self, cause: Cause) -> SuggestedRule | None:
        """The best rule that stops at least half of a cause's trials, and few sound ones."""
        tag, fitting = _tag(cause), []
        for rule in self._rules() if cause.kind in _CONDITIONS and cause.blame != "tool" else ():
            if self._bears_on(rule, cause):
                stopped = self._stopped(rule)
                harmed = stopped[None, True] - stopped[tag, True] * (cause.kind == "repeated_action")
                allowed = _HARMED_SHARE * self._callers[rule.tool][None, True]
                if 2 * _total(stopped, tag) >= cause.trials and harmed <= allowed and self._is_shown(rule, cause):
                    fitting.append((harmed - _total(stopped, tag), _breadth(rule), rule))
        return self._suggested(min(fitting)[-1]) if fitting else None

    def _bears_on(self, rule: CandidateRule, cause: Cause) -> bool:
        if rule.condition not in _CONDITIONS[cause.kind]:
            return False
        if cause.kind == "premature_action":
            return (rule.tool, rule.other) == (cause.tool, cause.subject)
        if cause.kind == "wrong_order":
            return cause.tool in (rule.tool, rule.other)
        return cause.kind == "criterion_failed" or cause.tool == (
            rule.other if cause.kind == "missing_call" else rule.tool
        )

    def _is_shown(self, rule: CandidateRule, cause: Cause) -> bool:
        """Whether the cause itself, the tasks or the run's successes give a reason for this rule."""
        if cause.kind in ("repeated_action", "premature_action") or rule.condition == "never":
            return True
        is_expected = cause.kind in ("missing_call", "wrong_order") and self._expected[rule] > 0
        return is_expected or self._tells_failures_apart(rule)

    def _tells_failures_apart(self, rule: CandidateRule) -> bool:
        """Whether, of the trials that call its tool, failures break it more often than successes beyond chance."""
        stopped, callers = self._stopped(rule), self._callers[rule.tool]
        failed, passed = callers[None, False], callers[None, True]
        if not (stopped[None, False] > 1 and passed) or stopped[None, True] > _HARMED_SHARE * passed:
            return False
        return wilson(stopped[None, False] / failed, failed)[0] > wilson(stopped[None, True] / passed, passed)[1]

    def telling(self) -> list[SuggestedRule]:
        """The rules that failures break and successes keep, whatever the cause: one for each tool and condition."""
        found = [rule for rule in self._rules() if rule.condition != "never" and self._tells_failures_apart(rule)]
        suggested = [self._suggested(rule) for rule in sorted(found, key=lambda rule: (_breadth(rule), rule))]
        best: dict[tuple[str, str], SuggestedRule] = {}
        for each in sorted(suggested, key=lambda each: each.successful_trials - each.failed_trials):
            best.setdefault((each.candidate.tool, each.candidate.condition), each)
        return list(best.values())[:_MAX_SUGGESTED]

    def _suggested(self, rule: CandidateRule) -> SuggestedRule:
        stopped = self._stopped(rule)
        return SuggestedRule(rule, stopped[None, False], stopped[None, True], stopped[None, None])


def _breadth(rule: CandidateRule) -> tuple[bool, int]:
    """Among rules that stop the same trials, one that is tied to an object's id is likeliest to be what is meant."""
    if len(rule.same) == 1:
        return rule.condition == "never", 0 if is_identifier(rule.same[0]) and not _PERSON.search(rule.same[0]) else 2
    return rule.condition == "never", 1 if rule.same else 3
