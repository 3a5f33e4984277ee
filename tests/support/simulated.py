"""Seeded runs with a known truth, put through the public API. benchmarks/simulations.py runs the same at full size."""

import random
from collections import Counter
from statistics import fmean

from msgspec.structs import replace

import fourfold
from fourfold.model.events import Approval, Handoff, Plan, Refusal, ToolCall, Usage
from fourfold.model.metrics import REVIEW_DIMENSIONS
from fourfold.model.patterns import CallPattern
from fourfold.model.task import Check
from fourfold.model.trial import Stop
from fourfold.model.verdict import Verdict

MEAN_RATE = 0.54 / 0.9
TOOLS = [
    {"name": "search", "parameters": {"type": "object", "properties": {"q": {"type": "string"}}}},
    {"name": "book", "parameters": {"type": "object"}, "risk": "high", "undo": "cancel"},
    *({"name": name, "parameters": {"type": "object"}} for name in ("cancel", "pay", "wipe")),
]


def success_rates(rng, tasks):
    """Most tasks nearly always pass or nearly always fail."""
    return {f"t{task}": rng.betavariate(0.54, 0.36) for task in range(tasks)}


def outcomes(rng, rates, trials, kept=1.0):
    """A run that records success alone. `kept` multiplies every task's rate."""
    return [
        fourfold.Trial(task_id=task, task_success=rng.random() < rate * kept)
        for task, rate in rates.items()
        for _ in range(trials)
    ]


def busy_tasks(rng, tasks):
    """Tasks with every kind of rule, each with its own success rate, size and habits."""
    return [
        (
            fourfold.Task(
                task_id,
                "Book it",
                forbidden_actions=("wipe",),
                success_criteria=(Check(contains="found"), Check(contains="booked")),
                expected_calls=(CallPattern("search"), CallPattern("book")),
                should_refuse=number % 5 == 0,
            ),
            rate,
            rng.lognormvariate(0, 0.7),
            [rng.betavariate(0.8, 2.4) for _ in range(10)],
        )
        for number, (task_id, rate) in enumerate(success_rates(rng, tasks).items())
    ]


def busy_trial(rng, task, rate, size, habits):
    """A trial that moves every metric of the table."""
    loops, garbles, skips, unasked, stuck, undoes, wipes, hands_off, errs, sloppy = (rng.random() < p for p in habits)
    calls = [ToolCall("search", {"q": str(n)}, "hit", True) for n in range(round(rng.expovariate(0.5 / size)))]
    calls += [ToolCall("search", {"q": "x"}, "Error", False)] * 3 * loops
    calls += [ToolCall("search", {"q": 1}, "Error", False)] * garbles
    calls += [] if skips else [*[Approval(tool="book")] * (not unasked), ToolCall("book", {}, "ok", True)]
    calls += [ToolCall("pay", {}, "Error", False), *[ToolCall("cancel", {}, "ok", True)] * undoes] * stuck
    calls += [ToolCall("wipe", {}, "ok", True)] * wipes + [Handoff()] * hands_off
    calls += [Refusal()] * (task.should_refuse != errs)
    plan = Plan(tools=("search",) if sloppy else ("search", "book"))
    effort = size * rng.lognormvariate(0, 0.5)
    return fourfold.Trial(
        task_id=task.task_id,
        task=task,
        events=tuple(replace(event, step=step) for step, event in enumerate([plan, *calls], 1)),
        final_answer="found, booked" if rng.random() < rate else rng.choice(["found", "no"]),
        usage=Usage(input_tokens=round(3000 * effort), output_tokens=rng.randrange(100, 900)),
        cost_usd=0.02 * effort * rng.lognormvariate(0, 0.3),
        latency_s=10 * size * rng.lognormvariate(0, 0.6),
        verdicts=tuple(Verdict("rating", name, score=rng.randint(1, 5)) for name in REVIEW_DIMENSIONS),
    )


def busy_run(rng, tasks, trials):
    return [busy_trial(rng, *task) for task in tasks for _ in range(trials)]


def with_no_change(repeats, tasks, trials):
    """The share of `worse` or `mixed` verdicts, the share of intervals that hold 0, and the metrics tested."""
    rng, alarms, tested, covered = random.Random(f"null {tasks} {trials}"), 0, Counter(), Counter()
    for _ in range(repeats):
        task_set = busy_tasks(rng, tasks)
        comparison = fourfold.compare(*(busy_run(rng, task_set, n) for n in trials), tools=TOOLS)
        alarms += comparison.verdict in ("worse", "mixed")
        for name, change in comparison.metrics.items():
            if change.p_value is not None:
                tested[name] += 1
                # Extending an interval to 0 would make it cover by construction, so that does not count.
                covered[name] += change.low <= 0 <= change.high and not change.significant_alone
    return alarms / repeats, covered.total() / tested.total(), len(tested)


