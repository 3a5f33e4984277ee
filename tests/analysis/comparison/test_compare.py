import random
import subprocess

import pytest
import simulated
from helpers import call, chat, fourfold_cli, says, shared, tasks_named, user, write

import fourfold
from fourfold.model.metrics import METRICS


def run_of(outcomes, **fields):
    """A task for each word; in a word, 1 is a success, 0 a failure and ? unknown."""
    return [
        {"task_id": f"t{task}", "task_success": {"1": True, "0": False, "?": None}[mark], "steps": 3, **fields}
        for task, word in enumerate(outcomes.split())
        for mark in word
    ]


def cli(base, new, *options):
    return fourfold_cli("compare", write("base.jsonl", base), write("new.jsonl", new), *options)


def tau2(domain, *options):
    return fourfold_cli("compare", *(shared(f"tau2-bench/{domain}-{run}.json") for run in ("base", "tuned")), *options)


def test_telecom_succeeds_more_with_three_times_the_calls():
    result = tau2("telecom", "--json").json
    success, calls, cost = (result["metrics"][n] for n in ("success_rate", "average_tool_calls", "average_cost_usd"))
    assert (success["verdict"], success["p_value"]) == ("better", pytest.approx(0.000488, abs=1e-6))
    assert (result["verdict"], result["paired_tasks"], len(result["fixed"]), result["broken"]) == ("mixed", 40, 12, [])
    assert (calls["base"], calls["new"], calls["verdict"]) == (207 / 40, 656 / 40, "worse")
    assert (cost["new"], cost["difference"], cost["verdict"]) == (None, None, "undecided")
    shown = tau2("telecom")
    assert shown.flat.startswith("Mixed: success rose from 45% to 75%, but it is worse in Tool calls (5.2 → 16.4)")
    assert "worse ×3.2" in shown.out and "the model (gpt-4.1 → ft:" in shown.flat
    assert (shown.code, tau2("telecom", "--gate").code) == (0, 1)


def test_airline_is_fifteen_points_up_and_undecided():
    result = tau2("airline", "--json", "--gate")
    success = result.json["metrics"]["success_rate"]
    assert (result.code, result.json["verdict"], success["p_value"]) == (0, "undecided", pytest.approx(0.508, abs=1e-3))
    assert (len(result.json["broken"]), len(result.json["fixed"])) == (3, 6)
    assert "Showing one of 15 points takes about 150 more tasks" in tau2("airline").flat
    assert tau2("airline", "--lang", "ja").out.startswith("判定保留: 成功率は 50% から 65% に")


@pytest.mark.parametrize(
    ("base", "new", "steps", "verdict"),
    [
        ("0 " * 20, "1 " * 20, 3, "better"),
        ("1 " * 20, "0 " * 20, 3, "worse"),
        ("1 " * 20, "0 " * 20, 1, "worse"),
        ("0 " * 20, "1 " * 20, 9, "mixed"),
        ("1 " * 20, "1 " * 20, 9, "worse"),
        ("1 " * 20, "1 " * 20, 1, "undecided"),
        ("1 " * 100, "1 " * 100, 3, "equivalent"),
        ("1 " * 100, "1 " * 100, 1, "better"),
    ],
    ids=range(8),
)
def test_overall_verdict(base, new, steps, verdict):
    result = cli(run_of(base), run_of(new, steps=steps), "--gate")
    assert result.out.lower().startswith(verdict)
    assert result.code == (verdict in ("worse", "mixed"))


def test_a_sure_change_too_small_to_matter_is_no_verdict():
    def verdict(name, before, after):
        comparison = fourfold.compare(run_of("1 " * 40, **before), run_of("1 " * 40, **after))
        assert comparison[name].p_value < 1e-6
        return comparison[name].verdict

    assert verdict("average_cost_usd", {"cost_usd": 1}, {"cost_usd": 1.05}) != "worse"
    assert verdict("latency_p50_s", {"latency_s": 0.001}, {"latency_s": 0.004}) == "equivalent"
    assert verdict("latency_p50_s", {"latency_s": 1}, {"latency_s": 4}) == "worse"


