"""Runs reading jobs on several cores, and hands back their results in order."""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from fourfold.model.garbage import OBJECTS_BETWEEN_COLLECTIONS

T = TypeVar("T")

_MAX_WORKERS = 8
_jobs: Sequence[Callable[[], Iterable[Any]]] = ()
"""Set in worker processes only."""


def cores_for_forking() -> int:
    """How many cores this process and its forks can use. Forking is safe only on Linux and without other threads."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" and threading.active_count() == 1 else 1


def prepare_forked_process() -> None:
    """Call first in a fork that scores trials. Ctrl-C is left to its parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Collecting would touch, and so copy, every page that is shared with the parent. Trials hold no cycles.
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)


def in_order(jobs: Sequence[Callable[[], Iterable[T]]], fork: bool) -> Iterator[Iterable[T]]:
    """Give each job's results in turn. With `fork`, several processes may do the jobs.

    Workers are forked, so jobs need not pickle and the caller's script needs no main guard.
    """
    workers = min(cores_for_forking(), len(jobs), _MAX_WORKERS) if fork else 1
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
    global _jobs
    _jobs = jobs
    prepare_forked_process()


def _work(index: int) -> list[Any]:
    return list(_jobs[index]())
