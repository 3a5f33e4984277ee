"""Applies the rules to each call of a live trial before it runs, by following the trial's log."""

from collections.abc import Callable

from msgspec import UNSET, Struct, structs

from fourfold.harness.calls import CallLog, EntryId, LogEntry, Observed, Reported, Requested, Revised, Superseded
from fourfold.harness.config import RunConfig
from fourfold.harness.coverage import Coverage, out_of_sight
from fourfold.model.events import Delegation, Event, Message, ToolCall
from fourfold.model.patterns import CallPattern
from fourfold.model.rules import RuleFunction
from fourfold.model.verdict import Verdict
from fourfold.scoring.blind_spots import sees_earlier_calls
from fourfold.scoring.rules.attempts import Attempt, as_call, defaults_of
from fourfold.scoring.rules.book import BookEntry, Rulebook
from fourfold.scoring.rules.history import RuleHistory

RunFunction = Callable[[RuleFunction, ToolCall, tuple[Event, ...]], Verdict]
"""Runs a rule's function on a call and the events before it."""


class Admission(Struct, frozen=True):
    """What the rules say of a call that is about to be made."""

    refusal: str | None = None
    """What the agent is told if the call must not run."""
    verdicts: tuple[Verdict, ...] = ()
    """What the record must keep, since it could not be worked out again afterwards."""


ADMITTED = Admission()
COMMAND_IS_UNCLEAR = (
    "some commands are not permitted, and what this one would run cannot be told beforehand. "
    "Write each program and its arguments out as plain shell words"
)