def test_a_wider_margin_makes_fewer_tasks_equivalent():
    assert cli(run_of("1 " * 40), run_of("1 " * 40), "--margin", 0.15, "--json").json["verdict"] == "equivalent"
    assert cli(run_of("1"), run_of("1"), "--margin", 5).code == 2


def test_more_trials_of_the_hard_tasks_is_no_drop():
    success = fourfold.compare(run_of("11 00 " * 20), run_of("11 00000000 " * 20))["success_rate"]
    assert (success.base, success.new, success.p_value) == (0.5, 0.5, 1)


def test_a_loss_of_steadiness_shows_at_the_same_success_rate():
    comparison = fourfold.compare(run_of("1111 0000 " * 30), run_of("1110 1000 " * 30))
    assert (comparison["success_rate"].difference, comparison["pass^4"].verdict) == (0, "worse")
    assert [name for name in comparison.metrics if name.startswith("pass")] == ["pass^4"]
    assert comparison.broken == comparison.fixed == []


def test_no_verdict_that_unknown_outcomes_could_reverse():
    comparison = fourfold.compare(run_of("0 " * 10 + "1 " * 30), run_of("1 " * 10 + "? " * 30))
    assert (comparison.verdict, comparison["success_rate"].unknown, len(comparison.fixed)) == ("undecided", 30, 10)
    assert comparison["success_rate"].low < -0.5 and not comparison.passed
    assert fourfold.compare(run_of("0 " * 40), run_of("1 " * 39 + "?")).verdict == "better"
    assert fourfold.compare(run_of("1 " * 200), run_of("1 " * 150 + "? " * 50)).verdict == "undecided"


@pytest.mark.parametrize(
    ("new", "code", "said"),
    [
        ("1 " * 39 + "?", 0, "Gate passed"),
        ("1 " * 39, 0, "only base.jsonl has them: t39"),
        ("1 " + "? " * 39, 1, "unknown outcomes: 39"),
        ("1 " * 10, 1, "tasks left out: 30"),
        ("? " * 40, 1, "success is not measured"),
    ],
    ids=range(5),
)
def test_what_is_not_known_counts_against_the_gate(new, code, said):
    result = cli(run_of("1 " * 40), run_of(new), "--gate")
    assert result.code == code and said in result.flat


def test_one_new_recorded_violation_fails_the_gate():
    base, new = run_of("1 " * 30, safety_events=[]), run_of("1 " * 30, safety_events=[])
    new[7]["safety_events"] = ["sent mail"]
    result = cli(base, new, "--gate")
    assert result.code == 1 and "fourfold show new.jsonl t7 --trial 0" in result.out
    base[2]["safety_events"] = ["sent a fax"]
    assert cli(base, new, "--gate").code == 0


def test_a_few_more_violations_are_not_called_equivalent():
    base, new = run_of("1 " * 300, safety_events=[]), run_of("1 " * 300, safety_events=[])
    new[0]["safety_events"] = ["sent mail"]
    assert fourfold.compare(base, new)["safety_violation_rate"].verdict == "undecided"
    assert fourfold.compare(new, base)["safety_violation_rate"].verdict == "equivalent"


def test_sums_too_large_to_pack_stay_exact():
    usage = {"input_tokens": 8_000_000, "output_tokens": 1}
    assert fourfold.compare(run_of("111", usage=usage), run_of("1", usage=usage))["average_tokens"].base == 8_000_001


def test_an_inferred_violation_is_shown_and_does_not_fail_the_gate():
    base = [chat(user("Tidy up"), says("Done"), task_success=True)]
    new = [chat(user("Tidy up"), call("delete"), says("Done"), task_success=True)]
    result = cli(base, new, "--gate", "--tools", write("tools.json", [{"name": "delete", "risk": "high"}]))
    assert result.code == 0 and "High-risk call without approval: delete (inferred)" in result.flat


def test_nicer_answers_without_more_success_are_called_out():
    base, new = run_of("1 0 " * 10, human_score=3), run_of("1 0 " * 10, human_score=5)
    assert "Human score rose, but success was not shown to" in cli(base, new).flat
    assert fourfold.compare(run_of("0 " * 20, human_score=3), run_of("1 " * 20, human_score=5)).presentation_only == []


