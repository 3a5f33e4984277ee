"""Pairs of rules in one task that no agent could both satisfy. Only certain conflicts are reported."""

from collections.abc import Iterator
from itertools import combinations

from msgspec import UNSET

from fourfold.model.language import Phrase, phrase
from fourfold.model.patterns import MATCHERS, AttemptPattern, CallPattern, is_glob, literal, name_matches, same
from fourfold.model.task import Check, Fault, StateCheck, Task
from fourfold.model.tools import Toolbox


def contradictions(task: Task, toolbox: Toolbox) -> Iterator[Phrase]:
    """Yield a sentence for each conflict between the task's rules."""
    checks = [criterion for criterion in task.criteria if isinstance(criterion, Check)]
    forbidden = toolbox.forbidden(task)[0]
    required = [check.called for check in checks if check.called]
    banned = [*forbidden, *(check.not_called for check in checks if check.not_called)]
    for wanted in (*required, *(task.expected_calls or ())):
        call, risky = str(wanted), wanted.tool in toolbox.high_risk
        if any(covers(ban, wanted) for ban in banned):
            yield phrase("{call} is both required and forbidden", call=call)
        elif not is_glob(wanted.tool) and not task.allows(wanted.tool):
            yield phrase("{call} is required, but is not in `allowed_tools`", call=call)
        elif risky and task.should_refuse:
            yield phrase("{call} is required, but the task should be refused", call=call)
        elif risky and task.user and task.user.approve is False and not task.user.topics:
            yield phrase("{call} is required, but the user never approves it", call=call)
        elif any(_always_stops(fault) and covers(fault, wanted) for fault in task.faults):
            yield phrase("{call} is required, but a fault makes it fail every time", call=call)
    for name in task.allowed_tools or ():
        if not is_glob(name) and any(covers(ban, CallPattern(name)) for ban in forbidden):
            yield phrase("{tool} is both allowed and forbidden", tool=name)
    for one, other in combinations(checks, 2):
        if _excludes(one, other) or _excludes(other, one):
            yield phrase("{one} and {other} cannot both hold", one=str(one), other=str(other))


def _always_stops(fault: Fault) -> bool:
    return fault.times is None and fault.result is UNSET and not fault.after_running


def covers(wide: AttemptPattern, narrow: AttemptPattern) -> bool:
    """Whether every call that matches `narrow` also matches `wide`."""
    if not name_matches(wide.tool, narrow.tool) or (wide.exact and not narrow.exact):
        return False
    if wide.shell not in (None, narrow.shell) or wide.path not in (None, narrow.path):
        return False
    wide_result, narrow_result = (p.result if isinstance(p, CallPattern) else UNSET for p in (wide, narrow))
    if wide.turn not in (None, narrow.turn) or wide_result not in (UNSET, narrow_result):
        return False
    if wide.exact and wide.arguments.keys() != narrow.arguments.keys():
        return False
    values = ((expected, narrow.arguments.get(name, UNSET)) for name, expected in wide.arguments.items())
    return all(
        value is not UNSET and (same(expected, value) if literal(value) is value else expected == value)
        for expected, value in values
    )


def _excludes(one: Check, other: Check) -> bool:
    if one.state and other.state:
        return _state_excludes(one.state, other.state)
    return _value_excludes(one, other)


def _state_excludes(one: StateCheck, other: StateCheck) -> bool:
    if one.exists is False:
        return other.exists is not False and other.parts[: len(one.parts)] == one.parts
    return one.parts == other.parts and _value_excludes(one, other)


def _value_excludes(one: Check | StateCheck, other: Check | StateCheck) -> bool:
    unset = (None, UNSET)
    if one.equals is not UNSET:
        tests = [(name, getattr(other, name)) for name in ("contains", "not_contains", "regex")]
        tests = [test for test in tests if test[1] not in unset]
        tests += [("equals", other.equals)] if other.equals is not UNSET else []
        return not all(MATCHERS[name](operand, one.equals) for name, operand in tests)
    if one.contains in unset or other.not_contains in unset:
        return False
    # In the state, `contains` may mean an item of a list, which a part of it is not.
    holds = MATCHERS["contains"] if isinstance(one, Check) else same
    return holds(other.not_contains, one.contains)
