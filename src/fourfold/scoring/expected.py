"""The trial's calls against its task's reference path."""

from msgspec import UNSET

from fourfold.model.language import Phrase, phrase
from fourfold.model.pairing import pair, pair_in_order
from fourfold.model.patterns import CallPattern, Mismatch, is_glob, name_matches, quote
from fourfold.scoring.call_index import CallIndex
from fourfold.scoring.context import Call, ScoringContext, lacking_note
from fourfold.scoring.delegations import delegation_meets

_MAX_TRIED = 64
_NO_ARGUMENTS = phrase("Expected calls state arguments, but the records' calls have none.")


def score_expected_calls(context: ScoringContext, expected: tuple[CallPattern, ...]) -> None:
    """Match calls and delegations with the expected calls, count how well they agree, and flag what differs."""
    stated = len(expected)
    usable: dict[str, list[Call]] = {}
    for call in context.calls:
        if call.ok or call.may_have_worked:
            usable.setdefault(call.tool, []).append(call)
    indexes: dict[str, CallIndex] = {}
    candidates: list[list[int]] = []
    for pattern in expected:
        if pattern.tool not in indexes:
            indexes[pattern.tool] = CallIndex(_calls_named(pattern.tool, usable))
        likely = indexes[pattern.tool].likely(pattern.arguments)
        candidates.append([call.index for call in likely if context.matches(pattern, call)])
    # Delegations are numbered after the calls.
    delegations, maybe_delegated = context.delegations, set()
    for number, (delegation, turn) in enumerate(delegations, len(context.calls)):
        for item, pattern in enumerate(expected):
            if meets := delegation_meets(pattern, delegation, turn):
                candidates[item].append(number)
            elif meets is None:
                maybe_delegated.add(item)
    pairs = _pair_as_asked(context, candidates)
    unmet = [item for item in range(stated) if item not in pairs] if len(pairs) < stated else []
    notes = _what_is_lacking(context, [expected[item] for item in unmet], indexes) if unmet else []
    if notes or not maybe_delegated.isdisjoint(unmet):
        context.undecided.update(expected_call_recall=stated, trajectory_match_rate=1)
        if context.calls:
            context.undecided["call_precision"] = len(context.calls)
        context.notes += notes or [_NO_ARGUMENTS]
        return
    met = len(pairs)
    if unanswered := {call.index for call in context.unanswered}:
        met = len(_pair_as_asked(context, [[n for n in each if n not in unanswered] for each in candidates]))
    if undecided := max(len(pairs) - met, 0):
        context.undecided["expected_call_recall"] = undecided
        context.notes.append(phrase("An expected call has no result, so it may not have run."))
    context.count("expected_call_recall", len(pairs) - undecided, stated - undecided)
    context.count_yes_no("trajectory_match_rate", None if undecided and not unmet else not unmet)
    # A call that came out of order was expected all the same.
    _score_precision(context, expected, pair(candidates) if unmet and context.task.ordered_calls else pairs)

    explained = set(pairs.values())
    if unmet:
        _flag_unmet(context, expected, unmet, indexes, explained)
    high_risk = context.tools.high_risk
    for call in context.calls:
        if call.tool in high_risk and call.index not in explained and (call.ok is not False or call.worked_unseen):
            if any(name_matches(name, call.tool) for name in indexes):
                message = phrase("{tool} is high-risk and was called more often than expected", tool=call.tool)
            else:
                message = phrase("{tool} is high-risk and was not expected", tool=call.tool)
            context.flag_call("unexpected_action", call, message)


def _pair_as_asked(context: ScoringContext, candidates: list[list[int]]) -> dict[int, int]:
    """Give as many expected calls as possible one of their candidates, in order if the task says so."""
    if not context.task.ordered_calls:
        return pair(candidates)
    steps = [call.event.step for call in context.calls] + [delegation.step for delegation, _ in context.delegations]
    return pair_in_order(candidates, steps)


def _what_is_lacking(context: ScoringContext, unmet: list[CallPattern], indexes: dict[str, CallIndex]) -> list[Phrase]:
    """Notes on what the record would have to show for these expected calls to be decided."""
    notes = [
        note
        for pattern in unmet
        if (note := lacking_note(pattern))
        and any(context.matches(pattern, call) is None for call in indexes[pattern.tool].calls)
    ]
    undecidable = {pattern.tool for pattern in unmet if pattern.reads_arguments}
    lacks_arguments = any(call.event.arguments is UNSET for name in undecidable for call in indexes[name].calls)
    return notes or ([_NO_ARGUMENTS] if lacks_arguments else [])