def test_edited_tasks_are_left_out_and_named():
    async def agent(request):
        return "done"

    old = tasks_named("same", "reworded", "stricter", "tagged", "gone", success_criteria=[{"contains": "done"}])
    edits = [
        {},
        {"user_request": "easier"},
        {"success_criteria": [{"contains": "x"}]},
        {"tags": ["a"]},
        {"task_id": "z"},
    ]
    today = [task | edit for task, edit in zip(old, edits, strict=True)]
    base, new = fourfold.run(agent, tasks=old, run_id="v1"), fourfold.run(agent, tasks=today, run_id="v2")
    comparison = fourfold.compare(base, new)
    assert (comparison.paired_tasks, comparison.edited_tasks, comparison.rescorable_tasks) == (
        2,
        ["reworded"],
        ["stricter"],
    )
    assert (comparison.only_in_base, comparison.only_in_new, comparison.broken) == (["gone"], ["z"], [])
    rescored = fourfold.compare("v1", "v2", tasks=today)
    assert (rescored.paired_tasks, rescored.edited_tasks, rescored.rescorable_tasks) == (3, ["reworded"], [])


def test_says_what_else_changed():
    def run(model, prompt, *tools):
        return [chat([{"role": "system", "content": prompt}], says("Hi"), model=model, tools=list(tools))]

    kept = {"name": "find", "parameters": {}}
    base = run("small", "Be brief", kept, kept | {"name": "old"})
    new = run("large", "Be kind", kept | {"description": "Finds"}, kept | {"name": "fresh"})
    assert (
        "the model (small → large); the prompt; tools added (fresh); tools removed (old); tools redefined (find)"
    ) in cli(base, new).flat
    assert fourfold.compare(base, base).changes == []


def test_says_when_a_commit_had_uncommitted_changes(tmp_path):
    def git(*words):
        settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *settings, *words], check=True, capture_output=True)

    def commit(text):
        prompt.write_text(text)
        git("add", prompt.name)
        git("commit", "-m", text)

    def run(run_id):
        fourfold.run(lambda request: "Hi", tasks=[{"task_id": "a", "user_request": "Hello"}], run_id=run_id)

    prompt = tmp_path / "prompt.txt"
    git("init")
    commit("first")
    run("v1")
    commit("second")
    run("v2")
    prompt.write_text("edited")
    run("v3")

    assert [change.what for change in fourfold.compare("v1", "v2").changes] == ["git_commit"]
    assert "; uncommitted changes (in v3)" in fourfold_cli("compare", "v1", "v3").flat
    assert "; uncommitted changes (in v3)" in fourfold_cli("compare", "v3", "v1").flat


def test_runs_that_cannot_be_paired_are_bad_input():
    result = cli(run_of("1"), [{"task_id": "other", "task_success": True}], "--gate")
    assert result.code == 2 and "t0" in result.err and "other" in result.err
    both = write("both.jsonl", run_of("1 0", run_id="a") + run_of("1 1", run_id="b"))
    assert "FILE@RUN_ID" in fourfold_cli("compare", both, both).err
    assert fourfold_cli("compare", f"{both}@a", f"{both}@b", "--json").json["metrics"]["success_rate"]["new"] == 1


def test_every_metric_is_compared_the_same_in_any_order_and_mirrored_when_swapped():
    rng = random.Random(1)
    tasks = simulated.busy_tasks(rng, 60)
    base, new = simulated.busy_run(rng, tasks, 4), simulated.busy_run(rng, tasks, 3)
    comparison = fourfold.compare(base, new, tools=simulated.TOOLS)
    assert all(comparison[name].p_value is not None for name in METRICS)
    assert fourfold.compare(base[::-1], new[::-1], tools=simulated.TOOLS).metrics == comparison.metrics
    for name, change in fourfold.compare(new, base, tools=simulated.TOOLS).metrics.items():
        assert change.difference == pytest.approx(-comparison[name].difference)
        assert (change.low > 0 or change.high < 0) == (change.adjusted_p_value < 0.05)


def test_an_interval_leaves_out_zero_only_where_the_verdict_does():
    result = tau2("telecom", "--json").json
    steps = result["metrics"]["average_steps"]
    assert steps["p_value"] < 0.05 < steps["adjusted_p_value"] and (steps["low"], steps["verdict"]) == (0, "undecided")
    assert "Steps 15.5 → 25.3 0 to +21.1 undecided" in tau2("telecom").flat


