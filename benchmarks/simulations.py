"""How often verdicts and intervals are right, on seeded runs with a known truth, through the public API.

Name parts to run only those: python benchmarks/simulations.py no-change drop one-run against gate ranking
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests" / "support"))

import simulated

SIZES = [
    (10, (1, 1)),
    (10, (8, 8)),
    (20, (4, 4)),
    (50, (1, 1)),
    (50, (4, 4)),
    (50, (1, 8)),
    (200, (1, 1)),
    (200, (8, 8)),
]


def repeats(trials, most):
    """Fewer for the largest runs, which take the longest."""
    return most if trials <= 500 else most // 4


def size(tasks, trials, count):
    return f"  {tasks:3} tasks, {trials[0]} and {trials[1]} trials, {count:4} times:"


def no_change():
    print("No real change, every metric live")
    for tasks, trials in SIZES:
        count = repeats(tasks * sum(trials), 1000)
        alarms, covered, metrics = simulated.with_no_change(count, tasks, trials)
        print(size(tasks, trials, count), f"worse or mixed {alarms:.1%}, covered {covered:.1%}, {metrics} metrics")
        yield alarms <= 0.05 and covered >= 0.93


def drop():
    print("Success falls by 10 points")
    for tasks, trials in SIZES:
        count = repeats(tasks * sum(trials), 1000)
        found, covered = simulated.with_a_drop(count, tasks, trials)
        print(size(tasks, trials, count), f"found {found:.1%}, covered {covered:.1%}")
        yield covered >= 0.93 and (found >= 0.65 or (tasks, trials) != (50, (4, 4)))


def one_run():
    print("One run's interval of success")
    for tasks, trials in (found for found in SIZES if found[1][0] == found[1][1]):
        covered = simulated.single_run_coverage(1000, tasks, trials[0])
        print(f"  {tasks:3} tasks, {trials[0]} trials, 1000 times: covered {covered:.1%}")
        yield covered >= 0.92


def against():
    for title, kept in (("a 20-point drop", 2 / 3), ("no real change", 1)):
        print(f"run --against, {title}")
        for tasks, trials in ((200, 1), (200, 4), (50, 4)):
            figures = simulated.against(400, tasks, trials, kept)
            print(size(tasks, (trials, trials), 400), ", ".join(f"{name} {x:.1%}" for name, x in figures.items()))
            if kept == 1:
                yield max(figures["called"], figures["worse or mixed"], figures["gate failed"]) <= 0.05
            else:
                yield figures["difference covered"] >= 0.93 and (figures["trials used"] <= 0.5 or tasks < 200)


def gate():
    print("The default gate, on 30 tasks of 3 trials, with machine speed varying by 30%")
    for case, count, least, most in (
        ("unchanged", 1000, 0, 0.05),
        ("80% to 65%", 1000, 0.55, 1),
        ("five tasks break", 500, 0.95, 1),
        ("a small set crashes", 200, 1, 1),
    ):
        failed = simulated.gate_failure_rate(count, case)
        print(f"  {case:20} {count:4} times: failed {failed:.1%}")
        yield least <= failed <= most


def ranking():
    for title, kept in (("equal", 1), ("one 10 points weaker", 5 / 6), ("one 20 points weaker", 2 / 3)):
        print(f"Six versions, {title}")
        for tasks, trials in ((30, 1), (30, 3), (50, 4), (200, 1)):
            count = 1000 if kept == 1 else 250
            figures = simulated.ranked(count, tasks, trials, (1, 1, 1, 1, 1, kept))
            print(size(tasks, (trials, trials), count), ", ".join(f"{name} {x:.1%}" for name, x in figures.items()))
            yield figures["a good one called worse"] <= 0.05


PARTS = {"no-change": no_change, "drop": drop, "one-run": one_run, "against": against, "gate": gate, "ranking": ranking}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        missed = [name for name in sys.argv[1:] or PARTS if not all(list(PARTS[name]()))]
    sys.exit(f"Targets missed in: {', '.join(missed)}" if missed else 0)
