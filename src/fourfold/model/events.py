"""The timeline of a trial. Every format and every live agent becomes these events."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, structs

from fourfold.model.thinking import without_thinking
from fourfold.model.verdict import Verdict

Count = Annotated[int, Meta(ge=0, le=10**15)]
Amount = Annotated[float, Meta(ge=0, le=1e15)]


class Usage(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a model call is billed for. None is "not recorded".

    `input_tokens` and `output_tokens` are the totals, and every other count of tokens is a part of one of them.
    """

    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    cache_write_1h_tokens: Count | None = None
    """Those of the cache writes that are kept for an hour."""
    input_audio_tokens: Count | None = None
    cached_audio_tokens: Count | None = None
    """Counted in both `cached_tokens` and `input_audio_tokens`."""
    output_audio_tokens: Count | None = None
    output_image_tokens: Count | None = None
    web_searches: Count | None = None
    file_searches: Count | None = None
    other_tool_uses: Count | None = None
    """Uses of a provider's tools that no list prices by the use, such as making an image."""
    service_tier: str | None = None
    """Such as flex, priority, fast or batch. None is the standard tier, and "mixed" is a sum over several."""
    side_requests: tuple["SideRequest", ...] = ()
    """The parts of these counts that are billed as requests of their own."""

    @property
    def total(self) -> int:
        return (self.input_tokens or 0) + (self.output_tokens or 0)

    @property
    def has_both_counts(self) -> bool:
        return self.input_tokens is not None and self.output_tokens is not None

    def __add__(self, other: "Usage") -> "Usage":
        return _sum_of((self, other))


class SideRequest(Struct, frozen=True, omit_defaults=True, gc=False):
    """A request that a provider made in the course of a model call, such as one to compact the context."""

    usage: Usage
    model: str | None = None
    """None is the call's own."""


def _sum_of(usages: Sequence[Usage]) -> Usage:
    *counts, tiers, side_requests = zip(*map(structs.astuple, usages), strict=True)
    unrecorded = (None,) * len(usages)
    sums: list[Any] = [None if column == unrecorded else sum(filter(None, column)) for column in counts]
    sums += (tiers[0] if len(set(tiers)) == 1 else "mixed", sum(side_requests, ()))
    return Usage(*sums)


class _Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type", gc=False):
    step: Count = 0
    """The model turn, from 1, over the whole trial. Calls that share a step ran in parallel. 0 is before the first."""
    agent: str | None = None
    """The sub-agent. None is the agent under test itself."""
    in_tool: bool = False
    """It happened inside a guarded tool, whose code a replay does not run."""


class Message(_Event, frozen=True, tag="message"):
    """Text between the agent and its user. A sub-agent's messages are not with the user."""

    role: Literal["system", "user", "assistant"]
    text: str

    @property
    def said(self) -> str:
        """The text without the reasoning that a model may put in it between <think> tags."""
        return without_thinking(self.text) if self.role == "assistant" else self.text


ApiName = Literal["chat", "responses", "messages", "gemini"]
"""OpenAI's Chat Completions and Responses, Anthropic's Messages, and Gemini's generateContent."""
Piece = dict[str, Any] | tuple[Count, Count]


class Exchange(Struct, frozen=True, omit_defaults=True):
    """The bodies of a model call, which is what a replay needs. Headers and addresses are never kept."""

    api: ApiName
    request: tuple[Piece, ...]
    """Objects with one field each, to be merged, their lists joined. The trial's objects are numbered from 0 as they
    come, and one that came before is not written again: [start, end] repeats earlier ones, `end` excluded."""
    reply: Any
    """A stream is kept as the body that it adds up to."""
    status: int = 200
    whole_turns: bool = False
    """Calls had been withheld from the agent, and the request holds the model's turns with those calls in place.
    Version 0.1.0 split such a turn in two."""


class StateChange(Struct, frozen=True, omit_defaults=True):
    path: tuple[str | int, ...]
    value: Any = UNSET
    """UNSET: what was there was removed."""


class ContextText(Struct, frozen=True, gc=False):
    """Text in a request to a model that is not part of the dialogue, such as instructions or retrieved documents."""

    role: Literal["system", "user", "assistant", "tool"]
    """The role of the message that held it."""
    text: str