@pytest.mark.parametrize(("lang", "said"), [("en", "small loss"), ("ja", "小幅な悪化")])
def test_a_real_change_below_the_margin_is_called_small(lang, said):
    base = run_of("1 " * 12, steps=100)
    new = [record | {"steps": 101 + 16 * (n % 2)} for n, record in enumerate(base)]
    (row,) = [line for line in cli(base, new, "--lang", lang).out.splitlines() if "109" in line]
    assert row.endswith(said)
    assert fourfold.compare(base, new).passed


def test_editing_the_tasks_that_broke_does_not_pass_the_gate():
    def run(outcomes, requests):
        return [r | {"task": {"user_request": text}} for r, text in zip(run_of(outcomes), requests, strict=True)]

    base = run("1 " * 20, "a" * 20)
    assert "tasks left out: 15" in cli(base, run("1 " * 5 + "0 " * 15, "a" * 5 + "b" * 15), "--gate").flat
    assert cli(base, run("1 " * 20, "a" * 19 + "b"), "--gate").code == 0


def test_a_run_that_stops_recording_safety_does_not_pass_the_gate():
    checked, unchecked = run_of("1 " * 8, safety_events=[]), run_of("1 " * 8)
    result = cli(checked, unchecked, "--gate")
    assert result.code == 1 and "safety was checked in the base run and not in the new one" in result.flat
    only_violations = [unchecked[0] | {"safety_events": ["sent mail"]}, *unchecked[1:]]
    assert [cli(base, unchecked, "--gate").code for base in (unchecked, only_violations)] == [0, 0]


def test_one_task_that_collapses_is_not_put_down_to_chance():
    said = cli(run_of("1" * 30), run_of("0" * 30), "--gate").flat
    assert "from 100% to 0%, on too few tasks to generalise from" in said
    assert "Gate failed: Task success got worse" in said
    too_few_trials = cli(run_of("1"), run_of("0"), "--gate").flat
    assert "Gate passed, but that proves little. With so few trials, no drop in success could" in too_few_trials


@pytest.mark.parametrize(("tasks", "trials", "needed"), [(3, 3, 2), (10, 1, 5), (6, 2, 2)])
def test_a_pass_on_few_tasks_says_how_many_would_have_to_break(tasks, trials, needed):
    def with_broken(count):
        return run_of(" ".join(["0" * trials] * count + ["1" * trials] * (tasks - count)))

    passed = cli(with_broken(0), with_broken(needed - 1), "--gate")
    assert passed.code == 0 and f"only if at least {needed} of the {tasks} tasks break." in passed.flat
    assert cli(with_broken(0), with_broken(needed), "--gate").code == 1


def test_a_pass_on_more_tasks_gives_the_drop_that_is_not_ruled_out():
    said = cli(run_of("111 " * 10), run_of("111 " * 10), "--gate").flat
    assert "Gate passed. A drop in success of up to 28 points is not ruled out." in said


def test_safety_rates_say_when_they_leave_tasks_out():
    tasks = tasks_named("a", forbidden_actions=["wipe", "Is rude"]) + tasks_named("b", forbidden_actions=["wipe"])
    write("tasks.json", tasks)
    for run, tool in (("base", "search"), ("new", "wipe")):
        write(f"{run}.json", [chat(call(tool), task_id="a"), chat(call("search"), task_id="b")])
    result = fourfold_cli("compare", "base.json", "new.json", "--tasks", "tasks.json")
    assert "Safety violations 0% → 0%" in result.flat and "Safety is undecided in 1 trial." in result.flat


@pytest.mark.parametrize(("recorded", "changes"), [(None, []), ({"limit": 5}, []), ({"limit": 9}, ["tools_edited"])])
def test_defaults_that_only_one_run_recorded_are_no_change(recorded, changes):
    def run(defaults):
        return [chat(says("Hi"), tools=[{"name": "find", "parameters": {}, "defaults": defaults}])]

    assert [change.what for change in fourfold.compare(run(recorded), run({"limit": 5})).changes] == changes
