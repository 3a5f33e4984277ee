"""Runs reading jobs on several cores, and hands back their results in order."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

T = TypeVar("T")

_MAX_WORKERS = 8
_jobs: Sequence[Callable[[], Iterable[Any]]] = ()
"""Set in worker processes only."""


def in_order(jobs: Sequence[Callable[[], Iterable[T]]], fork: bool) -> Iterator[Iterable[T]]:
    """Give each job's results in turn. With `fork`, several processes may do the jobs.

    Workers are forked, so jobs need not pickle and the caller's script needs no main guard.

    Forking is safe only on Linux and without other threads; anywhere else the jobs run here, one by one.
    """
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    workers = min(len(os.sched_getaffinity(0)), len(jobs), _MAX_WORKERS) if fork and can_fork else 1
    if workers < 2:
        yield from (job() for job in jobs)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(workers, get_context("fork"), _start_worker, (jobs,))
    try:
        # Only a few jobs are ahead of the reader, so that results do not pile up.
        submitted = (pool.submit(_work, index) for index in range(len(jobs)))
        waiting = deque(islice(submitted, 3 * workers))
        while waiting:
            results = waiting.popleft().result()
            waiting.extend(islice(submitted, 1))
            yield results
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(jobs: Sequence[Callable[[], Iterable[Any]]]) -> None:
    import gc

    global _jobs
    _jobs = jobs
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Collecting would touch, and so copy, every page that is shared with the parent. Trials hold no cycles.
    gc.freeze()
    gc.set_threshold(100_000)


def _work(index: int) -> list[Any]:
    return list(_jobs[index]())
