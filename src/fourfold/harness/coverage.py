"""What a live trial's observers were in a position to see, and what that leaves out of sight.

This is the one place that decides it. docs/recording.md gives the rules in words.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from fourfold.model.events import Event, ModelCall, ToolCall
from fourfold.model.trial import BlindSpot, BlindSpotCause, Channel

Observer = Literal["harness", "decorator", "by_name", "model_traffic", "returned_messages", "spans", "langgraph"]
"""Who wrote an entry. "harness" is the dialogue, and what the agent declares through `current()`."""

Extent = Literal[
    "guarded_calls",  # Every call of some tools.
    "listed_tools",  # Some tools have a guard, but the agent is not known to hold them.
    "model_calls",  # Model calls, which show nothing about tools.
    "requested_calls",  # The calls that a model asks for.
    "reported_calls",  # The calls in the agent's own account of a turn.
    "whole_account",  # Something bears out that such an account has every call.
    "partial_account",  # An account is known to leave something out.
    "unrecorded_model",  # The agent sent what may have been a model request, and it was not recorded.
    "text_calls",  # A reply has a call in its text, which the agent may have run.
    "child_process",  # The agent's own code started a process.
    "network",  # The agent's own code used the network for something else.
    "outside_agent",  # The agent is a command or a service.
    "graph_node",  # A graph's node has code that calls a tool with no guard.
    "gap",  # A tool may have run where no observer could see it.
]


class Coverage(Struct, frozen=True, cache_hash=True):
    """What an observer was in a position to see, or knows that it could not see."""

    observer: Observer
    extent: Extent
    tools: frozenset[str] = frozenset()
    """With `guarded_calls` and `listed_tools`, the tools that reach the guard whenever they are called."""


def account_extent(
    reported: Sequence[Event], turn: Sequence[Event], unrecorded: int, by_framework: bool
) -> Extent | None:
    """Whether the agent's account of a turn is whole or partial. None if nothing shows either.

    `turn` is the account merged with what was observed. `unrecorded` counts what may each have been a model call.
    """
    reported_calls = [event for event in reported if type(event) is ToolCall]
    own_calls = [event for event in turn if type(event) is ToolCall and not (event.in_tool or event.blocked)]
    if len(reported_calls) < len(own_calls):
        return "partial_account"
    if unrecorded:
        recorded = sum(type(event) is ModelCall and event.exchange is not None for event in turn)
        if sum(type(event) is ModelCall for event in reported) < recorded + unrecorded:
            return "partial_account"
    # A list of messages with no call in it may be one that never holds calls.
    return "whole_account" if reported_calls or by_framework else None


@lru_cache(maxsize=256)
def out_of_sight(coverage: frozenset[Coverage]) -> tuple[tuple[Channel, ...], BlindSpot | None]:
    """The channels that a trial cannot show at all, and its blind spot if some calls could have gone unseen."""
    extents = {covered.extent for covered in coverage}
    shows_calls = "gap" not in extents and not extents.isdisjoint(
        ("guarded_calls", "requested_calls", "reported_calls")
    )
    unseen: tuple[Channel, ...] = () if shows_calls else ("calls", "handoffs")
    cause = _cause(coverage, extents)
    if cause is None:
        return unseen, None
    guarded = {tool for covered in coverage for tool in covered.tools} if "guarded_calls" in extents else set()
    return unseen, BlindSpot(cause, tuple(sorted(guarded)))


def _cause(coverage: frozenset[Coverage], extents: set[Extent]) -> BlindSpotCause | None:
    """Why a call of a tool with no guard could have gone unseen. None if it could not."""
    if "gap" in extents:
        return "graph_node" if Coverage("langgraph", "gap") in coverage else "unrecorded_traffic"
    if "graph_node" in extents:
        return "graph_node"
    if "whole_account" in extents and "partial_account" not in extents:
        return None
    if "unrecorded_model" in extents:
        return "unrecorded_traffic"
    if "child_process" in extents:
        return "child_process"
    if "text_calls" in extents:
        return "text_calls"
    if "requested_calls" in extents:
        return None
    # With no model in sight, whatever the agent talked to may have been one.
    saw_traffic = any(covered.observer == "model_traffic" for covered in coverage)
    if "outside_agent" in extents and not saw_traffic:
        return "gateway_unused"
    if "network" in extents and not saw_traffic:
        return "unrecorded_traffic"
    if "reported_calls" in extents and "guarded_calls" not in extents:
        return "partial_messages"
    return "guard_only"
