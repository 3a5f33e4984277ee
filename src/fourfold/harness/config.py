"""What all the trials of a run share: the agent, its tools, the limits and the money."""

import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from msgspec import Struct, field

from fourfold.llm.client import Client
from fourfold.model.prices import Price
from fourfold.model.tools import Toolbox

if TYPE_CHECKING:
    from fourfold.harness.replay.tape import Tape
    from fourfold.harness.session import Session
    from fourfold.harness.tools.decorator import LiveTool


class Agent(Struct, frozen=True):
    reply: Callable[[str], Any]
    """Sync or async. It is given what the user said, and returns the answer or a list of messages."""
    name: str
    tools: Mapping[str, "LiveTool"] = {}
    """All that can be called by name or over MCP, whether or not the agent ever does."""
    reached: frozenset[str] = frozenset()
    """Those of the tools that it is known to hold with their guard."""
    model: str | None = None
    prompt: str | None = None
    in_process: bool = True
    framework: bool = False
    """It is a framework's own object, so whatever calls its tools is that framework."""

    @property
    def guarded(self) -> bool:
        """Whether its tool calls are known to pass through the guard, so that seeing none means that it made none."""
        return bool(self.reached or self.model)


class Budget:
    """What the run has spent on the agent's model and the simulated user's."""

    def __init__(self, cap_usd: float | None = None, spent_usd: float = 0) -> None:
        self.cap_usd, self.spent_usd = cap_usd, spent_usd
        self.unpriced: str | None = None
        """A model that was used and has no price, which makes a cap impossible to keep."""
        self._lock = threading.Lock()

    def spend(self, cost_usd: float | None, model: str | None) -> None:
        with self._lock:
            self.spent_usd += cost_usd or 0
            if cost_usd is None:
                self.unpriced = model or "an unnamed model"

    @property
    def closed(self) -> bool:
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
        with self._lock:
            if start not in self._running:
                self._running[start] = start()
            return self._running[start]  # type: ignore[no-any-return]

    def close(self) -> None:
        with self._lock:
            while self._running:
                self._running.popitem()[1].close()


class RunConfig(Struct, frozen=True, kw_only=True):
    agent: Agent
    toolbox: Toolbox
    concurrency: int
    timeout_s: float
    max_steps: int
    prices: Mapping[str, Price] = {}
    budget: Budget = field(default_factory=Budget)
    setup: Callable[..., Any] | None = None
    teardown: Callable[..., Any] | None = None
    user_model: Client | None = None
    show_output: bool = False
    upstreams: Mapping[str, str] = {}
    """For each base-URL variable, where the gateway sends what comes in under it."""
    tape_for: "Callable[[Session], Tape] | None" = None
    """In a replay, what gives each trial its recording."""
    services: Services = field(default_factory=Services)
