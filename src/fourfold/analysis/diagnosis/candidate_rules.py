"""Rules that a run might be missing, and what the rule engine says of each in one trial.

A trial that skips a look-up cannot name the look-up. So each trial lists the `after` rules that it keeps, and a rule
is broken by every other trial that calls its tool. For the other conditions, a trial lists the rules that it breaks.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

from msgspec import UNSET, Struct

from fourfold.analysis.diagnosis.evidence import Evidence
from fourfold.model.patterns import CallPattern, is_glob
from fourfold.model.rules import Rule
from fourfold.scoring.context import Call
from fourfold.scoring.rules.book import Rulebook
from fourfold.scoring.rules.rulings import RecordedTrialRules

_MAX_CANDIDATES = 400
_MAX_SAME = 12


class CandidateRule(Struct, frozen=True, array_like=True, gc=False, order=True, cache_hash=True):
    """A simple rule on the calls of one tool."""

    tool: str
    condition: Literal["after", "not_after", "at_most", "never"]
    other: str = ""
    """The tool that must, or must not, come first."""
    same: tuple[str, ...] = ()

    @property
    def rule(self) -> Rule:
        calls, others = (CallPattern(self.tool),), (CallPattern(self.other),)
        if self.condition == "never":
            return Rule(never=calls)
        if self.condition == "at_most":
            return Rule(when=calls, at_most=1, same=self.same)
        if self.condition == "after":
            return Rule(when=calls, after=others, same=self.same)
        return Rule(when=calls, not_after=others, same=self.same)


class RuleEvidence(Struct, frozen=True, array_like=True, gc=False):
    """How one trial bears on the candidate rules."""

    actions: tuple[str, ...] = ()
    """The tools that it called and that change something, or may."""
    listed: tuple[CandidateRule, ...] = ()
    """The `after` rules that it does not break, and the other rules that it does."""
    expected: tuple[CandidateRule, ...] = ()
    """The `after` rules that its task's expected calls keep."""
    wanted: tuple[str, ...] = ()
    """The actions that its task expects."""
    unchecked: bool = False
    """It had too many candidates to check, so no count for its actions would be right."""


NO_RULE_EVIDENCE = RuleEvidence()


def rule_evidence(evidence: Evidence) -> RuleEvidence:
    """Find the candidate rules of a trial, and have the rule engine decide each."""
    trial, expected_calls = evidence.trial, evidence.task.expected_calls or ()
    wanted = tuple({pattern.tool: None for pattern in expected_calls if evidence.acts(pattern.tool)})
    by_tool: dict[str, list[Call]] = {}
    for call in evidence.calls if "calls" not in trial.unseen or trial.blind_spot else ():
        by_tool.setdefault(call.tool, []).append(call)
    names = {tool: _argument_names(calls) for tool, calls in by_tool.items() if _can_be_named(tool)}
    actions = tuple(tool for tool in names if evidence.acts(tool))
    if not actions:
        return RuleEvidence(wanted=wanted) if wanted else NO_RULE_EVIDENCE
    candidates: list[CandidateRule] = []
    for tool in actions:
        candidates += _candidates(tool, by_tool, names, actions)
        if len(candidates) > _MAX_CANDIDATES:
            return RuleEvidence(actions, wanted=wanted, unchecked=True)
    broken: set[str] = set()
    if candidates:
        rulings = RecordedTrialRules(evidence.context, _book(tuple(candidates))).on_events()
        broken = {ruling.entry.name for ruling in rulings if ruling.decision.holds is False}
    listed = (c for number, c in enumerate(candidates) if (str(number) in broken) != (c.condition == "after"))
    expected = _expected_order(expected_calls, names, actions) if evidence.found("missing_call") else ()
    return RuleEvidence(actions, tuple(listed), tuple(dict.fromkeys(expected)), wanted)


def _can_be_named(tool: str) -> bool:
    return bool(tool) and not is_glob(tool) and "," not in tool


def _argument_names(calls: list[Call]) -> set[str] | None:
    """The names of the arguments in these calls, or None if some call's were not recorded."""
    given: list[Any] = [call.event.arguments for call in calls]
    if UNSET in given:
        return None
    return {name for arguments in given if isinstance(arguments, dict) for name in arguments}


def _candidates(
    tool: str, by_tool: dict[str, list[Call]], names: dict[str, set[str] | None], actions: tuple[str, ...]
) -> Iterator[CandidateRule]:
    """The `after` rules on a tool that this trial could keep, and the other rules that it could break."""
    calls, own = by_tool[tool], names[tool]
    if len(calls) > 1:
        each = [(name,) for name in sorted(own or ())]
        together = [tuple(sorted(own))] if own and 1 < len(own) <= _MAX_SAME else []
        yield from (CandidateRule(tool, "at_most", same=same) for same in [(), *each, *together])
    for other, theirs in names.items():
        first = by_tool[other][0].index
        if other == tool or first > calls[-1].index:
            continue
        shared = (own or theirs or set()) if own is None or theirs is None else own & theirs
        for same in [(), *((name,) for name in sorted(shared))]:
            if first < calls[0].index:
                yield CandidateRule(tool, "after", other, same)
            if same and other in actions:
                yield CandidateRule(tool, "not_after", other, same)


def _expected_order(
    expected: tuple[CallPattern, ...], names: dict[str, set[str] | None], actions: tuple[str, ...]
) -> Iterator[CandidateRule]:
    firsts = list({pattern.tool: pattern for pattern in expected if _can_be_named(pattern.tool)}.values())
    for place, pattern in enumerate(firsts):
        for earlier in firsts[:place] if pattern.tool in actions else ():
            shared = sorted(earlier.arguments.keys() & (names[pattern.tool] or ()))
            for same in [(), *((name,) for name in shared)]:
                yield CandidateRule(pattern.tool, "after", earlier.tool, same)


@lru_cache(maxsize=512)
def _book(candidates: tuple[CandidateRule, ...]) -> Rulebook:
    return Rulebook({str(number): candidate.rule for number, candidate in enumerate(candidates)})
