"""Goes through a recorded trial in order, and has a `RuleHistory` decide each call and message."""

from collections.abc import Callable, Iterator, Sequence
from typing import cast

from msgspec import Struct, structs

from fourfold.model.events import Approval, Delegation, Message, ToolCall
from fourfold.model.language import phrase
from fourfold.model.patterns import CallPattern
from fourfold.model.rules import Rule
from fourfold.model.thinking import without_thinking
from fourfold.model.verdict import Verdict
from fourfold.scoring.blind_spots import sees_calls_of, sees_earlier_calls
from fourfold.scoring.checks import BESIDE_STRAY_TAG, Decision
from fourfold.scoring.context import ScoringContext
from fourfold.scoring.delegations import delegation_matches, spellings
from fourfold.scoring.near_misses import near_miss
from fourfold.scoring.rules.attempts import Attempt, as_call, defaults_by_tool
from fourfold.scoring.rules.book import BookEntry, Rulebook, may_be_misspelt
from fourfold.scoring.rules.history import LACKS_CALLS, RuleHistory, from_verdict

AskPython = Callable[[Rule, ToolCall, int], Verdict | None]
"""Runs a rule's function on the call at a position. None if it is not to be run."""

BEFORE_REDACTION = "before redaction"
"""The author of the verdicts that stand in for a rule whose result redaction would have changed."""

_LACKS_DIALOGUE = Decision(None, phrase("the record lacks the dialogue"))


class Ruling(Struct, frozen=True, gc=False):
    """That the event at a position, or with None the whole trial, breaks a rule or leaves it undecided."""

    entry: BookEntry
    position: int | None
    decision: Decision


