"""A call as rules see it, and an index of the calls that came before another."""

import re
from collections import deque
from collections.abc import Hashable, Iterable
from typing import Any, Literal

from msgspec import UNSET, Struct

from fourfold.model.events import Delegation, ToolCall
from fourfold.model.patterns import CallPattern, describe_call
from fourfold.model.text import as_text, comparable
from fourfold.model.tools import Tool
from fourfold.scoring.delegations import result_of

_TIMEOUT = re.compile(r"timed?[ _-]?out|deadline[ _]?exceeded|タイムアウト|時間切れ", re.IGNORECASE)
_ANY_VALUES = object()


class Attempt(Struct, gc=False):
    """A tool call or a delegation. In a live trial it changes as more becomes known."""

    call: ToolCall
    position: int
    turn: int | None
    ok: bool | None
    defaults: dict[str, Any] | None = None
    """What the tool's definition gives the arguments that are left out."""
    stage: Literal["requested", "running", "ended", "withdrawn"] = "ended"
    """A model has "requested" a call that has yet to be made. One that is "withdrawn" never was."""

    @property
    def arguments(self) -> Any:
        given = self.call.arguments
        return self.defaults | given if self.defaults and isinstance(given, dict) else given

    @property
    def shown(self) -> str:
        return describe_call(self.call.tool, self.call.arguments, 60)

    @property
    def worked(self) -> bool | None:
        return self.ok if self.stage == "ended" else None

    @property
    def ran_unseen(self) -> bool:
        """Whether the tool ran to its end, although a fault told the agent that it had not."""
        return self.call.lost is not None and self.call.lost.ok is not False

    @property
    def may_have_worked(self) -> bool:
        """Whether it worked, or nothing shows that it did not. A call that timed out may have."""
        call = self.call
        if call.blocked:
            return False
        if self.ok is None:
            return call.arguments is UNSET or isinstance(call.arguments, dict)
        if self.ok or self.ran_unseen:
            return True
        return any(_TIMEOUT.search(as_text(said)[:500]) for said in (call.result, call.reason) if said)

    def fits(self, patterns: Iterable[CallPattern]) -> bool | None:
        """Whether it matches any of the patterns. None when that depends on what was not recorded."""
        fits: bool | None = False
        for pattern in patterns:
            matches = pattern.matches(self.call.tool, self.arguments, self.turn, self.call.result)
            if matches:
                return True
            if matches is None:
                fits = None
        return fits

    def values_of(self, names: tuple[str, ...]) -> Hashable | None:
        """A key that calls with equal values of these arguments share. None if the arguments were not recorded."""
        if not names:
            return _ANY_VALUES
        arguments = self.arguments
        if isinstance(arguments, dict):
            return tuple([_hashable(arguments.get(name)) for name in names])
        return None if arguments is UNSET else ()


def defaults_of(tool: Tool | None) -> dict[str, Any] | None:
    """The values that a tool's definition gives the arguments that a call leaves out."""
    properties = tool.parameters.get("properties") if tool and tool.parameters else None
    if not isinstance(properties, dict):
        return None
    return {name: spec["default"] for name, spec in properties.items() if isinstance(spec, dict) and "default" in spec}


def as_call(delegation: Delegation, name: str, arguments: Any) -> ToolCall:
    """A delegation as the call that rules take it for."""
    worked = delegation.ok and not delegation.blocked
    return ToolCall(name, arguments, result_of(delegation), worked, blocked=delegation.blocked, step=delegation.step)


def _hashable(value: Any) -> Hashable:
    """A JSON value in a form that is equal where patterns take values as equal."""
    if isinstance(value, str):
        return comparable(value)
    if isinstance(value, list):
        return tuple(map(_hashable, value))
    if isinstance(value, dict):
        return frozenset((name, _hashable(item)) for name, item in value.items())
    return (bool, value) if isinstance(value, bool) else value


class Earlier(Struct, gc=False):
    """How many earlier calls count for a condition."""

    certain: int = 0
    possible: int = 0
    """How many more might, if the record showed more."""
    first: Attempt | None = None
    """The first that certainly does."""

    def add(self, attempt: Attempt, counts: bool | None) -> None:
        if counts:
            self.certain += 1
            self.first = self.first or attempt
        elif counts is None:
            self.possible += 1


class _Group:
    """Earlier calls with the same values. Each is matched once, and only when a later call asks."""

    __slots__ = ("counted", "unread")

    def __init__(self) -> None:
        self.counted = Earlier()
        self.unread: deque[Attempt] = deque()


class EarlierCalls:
    """The calls that one condition of one rule looks back at, grouped by the values of its `same` arguments."""

    def __init__(self, patterns: tuple[CallPattern, ...], same: tuple[str, ...], condition: str) -> None:
        self._patterns, self._same, self._condition = patterns, same, condition
        self._groups: dict[Hashable | None, _Group] = {}

    def add(self, attempt: Attempt) -> None:
        values = attempt.values_of(self._same)
        for key in (values, _ANY_VALUES) if self._same else (values,):
            if key not in self._groups:
                self._groups[key] = _Group()
            self._groups[key].unread.append(attempt)

    def count(self, later: Attempt | None, before_step: int | None = None, enough: int = 1) -> Earlier:
        """Count, up to `enough`, the calls so far that agree with a later call, or with None, all of them."""
        values = later.values_of(self._same) if later else _ANY_VALUES
        with_requests = later is not None and later.stage == "requested"
        found = Earlier() if values is None else self._read(values, before_step, enough, with_requests)
        # Where either call lacks its arguments, the two may or may not agree.
        unsure = _ANY_VALUES if values is None else None
        if unsure in self._groups:
            others = self._read(unsure, before_step, enough, with_requests)
            found.possible += others.certain + others.possible
        return found

    def _read(self, key: Hashable, before_step: int | None, enough: int, with_requests: bool) -> Earlier:
        group = self._groups.get(key)
        if group is None:
            return Earlier()
        counted, unread = group.counted, group.unread
        unfinished = []
        while unread and counted.certain < enough and (before_step is None or unread[0].call.step < before_step):
            attempt = unread.popleft()
            if attempt.stage == "ended":
                counted.add(attempt, self._counts(attempt))
            elif attempt.stage != "withdrawn":
                unfinished.append(attempt)
        unread.extendleft(reversed(unfinished))
        found = Earlier(counted.certain, counted.possible, counted.first)
        for attempt in unfinished:
            if with_requests or attempt.stage == "running":
                found.add(attempt, self._counts(attempt))
        return found

    def _counts(self, attempt: Attempt) -> bool | None:
        worked = attempt.may_have_worked if self._condition == "at_most" else attempt.worked
        if self._condition == "not_after" and attempt.ran_unseen:
            worked = True
        if worked is False:
            return False
        return attempt.fits(self._patterns) and worked
