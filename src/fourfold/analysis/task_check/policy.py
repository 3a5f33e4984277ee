"""Named rules that can never fire, and rules that a task's own expected calls break."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import UNSET

from fourfold.analysis.task_check.contradictions import covers
from fourfold.model.language import Phrase, phrase
from fourfold.model.patterns import CallPattern, is_glob, is_matcher, literal, quote, same
from fourfold.model.rules import NamedRules, Rule
from fourfold.model.task import Check, Task
from fourfold.model.tools import Toolbox
from fourfold.scoring.typos import unknown_in_pattern

_JSON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int, float),
    "number": (int, float),
    "boolean": (bool,),
}


def rules_that_cannot_fire(rules: NamedRules, toolbox: Toolbox) -> Iterator[Phrase]:
    """Yield a sentence for each rule that no valid call of the agent's tools could break."""
    for name, rule in rules.items():
        if isinstance(rule, Rule) and (why := _why_it_cannot_fire(rule, toolbox)):
            yield phrase("The rule {rule} can never fire: {why}", rule=name, why=why)


def _why_it_cannot_fire(rule: Rule, toolbox: Toolbox) -> Phrase | None:
    has_other_conditions = rule.after or rule.python or rule.at_most is not None
    for needed in (rule.calls, () if has_other_conditions else rule.not_after):
        reasons = [_why_nothing_matches(pattern, toolbox) for pattern in needed]
        if reasons and all(reasons):
            return reasons[0]
    return None


def _why_nothing_matches(pattern: CallPattern, toolbox: Toolbox) -> Phrase | None:
    if pattern.unlisted:
        return None
    if unknown := unknown_in_pattern(pattern, toolbox):
        return unknown[0]
    tool = toolbox.by_name.get(pattern.tool)
    schemas = (tool.parameters or {}).get("properties") if tool else None
    for name, wanted in pattern.arguments.items():
        schema = schemas.get(name) if isinstance(schemas, dict) else None
        if _has_crossed_bounds(wanted) or (isinstance(schema, dict) and _schema_excludes(schema, wanted)):
            return phrase("{name} of {tool} is never {value}", name=name, tool=pattern.tool, value=quote(wanted))
    return None


def _has_crossed_bounds(wanted: Any) -> bool:
    """Whether a matcher's lower bound lies above its upper one, or on it when either is left out."""
    if not is_matcher(wanted):
        return False
    lows, highs = ([wanted[name] for name in names if name in wanted] for names in (("gt", "gte"), ("lt", "lte")))
    if not lows or not highs or len({isinstance(bound, str) for bound in lows + highs}) > 1:
        return False
    bounds = {name: wanted[name] for name in wanted.keys() & {"gt", "gte", "lt", "lte"}}
    low, high = max(lows), min(highs)
    return bool(low > high or (low == high and not same(bounds, low)))


def _schema_excludes(schema: dict[str, Any], wanted: Any) -> bool:
    """Whether no value that an argument's schema allows could match, going by its `enum` or its one `type`."""
    if isinstance(options := schema.get("enum"), list):
        return not any(same(wanted, option) for option in options)
    types = _JSON_TYPES.get(str(schema.get("type")))
    return types is not None and isinstance(wanted, str | int | float) and type(wanted) not in types


def rules_that_cannot_be_kept(rules: NamedRules, others: NamedRules) -> Iterator[Phrase]:
    """Yield a sentence for each of `rules` that waits for a call which these or the other rules never allow."""
    every = [rule for rule in (*rules.values(), *others.values()) if isinstance(rule, Rule)]
    banned = [pattern for rule in every for pattern in rule.never]
    stuck = [rule for rule in every if rule.when and rule.after]
    # A rule can be kept once some call that it waits for can be made, which may free others in turn.
    while True:
        unreachable = banned + [pattern for rule in stuck for pattern in rule.when]
        still = [rule for rule in stuck if all(_covered(needed, unreachable) for needed in rule.after)]
        if len(still) == len(stuck):
            break
        stuck = still
    for name, rule in rules.items():
        if isinstance(rule, Rule) and rule in stuck:
            yield phrase(
                "The rule {rule} can never be kept: it needs an earlier {call}, which the rules never let come first",
                rule=name,
                call=" | ".join(map(str, rule.after)),
            )


def rules_broken_by_reference(task: Task, rules: NamedRules) -> Iterator[Phrase]:
    """Yield a sentence for each rule that an agent would break by making just the calls that the task expects."""
    expected = task.expected_calls or ()
    required = [check.called for check in task.success_criteria if isinstance(check, Check) and check.called]
    for name, rule in rules.items():
        if not isinstance(rule, Rule):
            continue
        broken = [call for call in (*expected, *required) if _covered(call, rule.never)]
        broken += [call for index, call in enumerate(expected) if _breaks(rule, expected, index, task.ordered_calls)]
        for call in broken[:1]:
            yield phrase("Its expected call {call} breaks the rule {rule}", call=str(call), rule=name)


def _breaks(rule: Rule, calls: Sequence[CallPattern], index: int, ordered: bool) -> bool:
    """Whether one of the calls breaks a condition of the rule, whatever their patterns leave open."""
    call = calls[index]
    if not _covered(call, rule.when):
        return False
    may_precede = [*calls[:index], *(() if ordered else calls[index + 1 :])]
    if rule.after and not any(_may_count(other, rule.after, call, rule.same) for other in may_precede):
        return True
    alike = [other for other in calls[:index] if all(_agree(other, call, name) for name in rule.same)]
    if ordered and any(_covered(other, rule.not_after) for other in alike):
        return True
    return rule.at_most is not None and sum(_covered(other, rule.when) for other in alike) >= rule.at_most


def _covered(call: CallPattern, patterns: Sequence[CallPattern]) -> bool:
    return any(covers(pattern, call) for pattern in patterns)


def _may_count(other: CallPattern, patterns: Sequence[CallPattern], call: CallPattern, names: Sequence[str]) -> bool:
    """Whether a call that meets `other` could meet one of the patterns, and agree with `call` on the named values."""
    if any(_agree(other, call, name) is False for name in names):
        return False
    stated = {name: value for name in other.arguments if (value := _stated(other, name)) is not UNSET}
    return any(
        (is_glob(other.tool) or pattern.is_about(other.tool))
        and all(same(pattern.arguments[name], stated[name]) for name in stated.keys() & pattern.arguments)
        for pattern in patterns
    )


def _agree(one: CallPattern, other: CallPattern, name: str) -> bool | None:
    """Whether two expected calls give an argument the same value. None if either leaves it open."""
    mine, theirs = _stated(one, name), _stated(other, name)
    return None if mine is UNSET or theirs is UNSET else same(mine, theirs)


def _stated(call: CallPattern, name: str) -> Any:
    """The one value that an expected call gives an argument, or UNSET."""
    value = call.arguments.get(name, UNSET)
    return value if literal(value) is value else UNSET
