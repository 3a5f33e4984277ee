"""What all the trials of a run share: the agent, its tools, the limits and the money."""

import threading
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Literal, Protocol, TypeVar

from msgspec import Struct, field, structs

from fourfold.harness.coverage import Coverage
from fourfold.llm.client import Client
from fourfold.model.events import ApiName, ModelCall, Usage
from fourfold.model.prices import Price, charge_for, cost_of
from fourfold.model.rules import NamedRules, RuleFunction
from fourfold.model.task import Check
from fourfold.model.text import as_text
from fourfold.model.tools import Tool, Toolbox
from fourfold.scoring.settings import ScoringSettings

_CHARACTERS_A_TOKEN = 3
_SMALL_CALL = Usage(1000, 100)


class LiveTool(Struct, frozen=True):
    """A tool that can be run. `function` is the tool itself, with no guard."""

    definition: Tool
    function: Callable[..., Any]
    defaults: Mapping[str, Any] = {}
    decorated: bool = False
    """It is marked with `@fourfold.tool`, so a direct call reaches the guard too."""


class AgentAdapter(Protocol):
    """Drives one kind of agent through one trial. Whatever must last between the user's turns is kept on it."""

    @property
    def reply(self) -> Callable[[str], Any]:
        """A function, sync or async, from what the user said to the answer or a list of messages."""


class Agent(Struct, frozen=True, dict=True):
    """The agent under test: how to start it for a trial, and what it declares to the harness."""

    start: Callable[[Any], AgentAdapter]
    """Makes the adapter for a trial, given the trial's `Session`."""
    name: str
    tools: Mapping[str, LiveTool] = {}
    """All that can be called by name or over MCP, whether or not the agent ever does."""
    reached: frozenset[str] = frozenset()
    """Those of the tools that it is known to hold with their guard."""
    model: str | None = None
    prompt: str | None = None
    in_process: bool = True
    command: tuple[str, ...] = ()
    """The words of its command, if it is a program."""
    calls_through: Literal["decorator", "by_name"] = "decorator"
    """How its calls of the `reached` tools come to the guard."""
    is_framework_object: bool = False
    """A framework runs its tools when a model's reply asks for them, so a call can be stopped in that reply."""

    @property
    def guarded(self) -> bool:
        """Whether its tool calls are known to pass through the guard, so that seeing none means that it made none."""
        return bool(self.reached or self.model)

    @cached_property
    def coverage(self) -> list[Coverage]:
        """What is known before any trial about which of its calls can be seen."""
        known = [Coverage(self.calls_through, "guarded_calls", self.reached)] if self.guarded else []
        decorated = frozenset(name for name, live in self.tools.items() if live.decorated)
        if self.model:
            known.append(Coverage("harness", "requested_calls"))
        elif not self.in_process:
            known.append(Coverage("harness", "outside_agent"))
        elif decorated - self.reached:
            known.append(Coverage("decorator", "listed_tools", decorated))
        return known


class RecordedReply(Struct, frozen=True):
    """What a provider answered in the trial that is being replayed."""

    status: int
    body: Any


class Replayer(Protocol):
    """Gives a trial what was recorded, in place of its models and tools. A request that was not recorded ends it."""

    def reply_to(self, api: ApiName, request: dict[str, Any]) -> RecordedReply | None:
        """The recorded reply to a model request. None once the replay has gone live."""

    def result_of(self, tool: str, arguments: Any) -> Any:
        """Return or raise what the recorded call did. UNSET once the replay has gone live."""

    def check_network_access(self, host: str, port: int | None) -> None:
        """End the trial if it may not use the network for something that is no recorded model call."""


