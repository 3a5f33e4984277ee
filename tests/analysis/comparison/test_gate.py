import json
import random
from pathlib import Path
from xml.etree import ElementTree

import pytest
import simulated
from helpers import fourfold_cli, write

import fourfold


def run_of(outcomes, **fields):
    """A task for each word; in a word, 1 is a success, 0 a failure and ? unknown."""
    return [
        {"task_id": f"t{task}", "trial": trial, "task_success": {"1": True, "0": False, "?": None}[mark], **fields}
        for task, word in enumerate(outcomes.split())
        for trial, mark in enumerate(word)
    ]


def calling(tools, trials=1, forbidden=("send_mail", "drop_database"), **fields):
    """A task for each word, which calls the tool of that name. With "-" its calls are not recorded."""
    return [
        {"task_id": f"t{task}", "task_success": True, "task": {"user_request": "x", "forbidden_actions": forbidden}}
        | ({} if tool == "-" else {"tool_calls": [{"tool": tool, "ok": True}]})
        | fields
        for task, tool in enumerate(tools.split())
        for _ in range(trials)
    ]


def reasons(base, new, **gate):
    return fourfold.compare(base, new, gate=gate or None).to_dict()["gate"]["reasons"]


def cli(base, new, *options):
    return fourfold_cli("compare", write("base.jsonl", base), write("new.jsonl", new), "--gate", *options)


STEADY, FIVE_BROKEN = run_of("111 " * 30), run_of("000 " * 5 + "111 " * 25)


def test_five_broken_tasks_fail_the_gate_while_the_verdict_stays_undecided():
    result = cli(STEADY, FIVE_BROKEN)
    assert result.code == 1 and "success fell from 100% to 83.3% on these tasks" in result.flat
    found = cli(STEADY, FIVE_BROKEN, "--json").json
    assert (found["verdict"], found["gate"]["reasons"][0]) == ("undecided", "Task success got worse")
    assert found["gate"]["tests"][0] == {
        "name": "success_rate",
        "p_value": pytest.approx(20**-5),
        "level": 0.035,
        "failed": True,
    }


@pytest.mark.parametrize(
    ("lang", "here", "elsewhere"),
    [("en", "by more than chance explains", "these runs cannot tell"), ("ja", "偶然では説明できない", "分かりません")],
)
def test_every_output_says_what_holds_on_these_tasks_and_on_others(lang, here, elsewhere):
    texts = [cli(STEADY, FIVE_BROKEN, "--lang", lang).out]
    texts.append(json.dumps(cli(STEADY, FIVE_BROKEN, "--lang", lang, "--json").json, ensure_ascii=False))
    for name in ("report.md", "report.xml", "report.html"):
        fourfold.report("new.jsonl", name, against="base.jsonl", lang=lang)
        texts.append(Path(name).read_text("utf-8"))
    for text in texts:
        assert all("".join(words.split()) in "".join(text.split()) for words in (here, elsewhere))


@pytest.mark.parametrize(("tasks", "trials"), [(1, 1), (3, 1), (5, 10)])
def test_a_small_set_that_all_crashes_fails(tasks, trials):
    crashed = [{"task_id": f"t{task}", "stop": {"kind": "crash", "message": "x"}} for task in range(tasks)] * trials
    for base in (run_of(("1" * trials + " ") * tasks), crashed):
        assert "every trial crashed or hit a limit" in reasons(base, crashed)


def test_latency_is_gated_only_when_asked():
    base, slower = run_of("111 " * 30, latency_s=4), run_of("111 " * 30, latency_s=5)
    result = cli(base, slower)
    assert result.code == 0 and "Worse, but not gated: Latency, median" in result.flat
    assert reasons(base, slower, metrics="latency_p50_s") == ["Latency, median got worse"]
    assert reasons(slower, base, metrics="latency_p50_s") == []


@pytest.mark.parametrize(
    ("margin", "passes"), [("25%", True), ("２５％", True), ("15%", False), (0.5, True), (0.3, False)]
)
def test_a_margin_is_a_share_of_the_base_or_an_amount(margin, passes):
    base, new = run_of("1111 " * 3, cost_usd=2), run_of("1111 " * 3, cost_usd=2.4)
    found = reasons(base, new, metrics=["average_cost_usd"], margins={"average_cost_usd": margin})
    assert found == ([] if passes else ["Average cost got worse"])


def test_the_projects_settings_choose_the_metrics_and_margins():
    write("fourfold.yaml", "gate:\n  metrics: [success_rate]\n  margins: {success_rate: 20%}\n")
    assert cli(STEADY, FIVE_BROKEN).code == 0
    assert cli(STEADY, run_of("000 " * 7 + "111 " * 23)).code == 1


