"""Decides whether one call or message keeps a rule, given what came before. Scoring and the guard both ask here."""

from collections import defaultdict
from collections.abc import Callable

from fourfold.model.language import Phrase, phrase
from fourfold.model.misspellings import meant_by
from fourfold.model.patterns import CallPattern, quote
from fourfold.model.verdict import Verdict
from fourfold.scoring.checks import Decision
from fourfold.scoring.rules.attempts import Attempt, Earlier, EarlierCalls
from fourfold.scoring.rules.book import BookEntry, ToolRules

KEPT = Decision(True)
LACKS_DETAIL = Decision(None, phrase("the record lacks arguments, results or turns that it depends on"))
LACKS_CALLS = Decision(None, phrase("calls that it depends on could have been made unseen"))
_IN_ONE_CALL = Decision(None, phrase("it depends on how an earlier command of the same call ended"))
_NONE_EARLIER = Earlier()


class RuleHistory:
    """The calls of one trial so far, indexed for its rules. Add each call after deciding it."""

    def __init__(
        self, sees: Callable[[CallPattern], bool], python_verdict: Callable[[BookEntry, Attempt], Verdict | None]
    ) -> None:
        """`sees` says whether an earlier call would have been added. `python_verdict` asks a rule's function."""
        self._sees, self._python_verdict = sees, python_verdict
        self._calls: defaultdict[tuple[BookEntry, str], list[Attempt]] = defaultdict(list)
        self._earlier: dict[tuple[BookEntry, str], EarlierCalls] = {}

    def add(self, attempt: Attempt, rules: ToolRules) -> None:
        """Remember a call for the rules that look back at its tool."""
        for key in rules.remembering:
            self._calls[key].append(attempt)

    def decide_call(self, entry: BookEntry, attempt: Attempt) -> Decision | None:
        """Whether a call keeps a rule. None if the rule is not about it."""
        rule = entry.rule
        is_about_it = "calls" in entry.by_name_only or attempt.fits(rule.calls)
        if is_about_it is False:
            return None
        if rule.never:
            decision = Decision(False, phrase("this call is never allowed"))
        elif rule.same and (slip := _misspelt_argument(rule.same, attempt.call.arguments)):
            return slip
        else:
            decision = self._decide_order(entry, attempt) if rule.after or rule.not_after else KEPT
            if rule.at_most is not None and decision.holds is not False:
                decision = _worse(decision, self._decide_count(entry, attempt, rule.at_most))
            if rule.python and decision.holds is not False:
                decision = _worse(decision, from_verdict(self._python_verdict(entry, attempt)))
        return decision if is_about_it or decision.holds else LACKS_DETAIL

    def decide_message(self, entry: BookEntry) -> Decision:
        """Whether a message that the rule is about keeps it. Every call so far came before the message."""
        if entry.rule.never_says:
            return Decision(False, phrase("this may never be said"))
        return self._decide_order(entry, None)

    def _count(self, entry: BookEntry, condition: str, later: Attempt | None, enough: int = 1) -> Earlier:
        key = (entry, condition)
        calls = self._calls.get(key)
        if not calls or (len(calls) < enough and not entry.reads_commands):
            return _NONE_EARLIER
        if key not in self._earlier:
            patterns = None if condition in entry.by_name_only else entry.looks_back_at(condition)
            self._earlier[key] = EarlierCalls(calls, patterns, entry.rule.same, condition)
        # Calls of one step run in parallel: none of them is after another, but each adds to the count.
        before_step = None if later is None or later.is_made_by_code or condition == "at_most" else later.call.step
        return self._earlier[key].count(later, before_step, enough)

    def _decide_order(self, entry: BookEntry, attempt: Attempt | None) -> Decision:
        rule, decision = entry.rule, KEPT
        if rule.not_after:
            found = self._count(entry, "not_after", attempt)
            if found.first:
                why = phrase(
                    "{call} came before it, at step {step}", call=found.first.shown, step=found.first.call.step
                )
                return Decision(False, why)
            is_in_call = entry.reads_commands and attempt and any(attempt.commands_before(rule.when, rule.not_after))
            decision = _IN_ONE_CALL if is_in_call else self._doubt(found, rule.not_after) or KEPT
        if rule.after and not (found := self._count(entry, "after", attempt)).certain:
            if entry.reads_commands and attempt and min(attempt.commands_before(rule.when, rule.after), default=0):
                return _IN_ONE_CALL
            return self._doubt(found, rule.after) or Decision(False, _missing(rule.after, rule.same, attempt))
        return decision

    def _doubt(self, found: Earlier, patterns: tuple[CallPattern, ...]) -> Decision | None:
        """Why a call like these may have come earlier, although none is known to have."""
        if found.possible:
            return LACKS_DETAIL
        return None if all(map(self._sees, patterns)) else LACKS_CALLS

    def _decide_count(self, entry: BookEntry, attempt: Attempt, limit: int) -> Decision:
        when = entry.rule.when
        in_call = max(attempt.commands_before(when, when), default=0) if entry.reads_commands else 0
        found = self._count(entry, "at_most", attempt, enough=limit)
        if found.certain < limit:
            if in_call and found.certain + found.possible + in_call >= limit:
                return _IN_ONE_CALL
            return KEPT if found.certain + found.possible < limit else LACKS_DETAIL
        if found.first is None:
            return Decision(False, phrase("this call is never allowed"))
        why = phrase(
            "the limit is {n}, and {call} at step {step} already counts towards it",
            n=limit,
            call=found.first.shown,
            step=found.first.call.step,
        )
        return Decision(False, why)


def from_verdict(verdict: Verdict | None) -> Decision:
    """A Python rule's verdict as a decision."""
    if verdict is None:
        return Decision(None, phrase("its function runs only from your own rules or tasks (--rules, --tasks)"))
    if verdict.holds:
        return KEPT
    return Decision(verdict.holds, Phrase("{reason}", {"reason": verdict.reason}) if verdict.reason else None)


def _worse(one: Decision, other: Decision) -> Decision:
    """The decision on two conditions together, of which the first is not broken."""
    return one if other.holds else other


def _missing(patterns: tuple[CallPattern, ...], same: tuple[str, ...], attempt: Attempt | None) -> Phrase:
    wanted = " | ".join(map(str, patterns))
    if not (same and attempt and isinstance(attempt.arguments, dict)):
        return phrase("no call of {call} worked before it", call=wanted)
    values = ", ".join(f"{name}={quote(attempt.arguments.get(name))}" for name in same)
    return phrase("no call of {call} with {values} worked before it", call=wanted, values=values)


def _misspelt_argument(same: tuple[str, ...], arguments: object) -> Decision | None:
    """No decision, if `same` names an argument that the call spells otherwise. All calls would agree in lacking it."""
    if not isinstance(arguments, dict):
        return None
    for name in same:
        if name not in arguments and (near := meant_by(name, arguments.keys() - same)):
            why = phrase('`same` names "{name}", but the call has "{near}"', name=name, near=near)
            return Decision(None, why)
    return None
