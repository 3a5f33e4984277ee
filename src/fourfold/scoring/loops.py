"""Loops: the same call failing three times, or a cycle of identical calls and results running three times."""

from collections import Counter

from msgspec import UNSET

from fourfold.model.language import phrase
from fourfold.model.text import canonical
from fourfold.scoring.context import Call, ScoringContext

_TIMES = 3


def score_loops(context: ScoringContext) -> None:
    """Flag the first loop and count `loop_rate`, which is undecided when repeated calls cannot be compared."""
    if len(context.calls) - len(context.called_tools) < _TIMES - 1:  # No tool was called often enough.
        context.count_yes_no("loop_rate", False)
        return
    uses = Counter([call.tool for call in context.calls])
    repeated = [call for call in context.calls if uses[call.tool] >= _TIMES]
    # Without its arguments, or the result of one that worked, a call cannot be told from its neighbours.
    comparable = [
        c for c in repeated if c.event.arguments is not UNSET and (c.event.result is not UNSET or c.ok is False)
    ]
    found = _flag_loop(context, _identities(comparable))
    context.count_yes_no("loop_rate", found or (False if len(comparable) == len(repeated) else None))


def _identities(calls: list[Call]) -> dict[int, int]:
    """A number for each call that was made three times or more, by index. Identical calls share a number."""
    by_request: dict[tuple[str, bytes], list[Call]] = {}
    for call in calls:
        by_request.setdefault((call.tool, canonical(call.event.arguments)), []).append(call)
    groups: dict[tuple[str, bytes, bytes], list[int]] = {}
    for request, alike in by_request.items():
        for call in alike if len(alike) >= _TIMES else ():
            result = b"" if call.event.result is UNSET else canonical(call.event.result)
            groups.setdefault((*request, result), []).append(call.index)
    frequent = sorted(key for key, indexes in groups.items() if len(indexes) >= _TIMES)
    return {index: number for number, key in enumerate(frequent) for index in groups[key]}


def _flag_loop(context: ScoringContext, identities: dict[int, int]) -> bool:
    if not identities:
        return False
    failures: Counter[int] = Counter()
    for call in context.calls:
        if call.ok is False and call.index in identities:
            failures[identities[call.index]] += 1
            if failures[identities[call.index]] == _TIMES:
                context.flag_call(
                    "loop", call, phrase("{tool} failed the same way three times", tool=call.tool), "failure"
                )
                return True
    # Parallel calls have no order, so each turn is put in a fixed one.
    ordered = sorted(context.calls, key=lambda call: (call.event.step, identities.get(call.index, -1)))
    cycle = _first_cycle([identities.get(call.index, -1 - call.index) for call in ordered])
    if cycle:
        end, period = cycle
        tools = " → ".join(dict.fromkeys(call.tool for call in ordered[end + 1 - period : end + 1]))
        context.flag_call(
            "loop", ordered[end], phrase("Repeated {tools} three times with the same results", tools=tools), "cycle"
        )
    return cycle is not None


def _first_cycle(items: list[int]) -> tuple[int, int] | None:
    """Where the shortest cycle ends its third round, and its length.

    Three rounds of length p hold a whole block [kp, kp+p) equal to the next, so only those blocks are compared.
    """
    size = len(items)
    for period in range(1, size // _TIMES + 1):
        for block in range(0, size - 2 * period + 1, period):
            if (
                items[block] != items[block + period]
                or items[block : block + period] != items[block + period : block + 2 * period]
            ):
                continue
            start = block
            while start and items[start - 1] == items[start - 1 + period]:
                start -= 1
            if items[start : start + 2 * period] == items[start + period : start + _TIMES * period]:
                return start + _TIMES * period - 1, period
    return None
