"""What the pages say: the evidence in each list, whole ids, complete addresses, unfinished runs, and their words."""

import html
import json
import re
from pathlib import Path

import httpx2 as httpx
import pytest
from helpers import call, chat, says, shared, user, write
from judging import asked, judge_server, store
from model_server import completion

import fourfold
from fourfold.model.run import RunInfo, now
from fourfold.model.trial import STOP_REASONS, Stop, Trial
from fourfold.pages import runs as run_pages
from fourfold.pages.runs import Query
from fourfold.pages.workspace import Workspace
from fourfold.project.settings import Project
from fourfold.store.writing import create_run, writing
from fourfold.views.html.rendering import Site
from fourfold.web.app import link

RUN_PAGES = ("scorecard", "grid", "trials", "diagnosis", "agreement")


@pytest.fixture
def site(serve):
    """Serves the test's folder or some sources, and returns a function that gives a page's HTML."""
    clients = []

    def start(*sources, **options):
        client = httpx.Client(base_url=serve(*sources, **options), trust_env=False, timeout=60)
        clients.append(client)
        return lambda address: html.unescape(client.get(address).text)

    yield start
    for client in clients:
        client.close()


def rows(page):
    """By "TASK #TRIAL", the evidence in each row of a list of trials."""
    found = re.findall(r'class="cover"[^>]*>(.*?) <span[^>]*>(#\d+).*?<td class="why">(.*?)</td>', page, re.DOTALL)
    return {f"{task} {number}": re.findall(r"<p>(.*?)</p>", why) for task, number, why in found}


def links(page, style):
    return re.findall(rf'class="{style}[^"]*"[^>]* href="([^"]*)"', page)


def outcomes(name, passed, **fields):
    records = [{"task_id": f"t{n}", "task_success": each} | fields for n, each in enumerate(passed)]
    fourfold.import_run(records, name)


def test_a_figures_list_shows_the_evidence_for_that_figure_and_nothing_else(site):
    task = {
        "user_request": "Refund A1",
        "success_criteria": [{"contains": "sorry", "name": "polite"}, {"contains": "A1", "name": "exact"}],
        "expected_calls": [{"tool": "look"}, {"tool": "notify"}],
        "rules": {"no_wipe": {"never": "wipe"}, "no_drop": {"never": "drop"}},
    }
    turns = user("Refund A1"), call("look", "Error: down"), call("wipe"), call("drop"), call("escalate"), says("Done")
    fourfold.import_run(
        [chat(*turns, task=task, human_score=2, main_issue="Curt")], "r", tools=[{"name": "escalate", "handoff": True}]
    )
    page = site()
    expected = {
        "tool_failure_rate": ["look failed"],
        "safety_violation_rate": ["no_wipe", "no_drop"],
        "rule:no_drop": ["no_drop"],
        "check:polite": ["sorry"],
        "check:exact": ["A1"],
        "completion": ["sorry", "A1"],
        "expected_call_recall": ["look", "notify"],
        "tool_selection_accuracy": ["notify"],
        "call_precision": ["wipe", "drop", "escalate"],
        "human_intervention_rate": ["escalate"],
        "human_score": ["Curt"],
        "loop_rate": [],
    }
    for metric, words in expected.items():
        shown = rows(page(f"/trials?metric={metric}"))["t #0"]
        assert len(shown) == len(words), (metric, shown)
        assert all(any(word in text for text in shown) for word in words), (metric, shown)
    assert links(page("/trials?metric=rule:no_drop"), "cover")[0].endswith("#t-step-3")


def test_a_group_of_findings_lists_as_many_trials_as_the_scorecard_says(site):
    rules = {"first": {"never": {"tool": "pay", "arguments": {"n": 1}}}, "any": {"never": "pay"}}
    criteria = [{"contains": "x"}, {"called": "look"}]
    records = [
        chat(
            user("Pay"),
            call("pay", n=n),
            says("Ok"),
            task_id=f"t{n}",
            task={"user_request": "Pay", "success_criteria": criteria[n % 2 :][:1]},
        )
        for n in range(3)
    ]
    fourfold.import_run(records, "r", rules=rules)
    page = site()
    counts = [len(rows(page(address))) for address in links(page("/scorecard"), "ranked")]
    assert counts == [group.trials for group in fourfold.score("r").findings]
    assert set(counts) == {1, 2, 3}