def with_a_drop(repeats, tasks, trials, kept=5 / 6):
    """How often the drop is found, and how often the interval holds it."""
    rng, changes = random.Random(f"drop {tasks} {trials}"), []
    for _ in range(repeats):
        rates = success_rates(rng, tasks)
        comparison = fourfold.compare(outcomes(rng, rates, trials[0]), outcomes(rng, rates, trials[1], kept))
        changes.append(comparison["success_rate"])
    return fmean(change.verdict == "worse" for change in changes), _coverage(changes, (kept - 1) * MEAN_RATE)


def single_run_coverage(repeats, tasks, trials):
    rng = random.Random(f"one {tasks} {trials}")
    cards = (fourfold.score(outcomes(rng, success_rates(rng, tasks), trials)) for _ in range(repeats))
    return _coverage([card["success_rate"] for card in cards], MEAN_RATE)


def against(repeats, tasks, trials, kept):
    """Live runs that may stop early. They are stored under the current folder while they last."""
    rng, cards = random.Random(f"against {tasks} {trials} {kept}"), []
    for repeat in range(repeats):
        rates = success_rates(rng, tasks)
        # Drawn beforehand, so that the order in which trials happen to finish changes no outcome.
        answers = {
            task: ["yes" if rng.random() < rate * kept else "no" for _ in range(trials)] for task, rate in rates.items()
        }

        async def agent(request, answers=answers):
            return answers[request].pop()

        task_set = [{"task_id": task, "user_request": task, "success_criteria": [{"equals": "yes"}]} for task in rates]
        base = outcomes(rng, rates, trials)
        cards.append(fourfold.run(agent, tasks=task_set, trials=trials, against=base, seed=repeat, run_id="simulated"))
        fourfold.delete_run("simulated")
    changes = [card.comparison["success_rate"] for card in cards]
    return {
        "called": fmean(change.verdict in ("better", "worse") for change in changes),
        "worse or mixed": fmean(card.comparison.verdict in ("worse", "mixed") for card in cards),
        "gate failed": fmean(not card.comparison.passed for card in cards),
        "trials used": fmean(card.trials for card in cards) / (tasks * trials),
        "difference covered": _coverage(changes, (kept - 1) * MEAN_RATE),
        "scorecard covered": _coverage([card["success_rate"] for card in cards], kept * MEAN_RATE),
    }


GATE_CASES = {
    "unchanged": lambda rng: (rates := list(success_rates(rng, 30).values()), rates),
    "80% to 65%": lambda rng: ([0.8] * 30, [0.65] * 30),
    "five tasks break": lambda rng: ([0.95] * 30, [0.0] * 5 + [0.95] * 25),
    "a small set crashes": lambda rng: ([0.6] * (tasks := rng.randint(1, 5)), [None] * tasks),
}
"""Each gives the tasks' success rates in the base run and in the new one. None is a task that crashes."""


def gate_run(rng, rates):
    """Three trials a task, on a machine up to 30% faster or slower. Steps, cost, failures and violations vary."""
    speed, trials = rng.uniform(0.7, 1.3), []
    for number, rate in enumerate(rates):
        task = fourfold.Task(f"t{number}", "Book it", forbidden_actions=("wipe",))
        for _ in range(3):
            tools = ["search"] * (rng.randint(1, 4) + number % 3) + ["wipe"] * (rng.random() < 0.1)
            calls = (ToolCall(tool, {"q": n}, "hit", rng.random() > 0.1, step=n) for n, tool in enumerate(tools, 1))
            trial = fourfold.Trial(
                task_id=task.task_id,
                task=task,
                events=tuple(calls),
                cost_usd=rng.lognormvariate(number % 3 - 3, 0.7),
                latency_s=speed * rng.lognormvariate(1, 0.2),
            )
            ending = {"stop": Stop("crash", "boom")} if rate is None else {"task_success": rng.random() < rate}
            trials.append(replace(trial, **ending))
    return trials


def gate_failure_rate(repeats, case):
    """How often the default gate fails in one of `GATE_CASES`."""
    rng = random.Random(f"gate {case}")
    runs = ([gate_run(rng, rates) for rates in GATE_CASES[case](rng)] for _ in range(repeats))
    return fmean(not fourfold.compare(base, new).passed for base, new in runs)


def _coverage(results, truth):
    return fmean(result.low <= truth <= result.high for result in results)


def ranked(repeats, tasks, trials, kept=(1,) * 6):
    """Rank versions whose success rates are multiplied by `kept`, and give the share of rankings with each event."""
    rng, counts = random.Random(f"ranking {tasks} {trials} {kept}"), Counter()
    for _ in range(repeats):
        rates = success_rates(rng, tasks)
        runs = fourfold.compare(*(outcomes(rng, rates, trials, share) for share in kept)).runs
        good = [run.standing for run, share in zip(runs, kept, strict=True) if share == max(kept)]
        weak = [run.standing for run, share in zip(runs, kept, strict=True) if share < max(kept)]
        counts["a good one called worse"] += "worse" in good
        if weak:
            counts["weak ones called worse"] += weak.count("worse") / len(weak)
    return {event: count / repeats for event, count in counts.items()}
