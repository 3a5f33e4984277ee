"""Runs many trials at once, keeps each to its time, and hands them over as they finish."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from queue import Empty, SimpleQueue

from fourfold.harness.active_trials import leave_running
from fourfold.harness.config import RunConfig
from fourfold.harness.loop import AgentLoop
from fourfold.harness.patches import guarding
from fourfold.harness.session import Session
from fourfold.harness.trial import TrialRunner
from fourfold.model.task import Task
from fourfold.model.trial import Trial

Job = tuple[Task, int]
"""A task and the number of its trial."""

_TICK_S = 0.05
_GRACE_S = 2.0
"""How long a trial that has timed out may go on blocking the loop before the others are moved to a new one."""
_WIND_UP_S = 5.0


def run_trials(
    config: RunConfig,
    jobs: Iterable[Job],
    on_trial: Callable[[Trial], None],
    should_stop: Callable[[], bool] = lambda: False,
    on_tick: Callable[[], None] = lambda: None,
) -> None:
    """The callbacks run in the calling thread. Once `should_stop` says so, trials in progress finish and none starts.

    On an exception, Ctrl-C among them, trials in progress are dropped after their tear-down.
    """
    engine = _Engine(config, jobs, on_trial, should_stop, on_tick)
    with guarding(engine.in_progress, replaying=config.tape_for is not None):
        try:
            engine.run()
        finally:
            try:
                engine.drop_the_rest()
            finally:
                config.services.close()


def _start_all(plays: list[TrialRunner]) -> None:
    for play in plays:
        play.start()


class _Engine:
    def __init__(
        self,
        config: RunConfig,
        jobs: Iterable[Job],
        on_trial: Callable[[Trial], None],
        should_stop: Callable[[], bool],
        on_tick: Callable[[], None],
    ) -> None:
        self._config, self._jobs = config, iter(jobs)
        self._on_trial, self._should_stop, self._on_tick = on_trial, should_stop, on_tick
        self._agents = AgentLoop.shared()
        self._plays: set[TrialRunner] = set()
        self._finished: SimpleQueue[TrialRunner] = SimpleQueue()
        self._again: deque[Job] = deque()
        self._displaced: set[TrialRunner] = set()
        self._ticked = time.monotonic()
        self._loop_answered = True
        self._overdue_since: float | None = None

    def in_progress(self) -> list[Session]:
        return [play.session for play in list(self._plays) if not play.session.over]

    def run(self) -> None:
        while self._start_more():
            try:
                self._collect(self._finished.get(timeout=_TICK_S))
                for _ in range(self._finished.qsize()):
                    self._collect(self._finished.get())
            except Empty:
                pass
            if time.monotonic() - self._ticked >= _TICK_S:
                self._watch()
                self._on_tick()

    def _start_more(self) -> bool:
        """Returns whether any trial is in progress."""
        new: list[TrialRunner] = []
        while len(self._plays) < self._config.concurrency and not self._should_stop():
            job = self._again.popleft() if self._again else next(self._jobs, None)
            if job is None:
                break
            new.append(TrialRunner(Session(self._config, *job), self._agents.loop, self._finished.put))
            self._plays.add(new[-1])
        if new:
            self._agents.loop.call_soon_threadsafe(_start_all, new)
        return bool(self._plays)

    def _collect(self, play: TrialRunner) -> None:
        self._plays.remove(play)
        if not play.agent_returned:
            leave_running(play.session)
        if play.interrupted:
            raise KeyboardInterrupt
        if play in self._displaced:
            self._displaced.remove(play)
            self._again.append((play.session.task, play.session.number))
        else:
            self._on_trial(play.session.to_trial())

    def _watch(self) -> None:
        now = time.monotonic()
        elapsed, self._ticked = now - self._ticked, now
        stalled = not self._loop_answered
        holder = self._agents.holder() if stalled else None
        if not stalled:
            self._loop_answered, self._overdue_since = False, None
            self._agents.loop.call_soon_threadsafe(setattr, self, "_loop_answered", True)
        for play in list(self._plays):
            if holder is not None and holder is not play.session:
                play.deadline += elapsed  # Another trial is blocking the loop, which is not this one's time.
            elif now >= play.deadline and play.tearing_down:
                play.teardown_failed("it timed out")
                leave_running(play.session)
                play.report()
            elif now >= play.deadline:
                play.session.time_out()
        if stalled and (holder.over if holder else all(play.session.over for play in self._plays)):
            self._overdue_since = self._overdue_since or now
            if now - self._overdue_since > _GRACE_S:
                self._move_to_new_loop()

    def _move_to_new_loop(self) -> None:
        """A trial that is over still blocks the loop. The others that were on it start again, at no cost to them."""
        self._agents.abandoned = True
        self._agents = AgentLoop.shared()
        self._loop_answered, self._overdue_since = True, None
        for play in list(self._plays):
            play.loop = self._agents.loop
            if play.tearing_down:
                play.teardown_failed("another trial blocked it")
                play.report()
            elif play.session.over:
                play.loop.call_soon_threadsafe(play.wind_up)
            else:
                self._displaced.add(play)
                play.session.abort("harness", "another trial blocked the event loop")

    def drop_the_rest(self) -> None:
        for play in self._plays:
            if not play.session.over:
                leave_running(play.session)
                play.session.abort("harness", "the run was stopped")
        patience = time.monotonic() + _WIND_UP_S
        while self._plays and self._config.teardown and time.monotonic() < patience:
            try:
                self._plays.discard(self._finished.get(timeout=_TICK_S))
            except Empty:
                continue
        if self._plays and not self._loop_answered and self._agents.holder():
            self._agents.abandoned = True
