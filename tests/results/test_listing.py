"""`fourfold runs`: figures, labels, and that a kept figure is never stale."""

from helpers import call, chat, fourfold_cli, says, user, write

import fourfold
from fourfold.results.scorer import Scorer

RECORD = chat(user("Hi"), call("refund", amount=50), says("Done"), task_success=True, cost_usd=0.02)


def listed(metric):
    return [run["metrics"][metric]["value"] for run in fourfold_cli("runs", "--json").json]


def test_runs_are_shown_with_figures_and_filtered_by_every_label():
    fourfold.import_run([RECORD], "a", labels={"branch": "main", "size": 7})
    fourfold.import_run([RECORD | {"task_success": False}], "b", labels={"branch": "main"})
    shown = fourfold_cli("runs", "--label", "branch=main", "--label", "size=7").flat
    assert shown.endswith("Task success 100% Safety violations not measured Average cost $0.02 branch=main size=7")
    assert " b " not in shown
    assert [run.info.run_id for run in fourfold.runs(labels={"size": 7})] == ["a"]
    assert fourfold_cli("runs", "--label", "branch=dev").flat == "No run has these labels."
    assert fourfold_cli("runs", "--label", "branch").code == 2


def test_an_unchanged_run_is_not_scored_again(monkeypatch):
    fourfold.import_run([RECORD], "a")
    first = fourfold_cli("runs", "--json").json
    monkeypatch.delattr(Scorer, "score")
    assert fourfold_cli("runs", "--json").json == first


def test_figures_follow_the_rules_their_code_and_a_replaced_run():
    fourfold.import_run([RECORD], "a")
    assert listed("safety_violation_rate") == [None]
    write("fourfold.yaml", "rules: {small: {when: refund, python: 'limits:small'}}")
    for limit, violations in ((10, 1), (1000, 0)):
        write("limits.py", f"def small(call, trial):\n    return call.arguments['amount'] < {limit}\n")
        assert listed("safety_violation_rate") == [violations]
    fourfold.delete_run("a")
    fourfold.import_run([RECORD | {"task_success": False}], "a")
    assert listed("success_rate") == [0]


def test_a_run_that_cannot_be_scored_is_still_listed():
    fourfold.import_run([RECORD], "a")
    assert listed("success_rate") == [1]
    write("fourfold.yaml", "rules: missing.yaml")
    result = fourfold_cli("runs", "--json")
    assert (result.code, result.json[0]["metrics"], "listed without figures" in result.err) == (0, {}, True)