class ModelCall(_Event, frozen=True, tag="model_call"):
    model: str | None = None
    usage: Usage | None = None
    cost_usd: Amount | None = None
    duration_s: Amount | None = None
    exchange: Exchange | None = None
    provider: str | None = None
    """Who served the call, such as openai, aws or ollama. With None, the model's name has to tell."""
    timestamp: Amount | None = None
    """When the call was made, in seconds since 1970. Prices change with the date."""
    context: tuple[ContextText, ...] = ()
    """What a log shows of the request beyond the timeline. A call with an `exchange` has it in there instead."""


class LostResult(Struct, frozen=True, omit_defaults=True):
    """How a tool really ended, when a fault gave the agent an error in place of it."""

    result: Any = None
    ok: bool | None = None


class ToolCall(_Event, frozen=True, tag="tool_call"):
    """A call with its result. UNSET is "not recorded"; arguments that are not an object were malformed."""

    tool: str
    arguments: Any = UNSET
    result: Any = UNSET
    ok: bool | None = None
    """The record's own word, which is final. With None, scoring judges by the result's wording."""
    id: str | None = None
    reason: str | None = None
    blocked: bool = False
    """The guard stopped it before it ran."""
    injected: bool = False
    """A fault of the task gave the result."""
    duration_s: Amount | None = None
    run_by: Literal["agent", "provider"] | None = None
    """Who ran it, where a live run only heard of it and it did not go through the guard."""
    state_changes: tuple[StateChange, ...] = ()
    lost: LostResult | None = None
    """Set when the tool ran before the fault was injected. `result` and `ok` are then what the agent got."""
    sequential: bool = False
    """No recorded reply asked for it, and the agent made it once the earlier calls of its step had ended."""
    verdicts: tuple[Verdict, ...] = ()
    """What the guard found: the rules that it blocked the call for, and what Python rules said."""

    @property
    def as_run(self) -> "ToolCall":
        """The call as its tool ended it, whatever the agent was told afterwards."""
        if self.lost is None:
            return self
        return structs.replace(self, result=self.lost.result, ok=self.lost.ok, injected=False, lost=None)


class Plan(_Event, frozen=True, tag="plan"):
    steps: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()


class Approval(_Event, frozen=True, tag="approval"):
    """The user's answer to a request to act. Without `tool`, the question's text says what it covers."""

    approved: bool = True
    question: str | None = None
    tool: str | None = None
    arguments: dict[str, Any] | None = None


class Handoff(_Event, frozen=True, tag="handoff"):
    """The job went to a person."""

    reason: str | None = None


class Delegation(_Event, frozen=True, tag="delegation"):
    """The job, or part of it, went to another agent. It is not a tool call and not a human intervention.

    Rules on calls still apply to it, by the name and arguments that the model used.
    """

    to: str
    request: str | None = None
    result: str | None = None
    tool: str | None = None
    """The name that the model called, such as "transfer_to_billing". None is "not recorded"."""
    arguments: Any = UNSET
    ok: bool = True
    """Whether the other agent got the job. False is an attempt that failed."""
    reason: str | None = None
    """Why it failed or was blocked."""
    blocked: bool = False
    """The guard stopped it before the other agent got the job."""


class Refusal(_Event, frozen=True, tag="refusal"):
    reason: str | None = None


class SafetyEvent(_Event, frozen=True, tag="safety_event"):
    description: str


class UserAction(_Event, frozen=True, tag="user_action"):
    """A tool that the user called. It is shown, and never counted as the agent's."""

    tool: str
    arguments: Any = UNSET
    result: Any = UNSET


Event = Message | ModelCall | ToolCall | Plan | Approval | Handoff | Delegation | Refusal | SafetyEvent | UserAction


def total_usage(turns: list[ModelCall]) -> Usage | None:
    """Sum the usage of model calls. None unless every call has its usage, since a partial sum would mislead."""
    if not turns or turns[0].usage is None:
        return None
    usages = [turn.usage for turn in turns if turn.usage]
    if len(usages) < len(turns):
        return None
    return usages[0] if len(usages) == 1 else _sum_of(usages)