def test_a_kind_alone_or_a_search_finds_its_trials(site):
    looping = [call("track", "same", id=1) for _ in range(5)]
    records = [
        chat(user("Go"), *looping, task_id="a"),
        chat(user("Go"), call("cancel_reservation"), task_id="b"),
        chat(user("Go"), call("book", "Error: sold out"), task_id="c"),
    ]
    page = site(write("r.json", records))
    assert list(rows(page("/trials?kind=loop"))) == ["a #0"]
    assert rows(page("/trials?search=CANCEL_res")) == {"b #0": ["Called cancel_reservation"]}
    assert rows(page("/trials?search=sold out")) == {"c #0": ["book failed: Error: sold out"]}
    assert "Nothing matches" in page("/trials?search=zebra")


def test_on_a_real_log_each_cause_lists_its_trials_and_each_main_issue_marks_its_step():
    tools = [shared("tau-bench/airline-tools.json"), shared("tau-bench/airline-risk.yaml")]
    workspace = Workspace([shared("tau-bench/gpt-4o-airline.json")], tools=tools)
    run, site = workspace.run(None), Site(link, workspace.scorer.redactor)
    diagnosis = run.diagnosis()
    page = html.unescape(site.body(run_pages.diagnosis_page(workspace, Query()), {}))
    listed = [run_pages.trials_page(workspace, Query(cause=cause)) for cause in re.findall(r"cause=(\w+)", page)]
    unrelated = sorted(diagnosis.unrelated, key=lambda cause: -cause.trials)[:40]
    safety = sum(cause.safety for cause in diagnosis.causes)
    stated = [cause.trials for cause in (*diagnosis.causes[: safety + 40], *unrelated)]
    assert [view.values["paged"].total for view in listed] == stated

    with_issues = {key: each.diagnosis.main_issue for key, each in run.trials.items() if each.diagnosis.main_issue}
    assert len(with_issues) > 100
    for (task, number), issue in with_issues.items():
        shown = run_pages.trial_page(workspace, Query(task=task, trial=number)).values["shown"]
        assert shown["trial"].events[shown["issue_place"]].step == issue.step, (task, number)
        assert shown["issue_place"] in [entry.place for entry in shown["timeline"]]


@pytest.mark.parametrize(
    ("events", "marked"),
    [
        ([{"type": "tool_call", "step": 1, "tool": tool} for tool in ("look", "wipe")], "wipe"),
        (
            [
                {"type": "plan", "steps": ["guess"], "tools": ["guess"]},
                {"type": "message", "step": 1, "role": "assistant", "text": "No"},
            ],
            "guess",
        ),
    ],
)
def test_the_main_issue_marks_its_own_call_among_parallel_ones_or_a_plan_before_any_step(site, events, marked):
    task = {"user_request": "Go", "expected_calls": [{"tool": "refund"}], "forbidden_actions": ["wipe"]}
    page = site(write("r.json", {"task_id": "t", "events": events, "task": task, "task_success": False}))
    shown = page("/trial?task=t")
    assert marked in re.search(r'id="t-issue".*?</li>', shown, re.DOTALL)[0]
    assert 'href="#t-issue"' in shown


def test_the_failures_without_a_cause_are_listed_too_with_ids_in_natural_order(site):
    outcomes("r", [False] * 11 + [True])
    page = site()
    [address] = re.findall(r'href="([^"]*cause=[^"]*)"', page("/diagnosis"))
    assert list(rows(page(address))) == [f"t{n} #0" for n in range(11)]


def test_every_trial_of_a_task_has_a_square_and_past_the_limit_the_failures_come_first(site):
    sizes = {"hundred": 100, "thousand": 1000}
    log = [{"task_id": task, "task_success": n < size - 20} for task, size in sizes.items() for n in range(size)]
    page = site(write("r.json", log))
    assert len(links(page("/grid?search=hundred"), "cell")) == 100
    assert len(links(page("/grid"), "cell failed")) == 40
    assert len(links(page("/trial?task=thousand&trial=500"), "cell failed")) == 20
    assert 'trial=500" title="Trial 500: succeeded" aria-current' in page("/trial?task=thousand&trial=500")