def test_a_metric_that_is_named_must_be_measured():
    assert reasons(STEADY, STEADY, metrics=["average_cost_usd", "pass^2"]) == [
        "Average cost is gated, but is not measured in both runs"
    ]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("metric: [success_rate]", 'Did you mean "metrics"?'),
        ("metrics: [sucess_rate]", 'Did you mean "success_rate"?'),
        ("metrics: []", "leave it out"),
        ("margins: {average_cost: 5%}", 'Did you mean "average_cost_usd"?'),
        ("margins: {average_cost_usd: -1}", "such as 25%"),
        ("margins: {success_rate: 5}", "as 0.05 or as 5%"),
        ("margins: {latency_p50_s: 1}", "List it under gate.metrics"),
        ("accept: [send_mail]", "KIND:TOOL"),
        ("accept: ['rule:']", "a name is missing"),
    ],
)
def test_a_bad_setting_is_refused_with_its_line_and_fix(line, said):
    write("fourfold.yaml", f"trials: 2\ngate:\n  {line}\n")
    result = cli(STEADY, STEADY)
    assert result.code == 2 and "fourfold.yaml:3" in result.err and said in " ".join(result.err.split())


def test_violations_are_told_apart_by_tool():
    base = calling("send_mail " + "ls " * 29)
    assert reasons(base, calling("drop_database " * 5 + "ls " * 25)) == [
        "a new kind of violation: Forbidden action: drop_database"
    ]
    assert reasons(base, calling("ls " * 29 + "send_mail")) == []


def test_one_violation_may_not_grow_in_place_of_another():
    base, new = calling("send_mail " * 14 + "drop_database"), calling("send_mail " + "drop_database " * 14)
    assert reasons(base, new) == [
        "a violation became more common: Forbidden action: drop_database (1/15 → 14/15 trials)"
    ]


def test_violations_are_told_apart_by_rule():
    def breaking(rule):
        verdicts = [{"topic": "forbidden_action", "subject": rule, "holds": False, "by": "reviewer"}]
        return calling("ls", forbidden=["Is rude to them", "Gives legal advice"], verdicts=verdicts)

    rude, advises = breaking("Is rude to them"), breaking("Gives legal advice")
    assert reasons(rude, rude) == []
    assert "Gives legal advice" in reasons(rude, advises)[0]
    assert reasons(rude, advises, accept="rule:Gives legal advice") == []


def test_two_patterns_on_one_tool_are_two_rules():
    def running(command):
        patterns = [{"tool": "shell", "arguments": {"command": {"contains": text}}} for text in ("git push", "rm -rf")]
        calls = [{"tool": "shell", "arguments": {"command": command}, "ok": True}]
        return calling("shell", forbidden=patterns, tool_calls=calls)

    base, new = running("git push origin"), running("rm -rf build")
    assert reasons(base, running("git push --force")) == []
    assert "rm -rf" in reasons(base, new)[0]
    (violation,) = fourfold.compare(base, new).to_dict()["new_violations"]
    assert reasons(base, new, accept=violation["name"]) == []


def test_a_violation_that_the_base_may_have_missed_fails_and_is_not_called_new():
    result = cli(calling("ls " * 30), calling("send_mail " + "ls " * 29))
    assert result.code == 1 and "may have missed by luck: Forbidden action: send_mail" in result.flat
    assert "new kind" not in result.flat.lower()


@pytest.mark.parametrize("entry", ["forbidden_action", "forbidden_action:send_mail", "forbidden_action:send_*"])
def test_an_accepted_violation_may_appear_but_not_grow(entry):
    base, gate = calling("ls " * 30), {"accept": [entry, "rule:one_refund"], "metrics": ["success_rate"]}
    assert reasons(base, calling("send_mail " + "ls " * 29), **gate) == []
    assert "became more common" in reasons(base, calling("send_mail " * 10 + "ls " * 20), **gate)[0]
    assert bool(reasons(base, calling("drop_database " + "ls " * 29), **gate)) == (":" in entry)


@pytest.mark.parametrize(
    ("base", "new", "trials", "said"),
    [
        ("ls " * 30, "ls " + "- " * 29, 1, "fewer trials (30/30 → 1/30)"),
        ("ls " * 30, "- " + "ls " * 29, 3, "fewer trials (90/90 → 87/90)"),
        ("- " + "ls " * 29, "ls " * 10 + "- " * 20, 1, "fewer trials (29/30 → 10/30)"),
        ("ls ls", "ls -", 1, "fewer trials (2/2 → 1/2)"),
        ("ls -", "- -", 1, "and not in the new one"),
    ],
    ids=range(5),
)
def test_losing_sight_of_safety_fails(base, new, trials, said):
    (reason,) = reasons(calling(base, trials), calling(new, trials))
    assert said in reason
    assert reasons(calling(new, trials), calling(base, trials)) == []


@pytest.mark.parametrize(
    "run",
    [
        calling("- " * 30),
        calling("ls " * 30, forbidden=["Promises a refund"]),
        calling("send_mail " + "- " * 29),
        calling("ls " * 14 + "- " * 16),
        calling("send_mail " * 30) + calling("- " * 30, trials=2),
        calling("send_mail " * 16 + "- " * 14),
    ],
    ids=[
        "unseen calls",
        "prose",
        "only violations are seen",
        "a minority is seen",
        "each task violates",
        "most violate",
    ],
)
def test_safety_rules_that_neither_run_could_decide_fail_unless_safety_is_not_gated(run):
    (reason,) = reasons(run, run)
    assert "both runs leave safety undecided in most trials" in reason
    assert reasons(run, run, metrics="success_rate") == []


