"""A call as rules see it, and an index of the calls that came before another."""

from collections import deque
from collections.abc import Hashable, Iterable
from functools import lru_cache
from itertools import accumulate
from typing import Any, Literal

from msgspec import UNSET, Struct

from fourfold.model.events import Delegation, ToolCall
from fourfold.model.patterns import CallPattern, describe_call
from fourfold.model.text import as_text, comparable
from fourfold.model.tools import Tool, Toolbox
from fourfold.scoring.delegations import result_of
from fourfold.scoring.failures.timeouts import reports_timeout


class Attempt(Struct, gc=False):
    """A tool call or a delegation. In a live trial it changes as more becomes known."""

    call: ToolCall
    position: int
    turn: int | None
    ok: bool | None
    defaults: dict[str, Any] | None = None
    """What the tool's definition gives the arguments that are left out. None if it lists no arguments."""
    stage: Literal["requested", "running", "ended", "withdrawn"] = "ended"
    """A model has "requested" a call that has yet to be made. One that is "withdrawn" never was."""
    _last_names: tuple[str, ...] = ()
    _last_values: Hashable | None = ()
    """What `values_of` last gave. Most rules on a tool have the same `same`."""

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
    def is_made_by_code(self) -> bool:
        """Whether the agent's code or a tool's made it, and no model. It then follows the earlier calls of its step."""
        call = self.call
        return call.sequential or (call.in_tool and call.id is None and self.stage != "requested")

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
        return any(reports_timeout(as_text(said)) for said in (call.result, call.reason) if said)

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
        """A key that calls with equal values of these arguments share. None if the call does not show them.

        A call that has none of them may name them otherwise, unless a definition shows that they were left out.
        """
        if not names:
            return ()
        if names != self._last_names:
            arguments, self._last_names = self.arguments, names
            shows_them = isinstance(arguments, dict) and (
                self.defaults is not None or not arguments or not arguments.keys().isdisjoint(names)
            )
            self._last_values = tuple(map(_hashable, map(arguments.get, names))) if shows_them else None
        return self._last_values

    def commands_before(self, own: Iterable[CallPattern], earlier: Iterable[CallPattern]) -> list[int]:
        """For each of its commands that `own` names, how many that `earlier` names stand before it in the call."""
        from fourfold.model.shell.command_patterns import fits_by_command

        tool = self.call.tool
        is_own, is_earlier = (
            fits_by_command([p.shell for p in patterns if p.shell and p.is_about(tool)], tool, self.arguments)
            for patterns in (own, earlier)
        )
        return [count for fits, count in zip(is_own, accumulate(is_earlier, initial=0), strict=False) if fits]


def defaults_of(tool: Tool | None) -> dict[str, Any] | None:
    """The values that a tool's definition gives the arguments that a call leaves out."""
    properties = tool.parameters.get("properties") if tool and tool.parameters else None
    if tool is None or not isinstance(properties, dict):
        return None
    stated = {
        name: spec["default"] for name, spec in properties.items() if isinstance(spec, dict) and "default" in spec
    }
    return stated | (tool.defaults or {})


@lru_cache(maxsize=16)
def defaults_by_tool(tools: Toolbox) -> dict[str, dict[str, Any] | None]:
    """`defaults_of` each tool. Trials share their toolbox, so this is worked out once."""
    return {name: defaults_of(tool) for name, tool in tools.by_name.items()}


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


class EarlierCalls:
    """The calls that one condition of one rule looks back at, grouped by the values of its `same` arguments.

    A call is grouped and matched once, and only when a later call asks.
    """

    __slots__ = ("_calls", "_condition", "_grouped", "_groups", "_patterns", "_same")

    def __init__(
        self, calls: list[Attempt], patterns: tuple[CallPattern, ...] | None, same: tuple[str, ...], condition: str
    ) -> None:
        """`calls` grows as the trial goes on. Without `patterns`, every one of them fits."""
        self._calls, self._patterns, self._same, self._condition = calls, patterns, same, condition
        self._grouped = 0
        self._groups: dict[Hashable | None, tuple[Earlier, deque[Attempt]]] = {}
        """By values: what has been counted, and the calls that have yet to be."""

    def count(self, later: Attempt | None, before_step: int | None, enough: int) -> Earlier:
        """Count, up to `enough`, the calls so far that agree with a later call, or with None, all of them."""
        groups, same = self._groups, self._same
        for attempt in self._calls[self._grouped :]:
            key = attempt.values_of(same)
            if key in groups:
                groups[key][1].append(attempt)
            else:
                groups[key] = (Earlier(), deque((attempt,)))
        self._grouped = len(self._calls)
        values = later.values_of(same) if later else ()
        with_requests = later is not None and later.stage == "requested"
        found = self._read(values, before_step, enough, with_requests) if values in groups else Earlier()
        # Where one of two calls lacks its arguments, they may or may not agree.
        if values is None:
            return Earlier(possible=len(self._calls) if self._may_count(before_step, enough) else 0)
        if None in groups:
            others = self._read(None, before_step, enough, with_requests)
            return Earlier(found.certain, found.possible + others.certain + others.possible, found.first)
        return found

    def _may_count(self, before_step: int | None, enough: int) -> bool:
        found = (self._read(values, before_step, enough, with_requests=False) for values in self._groups)
        return any(each.certain or each.possible for each in found)

    def _read(self, values: Hashable, before_step: int | None, enough: int, with_requests: bool) -> Earlier:
        counted, unread = self._groups[values]
        unfinished = []
        while unread and counted.certain < enough and (before_step is None or unread[0].call.step < before_step):
            attempt = unread.popleft()
            if attempt.stage == "ended":
                counted.add(attempt, self._counts(attempt))
            elif attempt.stage != "withdrawn":
                unfinished.append(attempt)
        if not unfinished:
            return counted
        unread.extendleft(reversed(unfinished))
        found = Earlier(counted.certain, counted.possible, counted.first)
        for attempt in unfinished:
            if with_requests or attempt.stage == "running":
                found.add(attempt, self._counts(attempt))
        return found

    def _counts(self, attempt: Attempt) -> bool | None:
        if attempt.ok and attempt.stage == "ended":
            worked: bool | None = True
        elif self._condition == "at_most":
            worked = attempt.may_have_worked
        elif self._condition == "after":
            worked = attempt.worked
        elif attempt.worked is False and not attempt.call.injected and attempt.may_have_worked:
            worked = None
        else:
            worked = attempt.ran_unseen or attempt.worked
        if worked is False or self._patterns is None:
            return worked
        return attempt.fits(self._patterns) and worked