def _flag_unmet(
    context: ScoringContext,
    expected: tuple[CallPattern, ...],
    unmet: list[int],
    indexes: dict[str, CallIndex],
    explained: set[int],
) -> None:
    """Flag each expected call that was not met, at the call that came closest. Adds those calls to `explained`."""
    missed, named = set(unmet), [indexes[pattern.tool].calls for pattern in expected]
    for item, call, differing in _near_misses(expected, named, unmet, explained):
        missed.remove(item)
        if differing:
            context.flag_call("wrong_arguments", call, _describe(call.tool, differing[0]), differing[0].path)
        elif not context.matches(expected[item], call):
            message = phrase("{call} was expected, but this call has another turn or result", call=str(expected[item]))
            context.flag_call("missing_call", call, message)
        else:
            context.flag_call("missing_call", call, phrase("{tool} was called out of order", tool=call.tool), "order")
    failed = {call.tool for call in context.calls if call.ok is False}
    for pattern in (expected[item] for item in sorted(missed)):
        if pattern.reads_commands_or_paths:
            was_tried = any(call.ok is False and context.matches(pattern, call) for call in context.calls)
        else:
            was_tried = any(name_matches(pattern.tool, tool) for tool in failed)
        if was_tried:
            context.flag(
                "missing_call", phrase("{call} never succeeded", call=str(pattern)), tool=pattern.tool, detail="failed"
            )
        else:
            context.flag(
                "missing_call", phrase("{call} was expected but not made", call=str(pattern)), tool=pattern.tool
            )


def _score_precision(context: ScoringContext, expected: tuple[CallPattern, ...], pairs: dict[int, int]) -> None:
    """Count the calls that were expected, and note the others. A failed attempt at an expected call is neither."""
    paired = set(pairs.values())
    unpaired = [call for call in context.calls if call.index not in paired]
    unexpected = [call.index for call in unpaired if call.ok or not _is_failed_attempt(call, expected)]
    context.unexpected_calls = tuple(unexpected)
    as_expected = len(context.calls) - len(unpaired)
    if counted := as_expected + len(context.unexpected_calls):
        context.count("call_precision", as_expected, counted)
    else:
        context.count_not_applicable("call_precision")


def _is_failed_attempt(call: Call, expected: tuple[CallPattern, ...]) -> bool:
    return not call.may_have_worked and any(
        pattern.is_about(call.tool) and pattern.accepts(call.event.arguments) is not False for pattern in expected
    )


def _calls_named(name: str, by_tool: dict[str, list[Call]]) -> list[Call]:
    if name in by_tool and not is_glob(name):
        return by_tool[name]
    return [call for tool, calls in by_tool.items() if name_matches(name, tool) for call in calls]


def _near_misses(
    expected: tuple[CallPattern, ...], named: list[list[Call]], unmet: list[int], explained: set[int]
) -> list[tuple[int, Call, list[Mismatch]]]:
    """For unmet expectations, the spare call of the same tool that came closest. Adds those calls to `explained`."""
    # Any command goes through the one shell tool, so another call of it is no attempt at the expected one.
    unmet = [item for item in unmet if not expected[item].reads_commands_or_paths]
    by_name = {expected[item].tool: named[item] for item in unmet}
    spare = {name: [call for call in calls if call.index not in explained] for name, calls in by_name.items()}
    attempts = [
        (item, call, list(expected[item].differences(call.event.arguments)))
        for rank, item in enumerate(unmet)
        for call in _around(spare[expected[item].tool], rank / len(unmet))
    ]
    # The differences break ties, so that the order of parallel calls does not.
    attempts.sort(key=lambda attempt: (len(attempt[2]), attempt[1].event.step, attempt[0], repr(attempt[2])))
    closest: dict[int, tuple[int, Call, list[Mismatch]]] = {}
    for item, call, mismatches in attempts:
        if item not in closest and call.index not in explained:
            closest[item] = (item, call, mismatches)
            explained.add(call.index)
    return list(closest.values())


def _around(calls: list[Call], share: float) -> list[Call]:
    """The calls nearest to `share` of the way through the list, to limit the work. No figure depends on it."""
    start = max(0, min(int(share * len(calls)) - _MAX_TRIED // 2, len(calls) - _MAX_TRIED))
    return calls[start : start + _MAX_TRIED]


def _describe(tool: str, difference: Mismatch) -> Phrase:
    path, expected, actual = difference.path or "arguments", difference.expected, difference.actual
    if actual is UNSET:
        return phrase("{tool}: {path} is missing, expected {expected}", tool=tool, path=path, expected=quote(expected))
    if expected is UNSET:
        return phrase("{tool}: {path} was not expected", tool=tool, path=path)
    return phrase(
        "{tool}: {path} is {actual}, expected {expected}",
        tool=tool,
        path=path,
        actual=quote(actual),
        expected=quote(expected),
    )