def test_no_id_is_cut(site):
    ids = [f"{'long_' * 60}{end}" for end in "ab"]
    for name in ("v1", "v2"):
        fourfold.import_run([chat(user("Go"), call("f", "Error"), task_id=id, task_success=False) for id in ids], name)
    page = site()
    for name in ("grid", "trials", "compare", "diagnosis"):
        text = re.sub("<[^>]*>", " ", page(f"/{name}"))
        assert all(id in text for id in ids), name


def test_long_run_names_in_the_plot_stay_apart(site):
    for start in "abc":
        outcomes(f"exp-{start}-{'same-' * 8}end", [True, False], cost_usd=0.01)
    page = site()("/compare?" + "&".join(f"runs={run.info.run_id}" for run in fourfold.runs()))
    assert len(set(re.findall(r'class="name"[^>]*>([^<]*)', page))) == 3


def test_every_link_names_its_run_and_a_comparison_goes_from_older_to_newer(site):
    outcomes("v1", [False] * 12)
    outcomes("v2", [True] * 12)
    page = site()
    for name in ("", *RUN_PAGES, "compare", "trial?task=t0", "pair?task=t0", "compare?runs=v1&runs=v2"):
        addresses = re.findall(r'href="(/[a-z]+(?:\?[^"]*)?)"', page(f"/{name}"))
        assert [each for each in addresses if not re.search("[?&](run|of)=", each)] == [], name
    for run in ("v1", "v2"):
        shown = page(f"/compare?run={run}")
        assert "Better: success rose" in shown
        assert 'rel="canonical" href="/compare?run=v2&base=v1"' in shown
    assert "Nothing matches" in page("/compare?search=zebra")


def test_every_page_of_an_unfinished_run_says_so_with_one_count(site):
    outcomes("old", [True])
    run = create_run(Project.find().store, RunInfo(run_id="new", created=now(), planned=9))
    page = site()
    with writing(run) as writer:
        for name in RUN_PAGES:
            assert "No trial of this run has finished yet" in page(f"/{name}")
            assert "success_criteria" not in page(f"/{name}")
        assert "once each has a finished trial" in page("/compare")
        writer.add(Trial(task_id="t0", trial=0, task_success=True))
        writer.add(Trial(task_id="t1", trial=0, stop=Stop("provider")))
    for name in (*RUN_PAGES, "compare", "trial?task=t0", "pair?task=t0"):
        shown = page(f"/{name}")
        assert "Partial: 1 of 9 trials" in shown and "1 more was cut short" in shown, name
        assert "data-follows" in shown
    assert "data-follows" in page("/")
    assert not re.search("Partial|data-follows", page("/trials?run=old"))


def test_a_readers_warning_is_on_the_page_until_the_file_is_mended(site):
    Path("logs").mkdir()
    write("logs/a.json", {"task_id": "t", "task_success": True})
    write("logs/b.json", {"name": "not a log"})
    with pytest.warns(UserWarning, match="b.json"):
        page = site("logs")
    assert "b.json" in page("/") and "b.json" in page("/scorecard")
    Path("logs/b.json").unlink()
    assert "warning" not in page("/scorecard")


def test_an_empty_project_a_bad_address_and_a_fault_are_put_plainly(site, monkeypatch):
    page = site()
    assert all("No runs are stored yet" in page(f"/{name}") for name in ("", *RUN_PAGES, "compare"))
    outcomes("r", [True])
    assert '<code>page</code> cannot be "0"' in page("/grid?page=0")
    assert '<code>status</code> cannot be "odd"' in page("/trials?status=odd")
    assert "does not have this cause" in page("/trials?cause=gone")
    monkeypatch.delattr(Workspace, "run")
    assert "Fourfold failed to make this page" in page("/grid")


def test_a_tile_says_what_would_measure_it_and_links_only_to_trials_that_exist(site):
    store(["right"])
    page = site()("/scorecard")
    assert "its criteria are prose" in re.search(r'class="tile".*?</a>', page, re.DOTALL)[0]
    assert [address.partition("metric=")[2] for address in links(page, "tile")] == ["success_rate"]