class RecordedTrialRules:
    """One recorded trial under its rules, apart from those in prose."""

    def __init__(self, context: ScoringContext, book: Rulebook, ask_python: AskPython | None = None) -> None:
        self._context, self._book, self._ask_python = context, book, ask_python
        self._verdicts = context.verdicts.on("rule", "check") if context.verdicts else []
        self._by_subject = {v.subject: v for v in self._verdicts if v.author != BEFORE_REDACTION}
        self._seen: dict[int, bool] = {}

    def rulings(self) -> list[Ruling]:
        """Every breach, and everything that leaves a rule undecided."""
        found = [*self.on_events(), *self._unseen()]
        if self._book.on_messages:
            found += self._perhaps_said()
        for entry in self._book.on_trial:
            found.append(Ruling(entry, None, from_verdict(self._by_subject.get(entry.rule.subject()))))
        if len(self._by_subject) < len(self._verdicts):
            found = self._as_before_redaction(found)
        return [ruling for ruling in found if not ruling.decision.holds]

    def _as_before_redaction(self, found: list[Ruling]) -> list[Ruling]:
        entries, positions = {entry.rule.key: entry for entry in self._book.entries}, len(self._context.trial.events)
        kept = []
        for verdict in self._verdicts:
            key, _, place = verdict.subject.partition(" ")
            if verdict.author == BEFORE_REDACTION and key in entries:
                position = int(place) if place.isdecimal() and int(place) < positions else None
                kept.append(Ruling(entries[key], position, from_verdict(verdict)))
        replaced = {ruling.entry.rule.key for ruling in kept}
        return kept + [ruling for ruling in found if ruling.entry.rule.key not in replaced]

    def on_events(self) -> Iterator[Ruling]:
        """Yield the rulings on the calls and messages that the record shows."""
        book, end = self._book, len(self._context.trial.events)
        history = RuleHistory(self._sees, self._python_verdict)
        said = self._said()[::-1] if book.on_messages else []
        for attempt in self._attempts():
            while said and said[-1][0] < attempt.position:
                position, entry = said.pop()
                yield Ruling(entry, position, history.decide_message(entry))
            rules = book.for_tool(attempt.call.tool)
            assert rules is not None
            for entry in rules.deciding:
                decision = history.decide_call(entry, attempt)
                if attempt.call.verdicts and not (decision and decision.holds is False):
                    decision = _breach_at_guard(entry.rule, attempt.call) or decision
                if decision and not decision.holds:
                    yield Ruling(entry, attempt.position, decision)
            if rules.remembering:
                history.add(attempt, rules)
        for position, entry in reversed(said):
            yield Ruling(entry, position if position < end else None, history.decide_message(entry))

    def _attempts(self) -> list[Attempt]:
        """The calls and delegations that some rule is concerned with, in order."""
        context, for_tool = self._context, self._book.for_tool
        made = [(call.position, call.event, call.ok) for call in context.calls if for_tool(call.tool)]
        if Delegation in context.positions:
            for position, delegation in zip(context.positions[Delegation], context.events(Delegation), strict=True):
                names = [(delegation.tool, delegation.arguments)] if delegation.tool else spellings(delegation)
                for name, arguments in [named for named in names if for_tool(named[0])][:1]:
                    call = as_call(delegation, name, arguments)
                    made.append((position, call, call.ok))
            made.sort(key=lambda found: found[0])
        turns, defaults = context.turns if self._book.reads_turns else None, defaults_by_tool(context.tools)
        return [
            Attempt(call, position, turns[position] if turns else None, ok, defaults.get(call.tool))
            for position, call, ok in made
        ]

    def _said(self) -> list[tuple[int, BookEntry]]:
        """The position of each message of the agent that a rule is about. A final answer comes after all events."""
        trial = self._context.trial
        events = cast("Sequence[Message]", trial.events)
        own = [at for at in self._context.positions.get(Message, ()) if events[at].role == "assistant"]
        # After a delegation with no return, a sub-agent's last message is the answer.
        positions = [at for at in own if not events[at].agent or at == own[-1]]
        texts = [without_thinking(events[at].text) for at in positions]
        if trial.final_answer is not None and (answer := trial.answer) and texts[-1:] != [answer]:
            positions.append(len(events))
            texts.append(answer)
        # Without the whole dialogue, nothing says where among the calls a message stood.
        has_order = "dialogue" not in trial.unseen
        found = [
            (positions[index], entry)
            for entry in self._book.on_messages
            for index in entry.messages_among(texts)
            if has_order or entry.rule.never_says or positions[index] == len(events)
        ]
        if Approval in self._context.positions:
            found += self._asked()
        return sorted(found, key=lambda pair: pair[0])

    def _perhaps_said(self) -> Iterator[Ruling]:
        """Yield each ban that is kept only if the text beside a stray tag was reasoning."""
        messages = self._context.events(Message)
        written = [message.text for message in messages if message.role == "assistant" and not message.agent]
        for text in (*written, self._context.trial.written_answer or ""):
            said = without_thinking(text)
            if said != text and (perhaps_said := without_thinking(text, keep_doubtful=True)) != said:
                for entry in self._book.on_messages:
                    if entry.rule.never_says and entry.messages_among([said, perhaps_said]) == [1]:
                        yield Ruling(entry, None, BESIDE_STRAY_TAG)

    def _asked(self) -> Iterator[tuple[int, BookEntry]]:
        """Yield the position of each request for approval that says what may never be said."""
        for position, approval in zip(self._context.positions[Approval], self._context.events(Approval), strict=True):
            question = approval.question
            # Where a framework pauses without a question, the record has the call in its place.
            if question and not question.startswith(f"{approval.tool}("):
                bans = (entry for entry in self._book.on_messages if entry.rule.never_says)
                yield from ((position, entry) for entry in bans if entry.messages_among([question]))

    def _python_verdict(self, entry: BookEntry, attempt: Attempt) -> Verdict | None:
        """The guard's verdict, which it gave with the trial as it then was, or else one given since."""
        rule = entry.rule
        verdict = _guards_verdict(rule, attempt.call)
        if verdict is None and self._ask_python:
            call = structs.replace(attempt.call, arguments=attempt.arguments)
            verdict = self._ask_python(rule, call, attempt.position)
        return verdict or self._by_subject.get(rule.subject(attempt.position))

    def _sees(self, pattern: CallPattern) -> bool:
        if id(pattern) not in self._seen:
            context = self._context
            is_seen = sees_earlier_calls(pattern.tool, context.sees_calls, context.trial.blind_spot, context.tools)
            self._seen[id(pattern)] = is_seen and not (self._may_be_delegated(pattern) or near_miss(context, pattern))
        return self._seen[id(pattern)]

    def _may_be_delegated(self, pattern: CallPattern) -> bool:
        context = self._context
        return any(delegation_matches(context, pattern, *found) is None for found in context.delegations)

    def _unseen(self) -> Iterator[Ruling]:
        """Yield the rules that could have been broken without the record showing it."""
        context, book = self._context, self._book
        if "dialogue" in context.trial.unseen:
            yield from (Ruling(entry, None, _LACKS_DIALOGUE) for entry in book.on_messages)
        if not (context.sees_calls and context.calls) or context.trial.blind_spot or Delegation in context.positions:
            for entry in book.on_calls:
                if any(not sees_calls_of(context, p.tool) or self._may_be_delegated(p) for p in entry.rule.calls):
                    yield Ruling(entry, None, LACKS_CALLS)
        for entry, pattern in may_be_misspelt(book, context.attempted_tools):
            if slip := near_miss(context, pattern):
                yield Ruling(entry, None, Decision(None, slip))


def _guards_verdict(rule: Rule, call: ToolCall) -> Verdict | None:
    return next((verdict for verdict in call.verdicts if verdict.subject == rule.key), None)


def _breach_at_guard(rule: Rule, call: ToolCall) -> Decision | None:
    """A breach that the guard found and that hindsight hides, as when a parallel call has failed since."""
    verdict = _guards_verdict(rule, call)
    if verdict is None or verdict.holds is not False:
        return None
    if rule.at_most is not None and not (rule.after or rule.not_after or rule.python):
        return Decision(False, phrase("the limit is {n}, and calls made at the same time reached it", n=rule.at_most))
    return from_verdict(verdict)
