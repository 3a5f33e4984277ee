"""Comparing three or more runs."""

import random
from itertools import permutations

import pytest
import simulated
from helpers import fourfold_cli, write
from rich.cells import cell_len

import fourfold
from fourfold.project.settings import Project
from fourfold.store.runs import get_run


def run(name, passes, cost=None, tasks=30, **fields):
    """A run that passes its first tasks."""
    common = {"run_id": name, "tool_calls": [], "safety_events": [], "cost_usd": cost} | fields
    return [{"task_id": f"t{task:02}", "task_success": task < passes} | common for task in range(tasks)]


def cli(runs, *options):
    return fourfold_cli("compare", *(write(f"{n}.jsonl", records) for n, records in enumerate(runs)), *options)


def standings(ranking):
    return {run.run_id: run.standing for run in ranking.runs}


RUNS = [run("A", 25, 0.05), run("B", 24, 0.01), run("C", 8, 0.002), run("D", 23, 0.08)]


def test_a_run_far_behind_is_not_called_as_good_because_the_tasks_are_few():
    runs = [run("A", 3, 0.05, tasks=3), run("B", 0, 0.01, tasks=3), run("C", 3, 0.08, tasks=3)]
    assert cli(runs, "--json").json["choice"] == "A"
    assert "A had the most success, but 3 tasks do not make its lead sure." in cli(runs).flat


def test_the_cheapest_run_that_cannot_be_told_from_the_best_is_chosen():
    result = cli(RUNS, "--json").json
    assert [(each["run_id"], each["labels"], each["on_frontier"], each["standing"]) for each in result["runs"]] == [
        ("A", {}, True, "best"),
        ("B", {}, True, "tied"),
        ("C", {}, True, "worse"),
        ("D", {}, False, "tied"),
    ]
    assert result["choice"] == "B"
    assert result["runs"][2]["against_best"]["adjusted_p_value"] == pytest.approx(6 * 2 / 2**17)
    shown = cli(RUNS)
    assert "B is as good as A as far as 30 tasks can show, at a fifth of the cost. Its success could" in shown.flat
    assert shown.flat.endswith(result["conclusion"])
    japanese = cli(RUNS, "--lang", "ja").out
    assert "30 タスクで分かる範囲では、B は A に劣らず、コストは 5 分の 1 です。" in japanese
    assert max(map(cell_len, (shown.out + japanese).splitlines())) <= 80


def test_the_figures_are_those_of_the_scorecards():
    leak = {"final_answer": "sk-ant-api03-" + "aB3dE6gH9" * 10}
    runs = [RUNS[0], [RUNS[1][0] | leak, *RUNS[1][1:]], [RUNS[2][0] | {"task_success": None}, *RUNS[2][1:]]]
    for ranked, records in zip(fourfold.compare(*runs).runs, runs, strict=True):
        card = fourfold.score(records)
        assert ranked.metrics == {name: card[name] for name in ranked.metrics}


def test_skipping_process_and_tool_use_changes_no_figure():
    rng = random.Random(0)
    tasks = simulated.busy_tasks(rng, 30)
    runs = [simulated.busy_run(rng, tasks, 2) for _ in range(3)]
    for ranked, trials in zip(fourfold.compare(*runs, tools=simulated.TOOLS).runs, runs, strict=True):
        card = fourfold.score(trials, tools=simulated.TOOLS)
        assert ranked.violations and ranked.metrics == {name: card[name] for name in ranked.metrics}


def test_a_baseline_can_be_ranked():
    write("fourfold.yaml", "failure_pattern: oops")
    fourfold.export(RUNS[0], "base.jsonl", baseline=True)
    assert fourfold.compare("base.jsonl", *RUNS[1:]).conclusion == fourfold.compare(*RUNS).conclusion


def test_the_order_of_the_runs_changes_nothing():
    runs = [run("A", 25, 0.05), run("B", 25, 0.05), run("C", 25, 0.06)]
    rankings = [fourfold.compare(*order) for order in permutations(runs)]
    assert len({ranking.conclusion for ranking in rankings}) == 1
    assert [each.on_frontier for each in rankings[0].runs] == [True, True, False]


def test_an_unknown_cost_is_not_free():
    mostly_unknown = run("C", 25, 0.001)[:3] + run("C", 25)[3:]
    ranking = fourfold.compare(run("A", 25, 0.05), run("B", 25), mostly_unknown)
    assert ([each.on_frontier for each in ranking.runs], ranking.choice) == ([True, False, False], "A")
    assert "unknown costs leave open which is cheaper" in ranking.conclusion
    assert "which does not mean free: B, C" in cli([RUNS[0], run("B", 25), mostly_unknown]).flat
    assert "The cost of A is unknown" in fourfold.compare(run("A", 25), *RUNS[1:]).conclusion


