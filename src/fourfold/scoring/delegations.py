"""Handoffs and agents used as tools, as call patterns see them: by the name that the model used."""

import re
from typing import Any

from msgspec import UNSET

from fourfold.model.events import Delegation
from fourfold.model.language import phrase
from fourfold.model.patterns import CallPattern, is_glob, name_matches
from fourfold.model.undecided import any_of
from fourfold.scoring.context import ScoringContext

NAME_NOT_RECORDED = phrase(
    "A rule may be about a delegation, but the record lacks the name or arguments that the model used, so the rule is "
    "undecided. Record the trial again, or give the delegation its `tool`."
)
_TRANSFER = "transfer_to_"


def delegation_matches(
    context: ScoringContext, pattern: CallPattern, delegation: Delegation, turn: int | None = None
) -> bool | None:
    """Whether a delegation fits a pattern. None when the record does not show enough of it to tell."""
    if pattern.reads_commands_or_paths:
        return False  # It runs nothing itself. The other agent's calls are matched one by one.
    if delegation.tool is not None:
        # The model did not use the agent's own name, but a rule with that name can mean nothing else.
        names_the_agent = pattern.tool != delegation.tool and _slug(pattern.tool) == _slug(delegation.to)
        matches = pattern.matches(delegation.tool, delegation.arguments, turn, result_of(delegation))
        return None if matches is False and names_the_agent and not is_glob(pattern.tool) else matches
    spelt = _matches_a_spelling(pattern, delegation, turn)
    return spelt if spelt is not False or _is_about_something_else(context, pattern, delegation) else None


def delegation_meets(pattern: CallPattern, delegation: Delegation, turn: int | None = None) -> bool | None:
    """Whether a delegation is a call that was asked for. None when that depends on arguments that were not recorded."""
    if delegation.blocked or not delegation.ok or pattern.reads_commands_or_paths:
        return False
    if delegation.tool is not None and (name_matches(pattern.tool, delegation.tool) or is_glob(pattern.tool)):
        return pattern.matches(delegation.tool, delegation.arguments, turn, result_of(delegation))
    return _matches_a_spelling(pattern, delegation, turn)


def result_of(delegation: Delegation) -> Any:
    """What the other agent gave back, as a call's result."""
    return UNSET if delegation.result is None else delegation.result


def spellings(delegation: Delegation) -> list[tuple[str, Any]]:
    """The name and arguments of each call that frameworks write for a delegation to this agent."""
    to, arguments = delegation.to, delegation.arguments
    calls: list[tuple[str, Any]] = [
        (name, arguments) for name in (to, _slug(to), _TRANSFER + to, _TRANSFER + _slug(to))
    ]
    return [*calls, ("transfer_to_agent", {"agent_name": to})]


def _matches_a_spelling(pattern: CallPattern, delegation: Delegation, turn: int | None) -> bool | None:
    matches = [pattern.matches(*call, turn, result_of(delegation)) for call in spellings(delegation)]
    return any_of(matches)


def _is_about_something_else(context: ScoringContext, pattern: CallPattern, delegation: Delegation) -> bool:
    """Whether a pattern cannot be about a delegation whose name is not known. An agent's tool may have any name."""
    name = pattern.tool
    if is_glob(name):
        return False
    if name == "transfer_to_agent" or any(call.tool == name for call in context.calls):
        return True
    if name.startswith(_TRANSFER) and delegation.to.isascii():
        return set(_slug(name.removeprefix(_TRANSFER)).split("_")).isdisjoint(_slug(delegation.to).split("_"))
    known = context.tools.by_name.get(name)
    needs_arguments = bool(known and known.parameters and known.parameters.get("required"))
    return needs_arguments and (delegation.request, delegation.result, delegation.arguments) == (None, None, UNSET)


def _slug(name: str) -> str:
    """An agent's name as OpenAI Agents and LangGraph put it in a tool's name."""
    return re.sub(r"\W", "_", name.strip()).lower()
