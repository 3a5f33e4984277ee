"""Metrics of the user's own, and criteria with a name, work wherever a built-in metric does."""

import json
import random
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from helpers import fourfold_cli, tasks_named, write

import fourfold

MEASURES = "def length(trial):\n    return len(trial.answer)\n"
LENGTH = {"length": {"python": "measures:length", "better": "higher"}}
IDS = list("abcdefghijkl")


def log(values, **fields):
    return [{"task_id": f"t{at}", "task_success": True, "metadata": {"x": x}, **fields} for at, x in enumerate(values)]


def x_of(trial):
    return trial.metadata["x"]


def own(function=x_of, better="higher"):
    return {"x": {"python": function, "better": better}}


def project(**settings):
    write("measures.py", MEASURES)
    write("bot.py", "def agent(request):\n    return request * (ord(request) - 90)\n")
    write("tasks.json", tasks_named(*IDS, success_criteria=[{"name": "said", "regex": "."}]))
    write("fourfold.yaml", {"agent": "bot:agent", "tasks": "tasks.json", "metrics": LENGTH, **settings})


@pytest.mark.parametrize("value", [2.5, -3, 10**15, np.float32(0.5), np.int64(4), Decimal("1.5"), True, np.True_])
def test_any_kind_of_number_counts(value):
    assert fourfold.score(log([0]), metrics={"x": lambda trial: value})["x"].value == float(value)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda: float("nan"), "NaN"),
        (lambda: float("inf"), "beyond"),
        (lambda: 10**400, "beyond"),
        (lambda: "0.5", "a str"),
        (lambda: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_what_is_no_number_is_unknown_with_its_cause_and_fails_a_requirement(function, cause):
    metrics = own(lambda trial: x_of(trial) or function())
    card = fourfold.score(log([4, 6, 0]), metrics=metrics, require=["x>=1", "x<=100", "x[task=t0]>=1"])
    assert (card["x"].value, card["x"].n, card["x"].unknown, card["x"].range) == (5, 2, 1, None)
    assert cause in str(card.notes[0])
    assert [gate.passed for gate in card.gates] == [False, False, True]


def test_none_leaves_a_trial_out_and_no_value_at_all_passes_nothing():
    assert fourfold.score(log([4, None]), metrics=own(), require="x>=4").passed
    assert not fourfold.score(log([None]), metrics=own(), require="x<=4").passed


def test_true_and_false_make_a_rate():
    card = fourfold.score(log([True] * 10), metrics=own(), require=["x>=95%", "x<=5"])
    assert (round(card["x"].low, 2), card["x"].high) == (0.72, 1)
    assert [gate.passed for gate in card.gates] == [True, False]


@pytest.mark.parametrize("mean", [-1e9, -5, 0, 1e9])
def test_intervals_cover_a_mean_of_any_sign_and_size(mean):
    draw = random.Random(1)
    estimates = [fourfold.score(log([draw.gauss(mean, 3) for _ in range(12)]), metrics=own())["x"] for _ in range(60)]
    assert sum(each.low <= mean <= each.high for each in estimates) >= 54
    assert all(each.high - each.low < 15 for each in estimates)


def test_a_metric_with_a_direction_is_gated_within_its_margin():
    base, new = log([-10 - at for at in range(14)]), log([-20 - at for at in range(14)])
    worse = fourfold.compare(base, new, metrics=own())
    assert (worse["x"].verdict, worse["x"].difference, worse.passed) == ("worse", -10, False)
    assert worse["x"].low <= -10 <= worse["x"].high < 0
    assert fourfold.compare(base, new, metrics=own(better="lower"))["x"].verdict == "better"
    assert fourfold.compare(base, new, metrics=own(better=None)).passed
    assert fourfold.compare(base, new, metrics=own(), gate={"margins": {"x": 11}}).passed
    with pytest.raises(fourfold.InputError, match="no direction"):
        fourfold.compare(base, new, metrics=own(better=None), gate={"metrics": ["x"]})


@pytest.mark.parametrize("new", [[None] * 14, ["?"] * 14, ["?"] * 11 + [1] * 3])
def test_a_metric_that_the_new_run_loses_fails_the_gate(new):
    assert not fourfold.compare(log([1] * 14), log(new), metrics=own()).passed


@pytest.mark.parametrize("file", ["out.jsonl", "out.csv", "baseline.jsonl"])
def test_exports_keep_values_and_direction(file):
    for name, values in (("base", range(20, 34)), ("new", range(14))):
        fourfold.export(log(values), name + file, metrics=own(), baseline=file.startswith("baseline"))
    assert fourfold.score("new" + file, require="x==6.5").passed
    assert fourfold.compare("base" + file, "new" + file).gate.failed_on("x")


def test_a_record_cannot_overwrite_a_built_in_figure():
    verdict = {"topic": "metric", "subject": "success_rate", "score": 1, "by": "check"}
    assert fourfold.score([{"task_id": "t", "task_success": False, "verdicts": [verdict]}])["success_rate"].value == 0


def test_a_later_metric_is_computed_for_old_runs_and_an_edit_is_no_change_in_the_agent():
    project(metrics={})
    fourfold.run(run_id="v0")
    project()
    assert fourfold.run(run_id="v1")["length"].value == fourfold.score("v0")["length"].value == 12.5
    write("measures.py", MEASURES.replace("len(", "-len("))
    assert fourfold.run(run_id="v1", resume=True, trials=2)["length"].value == -12.5
    fourfold.run(run_id="v2")
    same = fourfold.compare("v0", "v2")
    assert (same.paired_tasks, same["length"].difference, same.passed) == (12, 0, True)

    project(metrics={})
    Path("measures.py").unlink()
    stored = fourfold.compare("v1", "v2")
    assert (stored.edited_metrics, stored["length"].difference, stored.passed) == (["length"], None, True)


def test_a_metric_file_that_the_agent_imports_is_still_the_agents_code():
    project()
    write("bot.py", "import measures\n" + Path("bot.py").read_text())
    fourfold.run(run_id="v1")
    write("measures.py", MEASURES + "LIMIT = 2\n")
    with pytest.raises(fourfold.InputError, match="code has changed"):
        fourfold.run(run_id="v1", resume=True, trials=2)


def test_a_value_is_taken_before_redaction_and_kept():
    key = "sk-ant-api03-" + "Zk3Qw9Lm2Xv7Rt5Bn8Hc" * 4
    metrics = own(lambda trial: len(trial.answer))
    live = fourfold.run(lambda request: key, tasks=tasks_named("a"), metrics=metrics, run_id="v1")
    assert live["x"].value == fourfold.score("v1")["x"].value == len(key)
    assert fourfold.score("v1", metrics=metrics)["x"].value == len(key)


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("success_rate: measures:length", "Choose another"),
        ("a b: measures:length", "Use letters"),
        ("x: {python: 'measures:length', better: hihger}", '"higher"'),
        ("x: measures:lenght", '"length"'),
        ("x: nowhere:length", "no module"),
        ("x: {better: higher}", "missing"),
    ],
)
def test_a_bad_definition_is_refused_with_its_line(line, fix):
    write("measures.py", MEASURES)
    write("fourfold.yaml", f"trials: 1\nmetrics:\n  {line}\n")
    result = fourfold_cli("score", write("log.jsonl", log([1])))
    assert result.code == 2
    assert "fourfold.yaml:3" in result.err
    assert fix in result.err


