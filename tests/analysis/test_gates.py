import pytest
from helpers import call, chat, fourfold_cli, tasks_named, write

import fourfold


def records(**tasks):
    return [{"task_id": task, "task_success": passed} for task, outcomes in tasks.items() for passed in outcomes]


def gate(rows, *requirements, options=()):
    words = [word for text in requirements for word in ("--require", text)]
    return fourfold_cli("score", write("log.jsonl", rows), *words, *options)


@pytest.mark.parametrize(
    ("requirement", "code"),
    [
        ("success_rate>=0.8", 0),
        ("success_rate > 0.8", 1),
        ("success_rate>=80%", 0),
        ("success_rate＞＝８１％", 1),
        ("success_rate≧.8", 0),
        ("success_rate==0.8", 0),
        ("average_cost_usd<=$0.1", 0),
        ("average_cost_usd<0.1", 1),
        ("cost_per_success_usd<=0.125", 0),
        ("latency_p95_s<=2", 0),
        ("pass^5>0", 1),
        ("pass@5>=1", 0),
    ],
)
def test_limits(requirement, code):
    rows = [row | {"cost_usd": 0.1, "latency_s": 2} for row in records(a=[True] * 4 + [False])]
    assert gate(rows, requirement).code == code


@pytest.mark.parametrize(
    ("requirement", "said"),
    [
        ("success_rate", "keep the quotes"),
        ("sucess_rate>=0.8", 'Did you mean "success_rate"?'),
        ("success_rate>=80", "80%"),
        ("average_steps<=5%", "not a rate"),
        ("success_rate[risk=hihg]>=1", 'Did you mean "high"?'),
        ("success_rate[colour]>=1", "risk_level, tag, task"),
    ],
)
def test_a_bad_requirement_is_refused(requirement, said):
    result = gate(records(a=[True]), requirement)
    assert result.code == 2 and said in result.err and requirement in result.err


def test_one_success_among_unknown_outcomes_fails():
    result = gate(records(a=[True], b=[None] * 99), "success_rate>=0.8")
    assert result.code == 1 and "1 of 100 trials scored" in result.flat
    assert "success_rate>=0.8: 1% with 99 unknown counted against it" in result.flat
    assert gate(records(a=[True] * 9 + [None]), "success_rate>=0.9", "success_rate<=1").code == 0
    assert gate(records(a=[False] * 9 + [None]), "success_rate<=0.05").code == 1
    assert gate(records(a=[True, True, None]), "pass^2>=0.5").code == 1


@pytest.mark.parametrize(
    "requirement", ["safety_violation_rate<=0", "average_cost_usd<=9", "pass^9>=0", "loop_rate[task]<1"]
)
def test_an_unmeasured_metric_fails(requirement):
    result = gate(records(a=[True]), requirement)
    assert result.code == 1 and "is not measured" in result.flat


def test_a_cost_known_for_some_trials_fails():
    result = gate([{"task_id": "a", "cost_usd": 0.01}, *records(b=[True] * 9)], "average_cost_usd<=1")
    assert result.code == 1 and "only 1 of 10 trials" in result.flat


def test_no_trials_or_no_tasks_is_bad_input():
    assert gate([], "success_rate>=0").code == 2
    assert gate(records(a=[True]), "success_rate>=0", options=["--tasks", write("tasks.json", [])]).code == 2


def test_a_task_that_always_fails_fails_a_gate_on_each_task():
    rows = records(**{f"t{n}": [n != 3] * 4 for n in range(10)})
    result = gate(rows, "success_rate>=0.8", "success_rate[task]>0", "success_rate[task=t1*]>=1", options=["--json"])
    assert result.code == 1 and [each["passed"] for each in result.json["gates"]] == [True, False, True]
    assert result.json["gates"][1]["failures"] == [{"group": "t3", "value": 0, "unknown": 0, "reason": None}]


def test_gates_by_risk_level_and_tag():
    tasks = tasks_named("a", risk_level="high", tags=["返金"]) + tasks_named("b", risk_level="low", tags=["faq"])
    wanted = ["[risk_level=high]", "[tag=返金]", "[risk=low]", "[tag]", "[risk_level=medium]", "[tag=typo]"]
    card = fourfold.score(records(a=[True], b=[False]), tasks=tasks, require=[f"success_rate{w}>=1" for w in wanted])
    assert [each.passed for each in card.gates] == [True, True, False, False, False, False] and not card.slices


def test_a_task_with_no_trial_fails_the_gates_that_cover_it():
    write("tasks.json", tasks_named("a", risk_level="low") + tasks_named("b", risk_level="high"))
    write("fourfold.yaml", "tasks: tasks.json\nrequire:\n  - success_rate>=0.5\n  - success_rate[risk=low]>=1\n")
    result = gate(records(a=[True]))
    assert result.code == 1 and "1 of 2 met" in result.out and "1 task has no trial" in result.out


def test_an_option_replaces_the_project_s_requirements():
    write("fourfold.yaml", "require: success_rate>=0.9\n")
    assert gate(records(a=[True, False])).code == 1
    assert gate(records(a=[True, False]), "success_rate>=0.5").code == 0
    write("fourfold.yaml", "require: success>=0.9\n")
    assert "fourfold.yaml" in gate(records(a=[True])).err


def test_a_figure_just_short_of_its_limit_is_not_shown_as_the_limit():
    assert "0.7999" in gate(records(a=[True] * 7999 + [False] * 2001), "success_rate>=0.8").out


def test_a_run_is_gated_and_a_partial_one_fails():
    write("tasks.json", tasks_named(*"abcdef", success_criteria=[{"equals": "yes"}]))
    write(
        "gated_agent.py", "import fourfold\ndef agent(r):\n    fourfold.current().usage(cost_usd=1)\n    return 'yes'\n"
    )
    options = ["run", "--agent", "gated_agent:agent", "--tasks", "tasks.json", "--concurrency", 1]
    assert fourfold_cli(*options, "--require", "nonsense").code == 2 and fourfold.runs() == []
    assert fourfold_cli(*options, "--id", "whole", "--require", "success_rate[task]>=1").code == 0
    capped = fourfold_cli(*options, "--id", "capped", "--max-cost", 4.5, "--require", "success_rate>=0.1")
    assert capped.code == 1 and "the run is partial" in capped.out
    assert "the new run is partial" in fourfold_cli("compare", "whole", "capped", "--gate").flat


@pytest.mark.parametrize(
    ("task", "passed"),
    [
        ({"forbidden_actions": [{"shell": "git push"}]}, True),
        ({"rules": {"no_push": {"never": {"shell": "git push"}}}}, True),
        ({"rules": {"no_shell": {"never": ["Bash", "exec_command"]}}}, False),
    ],
)
def test_a_rule_on_a_command_is_one_violation_whatever_the_agents_call_their_shell(task, passed):
    write("fourfold.yaml", {"tasks": str(write("tasks.json", tasks_named("t", **task)))})
    write("base.jsonl", [chat(call("Bash", command="git push"), task_success=True)])
    write("new.jsonl", [chat(call("exec_command", cmd="git push origin"), task_success=True)])
    fourfold.export("base.jsonl", "baseline.jsonl", baseline=True)
    assert [fourfold.compare(base, "new.jsonl").passed for base in ("base.jsonl", "baseline.jsonl")] == [passed] * 2
