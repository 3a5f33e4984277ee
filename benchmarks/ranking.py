"""Comparing ten stored runs of 10,000 trials, against scoring each once: python benchmarks/ranking.py [TRIALS]

Both are timed in one process, so that neither pays for starting Python. Each has its own copy of the store, and is
timed the first time and again, when the store has kept its scores. Exits 1 if comparing is the slower the first time.
"""

import os
import random
import shutil
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from measure import machine

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests" / "support"))

import simulated

import fourfold

RUNS = [f"v{number}" for number in range(10)]


def timed(work):
    """Seconds on the clock, and seconds of processor time with that of the processes that help to read."""
    clock, processor = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - clock, sum(os.times()[:4]) - processor


def share_of_scoring(trials, trials_a_task):
    """Store the runs, print both timings, and return comparing's processor time as a share of scoring's."""
    rng = random.Random(trials_a_task)
    tasks = simulated.busy_tasks(rng, trials // trials_a_task)
    for name in RUNS:
        fourfold.import_run(simulated.busy_run(rng, tasks, trials_a_task), name, tools=simulated.TOOLS)
    jobs = {"score, each once": lambda: list(map(fourfold.score, RUNS)), "compare": lambda: fourfold.compare(*RUNS)}
    print(f"{len(RUNS)} runs of {trials:,} trials, {len(tasks):,} tasks")
    first_times = []
    for name, job in jobs.items():
        with tempfile.TemporaryDirectory() as copy:
            shutil.copytree(".fourfold", Path(copy, ".fourfold"))
            with chdir(copy):
                (clock, processor), (again, _) = timed(job), timed(job)
        print(f"  {name:20}{clock:8.2f} s{processor:8.2f} s of processor time; again {again:.2f} s")
        first_times.append(processor)
    return first_times[1] / first_times[0]


def main():
    print(machine())
    shares = []
    for trials_a_task in (10, 1):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            shares.append(share_of_scoring(int(sys.argv[1]) if sys.argv[1:] else 10_000, trials_a_task))
        print(f"  comparing takes {shares[-1]:.2f} times the processor time")
    sys.exit("Comparing took longer than scoring." if max(shares) > 1 else 0)


if __name__ == "__main__":
    main()