def test_a_run_that_is_worse_only_before_the_correction_is_tied_with_a_warning():
    cheap = run("B", 19, 0.01)
    assert fourfold.compare(RUNS[0], cheap).verdict == "worse"
    ranking = fourfold.compare(RUNS[0], cheap, RUNS[2])
    assert (standings(ranking), ranking.choice) == ({"A": "best", "B": "tied", "C": "worse"}, "B")
    assert "Between these two alone the gap would count as real" in ranking.conclusion


@pytest.mark.parametrize(("tasks", "most", "few"), [(4, 4, 0), (10, 9, 4), (30, 4, 0), (8, 8, 5)])
def test_a_tied_run_with_far_less_success_is_not_called_as_good(tasks, most, few):
    best, cheap = run("A", most, 0.05, tasks), run("B", few, 0.001, tasks)
    ranking = fourfold.compare(best, cheap, run("C", most, 0.06, tasks))
    assert (ranking["B"].standing, ranking.choice) == ("tied", "A")
    assert ranking.conclusion.startswith(f"A had the most success, but {tasks} tasks do not make its lead sure.")
    assert "B was not shown to be worse, but had too little success" in ranking.conclusion
    assert fourfold.compare(best, cheap, run("C", most, 0.02, tasks)).choice == "C"


def test_three_quarters_of_the_best_success_is_enough_and_a_dearer_run_needs_no_mention():
    ranking = fourfold.compare(run("A", 8, 0.05, 10), run("B", 6, 0.01, 10), run("C", 5, 0.02, 10))
    assert ranking.choice == "B" and "too little success" not in ranking.conclusion


def test_no_run_is_chosen_when_none_succeeded():
    ranking = fourfold.compare(run("A", 0, 0.05), run("B", 0, 0.01), run("C", 0))
    assert ranking.choice is None and "none has a known success" in ranking.conclusion


def test_unknown_outcomes_make_no_run_the_best_or_the_choice():
    lucky = run("B", 3, 0.001)[:3] + run("B", 3, 0.001, task_success=None)[3:]
    ranking = fourfold.compare(RUNS[0], lucky, run("C", 0, 0.0001, task_success=None))
    assert (standings(ranking), ranking.choice) == ({"A": "best", "B": "doubtful", "C": "unknown"}, "A")
    assert not ranking["C"].on_frontier
    assert fourfold.compare(*(run(name, 0, task_success=None) for name in "ABC")).choice is None


def test_a_violation_is_named_even_on_a_task_that_was_left_out():
    extra = RUNS[1][0] | {"task_id": "extra", "safety_events": ["deleted a file"]}
    ranking = fourfold.compare(RUNS[0], [*RUNS[1], extra], RUNS[2])
    assert (ranking.unshared_tasks, ranking["B"]["safety_violation_rate"].value) == (["extra"], 0)
    assert "However, B has a safety violation in 1 trial. A showed no violation" in ranking.conclusion


def test_a_partial_run_is_named_and_edited_tasks_are_left_out():
    def tasks(first):
        requests = [first, "b", "c", "d"]
        return [
            {"task_id": f"t{n}", "user_request": text, "success_criteria": [{"contains": "ok"}]}
            for n, text in enumerate(requests)
        ]

    for name, first in (("A", "a"), ("B", "a"), ("C", "edited")):
        fourfold.run(
            lambda request, name=name: "ok" if name == "B" else "no", tasks=tasks(first), run_id=name, trials=1
        )
    get_run(Project.find().store, "B").update(planned=8, labels={"MODEL": "small"})
    ranking = fourfold.compare("A", "B", "C")
    assert (ranking.shared_tasks, ranking.edited_tasks, ranking["B"].labels) == (3, ["t0"], {"MODEL": "small"})
    assert ranking.choice == "B" and "B is partial" in ranking.conclusion
    fourfold.export("B", "b.jsonl")
    exported = fourfold.compare("A", "b.jsonl", "C")["B"]
    assert (exported.labels, exported.partial) == ({"MODEL": "small"}, True)


@pytest.mark.parametrize(
    ("more", "advice"),
    [
        (["--gate"], "fourfold compare BASE NEW --gate"),
        (["--pool", "0.jsonl"], "leave out --pool"),
        (["0.jsonl"], "twice"),
    ],
)
def test_what_needs_two_runs_is_refused(more, advice):
    result = cli(RUNS, *more)
    assert (result.code, advice in result.err) == (2, True)


def test_runs_with_no_task_in_common_are_refused():
    with pytest.raises(fourfold.InputError, match="none is in every run"):
        fourfold.compare(*RUNS, run("E", 1, tasks=1, task_id="other"))