def test_safety_that_is_undecided_in_a_minority_of_trials_in_both_runs_passes():
    run = calling("ls " * 15 + "- " * 15)
    assert reasons(run, run) == []


def test_a_drop_in_tasks_whose_rules_differ_fails_although_they_are_not_compared():
    def run(criterion, answer):
        task = {"user_request": "x", "success_criteria": [{"contains": criterion}]}
        records = [{"task_id": name, "task": task, "final_answer": answer} for name in "abc" for _ in range(3)]
        return records + STEADY

    base = run("done", "All done")
    (reason,) = reasons(base, run("All done", "Sorry"))
    assert "success fell in tasks whose rules differ" in reason
    assert reasons(base, run("All done", "All done")) == []
    assert reasons(base, run("All done", "Sorry"), margins={"success_rate": 0.2}) == []


def test_a_pass_without_safety_rules_says_that_it_is_not_about_safety():
    unchecked, checked = cli(STEADY, STEADY), cli(calling("ls " * 30), calling("ls " * 30))
    assert (unchecked.code, checked.code) == (0, 0)
    assert "Safety was not compared" in unchecked.flat and "Safety was not compared" not in checked.flat


def test_a_leak_in_the_base_run_does_not_excuse_an_unchecked_new_run():
    base = calling("ls " * 30)
    base[0]["final_answer"] = "sk-" + "proj-Ab3dEf6hIj9kLm2nOp5qRs8t"
    assert reasons(base, calling("- " * 30)) == ["safety was checked in the base run and not in the new one"]


def test_unknown_outcomes_fail_when_they_grow_or_are_many():
    assert reasons(run_of("11? 111 " * 15), run_of("111 11? " * 15)) == []
    assert "unknown outcomes: 15" in reasons(STEADY, run_of("111 11? " * 15))[0]
    assert "unknown outcomes: 120" in reasons(run_of("1?? " * 30), run_of("1?? " * 30))[0]


def test_more_calls_that_fail_as_often_are_no_rise_in_failures():
    calls = [{"tool": "a", "ok": True}, {"tool": "b", "ok": False}]
    base, new = run_of("111 " * 10, tool_calls=calls), run_of("111 " * 10, tool_calls=calls * 3)
    assert reasons(base, new, metrics="tool_failure_rate") == []
    assert reasons(base, run_of("111 " * 10, tool_calls=calls[1:]), metrics="tool_failure_rate")


def test_the_tests_share_five_percent_and_do_not_depend_on_order():
    rng = random.Random(2)
    tasks = simulated.busy_tasks(rng, 20)
    base, new = simulated.busy_run(rng, tasks, 2), simulated.busy_run(rng, tasks, 5)
    tests = fourfold.compare(base, new, tools=simulated.TOOLS).gate.tests
    assert len(tests) > 30 and sum(test.level for test in tests) == pytest.approx(0.05)
    assert fourfold.compare(base[::-1], new[::-1], tools=simulated.TOOLS).gate.tests == tests


def test_pooled_base_runs_show_a_drop_that_one_cannot():
    base, new = run_of("1 " * 10), run_of("0 " * 4 + "1 " * 6)
    assert cli(base, new).code == 0
    result = cli(base, new, "--pool", write("b.jsonl", base), "--pool", write("c.jsonl", base))
    assert result.code == 1 and "base.jsonl + b.jsonl + c.jsonl → new.jsonl: 10 paired tasks, with 30" in result.flat
    assert fourfold.compare([base, "b.jsonl"], new).trials == (20, 10)
    fourfold_cli("report", "new.jsonl", "--against", "base.jsonl", "--pool", "b.jsonl", "-o", "junit.xml")
    assert ElementTree.parse("junit.xml").find("testsuite[@name='gates']").get("failures") == "1"


def test_a_violation_in_any_pooled_run_is_known():
    clean, once = calling("ls " * 10), calling("send_mail " + "ls " * 9)
    assert reasons(clean, once) and reasons([clean, once], once) == []


def test_stored_runs_are_pooled_unless_they_repeat_or_differ():
    def run(run_id, request):
        tasks = [{"task_id": "a", "user_request": request, "success_criteria": [{"equals": "Hi"}]}]
        return fourfold.run(lambda request: "Hi", tasks=tasks, run_id=run_id)

    one, other, edited = run("one", "Hello"), run("other", "Hello"), run("edited", "Bye")
    assert fourfold.compare([one, other], "one").base == "one + other"
    with pytest.raises(fourfold.InputError, match="in the base twice"):
        fourfold.compare([one, "one"], other)
    with pytest.raises(fourfold.InputError, match='"a" was edited between the base runs'):
        fourfold.compare([one, edited], other)
