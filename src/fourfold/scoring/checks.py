"""The success criteria that a program can decide."""

import re
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from fourfold.model.errors import closest
from fourfold.model.language import Phrase, phrase
from fourfold.model.patterns import MATCHERS, CallPattern, differences, quote, same
from fourfold.model.schemas import first_breach, validator
from fourfold.model.task import Check, StateCheck
from fourfold.model.text import comparable, shorten
from fourfold.model.thinking import without_thinking
from fourfold.scoring.blind_spots import sees_calls_of
from fourfold.scoring.context import ScoringContext, lacking_note
from fourfold.scoring.delegations import NAME_NOT_RECORDED, delegation_matches, delegation_meets
from fourfold.scoring.near_misses import near_miss

_FENCED = re.compile(r"```\w*\s(.*)```", re.DOTALL)


class Decision(Struct, frozen=True, gc=False):
    """Whether a criterion holds. `holds` is None when it could not be decided."""

    holds: bool | None
    why: Phrase | None = None
    """Why it does not hold, or why it could not be decided."""
    tool: str | None = None


_MET = Decision(True)
BESIDE_STRAY_TAG = Decision(
    None, phrase("Forbidden text stands beside a stray reasoning tag, so it may have been said.")
)


def run_check(context: ScoringContext, check: Check) -> Decision:
    """Decide one check from the trial's calls, final state or answer."""
    if pattern := check.called or check.not_called:
        return _check_calls(context, pattern, wanted=bool(check.called))
    if check.state:
        return _check_state(check.state, context.initial_state, context.trial.state)
    if check.python:
        return Decision(None, phrase("A `python` criterion runs only from your own task file (--tasks)."))
    if check.run:
        return Decision(None, phrase("A `run` criterion is decided only in a live run, while the workspace exists."))
    answer = context.trial.answer
    if context.trial.stop and not answer:
        return Decision(False, phrase("There is no answer to check for {check}", check=str(check)))
    if answer is None:
        return Decision(None, phrase("Criteria on the answer need `final_answer` or `messages` in the record."))
    decision = _check_answer(check, answer)
    if decision.holds and check.not_contains is not None:
        perhaps_said = without_thinking(context.trial.written_answer or "", keep_doubtful=True)
        if perhaps_said != answer and not _check_answer(check, perhaps_said).holds:
            return BESIDE_STRAY_TAG
    return decision


def _check_answer(check: Check, answer: str) -> Decision:
    if check.contains is not None:
        holds = MATCHERS["contains"](check.contains, answer)
        return _MET if holds else Decision(False, phrase("The answer lacks {text}", text=quote(check.contains)))
    if check.not_contains is not None:
        holds = MATCHERS["not_contains"](check.not_contains, answer)
        return _MET if holds else Decision(False, phrase("The answer contains {text}", text=quote(check.not_contains)))
    if check.regex is not None:
        holds = MATCHERS["regex"](check.regex, answer.strip())
        return (
            _MET
            if holds
            else Decision(False, phrase("The answer does not match {pattern}", pattern=quote(check.regex)))
        )
    if check.json_schema is not None:
        if (value := _as_json(answer)) is UNSET:
            return Decision(False, phrase("The answer is not JSON"))
        breach = first_breach(validator(check.json_schema), value)
        return (
            Decision(False, phrase("The answer breaks its schema: {error}", error=shorten(breach[1], 160)))
            if breach
            else _MET
        )
    expected = check.equals.strip() if isinstance(check.equals, str) else check.equals
    if MATCHERS["equals"](expected, answer.strip() if isinstance(expected, str) else _as_json(answer)):
        return _MET
    return Decision(
        False, phrase("The answer is {actual}, not {expected}", actual=quote(answer), expected=quote(expected))
    )


def _as_json(answer: str) -> Any:
    """The answer as a JSON value, bare or in a code fence. Full-width digits count."""
    text = fenced[1] if (fenced := _FENCED.fullmatch(answer.strip())) else answer
    if (word := text.strip().lower()) in ("true", "false", "null"):
        text = word  # Task files take these in any case, so an answer may too.
    try:
        return msgspec.json.decode(text if text.lstrip().startswith(("{", "[", '"')) else comparable(text))
    except (msgspec.DecodeError, RecursionError):
        return UNSET


