"""The trends of the runs page, and the ranking on the web and in a report."""

import re
from itertools import combinations
from pathlib import Path

import httpx2 as httpx
from helpers import fourfold_cli
from playwright.sync_api import expect

import fourfold
from fourfold.project.settings import Project
from fourfold.store.runs import get_run


def store(name, passes=5, cost=0.01, tasks=10, request="Do it", **labels):
    records = [
        {"task_id": f"t{n}", "task": {"task_id": f"t{n}", "user_request": request}, "task_success": n < passes}
        | {"cost_usd": cost, "steps": 3}
        for n in range(tasks)
    ]
    fourfold.import_run(records, name, labels=labels)


def page(address):
    return httpx.get(address, trust_env=False, timeout=60)


def test_a_line_joins_a_version_only_to_itself_in_another_experiment(serve):
    versions = [{}, {"variables": {"MODEL": "a"}}, {"model": "b"}, {"variables": {"MODEL": "a"}}, {}]
    for n, version in enumerate(versions):
        store(f"run{n}")
        get_run(Project.find().store, f"run{n}").update(experiment=f"exp{n // 3}" if version else None, **version)
    joins = re.findall(r'class="path[^>]*x1="([^"]*)"[^>]*x2="([^"]*)"', page(serve()).text)
    assert set(joins) == {("10.0%", "90.0%"), ("30.0%", "70.0%")}


def test_a_line_joins_only_runs_of_one_task_set(serve):
    store("first", branch="main")
    store("smoke", tasks=2, branch="main")
    store("edited", request="Do more", branch="dev")
    store("second", branch="main")
    get_run(Project.find().store, "second").update(git_commit="0123456789abcdef")
    address = serve()
    text = page(address).text
    assert set(re.findall(r'class="path[^>]*x1="([^"]*)"[^>]*x2="([^"]*)"', text)) == {("12.5%", "87.5%")}
    assert "01234567" in text and 'data-metric="safety_violation_rate"' in text
    filtered = page(address + "/?label=branch=main&label=&metric=average_steps").text
    assert re.findall(r'class="cover"[^>]*>(\w+)', filtered) == ["second", "smoke", "first"]
    assert 'data-metric="average_steps"' in filtered
    assert "No run has these labels" in page(address + "/?label=branch=none").text
    assert [page(address + bad).status_code for bad in ("/?metric=nope", "/?label=x", "/compare?runs=nope")] == [
        400,
        400,
        404,
    ]


def test_ticked_runs_are_ranked_and_their_names_do_not_collide(serve, new_tab):
    names = [f"experiment-model-{n}-プロンプト" for n in range(10)]
    for n, name in enumerate(names):
        store(name, passes=10 - n % 2, cost=0.01 + n / 1e5, group="all")
    address = serve()
    tab = new_tab(address)
    for name in names[:3]:
        tab.get_by_role("checkbox", name=name).check()
    tab.get_by_role("button", name="Compare the ticked runs").click()
    expect(tab.locator(".sentence")).to_have_text(fourfold.compare(*names[:3]).conclusion)
    tab.goto(address + "/compare?label=group=all")
    boxes = tab.locator(".scatter .name").evaluate_all("names => names.map(n => n.getBoundingClientRect().toJSON())")
    assert len(boxes) == 10
    for a, b in combinations(boxes, 2):
        assert a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
    tab.goto(f"{address}/compare?runs={names[1]}&runs={names[0]}")
    expect(tab.locator("select[name=base]")).to_have_value(names[0])


def test_a_report_of_three_runs_opens_with_the_plot():
    for name, cost in (("a", 0.05), ("b", 0.001), ("c", None)):
        store(name, cost=cost)
    assert fourfold_cli("report", "a", "b", "c", "-o", "r.html").code == 0
    first = Path("r.html").read_text("utf-8").split("</main>")[0]
    assert re.findall(r'class="name"[^>]*>(\w+)<', first) == ["b", "a"]
    assert "logarithmic" in first and "does not mean free: c" in first
    assert "--against" in fourfold_cli("report", "a", "b", "-o", "r.html").err
    assert ".html" in fourfold_cli("report", "a", "b", "c", "-o", "r.md").err
