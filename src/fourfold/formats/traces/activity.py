"""What an agent did, as a tree: the form between a log of nested steps and a trial's timeline."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import UNSET, Struct

from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.formats.messages.unread_calls import unread_calls
from fourfold.model.events import Usage
from fourfold.model.tools import Tool

ActivityKind = Literal["model", "tool", "agent", "other"]


class Activity(Struct, kw_only=True):
    """A model call, tool call, agent or other step, with those inside it. None and UNSET mean "not recorded"."""

    kind: ActivityKind
    name: str = ""
    """The tool's or the agent's."""
    children: list["Activity"] = []
    start: int = 0
    end: int = 0
    duration_s: float | None = None
    error: str | None = None

    inputs: list[ChatMessage] | None = None
    outputs: list[ChatMessage] | None = None
    model: str | None = None
    usage: Usage | None = None
    cost_usd: float | None = None
    provider: str | None = None
    timestamp: float | None = None
    tools: tuple[Tool, ...] = ()
    """Those that the model was offered."""
    wants_tools: bool = False
    """The model may have asked for a tool: its finish reason says so, or its reply is in no known form."""
    response_id: str | None = None
    emitter: str = ""

    call_id: str | None = None
    arguments: Any = UNSET
    """A tool's arguments, or the request that an agent was given."""
    result: Any = UNSET
    """A tool's result, or an agent's answer."""
    paused: bool = False
    """The tool stopped to wait for the user. It runs again when the agent is resumed."""
    answer_tool: str | None = None
    """The tool through which this agent's framework takes the answer."""

    def walk(self) -> Iterator["Activity"]:
        """Itself and all below it, parents first."""
        stack = [self]
        while stack:
            activity = stack.pop()
            yield activity
            stack += reversed(activity.children)


def unread_in_activities(activities: list[Activity]) -> str | None:
    """Where model calls seem to hold tool calls that were not read. A log that records the tools' runs has none."""
    if any(each.kind == "tool" for each in activities):
        return None
    for model in (each for each in activities if each.kind == "model"):
        inputs = model.inputs or []
        # Each input repeats the one before, so only its instructions and its last exchange need reading.
        if unread := unread_calls([*inputs[:1], *inputs[1:][-2:], *(model.outputs or ())]):
            return unread
    return None
