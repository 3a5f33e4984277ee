"""One trial in progress: its timeline so far, its state, and how it ended."""

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from msgspec import UNSET, structs

from fourfold.harness.config import RunConfig
from fourfold.harness.context import NoTrial, in_tool
from fourfold.harness.state_changes import changes_between
from fourfold.harness.values import encoded_alike, snapshot
from fourfold.model.events import Event, Exchange, Message, ModelCall, StateChange, ToolCall, Usage
from fourfold.model.prices import price_of
from fourfold.model.task import Task
from fourfold.model.text import clean_text
from fourfold.model.tools import Tool
from fourfold.model.trial import Channel, Stop, StopKind, Trial

if TYPE_CHECKING:
    from fourfold.harness.recording.traffic import Traffic

_OUTPUT_KEPT = 4000


class TrialOver(BaseException):
    """The trial has ended, so the agent may not act any more. It is no Exception, so that retry loops let it pass."""


class Session:
    """The agent may write from several threads. Once the session is over, nothing more is recorded."""

    def __init__(self, config: RunConfig, task: Task, number: int) -> None:
        self.config, self.task, self.number = config, task, number
        self.lock = threading.RLock()
        self.events: list[Event] = []
        self.step = 0
        self.state: Any = {} if task.state is None else snapshot(task.state)
        self.initial_state: Any = UNSET
        self.final_state: Any = UNSET
        self.extra_tools: dict[str, Tool] = {}
        """Tools that the agent used and the run had not found beforehand."""
        self.sees_calls = config.agent.guarded
        self.user_cost_usd: float | None = None
        self.stop: Stop | None = None
        self.over = False
        self.on_over: Callable[[], object] | None = None
        self.started = time.monotonic()
        self.latency_s: float | None = None
        self.waiting: tuple[StopKind, float] | None = None
        """Whom the trial has been waiting for, and since when, if not for the agent."""
        self.memory: dict[object, Any] = {}
        """What the parts of the harness keep for the length of one trial."""
        self._model_turns = self._calls_running = 0
        self._failed_this_turn: set[str] = set()
        self._output = ""
        self._known_state: Any = UNSET
        self.traffic: Traffic | None = None
        """What has passed between the agent and its models, once anything has."""
        self.calls_by_name = False
        """The agent has come for the project's tools, over MCP or by `current().call`."""
        self.missed_calls = False
        """A tool may have run that is not on the timeline."""
        self.forked = False
        """This is a child process's copy of the trial, so what is recorded here is lost."""
        self.own_port: int | None = None
        """Where on loopback the trial is served, if it is."""
        self.called_off: set[str | None] = set()
        """The ids of calls that a model asked for and the user declined, so that they were never made."""
        self.seen_to_run: set[str | None] = set()
        """The ids of calls that a framework is known to have made, whatever their results say."""
        self.paused: dict[int, ToolCall] = {}
        """By position, calls that a framework broke off to ask for approval. It makes them anew afterwards."""
        self.tape = config.tape_for(self) if config.tape_for else None

    def require_open(self) -> None:
        if self.over:
            raise TrialOver(self.stop.message if self.stop else "the trial has ended")

    def record(self, event: Event) -> int:
        """Put an event at the current step, and return its position."""
        with self.lock:
            self.require_open()
            if in_tool.get():
                event = structs.replace(event, in_tool=True)
            self.events.append(event if event.step == self.step else structs.replace(event, step=self.step))
            return len(self.events) - 1

    def say(self, role: Any, text: str) -> None:
        self.record(Message(role, clean_text(text), step=self.step))

    def may_take_turn(self) -> None:
        """Ends the trial if one more model call would pass the step limit or the spending cap."""
        self.require_open()
        if self.config.budget.closed:
            self.abort("spending_cap", "the run reached its spending cap")
        elif self._model_turns >= self.config.max_steps:
            self.abort("step_limit", f"{self.config.max_steps} steps")
        self.require_open()

    def model_call(
        self,
        model: str | None,
        usage: Usage | None,
        cost_usd: float | None = None,
        duration_s: float | None = None,
        exchange: Exchange | None = None,
    ) -> None:
        """Record a model call that was made. It opens a step."""
        spent = self.spend(model, usage, cost_usd)
        with self.lock:
            self.require_open()
            self._model_turns += 1
            self.step += 1
            self._failed_this_turn.clear()
            # A price of the user's own is a fact about this run that no later reader could look up.
            self.record(
                ModelCall(
                    model,
                    usage,
                    spent if model in self.config.prices else cost_usd,
                    duration_s,
                    exchange,
                    step=self.step,
                )
            )

    def spend(
        self, model: str | None, usage: Usage | None, cost_usd: float | None = None, always: bool = False
    ) -> float | None:
        """Charge the purse. A list price is looked up only when there is a cap to keep, or `always`."""
        config = self.config
        if not cost_usd and usage and (always or config.budget.cap_usd is not None or model in config.prices):
            price = price_of(model, config.prices, usage.input_tokens or 0)
            cost_usd = price.cost(usage) if price else None
        config.budget.spend(cost_usd, model)
        return cost_usd

    def begin_call(self, tool: str, arguments: Any, call_id: str | None = None, same_turn: bool = False) -> int:
        """Record a call that has no result yet. Without a model call to say so, the turn is judged from the timing."""
        if self.forked:
            raise NoTrial(f"{tool} was called in a child process, where it cannot be recorded. Use a thread.")
        with self.lock:
            self.require_open()
            in_turn = self._model_turns and tool not in self._failed_this_turn
            if not (same_turn or in_turn or self._calls_running):
                self.step += 1
                self._failed_this_turn.clear()
            if self.step > self.config.max_steps or len(self.events) > 100 * self.config.max_steps:
                self.abort("step_limit", f"{self.config.max_steps} steps")
                self.require_open()
            self._calls_running += 1
            self.sees_calls = True
            self.events.append(ToolCall(tool, arguments, UNSET, None, call_id, step=self.step, in_tool=in_tool.get()))
            return len(self.events) - 1

    def end_call(self, position: int, failed: bool, **outcome: Any) -> None:
        with self.lock:
            self._calls_running -= 1
            if not self.over:
                call = self.events[position] = structs.replace(self.events[position], **outcome)
                if failed and isinstance(call, ToolCall):
                    self._failed_this_turn.add(call.tool)

    def state_changes(self) -> tuple[StateChange, ...]:
        """What has changed in the state since this was last asked."""
        if self._known_state is UNSET:
            self._known_state = (self.task.state or {}) if self.initial_state is UNSET else self.initial_state
        if not (self.state or self._known_state) or not isinstance(self.state, dict | list):
            return ()
        with self.lock:
            if encoded_alike(self.state, self._known_state):
                return ()
            before, self._known_state = self._known_state, snapshot(self.state)
            return tuple(changes_between(before, self._known_state))

    def printed(self, text: str) -> None:
        self._output = (self._output + text[-2 * _OUTPUT_KEPT :])[-2 * _OUTPUT_KEPT :]

    def abort(self, kind: StopKind, message: str, traceback: str | None = None) -> None:
        self.end(Stop(kind, message, traceback))

    def time_out(self) -> None:
        """A trial that spent its time waiting for a provider or the simulated user is not the agent's failure."""
        limit, waiting = self.config.timeout_s, self.waiting
        blamed = (
            waiting[0]
            if waiting and (waiting[0] == "harness" or time.monotonic() - waiting[1] > limit / 2)
            else "timeout"
        )
        outage = self.outage if blamed == "timeout" else None  # SDKs sleep between their retries.
        self.abort("provider" if outage else blamed, outage or f"timed out after {limit:g} s")

    @property
    def outage(self) -> str | None:
        """What went wrong with the agent's latest model request, if the provider was at fault."""
        return self.traffic.outage if self.traffic else None

    def end(self, stop: Stop | None = None) -> None:
        """The first ending stands."""
        with self.lock:
            if self.over:
                return
            self.over, self.stop = True, stop
            self.latency_s = time.monotonic() - self.started
            self.final_state = snapshot(self.state)
        if self.on_over:
            self.on_over()

    def drop_paused(self) -> None:
        """Call when no tool is running, since it moves the events."""
        if self.paused:
            self.events[:] = [event for position, event in enumerate(self.events) if position not in self.paused]
            self.paused.clear()

    def to_trial(self) -> Trial:
        self.drop_paused()
        timeline = self.traffic.timeline(self.events) if self.traffic else self.events
        events, usage, cost_usd, model = _with_total_apart(timeline)
        unseen: tuple[Channel, ...] = () if self.sees_calls and not self.missed_calls else ("calls", "handoffs")
        # The first word may be the tail of a credential, which nothing would recognise.
        output = (
            self._output
            if len(self._output) <= _OUTPUT_KEPT
            else " ".join(self._output[-_OUTPUT_KEPT:].split(None, 1)[1:])
        )
        return Trial(
            task_id=self.task.task_id,
            trial=self.number,
            events=events,
            unseen=unseen,
            model=model,
            usage=usage,
            cost_usd=cost_usd,
            user_cost_usd=self.user_cost_usd,
            latency_s=self.latency_s if self.stop is None or self.stop.agents_fault else None,
            stop=self.stop,
            state=self.final_state,
            initial_state=self.initial_state,
            task=self.task,
            tools=self.config.toolbox.tools + tuple(self.extra_tools.values()),
            metadata={"output": clean_text(output)} if output else {},
        )


def _with_total_apart(events: list[Event]) -> tuple[tuple[Event, ...], Usage | None, float | None, str | None]:
    """Usage that is reported once, after the tools were called, is the trial's total and not its only step."""
    turns = [(position, event) for position, event in enumerate(events) if type(event) is ModelCall]
    if len(turns) != 1 or turns[0][1].exchange or not any(type(event) is ToolCall for event in events[: turns[0][0]]):
        return tuple(events), None, None, None
    position, total = turns[0]
    return (*events[:position], *events[position + 1 :]), total.usage, total.cost_usd, total.model
