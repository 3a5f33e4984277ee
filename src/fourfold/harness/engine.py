"""Runs many trials at once, keeps each to its time, and hands them over as they finish."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from queue import Empty, SimpleQueue
from weakref import WeakSet

from fourfold.harness.active_trials import leave_running, registered_run, sessions_with_threads
from fourfold.harness.config import RunConfig
from fourfold.harness.loop import AgentLoop
from fourfold.harness.patches import patched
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
"""How long a run that is stopped waits for tear-down hooks."""
_CANCEL_S = 0.2
"""How long the end of a run waits for code that was told to stop."""


def run_trials(
    config: RunConfig,
    jobs: Iterable[Job],
    on_trial: Callable[[Trial], None],
    should_stop: Callable[[], bool] = lambda: False,
    on_tick: Callable[[], None] = lambda: None,
) -> None:
    """Run the jobs, and give each finished trial to `on_trial`.

    The callbacks run in the calling thread. Once `should_stop` says so, trials in progress finish and none starts.
    On an exception, Ctrl-C among them, trials in progress are dropped after their tear-down.
    """
    engine = _Engine(config, jobs, on_trial, should_stop, on_tick)
    replaying = config.tape_for is not None
    with patched(replaying, engine.has_leftover_code), registered_run(engine.in_progress):
        try:
            engine.run()
        finally:
            try:
                engine.drop_the_rest()
            finally:
                config.services.close()
        engine.wait_for_leftover_code()


def _start_all(runners: list[TrialRunner]) -> None:
    for runner in runners:
        runner.start()


class _Engine:
    """The state of one run: which trials are in progress, and whether the agents' loop is answering."""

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
        self._abandoned_loops: list[AgentLoop] = []
        self._stopped: WeakSet[Session] = WeakSet()
        """Trials that ended before their code did."""
        self._runners: set[TrialRunner] = set()
        self._finished: SimpleQueue[TrialRunner] = SimpleQueue()
        self._to_restart: deque[Job] = deque()
        self._displaced: set[TrialRunner] = set()
        self._ticked = time.monotonic()
        self._loop_answered = True
        self._overdue_since: float | None = None

    def in_progress(self) -> list[Session]:
        return [runner.session for runner in list(self._runners) if not runner.session.over]

    def has_leftover_code(self) -> bool:
        """Whether a trial that was stopped still has a task, a thread or a pool's job going."""
        if not self._stopped:
            return False
        # Threads are looked at twice, since a task may start one and end while the tasks are being listed.
        busy = sessions_with_threads()
        for loop in (self._agents, *self._abandoned_loops):
            busy |= loop.sessions_with_tasks()
        busy |= sessions_with_threads()
        return any(session in self._stopped for session in busy)

    def wait_for_leftover_code(self) -> None:
        """Give cancelled code a moment to end, so that the run can usually undo all its patches before it returns."""
        deadline = time.monotonic() + _CANCEL_S
        while self.has_leftover_code() and time.monotonic() < deadline:
            time.sleep(0.002)

    def _leave_running(self, session: Session) -> None:
        self._stopped.add(session)
        leave_running(session)

    def run(self) -> None:
        """Start and collect trials until none is left."""
        while self._start_more():
            try:
                self._collect(self._finished.get(timeout=_TICK_S))
                for _ in range(self._finished.qsize()):
                    self._collect(self._finished.get())
            except Empty:
                pass
            if time.monotonic() - self._ticked >= _TICK_S:
                self._check_deadlines()
                self._on_tick()

    def _start_more(self) -> bool:
        """Start trials up to the concurrency. Returns whether any is in progress."""
        new: list[TrialRunner] = []
        while len(self._runners) < self._config.concurrency and not self._should_stop():
            job = self._to_restart.popleft() if self._to_restart else next(self._jobs, None)
            if job is None:
                break
            task, number = job
            new.append(TrialRunner(Session(self._config, task, number, self._agents.loop), self._finished.put))
            self._runners.add(new[-1])
        if new:
            self._agents.loop.call_soon_threadsafe(_start_all, new)
        return bool(self._runners)

    def _collect(self, runner: TrialRunner) -> None:
        """Hand over a trial that has finished, or queue it again if another trial's blocking cut it short."""
        self._runners.remove(runner)
        if not runner.agent_returned:
            self._leave_running(runner.session)
        if runner.interrupted:
            raise KeyboardInterrupt
        if runner in self._displaced:
            self._displaced.remove(runner)
            self._to_restart.append((runner.session.task, runner.session.number))
        else:
            self._on_trial(runner.session.to_trial())

    def _check_deadlines(self) -> None:
        """End the trials whose time is up, and leave a loop that one of them goes on blocking."""
        now = time.monotonic()
        elapsed, self._ticked = now - self._ticked, now
        stalled = not self._loop_answered
        blocker = self._agents.running_session() if stalled else None
        if not stalled:
            self._loop_answered, self._overdue_since = False, None
            self._agents.loop.call_soon_threadsafe(setattr, self, "_loop_answered", True)
        for runner in list(self._runners):
            if blocker is not None and blocker is not runner.session:
                runner.deadline += elapsed  # Another trial is blocking the loop, which is not this one's time.
            elif now >= runner.deadline and runner.tearing_down:
                runner.teardown_failed("it timed out")
                self._leave_running(runner.session)
                runner.report()
            elif now >= runner.deadline:
                runner.session.time_out()
        if stalled and self._blocker_is_over(blocker):
            self._overdue_since = self._overdue_since or now
            if now - self._overdue_since > _GRACE_S:
                self._move_to_new_loop()

    def _blocker_is_over(self, blocker: Session | None) -> bool:
        """Whether the trial that blocks the loop has ended. If it is not known which that is, all must have."""
        if blocker:
            return blocker.over
        return all(runner.session.over for runner in self._runners)

    def _move_to_new_loop(self) -> None:
        """Abandon a loop that an ended trial still blocks. The others on it start again, at no cost to them."""
        self._agents.abandoned = True
        self._abandoned_loops.append(self._agents)
        self._agents = AgentLoop.shared()
        self._loop_answered, self._overdue_since = True, None
        for runner in list(self._runners):
            runner.loop = self._agents.loop
            if runner.tearing_down:
                runner.teardown_failed("another trial blocked it")
                runner.report()
            elif runner.session.over:
                runner.loop.call_soon_threadsafe(runner.wind_up)
            else:
                self._displaced.add(runner)
                runner.session.abort("harness", "another trial blocked the event loop")

    def drop_the_rest(self) -> None:
        """End the trials that are still in progress, and wait a little for their tear-down."""
        for runner in self._runners:
            runner.drop()
            if not runner.session.over:
                self._leave_running(runner.session)
                runner.session.abort("harness", "the run was stopped")
        deadline = time.monotonic() + _WIND_UP_S
        while self._runners and (self._config.teardown or self._config.workspaces) and time.monotonic() < deadline:
            try:
                self._runners.discard(self._finished.get(timeout=_TICK_S))
            except Empty:
                continue
        if self._runners and not self._loop_answered and self._agents.running_session():
            self._agents.abandoned = True