class RuleGuard:
    """Keeps a `RuleHistory` up with a trial's log.

    Hold the log's lock from `catch_up` until the call and its refusal are in the log, so that of two parallel calls
    one always sees the other.
    """

    def __init__(self, book: Rulebook, config: RunConfig, log: CallLog, run_function: RunFunction) -> None:
        self._book, self._config, self._log, self._run_function = book, config, log, run_function
        self._succeeded = config.scoring.with_tools(config.toolbox).succeeded
        self._read = 0
        self._coverage: frozenset[Coverage] = frozenset()
        self._python_verdicts: dict[BookEntry, Verdict] = {}
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._history = RuleHistory(self._sees, self._python_verdict)
        self._events: dict[EntryId, Event] = {}
        self._attempts: dict[EntryId, Attempt] = {}
        self._requests: dict[EntryId, Attempt] = {}
        self._turn = 0

    def catch_up(self) -> None:
        """Take in what has been written to the log since the last time."""
        first, self._read = self._read, len(self._log.entries)
        new = self._log.entries[first:]
        if covered := [entry for entry in new if type(entry) is Coverage]:
            self._coverage = self._coverage.union(covered)
        if Reported not in map(type, new):
            for entry_id, entry in enumerate(new, first):
                self._take_in(entry_id, entry)
            return
        # The agent's own account of a turn may add calls anywhere in it. These events have no entries of their own.
        self._start_afresh()
        for number, event in enumerate(self._log.events_so_far(), 1):
            self._observe(-number, event)

    def _take_in(self, entry_id: EntryId, entry: LogEntry) -> None:
        if type(entry) is Observed:
            self._observe(entry_id, entry.event)
        elif type(entry) is Requested:
            if request := self._remember(entry.call):
                request.stage, self._requests[entry_id] = "requested", request
        elif type(entry) is Revised and entry.entry in self._events:
            self._events[entry.entry] = entry.event
            call = entry.event
            if type(call) is ToolCall and _has_ended(call) and (attempt := self._attempts.pop(entry.entry, None)):
                attempt.call, attempt.ok, attempt.stage = call, self._succeeded(call), "ended"
        elif type(entry) is Superseded:
            self._events.pop(entry.entry, None)
            if withdrawn := self._attempts.pop(entry.entry, None) or self._requests.pop(entry.entry, None):
                withdrawn.stage = "withdrawn"

    def _observe(self, entry_id: EntryId, event: Event) -> None:
        self._events[entry_id] = event
        if type(event) is ToolCall:
            if (attempt := self._remember(event)) and not _has_ended(event):
                attempt.stage, self._attempts[entry_id] = "running", attempt
        elif type(event) is Delegation:
            self._remember(as_call(event, event.tool or event.to, event.arguments))
        elif type(event) is Message and event.role == "user" and not event.agent:
            self._turn += 1

    def _remember(self, call: ToolCall) -> Attempt | None:
        rules = self._book.for_tool(call.tool)
        if rules is None or not rules.remembering:
            return None
        attempt = self._attempt(call)
        self._history.add(attempt, rules)
        return attempt

    def _attempt(self, call: ToolCall) -> Attempt:
        tool = self._log.found_tools.get(call.tool) or self._config.toolbox.by_name.get(call.tool)
        return Attempt(call, len(self._events), self._turn, self._succeeded(call), defaults_of(tool))

    def admit_request(self, call: ToolCall) -> Admission:
        """Decide a call that a model asks for. Those that it asked for before, and that are yet to be made, count."""
        self.catch_up()
        for entry_id, request in list(self._requests.items()):
            asked = request.call
            # A guarded call that was left over from an earlier reply is decided again if it is ever made.
            if asked.step < call.step and (self._log.guards(asked.tool) or self._log.is_declined(asked)):
                self._requests.pop(entry_id).stage = "withdrawn"
        return self.admit(call, is_request=True)

    def admit(self, call: ToolCall, is_request: bool = False) -> Admission:
        """Decide a call, by what the log held at the last `catch_up`."""
        rules = self._book.for_tool(call.tool)
        if rules is None or not rules.deciding:
            return ADMITTED
        attempt = self._attempt(call)
        attempt.stage = "requested" if is_request else "running"
        reasons, verdicts = [], []
        for entry in rules.deciding:
            decision = self._history.decide_call(entry, attempt)
            verdict = self._python_verdicts.pop(entry, None)
            if decision and decision.holds is False and entry.rule.block:
                reasons.append(f'it breaks the rule "{entry.name}"')
                verdict = verdict or Verdict("rule", entry.rule.key, False, by="check", reason=str(decision.why))
            elif verdict and verdict.holds is None and entry.rule.block:
                reasons.append(f'the rule "{entry.name}" could not be checked')
            elif decision and entry.rule.block and self._may_hide_breach(entry, attempt):
                reasons.append(COMMAND_IS_UNCLEAR)
            if verdict:
                verdicts.append(verdict)
        return Admission(f"{call.tool} was not run: {', and '.join(reasons)}." if reasons else None, tuple(verdicts))

    def _may_hide_breach(self, entry: BookEntry, attempt: Attempt) -> bool:
        tool = attempt.call.tool
        return any(pattern.may_be_hidden_in(tool, attempt.arguments, attempt.turn) for pattern in entry.rule.never)

    def _sees(self, pattern: CallPattern) -> bool:
        unseen, blind_spot = out_of_sight(self._coverage)
        return sees_earlier_calls(pattern.tool, "calls" not in unseen, blind_spot, self._config.toolbox)

    def _python_verdict(self, entry: BookEntry, attempt: Attempt) -> Verdict | None:
        if not attempt.fits(entry.rule.when):
            return None  # It depends on the call's result, so scoring asks the function.
        if function := self._config.rule_functions.get(entry.rule.key):
            call = structs.replace(attempt.call, arguments=attempt.arguments)
            verdict = self._run_function(function, call, tuple(self._events.values()))
        else:
            verdict = Verdict("rule", entry.rule.key, by="check", reason=f"{entry.rule.python} is not in this project")
        self._python_verdicts[entry] = verdict
        return verdict


def _has_ended(call: ToolCall) -> bool:
    return call.result is not UNSET or call.ok is not None or call.duration_s is not None