def test_a_misspelt_requirement_never_passes_and_names_may_be_japanese():
    project(metrics={"再現率": "measures:length"})
    for wrong, right in (("再現率x", "再現率"), ("check:siad", "check:said"), ("said", "check:said")):
        with pytest.raises(fourfold.InputError, match=f'Did you mean "{right}"'):
            fourfold.run(require=f"{wrong}>=0")
    assert fourfold.runs() == []
    assert fourfold.run(run_id="v1", require=["再現率＞＝１２", "check:said[task=a]>=100%"]).passed
    for wrong, code in (("再現率x", 2), ("check:siad", 1)):
        result = fourfold_cli("score", "v1", "--require", f"{wrong}>=0")
        assert result.code == code
        assert "Did you mean" in " ".join((result.out + result.err).split())


def test_every_view_has_the_rows():
    project()
    fourfold.run(run_id="v1")
    for output in ("r.md", "r.xml", "r.html"):
        fourfold.report("v1", output, by="task")
    texts = [Path(output).read_text("utf-8") for output in ("r.md", "r.xml", "r.html")]
    texts += [fourfold_cli(*words).out for words in (["score", "v1"], ["show", "v1", "a"], ["compare", "v1", "v1"])]
    assert all("length" in text and "said" in text for text in texts)
    assert "length, the worst first" in texts[2]
    card = json.loads(fourfold_cli("score", "v1", "--by", "task", "--json", "--per-trial", "each.jsonl").out)
    assert card["slices"]["a"]["metrics"]["length"]["value"] == 7
    each = {row["task_id"]: row for row in map(json.loads, Path("each.jsonl").read_text().splitlines())}
    assert each["a"]["metrics"] == {"check:said": 1, "length": 7}


