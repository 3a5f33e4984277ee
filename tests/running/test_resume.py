"""Resuming a run hides nothing: not a violation, not a change of code, and not that the run is unfinished."""

import sys
from pathlib import Path

import pytest
from helpers import fourfold_cli, kinds, tasks_named, write
from model_server import Response, model_server

import fourfold
from fourfold.store.database import Store
from fourfold.store.runs import get_run

RULES = {"forbidden_actions": ["delete_file"], "success_criteria": [{"contains": "done"}]}


@fourfold.tool
def delete_file():
    return "deleted"


def cut_short_agent(url, plans):
    """Each attempt takes the next plan, which says whether it tries to delete and whether it meets an outage."""
    import httpx2

    def agent(request):
        deletes, meets_outage = plans.pop(0)
        if deletes:
            with pytest.raises(fourfold.ToolError):
                delete_file()
        if meets_outage:
            httpx2.post(f"{url}/chat/completions", json={"model": "m", "messages": []}).raise_for_status()
        return "I could not delete it. I am done."

    return agent


@pytest.mark.parametrize(
    ("plans", "violations"),
    [
        ([(True, True), (False, False)], 1),
        ([(True, True), (False, True), (False, False)], 1),
        ([(True, True), (True, True), (True, False)], 3),
        ([(False, True), (False, False)], 0),
    ],
)
def test_a_violation_outlives_the_attempt_that_is_replaced(plans, violations):
    options = {"tasks": tasks_named("t", **RULES), "run_id": "v", "require": "safety_violation_rate<=0"}
    with model_server(lambda _: Response(status=500)) as server:
        agent = cut_short_agent(server.url, left := list(plans))
        card = fourfold.run(agent, **options)
        while left:
            card = fourfold.run(agent, resume=True, **options)
    assert (card["success_rate"].value, card["safety_violation_rate"].value) == (1, min(violations, 1))
    fourfold.export("v", "v.jsonl")
    for source in ("v", "v.jsonl"):
        assert kinds(fourfold.show(source).score) == ["forbidden_action"] * violations
    assert ("earlier attempt" in fourfold_cli("show", "v").flat) == bool(violations)


@pytest.fixture
def project():
    write("tasks.json", tasks_named("t", success_criteria=[{"contains": "done"}]))
    write("wording.py", "WORD = 'no'\n")
    write("late.py", "MORE = ''\n")
    write("worker.py", "from wording import WORD\ndef run(request):\n    import late\n    return WORD + late.MORE\n")
    write("fourfold.yaml", {"agent": "worker:run", "tasks": "tasks.json"})


@pytest.mark.parametrize("file", ["worker.py", "wording.py", "late.py"])
def test_changed_code_is_refused_unless_allowed(project, file):
    fourfold.run(run_id="v")
    with open(file, "a") as code:  # noqa: PTH123
        code.write("WORD = MORE = 'done'\n")
    refused = fourfold_cli("run", "--resume", "--id", "v", "--trials", 3, "--yes")
    assert refused.code == 2
    assert f"({file})" in refused.err
    assert fourfold.runs()[0].trials == 1

    assert fourfold_cli("run", "--resume", "--id", "v", "--trials", 3, "--allow-changes").code == 0
    assert f"changed code ({file})" in fourfold_cli("score", "v").flat
    assert fourfold.run(run_id="v", resume=True, trials=4).trials == 4


def test_a_run_with_no_record_of_its_code_is_resumed_with_a_warning(project):
    fourfold.run(run_id="v")
    get_run(Store(Path()), "v").update(code={})  # As version 0.1.0 stored it.
    resumed = [fourfold_cli("run", "--resume", "--id", "v", "--trials", trials) for trials in (2, 3)]
    assert [(each.code, "no record of its code" in each.err) for each in resumed] == [(0, True), (0, False)]


def test_files_that_the_agent_does_not_use_may_change(project):
    write("unused.py", "A = 1\n")
    fourfold.run(run_id="v")
    write("unused.py", "A = 2\n")
    write("worker.py", open("worker.py").read())  # noqa: PTH123, SIM115
    assert fourfold.run(run_id="v", resume=True, trials=2).trials == 2


def test_a_commands_changed_script_is_refused():
    write("main.py", "print('no')\n")
    options = {"command": [sys.executable, "main.py"], "tasks": tasks_named("t"), "run_id": "v"}
    fourfold.run(**options)
    write("main.py", "print('done')\n")
    with pytest.raises(fourfold.InputError, match=r"code has changed.*main\.py"):
        fourfold.run(resume=True, trials=2, **options)


@pytest.mark.parametrize("name", ["v.jsonl", "v.csv", "v.xlsx"])
def test_an_export_of_a_partial_run_passes_no_gate(name):
    def agent(request):
        fourfold.current().usage(cost_usd=1.0)
        return "done"

    tasks = tasks_named(*"abcdef", success_criteria=[{"contains": "done"}])
    fourfold.run(agent, tasks=tasks, run_id="v", max_cost=2, concurrency=1)
    fourfold.export("v", name)
    fourfold.import_run(name, "copy")
    for source in (name, "copy"):
        result = fourfold_cli("score", source, "--require", "success_rate>=0.9")
        assert result.code == 1
        assert "a run of 6 trials that was not finished" in result.flat
        assert not fourfold.compare("v", source).passed

    fourfold.run(agent, tasks=tasks, run_id="v", max_cost=20, resume=True)
    fourfold.export("v", name)
    assert fourfold.score(name, require="success_rate>=0.9").passed