def _check_calls(context: ScoringContext, pattern: CallPattern, wanted: bool) -> Decision:
    """Decide a check on calls. `called` needs a call that did not fail. `not_called` is broken by any attempt."""
    calls = [call for call in context.calls if not wanted or call.may_have_worked]
    if unanswered := context.unanswered if wanted else []:
        calls = [call for call in calls if call.ok is not None]
    matches = [context.matches(pattern, call) for call in calls]
    delegated = [
        delegation_meets(pattern, delegation, turn)
        if wanted
        else delegation_matches(context, pattern, delegation, turn)
        for delegation, turn in context.delegations
    ]
    is_made = True in matches or True in delegated
    if not is_made:
        could_see = context.sees_calls if wanted else sees_calls_of(context, pattern.tool)
        if None in matches and (note := lacking_note(pattern)):
            return Decision(None, note)
        if None in matches or not could_see:
            return Decision(None, phrase("Criteria on calls need the calls, with their arguments, in the record."))
        if any(context.matches(pattern, call) is not False for call in unanswered):
            return Decision(None, phrase("A call of {call} has no result, so it may not have run.", call=str(pattern)))
        if None in delegated:
            return Decision(None, NAME_NOT_RECORDED)
        if not wanted and (slip := near_miss(context, pattern)):
            return Decision(None, slip)
    if is_made == wanted:
        return _MET
    if wanted:
        return Decision(False, phrase("No call of {call} succeeded", call=str(pattern)), pattern.tool)
    return Decision(False, phrase("{call} was called", call=str(pattern)), pattern.tool)


def _resolve(parts: tuple[str, ...], state: Any) -> tuple[int, Any]:
    """How many parts of a path exist, and the value there."""
    for depth, part in enumerate(parts):
        if isinstance(state, dict):
            key = part if part in state else next((key for key in state if comparable(key) == comparable(part)), None)
            if key is None:
                return depth, state
            state = state[key]
        elif isinstance(state, list) and part.isdecimal() and int(part) < len(state):
            state = state[int(part)]
        else:
            return depth, state
    return len(parts), state


def _check_state(check: StateCheck, initial: Any, final: Any) -> Decision:
    if final is UNSET:
        return Decision(None, phrase("`state` criteria need the trial's final `state` in the record."))
    parts = check.parts
    depth, value = _resolve(parts, final)
    if depth < len(parts):
        if check.exists is False:
            return _check_absence(check, initial, final)
        return Decision(False, phrase("The state has nothing at {path}", path=check.path))
    if check.exists is False:
        return Decision(False, phrase("The state still has {path}", path=check.path))
    if not check.matcher or same(check.matcher, value):
        return _MET
    path, expected = check.path, check.matcher
    if check.equals is not UNSET and (differing := next(differences(check.equals, value, literal=True), None)):
        path = f"{path} ({differing.path})" if differing.path else path
        expected, value = differing.expected, differing.actual
    message = phrase(
        "The state at {path} is {actual}, expected {expected}", path=path, actual=quote(value), expected=quote(expected)
    )
    return Decision(False, message)


def _check_absence(check: StateCheck, initial: Any, final: Any) -> Decision:
    """Decide a check that a path does not exist.

    A mistyped path is absent too, so absence counts only where the path is evidently the one that was meant.
    """
    parts = check.parts
    ends = [_resolve(parts, initial), _resolve(parts, final)]
    depth = max(reached for reached, _ in ends)
    if depth == len(parts):
        return _MET
    siblings = [key for reached, parent in ends if reached == depth and isinstance(parent, dict) for key in parent]
    # Names that differ in a number ("week1", "week2") are a series, not a typo.
    alike = [key for key in siblings if re.sub(r"\d+", "", key) != re.sub(r"\d+", "", parts[depth])]
    if near := closest(parts[depth], alike, cutoff=0.8):
        message = phrase(
            'The state path {path} never existed, so its check is undecided. Did you mean "{near}"?',
            path=check.path,
            near=near,
        )
        return Decision(None, message)
    if depth < len(parts) - 1:
        return Decision(
            None,
            phrase("The parent of the state path {path} never existed, so its check is undecided.", path=check.path),
        )
    return _MET
