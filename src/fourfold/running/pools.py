"""Where trials run when not in this process: worker processes, or a Dask cluster."""

import os
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import closing, contextmanager
from threading import Event
from typing import Any

import msgspec
from msgspec import structs

from fourfold.harness.batches import BatchResult, WorkerPool
from fourfold.harness.engine import Job
from fourfold.model.errors import InputError
from fourfold.model.language import current_language, tr
from fourfold.model.task import Task
from fourfold.results.scorer import Scorer
from fourfold.running import worker
from fourfold.running.plan import RunPlan

_TEAR_DOWN_S = 6
_CONNECT_S = 10


@contextmanager
def open_pool(plan: RunPlan, options: Mapping[str, Any]) -> Iterator[WorkerPool]:
    """Start the worker processes, or connect to the cluster. `options` are those that the run was given."""
    settings, spec = plan.project.settings, _spec(plan, options)
    if settings.cluster and settings.workers:
        raise InputError(tr("a run goes either to --workers or to a --cluster. Keep one."))
    if settings.cluster:
        pool: _Cluster | _Processes = _Cluster(settings.cluster, spec, plan.one_at_a_time)
    else:
        pool = _Processes(1 if plan.one_at_a_time else settings.workers or 1, spec, plan.scorer)
    with closing(pool):
        yield pool


def check_pool(plan: RunPlan, options: Mapping[str, Any]) -> None:
    """Have a worker load the run's code and run nothing. Raises what loading it raises."""
    with open_pool(plan, options) as pool:
        future, loaded = pool.submit([], None), Event()
        future.add_done_callback(lambda _: loaded.set())
        loaded.wait()
        if pool.collect(future) is None:
            raise InputError(tr("importing the agent ended its process."))


def _spec(plan: RunPlan, options: Mapping[str, Any]) -> bytes:
    settings, config = plan.project.settings, plan.config
    agent = settings.agent or (None if settings.command or settings.url else config.agent.name)
    unnamed = {
        "agent": not settings.agent and agent is not None and ("<" in str(agent) or str(agent).startswith("__main__")),
        "setup": config.setup is not None and settings.setup is None,
        "teardown": config.teardown is not None and settings.teardown is None,
        "tools": bool(options.get("tools")) and not settings.tools,
    }
    for what in (what for what, is_object in unnamed.items() if is_object):
        raise InputError(
            tr('other processes load the {what} by name. Put it in a module, and pass "module:function".', what=what)
        )
    rules = plan.scorer.rules
    importable = [(rule, folders) for rule, folders in rules.loaded_from if folders]
    if len(importable) < len(rules.loaded_from):
        raise InputError(tr('other processes load a rule by name. Put it in a module, and pass "module:function".'))
    user = next((task.user for task in plan.tasks if task.user and task.user.persona), None)
    unfiltered = structs.replace(settings, agent=agent, rules=None, only=(), tags=(), risk=())
    sample = Task("sample", "sample", user=user)
    root, workspaces = str(plan.project.root), dict(config.workspaces)
    return msgspec.json.encode(
        worker.WorkerSpec(
            uuid.uuid4().hex,
            root,
            unfiltered,
            sample,
            config.show_output,
            rules.named,
            importable,
            workspaces,
            dict(plan.variables),
            current_language(),
        )
    )


class _Processes:
    """Local workers. Each has a pool of its own, because a pool is of no use once any of its processes has died."""

    def __init__(self, count: int, spec: bytes, scorer: Scorer) -> None:
        self._count, self._spec, self._scorer = count, spec, scorer
        self._idle: list[Any] = []
        self._busy: dict[Future[BatchResult], Any] = {}

    def size(self) -> int:
        return self._count

    def submit(self, jobs: list[Job], cap_usd: float | None) -> Future[BatchResult]:
        from loky import ProcessPoolExecutor

        pool = (
            self._idle.pop()
            if self._idle
            else ProcessPoolExecutor(1, initializer=worker.start_child, initargs=(os.getpid(),))
        )
        try:
            future: Future[BatchResult] = pool.submit(worker.run_batch_in_child, self._spec, jobs, cap_usd)
        except BrokenExecutor:  # It died while it was idle.
            return self.submit(jobs, cap_usd)
        self._busy[future] = pool
        return future

    def collect(self, future: Future[BatchResult]) -> BatchResult | None:
        pool, batch = self._busy.pop(future), None
        try:
            if future.done() and not isinstance(future.exception(), BrokenExecutor):
                batch = future.result()
                self._scorer.learn_secrets(batch.secrets, batch.keys)
        finally:
            # An agent that timed out may still be running, and only ending its process stops it.
            if batch and not any(trial.stop and trial.stop.kind == "timeout" for trial in batch.trials):
                self._idle.append(pool)
            else:
                pool.shutdown(kill_workers=True)
        return batch

    def close(self) -> None:
        wait(self._busy, timeout=_TEAR_DOWN_S)
        for pool in (*self._idle, *self._busy.values()):
            pool.shutdown(kill_workers=True)


class _Cluster:
    def __init__(self, address: str, spec: bytes, one_at_a_time: bool) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(tr("--cluster needs Dask. Install Fourfold with its extra `cluster`.")) from None
        self._address, self._spec, self._one_at_a_time = address, spec, one_at_a_time
        try:
            self._client: Any = Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                tr("no Dask scheduler answers at {address} ({error}).", address=address, error=error)
            ) from None
        self._threads = sum(self._client.nthreads().values())
        if not self._threads:
            self.close()
            raise InputError(
                tr("the cluster at {address} has no workers. Start some with `dask worker {address}`.", address=address)
            )

    def size(self) -> int:
        return 1 if self._one_at_a_time else int(self._threads)

    def submit(self, jobs: list[Job], cap_usd: float | None) -> Any:
        return self._client.submit(worker.run_batch_on_cluster, self._spec, jobs, cap_usd, pure=False)

    def collect(self, future: Any) -> BatchResult | None:
        """Take a batch's result, or None if it was lost. The scheduler itself retries a dead worker's batch."""
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        try:
            batch: BatchResult | None = future.result() if future.done() else None
        except KilledWorker:
            batch = None
        except (CancelledError, OSError, ImportError) as error:
            raise InputError(
                tr(
                    "the cluster at {address} failed ({error!r}). Go on with `run --resume`.",
                    address=self._address,
                    error=error,
                )
            ) from None
        future.cancel()
        self._threads = sum(self._client.nthreads().values())
        if not self._threads:
            # With nobody to run it, a batch is overdue through no fault of its agent.
            if batch is None:
                raise InputError(
                    tr(
                        "the cluster at {address} has no workers left. Go on with `run --resume`.",
                        address=self._address,
                    )
                )
            self._threads = 1
        return batch

    def close(self) -> None:
        self._client.close()
