"""One trial in progress: its log, its state, its limits, and how it ended."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

from msgspec import UNSET, Struct, structs

from fourfold.harness.calls import CallLog, EntryId, merge
from fourfold.harness.children import child_problem, new_refusals_file, refuse_in_child, take_refused_tool
from fourfold.harness.config import Replayer, RunConfig
from fourfold.harness.context import NoTrial, Unguarded, current_session, in_tool
from fourfold.harness.coverage import Coverage, Observer, account_extent
from fourfold.harness.recording.offered_tools import offered_tools
from fourfold.harness.recording.requests import RequestHistory
from fourfold.harness.result_wording import says_no_such_tool
from fourfold.harness.rule_guard import RuleGuard
from fourfold.harness.state_changes import changes_between
from fourfold.harness.values import encoded_alike, snapshot
from fourfold.model.events import Event, Exchange, Message, ModelCall, StateChange, ToolCall, Usage, total_usage
from fourfold.model.rules import RuleFunction
from fourfold.model.task import Task
from fourfold.model.text import clean_text
from fourfold.model.tools import Tool
from fourfold.model.trial import Stop, StopKind, Trial
from fourfold.model.verdict import Verdict
from fourfold.model.workspace import WorkspaceDiff
from fourfold.scoring.rules.book import rulebook

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from threading import RLock

_OUTPUT_KEPT = 4000
_MAX_EVENTS_PER_STEP = 100


class TrialOver(BaseException):
    """The trial has ended, so the agent may not act any more. It is no Exception, so that retry loops let it pass."""


class Waiting(Struct, frozen=True):
    """Whom a trial is waiting for, when that is not the agent."""

    party: Literal["provider", "user", "harness"]
    since: float


class TrialUser(Protocol):
    """The user whom the agent talks to."""

    def confirm(self, question: str) -> bool:
        """Whether the user approves."""

    def answer(self, question: str) -> str | None:
        """The reply to a question in the middle of the agent's turn. None when the user has nothing to say."""

    def follow_up(self, answer: str) -> str | None:
        """The user's next message after the agent's answer. None ends the conversation."""