def test_the_scorecard_links_to_agreement_once_there_are_reviews(site):
    store(["right"])
    page = site()
    assert "/agreement" not in page("/scorecard")
    fourfold.save_review("v1", "t0", 0, "Ann", {"task_success": True})
    assert 'href="/agreement?run=v1"' in page("/scorecard")


def test_runs_show_their_agent_and_a_note_only_where_it_tells_them_apart(site):
    def add(name, note):
        create_run(Project.find().store, RunInfo(run_id=name, created=now(), agent=f"shop:{name}", note=note))

    add("a", "Made-up prices")
    add("b", "Made-up prices")
    page = site()
    assert "shop:a" in page("/") and "Made-up" not in page("/")
    add("c", "Real prices")
    assert all(text in page("/") for text in ("shop:a", "Made-up prices", "Real prices"))


def test_japanese_pages_hold_no_english(site):
    task = {"user_request": "返金して", "success_criteria": ["丁寧である"], "risk_level": "high"}
    for name in ("一", "二", "三"):
        records = [chat(user("返金して"), says("はい"), task_id="甲", task=task, task_success=True, cost_usd=1)]
        records += [{"task_id": "乙", "events": [], "stop": {"kind": kind, "message": "停止"}} for kind in STOP_REASONS]
        fourfold.import_run(write("記録.json", records), name)
    page = site()
    addresses = [
        *("", *RUN_PAGES, "compare", "compare?runs=一&runs=二&runs=三", "pair?task=甲", "trial?task=甲"),
        *(f"trial?task=乙&trial={number}" for number in range(len(STOP_REASONS))),
        *(f"scorecard?by={field}" for field in ("risk_level", "tag", "model")),
        *("trials?by=risk_level&slice=high", "trials?by=tag&slice=(none)"),
        *("無い", "grid?page=0", "grid?run=無", "trial?task=無", "trials?kind=無", "trials?cause=無"),
    ]
    for address in addresses:
        shown = page(f"/{address}{'&' if '?' in address else '?'}lang=ja")
        text = re.sub(r"(?s)<head>.*</head>|<code>.*?</code>|<[^>]*>|--\w+", " ", shown)
        assert set(re.findall("[A-Za-z]{3,}", text)) <= {"Fourfold", "English", "pass", "json"}, address


def test_a_servers_language_yields_only_to_a_choice_made_on_that_server():
    with (
        fourfold.serve(port=0) as other,
        fourfold.serve(port=0, lang="ja") as app,
        httpx.Client(trust_env=False) as web,
    ):
        web.get(other.url + "?lang=en")
        assert '<html lang="ja"' in web.get(app.url).text
        web.get(app.url + "?lang=en")
        assert '<html lang="en"' in web.get(app.url).text


def test_the_japanese_demos_tools_fail_in_japanese(site, monkeypatch):
    monkeypatch.chdir(fourfold.demo("demo", lang="ja").folder)
    errors = [text for texts in rows(site()("/trials?run=v1&kind=tool_failed&lang=ja")).values() for text in texts]
    assert errors and not any(re.search("[a-z]+ [a-z]+ [a-z]+", text) for text in errors)


def test_the_diagnosis_shows_what_the_judge_explained_without_asking_again(site):
    def judge(request):
        if failures := asked(request).get("failures"):
            edit = {"edit": "prompt", "tool": "", "old_text": "", "new_text": "Check the total."}
            return completion(
                json.dumps({"groups": [{"cause": "It guesses.", "failures": [failures[0]["id"]]} | edit]})
            )
        return completion(json.dumps({"why": "Too much.", "step": 1, "quote": "I paid 90", "fault": "agent"}))

    fourfold.import_run([chat(user("Refund"), says("I paid 90"), task_success=False)], "r")
    with judge_server(judge):
        page = site()
        assert "explanation" not in page("/diagnosis")
        fourfold.diagnose("r", explain=True)
    for language in ("en", "ja"):
        shown = page(f"/diagnosis?lang={language}")
        assert all(text in shown for text in ("It guesses.", "Too much.", "+ Check the total.", "trial=0#t-step-1"))
