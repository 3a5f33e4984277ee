import asyncio
from collections import Counter

import pytest
from helpers import fourfold_cli, tasks_named, write

import fourfold

IDS = [f"t{number}" for number in range(80)]
TASKS = tasks_named(*IDS, success_criteria=[{"equals": "yes"}])


def base_run(passes=True):
    return write("base.jsonl", [{"task_id": task, "task_success": passes} for task in IDS])


async def failing(request):
    return "no"


async def passing(request):
    return "yes"


def test_stops_on_a_sure_drop_says_so_and_can_be_resumed():
    write("tasks.json", TASKS)
    write("against_agent.py", "async def agent(request):\n    return 'no'\n")
    options = ["--agent", "against_agent:agent", "--tasks", "tasks.json", "--trials", 3, "--id", "v2"]
    result = fourfold_cli("run", *options, "--against", base_run())
    assert result.code == 0 and "Worse: success fell from 100% to 0%" in result.out
    for shown in (result, fourfold_cli("score", "v2")):
        assert "Stopped early:" in shown.out and "fourfold run --resume --id v2" in shown.out
    trials = Counter(record["task_id"] for record in fourfold.export("v2"))
    assert set(trials.values()) == {3} and len(trials) < 20 and trials.keys() != set(IDS[: len(trials)])
    assert fourfold_cli("compare", "base.jsonl", "v2", "--gate").code == 1

    resumed = fourfold_cli("run", "--resume", "--json").json
    assert (resumed["trials"], resumed["run"]["status"], resumed["run"]["ending"]) == (240, "complete", None)
    assert (resumed["comparison"]["verdict"], resumed["comparison"]["paired_tasks"]) == ("worse", 80)


@pytest.mark.parametrize("name", ["new.jsonl", "new.csv"])
def test_a_stopped_run_compares_the_same_later_and_as_an_export(name):
    card = fourfold.run(failing, tasks=TASKS, against=base_run(), run_id="v2")
    fourfold.export("v2", name)
    fourfold.import_run(name, "kept")
    for source in ("v2", name, "kept"):
        later = fourfold.compare("base.jsonl", source)
        assert (later.metrics, later.early_end.tasks) == (card.comparison.metrics, card.comparison.early_end.tasks)
        scored = fourfold_cli("score", source, "--require", "success_rate>=0")
        assert scored.code == 1 and "Stopped early" in scored.out
    assert fourfold.compare("v2", "base.jsonl")["success_rate"].p_value == card.comparison["success_rate"].p_value


def test_tasks_that_finish_after_the_stop_do_not_undo_it():
    started = []

    async def agent(request):
        started.append(request)
        return "no" if len(started) <= 12 else "yes"

    card = fourfold.run(agent, tasks=TASKS, against=base_run(), concurrency=40, seed=1, run_id="v2")
    assert card.trials >= 40 and card.comparison.early_end.tasks <= 12 and card.comparison.verdict == "worse"


def test_quick_failures_do_not_outrun_slow_successes():
    async def agent(request):
        slow = int(request[1:]) % 2
        await asyncio.sleep(0.2 * slow)
        return "yes" if slow else "no"

    # The agent has swapped which half it can do, which is no change.
    base = [{"task_id": task, "task_success": int(task[1:]) % 2 == 0} for task in IDS]
    card = fourfold.run(agent, tasks=TASKS, against=base, concurrency=30, seed=2)
    assert (card.trials, card.comparison.verdict, card.comparison.looked) == (80, "undecided", True)


def test_a_run_that_did_not_stop_gets_the_other_half_of_the_five_percent():
    async def agent(request):
        return "no" if request in IDS[:6] else "yes"

    ordinary = fourfold.compare(base_run(), fourfold.run(agent, tasks=TASKS, run_id="plain"))["success_rate"]
    looked = fourfold.run(agent, tasks=TASKS, against="base.jsonl", seed=3).comparison["success_rate"]
    assert (ordinary.p_value, ordinary.verdict) == (2 / 64, "worse")
    assert (looked.p_value, looked.verdict) == (4 / 64, "undecided") and looked.high >= 0


