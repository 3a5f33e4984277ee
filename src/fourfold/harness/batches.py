"""Hands trials to other processes in batches. A process that dies loses no trial, and none is handed over twice."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice
from math import ceil
from queue import Empty, SimpleQueue
from typing import Any, Protocol

from msgspec import Struct

from fourfold.harness.config import RunConfig
from fourfold.harness.engine import Job
from fourfold.model.task import Task
from fourfold.model.trial import NOTHING_SEEN, Stop, Trial

_TICK_S = 0.05
_BATCH_S = 0.25
"""Quick trials are sent in batches of about this long, so that sending them costs little."""
_LARGEST_BATCH = 2000
_DEATHS_TO_BLAME = 2
"""A trial that is alone in a process which dies this often is the cause."""
_START_UP_S = 120
_COPYING_S = 600
"""How long the largest workspace may take to copy, compare and remove."""


class BatchResult(Struct, frozen=True):
    """What a batch gave."""

    trials: list[Trial]
    seconds: float
    spent_usd: float
    unpriced: str | None
    secrets: frozenset[str] = frozenset()
    """The values of a local worker's secret variables, some of which its trials may have set."""
    keys: tuple[str, ...] = ()
    """Those of them that are certainly credentials."""


class WorkerPool(Protocol):
    """Somewhere that runs batches, each through `engine.run_trials`."""

    def size(self) -> int:
        """How many batches can run at once."""

    def submit(self, jobs: list[Job], cap_usd: float | None) -> Any:
        """A future of `BatchResult`."""

    def collect(self, future: Any) -> BatchResult | None:
        """What a future that is done, or overdue, gave. None if its process died or had to be ended."""


class _Batch(Struct, frozen=True):
    jobs: list[Job]
    deaths: int
    deadline: float


def run_batches(
    pool: WorkerPool,
    config: RunConfig,
    jobs: Iterable[Job],
    on_trial: Callable[[Trial], None],
    should_stop: Callable[[], bool],
    on_tick: Callable[[], None],
) -> None:
    """Run trials as `engine.run_trials` does, with `config.concurrency` trials at once in each process."""
    waiting, budget, size = iter(jobs), config.budget, config.concurrency
    suspects: deque[tuple[Job, int]] = deque()
    running: dict[Any, _Batch] = {}
    done: SimpleQueue[Any] = SimpleQueue()
    while True:
        while len(running) < pool.size() and not should_stop():
            job, deaths = suspects.popleft() if suspects else (None, 0)
            batch = [job] if job else list(islice(waiting, size))
            if not batch:
                break
            future = pool.submit(batch, None if budget.cap_usd is None else budget.cap_usd - budget.spent_usd)
            # Set-up, the agent and tear-down each have the trial's time. Past that, the process itself is stuck.
            patience = 3 * config.timeout_s * ceil(len(batch) / config.concurrency) + _START_UP_S
            plans = (config.workspaces[task.task_id] for task, _ in batch if task.task_id in config.workspaces)
            patience += sum(_COPYING_S + sum(check.time_limit_s for check in plan.commands) for plan in plans)
            running[future] = _Batch(batch, deaths, time.monotonic() + patience)
            future.add_done_callback(done.put)
        if not running:
            return
        try:
            future = done.get(timeout=_TICK_S)
        except Empty:
            future = next((future for future, sent in running.items() if time.monotonic() > sent.deadline), None)
        if (sent := running.pop(future, None)) is not None:
            if result := pool.collect(future):
                budget.spend(result.spent_usd, None)
                budget.unpriced = budget.unpriced or result.unpriced
                for trial in result.trials:
                    on_trial(trial)
                size = _next_size(config, result)
            elif len(sent.jobs) > 1 or sent.deaths + 1 < _DEATHS_TO_BLAME:
                suspects.extend((job, sent.deaths + (len(sent.jobs) == 1)) for job in sent.jobs)
            else:
                on_trial(_died(config, *sent.jobs[0]))
        on_tick()


def _next_size(config: RunConfig, result: BatchResult) -> int:
    if config.budget.cap_usd is not None:
        return config.concurrency
    fitting = int(len(result.trials) * _BATCH_S / max(result.seconds, 1e-3))
    return max(config.concurrency, min(fitting, 2 * len(result.trials), _LARGEST_BATCH))


def _died(config: RunConfig, task: Task, number: int) -> Trial:
    return Trial(
        task_id=task.task_id,
        trial=number,
        unseen=NOTHING_SEEN,
        stop=Stop("crash", "the agent ended or froze its process"),
        task=task,
        tools=config.toolbox.tools,
    )
