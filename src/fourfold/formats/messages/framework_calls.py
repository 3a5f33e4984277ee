"""Calls that a framework makes for itself: passing the conversation to another agent, and giving the answer."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from fourfold.model.events import Delegation, Event, Message, ModelCall, ToolCall
from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.text import as_text

TRANSFER_TOOL = "transfer_to_agent"
"""Google ADK's."""
_ANSWERED = ("Final result processed.", "Returning structured response:")
"""What Pydantic AI and LangChain reply to the tool through which a model gives a structured answer."""
REPLIES = ('{"assistant":', "{'assistant':", "Successfully transferred ", *_ANSWERED)
"""How the results of such calls open. A name alone does not tell them from a user's tool."""

_TRANSFER_PREFIXES = ("transfer_", "handoff_", "delegate_")
_NEW_ASSISTANT = lazy_regex(r"""\{["']assistant["']: ?["']([^"']+)["']\}""")
_TRANSFERRED = lazy_regex(r"Successfully transferred (?:back )?to (?:agent )?([\w -]+)\.?")
_PERSON = lazy_regex("human|operator|person", re.IGNORECASE)


def may_be_transfer(tool: str, arguments: Any) -> bool:
    """Whether a call that has no result yet has the form of a transfer to another agent."""
    if tool == TRANSFER_TOOL and isinstance(arguments, dict) and "agent_name" in arguments:
        return True
    # A bank's transfer_to_savings has such a name too, but it takes an amount.
    return tool.startswith(_TRANSFER_PREFIXES) and arguments in ({}, UNSET) and not _PERSON.search(tool)


def transfer_target(tool: str, arguments: Any, result: Any) -> str | None:
    """The agent that the call gave the conversation to, in Google ADK, OpenAI Agents or LangGraph."""
    if tool == TRANSFER_TOOL and isinstance(arguments, dict) and "agent_name" in arguments:
        return as_text(arguments["agent_name"])
    if not isinstance(result, str) or not tool.startswith(_TRANSFER_PREFIXES):
        return None
    if named := _NEW_ASSISTANT.fullmatch(result):
        return named[1]
    named = _TRANSFERRED.fullmatch(result)
    return named[1] if named and may_be_transfer(tool, arguments) else None


def is_answer(result: Any) -> bool:
    return isinstance(result, str) and result.startswith(_ANSWERED)


def without_framework_calls(events: Iterable[Event]) -> Iterator[Event]:
    """Replace transfers by delegations, and answer tools by messages.

    After a transfer the turns and calls are the other agent's, but what it says is still said to the user.
    """
    agent, transferred_at, next_agent = None, 0, None
    for event in events:
        if event.step > transferred_at:
            agent = next_agent
        if type(event) is ToolCall and event.ok is not False:
            if target := transfer_target(event.tool, event.arguments, event.result):
                yield Delegation(target, tool=event.tool, arguments=event.arguments, step=event.step, agent=agent)
                transferred_at, next_agent = event.step, None if event.tool.startswith("transfer_back") else target
                continue
            if is_answer(event.result) and event.arguments is not UNSET:
                yield Message("assistant", as_text(event.arguments), step=event.step)
                continue
        yield replace(event, agent=agent) if agent and type(event) in (ToolCall, ModelCall) else event
