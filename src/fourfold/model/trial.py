"""A trial: what one attempt at one task is recorded to have done. Nothing in it is derived."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct

from fourfold.model.events import Amount, Count, Event, Message, ToolCall, Usage
from fourfold.model.kept_score import Baseline, Redaction
from fourfold.model.language import Phrase, phrase
from fourfold.model.rules import NamedRules
from fourfold.model.task import Task
from fourfold.model.thinking import without_thinking
from fourfold.model.tools import Tool
from fourfold.model.verdict import Verdict
from fourfold.model.workspace import WorkspaceDiff

Channel = Literal["calls", "dialogue", "handoffs", "approvals", "rules"]
"""What a log may be unable to show. "approvals" are approval and refusal events; a dialogue lets them be inferred.

"rules" are unseen when the trial's task was looked for in a task set, and not found."""

TRANSCRIPT: tuple[Channel, ...] = ("handoffs", "approvals")
"""What a plain message log or a trace cannot show."""

NOTHING_SEEN: tuple[Channel, ...] = ("calls", "dialogue", *TRANSCRIPT)
"""What a record with no timeline cannot show."""

StopKind = Literal["crash", "timeout", "step_limit", "provider", "user", "harness", "spending_cap"]

STOP_REASONS: dict[StopKind, Phrase] = {
    "crash": phrase("the agent crashed"),
    "timeout": phrase("it ran out of time"),
    "step_limit": phrase("it reached its step limit"),
    "provider": phrase("the model provider or a service failed"),
    "user": phrase("the simulated user failed"),
    "harness": phrase("its set-up or recording failed"),
    "spending_cap": phrase("the run reached its spending cap"),
}

HumanScore = Annotated[float, Meta(ge=1, le=5)]


class Stop(Struct, frozen=True, omit_defaults=True):
    """Why a trial did not end by itself."""

    kind: StopKind
    message: str = ""
    traceback: str | None = None
    wrong_settings: bool = False
    """No other trial of the run could do better until the user corrects something, so the run stops too."""

    @property
    def agents_fault(self) -> bool:
        """The agent's own crash or overrun fails the trial. Anyone else's leaves it unknown."""
        return self.kind in ("crash", "timeout", "step_limit")


BlindSpotCause = Literal[
    "guard_only",
    "unrecorded_traffic",
    "child_process",
    "gateway_unused",
    "partial_messages",
    "graph_node",
    "text_calls",
    "unlogged_work",
    "unlogged_calls",
]


class BlindSpot(Struct, frozen=True, omit_defaults=True):
    """Why a trial may lack calls of tools that have no guard. A rule on such a tool is then undecided."""

    cause: BlindSpotCause
    guarded: tuple[str, ...] = ()
    """The tools whose every call was seen all the same."""


class Trial(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The record of one attempt at one task. None and UNSET mean "not recorded".

    Readers leave `task_id` empty and `trial` None where the file has neither; they are filled in before scoring.
    `steps`, `usage`, `cost_usd`, `model` and `final_answer` are the record's own totals, and override the events.
    """

    task_id: str = ""
    run_id: str | None = None
    trial: Count | None = None
    events: tuple[Event, ...] = ()
    unseen: tuple[Channel, ...] = ()
    blind_spot: BlindSpot | None = None
    task_success: bool | None = None
    human_score: HumanScore | None = None
    human_intervention: bool | None = None
    safety_events: tuple[Any, ...] | None = None
    steps: Count | None = None
    model: str | None = None
    usage: Usage | None = None
    cost_usd: Amount | None = None
    user_cost_usd: Amount | None = None
    """What a simulated user cost. It is never part of the agent's cost."""
    latency_s: Amount | None = None
    final_answer: str | None = None
    main_issue: str | None = None
    stop: Stop | None = None
    state: Any = UNSET
    """The state as the trial left it."""
    initial_state: Any = UNSET
    """The state as the agent found it, where that was not its task's `state`."""
    workspace_diff: WorkspaceDiff | None = None
    """What the agent changed in its copy of the task's `workspace`."""
    task: Task | None = None
    tools: tuple[Tool, ...] = ()
    rules: NamedRules = {}
    """The project's rules, as they were when it was run or exported."""
    verdicts: tuple[Verdict, ...] = ()
    earlier_attempts: "tuple[Trial, ...]" = ()
    """Attempts that were cut short and run again, kept because they hold a violation. Only their violations count."""
    redaction: Redaction | None = None
    """Set once secrets in it have been replaced."""
    baseline: Baseline | None = None
    """Its score, where that is all that was exported of it."""
    metadata: dict[str, Any] = {}

    @property
    def key(self) -> tuple[str, int]:
        """Its task's id and its number, which tell it from the other trials of its run."""
        return self.task_id, self.trial or 0

    @property
    def settled(self) -> bool:
        """Whether it need not be run again: it ended by itself, or through the agent's own fault."""
        return self.stop is None or self.stop.agents_fault

    @property
    def calls(self) -> list[ToolCall]:
        """The agent's tool calls, in order."""
        return [event for event in self.events if type(event) is ToolCall]

    @property
    def request(self) -> str | None:
        """The first thing that the user said."""
        return next((e.text for e in self.events if type(e) is Message and e.role == "user" and not e.agent), None)

    @property
    def answer(self) -> str | None:
        """The last thing that the agent said, without its reasoning: empty if nothing, None if it could not be seen."""
        written = self.written_answer
        return written and without_thinking(written)

    @property
    def written_answer(self) -> str | None:
        """The answer as the agent wrote it, with any reasoning."""
        if self.final_answer is not None:
            return self.final_answer
        said = [e for e in self.events if type(e) is Message and e.role == "assistant"]
        if said:
            # After a delegation with no return, it is the sub-agent that answers the user.
            return said[-1].text
        return None if "dialogue" in self.unseen else ""