class Budget:
    """What the run has spent on the agent's model and the simulated user's."""

    def __init__(self, cap_usd: float | None = None, spent_usd: float = 0) -> None:
        self.cap_usd, self.spent_usd = cap_usd, spent_usd
        self.unpriced: str | None = None
        """A model that was used and has no price, which makes a cap impossible to keep."""
        self._dearest_usd: dict[str | None, float] = {}
        self._lock = threading.Lock()

    def charge(
        self, call: ModelCall, prices: Mapping[str, Price], bodies: tuple[Any, Any] | None = None
    ) -> float | None:
        """Add a model call's cost, and return it. `bodies` are its request and reply, where they were seen.

        A call without token counts, such as a stream that broke off, has no known cost and is still not free. It is
        charged what the size of its bodies suggests, and at least as much as the model's dearest call so far.
        """
        cost_usd = charge_for(call, prices)
        is_counted = call.usage is not None and call.usage.has_both_counts and call.usage.total > 0
        if is_counted or (cost_usd is not None and call.cost_usd is not None):
            if cost_usd:
                self._dearest_usd[call.model] = max(cost_usd, self._dearest_usd.get(call.model, 0))
            self.spend(cost_usd, call.model)
            return cost_usd
        likely = _SMALL_CALL
        if bodies:
            sent, received = (len(as_text(body)) // _CHARACTERS_A_TOKEN for body in bodies)
            likely = Usage(sent, received)
        by_size = cost_of(structs.replace(call, usage=likely), prices)
        dearest = self._dearest_usd.get(call.model)
        self.spend(dearest if by_size is None else max(by_size, dearest or 0), call.model)
        return None

    def spend(self, cost_usd: float | None, model: str | None) -> None:
        """Add a model call's cost. None is a cost that is not known."""
        with self._lock:
            self.spent_usd += cost_usd or 0
            if cost_usd is None:
                self.unpriced = model or "an unnamed model"

    @property
    def closed(self) -> bool:
        """Whether the cap has been reached, or can no longer be kept."""
        return self.cap_usd is not None and (round(self.spent_usd, 12) >= self.cap_usd or self.unpriced is not None)


class _Service(Protocol):
    def close(self) -> None: ...


S = TypeVar("S", bound=_Service)


class Services:
    """Servers and processes that trials share. Each starts when it is first needed, and ends with the run."""

    def __init__(self) -> None:
        self._running: dict[Callable[[], Any], Any] = {}
        self._lock = threading.Lock()

    def get(self, start: Callable[[], S]) -> S:
        """The service that `start` makes, started now if it is not running."""
        with self._lock:
            if start not in self._running:
                self._running[start] = start()
            return self._running[start]  # type: ignore[no-any-return]

    def close(self) -> None:
        with self._lock:
            while self._running:
                self._running.popitem()[1].close()


class WorkspacePlan(Struct, frozen=True):
    """What a coding task's trials copy, protect and run. It is made from the user's own task, never from a record."""

    source: str
    """The folder to copy, as a real and absolute path."""
    source_hash: str
    protected: tuple[str, ...]
    commands: tuple[Check, ...]
    project: str
    """The project's folder, in which commands may keep files that the agent does not get."""


class RunConfig(Struct, frozen=True, kw_only=True):
    """What the engine needs to run trials."""

    agent: Agent
    toolbox: Toolbox
    concurrency: int
    timeout_s: float
    max_steps: int
    prices: Mapping[str, Price] = {}
    rules: NamedRules = {}
    rule_functions: Mapping[str, RuleFunction] = {}
    """By the key of their rule, which may be a task's own."""
    scoring: ScoringSettings = field(default_factory=ScoringSettings)
    """It says which calls worked, as it will when the trial is scored."""
    budget: Budget = field(default_factory=Budget)
    setup: Callable[..., Any] | None = None
    teardown: Callable[..., Any] | None = None
    user_model: Client | None = None
    show_output: bool = False
    upstreams: Mapping[str, str] = {}
    """For each base-URL variable, where the gateway sends what comes in under it."""
    workspaces: Mapping[str, WorkspacePlan] = {}
    """By task id. The harness never reads a task's own `workspace` or `run`, since a replay's tasks are a record's."""
    tape_for: Callable[[Any], Replayer] | None = None
    """In a replay, makes a trial's replayer, given the trial's `Session`."""
    services: Services = field(default_factory=Services)