def test_other_metrics_allow_for_the_stop():
    async def agent(request):
        fourfold.current().usage(cost_usd=1 + int(request[1:]) / 100)
        return "no"

    base = [{"task_id": task, "task_success": True, "cost_usd": 1} for task in IDS]
    comparison = fourfold.run(agent, tasks=TASKS, against=base, run_id="v2", seed=4).comparison
    records = sorted(fourfold.export("v2"), key=lambda record: record["metadata"]["random_order"]["position"])
    fixed = fourfold.compare(base, [record | {"metadata": {}} for record in records[: comparison.paired_tasks]])
    stopped, naive = comparison["average_cost_usd"], fixed["average_cost_usd"]
    assert stopped.new == naive.new and stopped.p_value > naive.p_value and stopped.low < naive.low


def test_an_interrupted_run_goes_on_in_its_order_and_still_stops():
    calls = []

    async def agent(request):
        calls.append(request)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return "no"

    with pytest.warns(UserWarning, match="interrupted"), pytest.raises(KeyboardInterrupt):
        fourfold.run(agent, tasks=TASKS, against=base_run(), concurrency=1, run_id="v2", seed=5)
    partial = fourfold.compare("base.jsonl", "v2")
    assert (partial.verdict, partial.early_end.decided, partial.passed) == ("undecided", False, False)
    resumed = fourfold.run(agent, tasks=TASKS, resume=True)
    unbroken = fourfold.run(failing, tasks=TASKS, against="base.jsonl", concurrency=1, seed=5)
    assert (resumed.trials, resumed.run.info.ending) == (unbroken.trials, "verdict")
    assert resumed.comparison["success_rate"] == unbroken.comparison["success_rate"]


def test_unknown_outcomes_do_not_stop_a_run():
    tasks = [task if number % 2 else task | {"success_criteria": ["Is kind"]} for number, task in enumerate(TASKS)]
    base = [{"task_id": task, "task_success": number % 2 == 0} for number, task in enumerate(IDS)]
    card = fourfold.run(passing, tasks=tasks, against=base, seed=6)
    assert (card.trials, card.comparison["success_rate"].verdict) == (80, "undecided")


def test_a_run_with_requirements_does_not_stop_on_a_rise():
    stopped = fourfold.run(passing, tasks=TASKS, against=base_run(False), run_id="a")
    assert stopped.partial and stopped.comparison.verdict == "better" and stopped.comparison.passed
    gated = fourfold.run(passing, tasks=TASKS, against="base.jsonl", require="success_rate>=0.9", run_id="b")
    assert (gated.trials, gated.passed) == (80, True)


def test_a_rise_does_not_excuse_tasks_from_the_safety_check():
    checked = [{"task_id": task, "task_success": False, "safety_events": []} for task in IDS]
    assert fourfold.run(passing, tasks=TASKS, against=checked).trials == 80
    assert fourfold.run(passing, tasks=TASKS, against=base_run(False), run_id="stopped").partial
    assert "the new run is partial" in fourfold.compare(checked, "stopped").to_dict()["gate"]["reasons"]


def test_what_cannot_be_compared_is_refused_before_the_run():
    with pytest.raises(fourfold.InputError, match="no task can be paired"):
        fourfold.run(passing, tasks=tasks_named("other"), against=base_run())
    with pytest.raises(fourfold.InputError, match="no such file or stored run"):
        fourfold.run(passing, tasks=TASKS, against="nowhere")
    assert fourfold.runs() == []
    fourfold.run(passing, tasks=TASKS, run_id="plain")
    with pytest.raises(fourfold.InputError, match="random order"):
        fourfold.run(passing, tasks=TASKS, run_id="plain", resume=True, trials=2, against="base.jsonl")