def test_naming_a_criterion_keeps_its_verdicts_and_its_pairing():
    verdict = {"topic": "criterion", "subject": "Polite", "holds": False}

    def records(*criteria):
        task = tasks_named("t", success_criteria=criteria)[0]
        return [{"task_id": "t", "final_answer": "hi", "task": task, "verdicts": [verdict]}]

    named = records(
        {"name": "丁寧", "prose": "Polite"}, {"name": "hi", "contains": "hi"}, {"name": "a", "prose": "Apt"}
    )
    card = fourfold.score(named)
    assert (card["check:丁寧"].value, card["check:hi"].value, card["check:a"].unknown) == (0, 1, 1)
    assert fourfold.compare(records("Polite", {"contains": "hi"}, "Apt"), named).paired_tasks == 1


def test_a_spreadsheet_names_a_criterion_and_one_name_twice_is_refused():
    header, record = "task_id,user_request,success_criteria\n", {"task_id": "t", "final_answer": "hi"}
    write("tasks.csv", header + 't,Go,"{name: hi, contains: hi}\nname: is given in the answer"\n')
    assert fourfold.score([record], tasks="tasks.csv")["check:hi"].value == 1
    write("tasks.csv", header + 't,Go,"{name: hi, contains: hi}\n{name: hi, contains: ho}"\n')
    with pytest.raises(fourfold.InputError, match=r"tasks\.csv.*2.*its own name"):
        fourfold.score([record], tasks="tasks.csv")


def longer_than(limit):
    return lambda trial: len(trial.answer) > limit


def test_functions_are_criteria_and_each_task_keeps_its_own():
    def tasks(limit):
        criteria = [longer_than(0), {"name": "long", "python": longer_than(limit)}]
        return tasks_named("a", success_criteria=criteria) + tasks_named("b", success_criteria=[longer_than(9)])

    for run_id, limit in (("v1", 1), ("v2", 1), ("v3", 7)):
        fourfold.run(lambda request: "hello", tasks=tasks(limit), run_id=run_id)
    assert [fourfold.score(run)["success_rate"].value for run in ("v1", "v3")] == [0.5, 0]
    assert fourfold.score("v3")["check:long"].value == 0
    assert fourfold.compare("v1", "v2").paired_tasks == 2
    assert fourfold.compare("v1", "v3").rescorable_tasks == ["a"]


def test_an_edit_to_what_a_notebook_function_uses_is_noticed():
    def exported(factor):
        cell = {"__name__": "cell"}
        exec(f"FACTOR = {factor}\ndef scaled(x): return x * FACTOR\ndef f(t): return scaled(t.metadata['x'])", cell)
        return fourfold.export(log([1, 2]), metrics=own(cell["f"]))

    assert fourfold.compare(exported(1), exported(1)).edited_metrics == []
    assert fourfold.compare(exported(1), exported(2)).edited_metrics == ["x"]