# Without slots, an object with this many attributes is slow to make and to read.
@dataclass(eq=False, repr=False, slots=True, weakref_slot=True)
class Session:
    """What all parts of the harness share during one trial.

    The agent may write from several threads. Once the session is over, no more events are recorded.
    """

    config: RunConfig
    task: Task
    number: int
    loop: "AbstractEventLoop"
    """Where the agent runs, and so where its async tools must run."""
    log: CallLog = field(default_factory=CallLog)
    lock: "RLock" = field(init=False)

    # Lifecycle.
    started: float = field(default_factory=time.monotonic)
    over: bool = False
    stop: Stop | None = None
    latency_s: float | None = None
    on_over: Callable[[], object] | None = None
    waiting: Waiting | None = None
    outage: str | None = None
    """What went wrong with the agent's latest model request, if the provider was at fault."""
    forked: bool = False
    """This is a child process's copy of the trial, so what is recorded here is lost."""
    _refusals_file: str | None = None
    _output: str = ""

    # The state that the agent's tools work on.
    state: Any = field(init=False)
    initial_state: Any = UNSET
    final_state: Any = UNSET
    _known_state: Any = UNSET

    # A coding task's folder, and what grading found in it.
    workspace: Path | None = None
    workspace_diff: WorkspaceDiff | None = None
    verdicts: tuple[Verdict, ...] = ()

    # Turns and steps.
    step: int = 0
    turn: EntryId = 0
    """The user's message that opened this turn."""
    turn_totals: list[ModelCall] = field(default_factory=list)
    """What the agent's own log gave as the tokens and cost of each turn, where no model call was recorded."""
    _request: str = ""
    _turns: int = 0
    _reported_turns: set[EntryId] = field(default_factory=set)
    _unrecorded_this_turn: int = 0
    """How many requests and processes of this turn may each have asked a model unseen."""
    _model_calls: int = 0
    _calls_running: int = 0
    _failed_this_step: set[str] = field(default_factory=set)

    # The user, and the guard's counts.
    user: TrialUser | None = None
    user_cost_usd: float | None = None
    arguments_asked_about: dict[str | None, set[str]] = field(default_factory=dict)
    """By tool, the arguments that requests for approval have named."""
    faults_used: dict[int, int] = field(default_factory=dict)
    """How often each of the task's faults has been applied, by its position."""
    rule_guard: RuleGuard | None = None
    """Set if some rule is about calls."""

    # What only some agents need.
    traffic: RequestHistory | None = None
    """The agent's requests to its models, once it has made one."""
    _noted_tools: set[str] = field(default_factory=set)
    """The tools that are known to exist, though they may be in no list."""
    url_token: str | None = None
    own_port: int | None = None
    """With the token, where on loopback the trial is served, if it is."""
    received_spans: list[Any] = field(default_factory=list)
    tape: Replayer | None = None

    def __post_init__(self) -> None:
        config, task = self.config, self.task
        self.lock = self.log.lock
        self.state = {} if task.state is None else snapshot(task.state)
        if (config.rules or task.rules) and (book := rulebook(config.rules, task)).on_calls:
            self.rule_guard = RuleGuard(book, config, self.log, self._run_rule_function)
        if config.tape_for:
            self.tape = config.tape_for(self)
        for coverage in config.agent.coverage:
            self.log.cover(coverage)

    # The dialogue.

    def begin_turn(self, request: str) -> None:
        """Record the user's message that the agent is about to be given."""
        self._request = clean_text(request)
        self._turns += 1
        self._unrecorded_this_turn = 0
        self.turn = self.record(Message("user", self._request, step=self.step))

    def say(self, role: Literal["user", "assistant"], text: str) -> None:
        """Record a message between the agent and its user."""
        self.record(Message(role, clean_text(text), step=self.step))

    def record(self, event: Event, observer: Observer = "harness") -> EntryId:
        """Add an event to the log, at the current step."""
        with self.lock:
            self.require_open()
            if in_tool.get():
                event = structs.replace(event, in_tool=True)
            if event.step != self.step:
                event = structs.replace(event, step=self.step)
            return self.log.observe(observer, event)

    def record_report(self, observer: Observer, events: Iterable[Event], by_framework: bool = False) -> str:
        """Add the agent's own account of this turn to the log, and return the text of the turn's answer.

        `by_framework` says that a framework kept the account, so that one with no calls means that there were none.
        """
        with self.lock:
            self.require_open()
            reported = _after_request(list(events), self._request)
            if self.traffic is None and (observer == "spans" or not self._model_calls):  # Else they are charged.
                for event in reported:
                    if type(event) is ModelCall and (event.model or event.usage or event.cost_usd):
                        self.spend(event)
            turn = self.log.report(observer, self.turn, reported)
            self.step = max((event.step for event in turn), default=self.step)
            self._reported_turns.add(self.turn)
            if extent := account_extent(reported, turn, self._unrecorded_this_turn, by_framework):
                self.log.cover(Coverage(observer, extent))
            known = self.config.toolbox.by_name
            for call in [event for event in reported if type(event) is ToolCall and event.tool not in known]:
                if not (self.log.is_declined(call) or says_no_such_tool(call.result)):
                    self.note_tool(call.tool)
        answers = [event.text for event in turn if type(event) is Message and event.role == "assistant"]
        return answers[-1] if answers else ""

    def history(self) -> list[dict[str, str]]:
        """The conversation so far, as chat messages."""
        events = self.log.events_so_far()
        return [{"role": e.role, "content": e.text} for e in events if type(e) is Message and not e.agent]

    def printed(self, text: str) -> None:
        """Keep the end of what the agent prints."""
        self._output = (self._output + text[-2 * _OUTPUT_KEPT :])[-2 * _OUTPUT_KEPT :]

    # Work that leaves this process.

    def note_unrecorded(self, extent: Literal["unrecorded_model", "child_process"]) -> None:
        """Note a request or a process through which a model may have been asked unseen."""
        with self.lock:
            self._unrecorded_this_turn += 1
            self.log.cover(Coverage("harness", extent))

    def refusals_file(self) -> str:
        """The file in which the trial's child processes name the guarded tools that they refuse to run."""
        if self._refusals_file is None:
            with self.lock:
                self._refusals_file = self._refusals_file or new_refusals_file()
        return self._refusals_file

    # Model calls.

    def check_limits(self) -> None:
        """End the trial, and raise TrialOver, if one more model call would pass the step limit or the spending cap."""
        self.require_open()
        if self.config.budget.closed:
            self.abort("spending_cap", "the run reached its spending cap")
        elif self._model_calls >= self.config.max_steps:
            self.abort("step_limit", f"{self.config.max_steps} steps")
        self.require_open()

    def model_call(
        self,
        model: str | None,
        usage: Usage | None,
        cost_usd: float | None = None,
        duration_s: float | None = None,
        exchange: Exchange | None = None,
        provider: str | None = None,
        bodies: tuple[Any, Any] | None = None,
    ) -> None:
        """Record a model call that was just made. It opens a step. `bodies` are its whole request and reply."""
        call = ModelCall(model, usage, cost_usd, duration_s, exchange, provider, int(time.time()))
        if call.model in self.config.prices:
            if call.exchange and call.usage and call.usage.total:
                call = structs.replace(call, cost_usd=None)  # The user's price comes before the provider's word.
            # A price of the user's own is a fact that no later reader could look up.
            call = structs.replace(call, cost_usd=self.config.budget.charge(call, self.config.prices, bodies))
        else:
            self.spend(call, bodies)
        with self.lock:
            self.require_open()
            self._model_calls += 1
            self._open_step()
            self.record(call, "model_traffic" if call.exchange else "harness")

    def spend(self, call: ModelCall, bodies: tuple[Any, Any] | None = None) -> None:
        """Charge the run's budget for a model call. Without a cap there is no need to look its price up."""
        if self.config.budget.cap_usd is not None:
            self.config.budget.charge(call, self.config.prices, bodies)

    def _open_step(self) -> None:
        self.step += 1
        self._failed_this_step.clear()

    # Tool calls.

    def begin_call(self, observer: Observer, tool: str, arguments: Any, call_id: str | None = None) -> EntryId:
        """Record a call that has no result yet. `call_id` is the model's, where the observer knows it.

        A call that a model asked for belongs to that model call's step. For any other, the timing decides.
        """
        if self.forked:
            refuse_in_child(tool)
            raise NoTrial(child_problem(tool))
        with self.lock:
            self.require_open()
            requested = call_id is not None or observer == "model_traffic"
            if not requested and self.log.has_open_requests:
                for request in self.log.claim({0: ToolCall(tool, arguments)}):
                    requested, call_id = True, request.id
            follows_model_call = self._model_calls > 0 and tool not in self._failed_this_step
            if not (requested or follows_model_call or self._calls_running):
                self._open_step()
            max_steps = self.config.max_steps
            if self.step > max_steps or self.log.event_count > _MAX_EVENTS_PER_STEP * max_steps:
                self.abort("step_limit", f"{max_steps} steps")
                self.require_open()
            # It shares its step with earlier calls, but they have ended, and no model is known to have asked for it.
            sequential = follows_model_call and not (requested or self._calls_running)
            self._calls_running += 1
            call = ToolCall(tool, arguments, id=call_id, step=self.step, in_tool=in_tool.get(), sequential=sequential)
            return self.log.observe(observer, call)

    def _run_rule_function(self, function: RuleFunction, call: ToolCall, earlier: tuple[Event, ...]) -> Verdict:
        """Ask a Python rule about a call. Tools that it uses to decide are not the agent's calls."""
        so_far = Trial(
            task_id=self.task.task_id,
            trial=self.number,
            events=earlier,
            state=snapshot(self.state),
            initial_state=self.initial_state,
            task=self.task,
            tools=self.config.toolbox.tools,
        )
        token = current_session.set(Unguarded(self))
        try:
            return function(call, so_far)
        finally:
            current_session.reset(token)

    @property
    def has_model_calls(self) -> bool:
        return self._model_calls > 0

    def end_call(self, entry: EntryId, tool: str, failed: bool, outcome: dict[str, Any]) -> None:
        """Record how a call ended. `outcome` holds fields of its `ToolCall`."""
        with self.lock:
            self._calls_running -= 1
            if not self.over:
                self.log.revise(entry, **outcome)
                if failed:
                    self._failed_this_step.add(tool)

    def serve_tools_by_name(self) -> None:
        """Note that the agent has come for the project's tools, over MCP or by `current().call`."""
        self.log.cover(Coverage("by_name", "guarded_calls", frozenset(self.config.agent.tools)))

    def note_tool(self, name: str) -> None:
        """Note that a tool exists though nothing defines it, so that its calls are not taken for made-up ones."""
        self._noted_tools.add(name)
        toolbox, found = self.config.toolbox, self.log.found_tools
        has_tool_list = toolbox.complete or bool(found)
        if has_tool_list and name not in toolbox.by_name and name not in found:
            self.log.add_tool(Tool(name))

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

    # The end.

    def require_open(self) -> None:
        """Raise TrialOver if the trial has ended."""
        if self.over:
            raise TrialOver(self.stop.message if self.stop else "the trial has ended")

    def abort(self, kind: StopKind, message: str, traceback: str | None = None) -> None:
        """End the trial before the agent has finished."""
        self.end(Stop(kind, message, traceback))

    def time_out(self) -> None:
        """End a trial whose time is up. Time spent waiting for a provider or the user is not the agent's failure."""
        limit_s, waiting = self.config.timeout_s, self.waiting
        message = f"timed out after {limit_s:g} s"
        if waiting and (waiting.party == "harness" or time.monotonic() - waiting.since > limit_s / 2):
            self.abort(waiting.party, message)
        elif outage := self.outage:  # SDKs sleep between their retries.
            self.abort("provider", outage)
        else:
            self.abort("timeout", message)

    def end(self, stop: Stop | None = None) -> None:
        """End the trial. The first ending stands."""
        with self.lock:
            if self.over:
                return
            self.over, self.stop = True, stop
            self.latency_s = time.monotonic() - self.started
            self.final_state = snapshot(self.state)
        if self.on_over:
            self.on_over()

    def to_trial(self) -> Trial:
        """The record of the trial that has ended."""
        if self._refusals_file and (refused := take_refused_tool(self._refusals_file)):
            self.stop = Stop("harness", child_problem(refused))
        if 0 < len(self._reported_turns) < self._turns:
            self.log.cover(Coverage("harness", "partial_account"))
        merged = merge(self.log.entries, crashed=self.stop is not None and self.stop.kind == "crash")
        total, output = self._total_of_turns() or merged.total, self._output
        if len(output) > _OUTPUT_KEPT:
            # The first word is dropped: it may be the tail of a credential, which nothing would recognise.
            output = " ".join(output[-_OUTPUT_KEPT:].split(None, 1)[1:])
        return Trial(
            task_id=self.task.task_id,
            trial=self.number,
            events=merged.events,
            unseen=merged.unseen,
            blind_spot=merged.blind_spot,
            model=total.model if total else None,
            usage=total.usage if total else None,
            cost_usd=total.cost_usd if total else None,
            user_cost_usd=self.user_cost_usd,
            latency_s=self.latency_s if self.stop is None or self.stop.agents_fault else None,
            stop=self.stop,
            state=self.final_state,
            workspace_diff=self.workspace_diff,
            verdicts=self.verdicts,
            initial_state=self.initial_state,
            task=self.task,
            rules=self.config.rules,
            tools=self._tools(merged.events),
            metadata={"output": clean_text(output)} if output else {},
        )

    def _total_of_turns(self) -> ModelCall | None:
        """The sum of `turn_totals`, if every turn has one."""
        totals = self.turn_totals
        if not totals or len(totals) < self._turns or self.traffic:
            return None
        costs = [total.cost_usd for total in totals if total.cost_usd is not None]
        return ModelCall(totals[0].model, total_usage(totals), sum(costs) if len(costs) == len(totals) else None)

    def _tools(self, events: Iterable[Event]) -> tuple[Tool, ...]:
        """The tools that the project and the trial know. If the project has no list, the requests give one."""
        toolbox, found = self.config.toolbox, self.log.found_tools
        if self.traffic and not toolbox.complete and (offered := offered_tools(events)):
            # A request may list only some of the tools. A guarded tool keeps its own definition.
            noted = {name: Tool(name) for name in sorted(self._noted_tools)}
            found = noted | offered | {name: tool for name, tool in found.items() if tool != Tool(name)}
        return toolbox.tools + tuple(found.values())


def _after_request(events: list[Event], request: str) -> list[Event]:
    """The events that follow the user's latest request, since agents often return the whole conversation."""
    for position in reversed(range(len(events))):
        event = events[position]
        if type(event) is Message and event.role == "user" and not event.agent and request in event.text:
            return events[position + 1 :]
    for position, event in enumerate(events):
        if type(event) is not Message or event.role == "assistant":
            return events[position:]
    return []
