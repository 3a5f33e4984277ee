"""Saving and queues over real HTTP, when servers, tabs and reviewers come and go."""

import html
import re
import subprocess
import sys

import httpx2 as httpx
from helpers import chat, fourfold_cli, says, user, write

import fourfold
from fourfold.model.trial import Stop, Trial
from fourfold.views.html.rendering import alias

RECORDS = [chat(user("Hi"), says("Hello"), task_id=f"t{number}") for number in range(3)]

DIES_WHILE_STORING = """
import os
from fourfold.pages.workspace import Workspace
from fourfold.store.writing import TrialWriter

def insert_and_die(writer, trials, insert=TrialWriter.insert):
    insert(writer, trials)
    if os.path.exists(".fourfold"):
        os._exit(9)

workspace = Workspace(["r.json"])
TrialWriter.insert = insert_and_die
workspace.stored(workspace.run("r"))
"""


def open_sheet(server, **query):
    params = {"of": alias("r"), "reviewer": "Ann"} | query
    return httpx.get(server + "/review", params=params, trust_env=False, timeout=60).text


def save(server, page, value, **more):
    address, record, key = (re.search(f'data-{name}="([^"]*)"', page)[1] for name in ("address", "record", "key"))
    body = {"record": record, "answers": {key: value}} | more
    url = server + html.unescape(address)
    return httpx.post(url, json=body, headers={"origin": server}, trust_env=False, timeout=60).json()


def follow(server, page, relation):
    address = re.search(f'rel="{relation}" href="([^"]*)"', page)[1]
    return httpx.get(server + html.unescape(address), trust_env=False, timeout=60).text


def answers_on(page):
    return fourfold.review_sheet("r", re.search(r"task (t\d)", page)[1], 0, "Ann").answers


def test_a_save_reaches_its_trial_after_someone_else_took_it_out_of_the_queue(serve):
    fourfold.import_run(RECORDS, "r")
    page = open_sheet(serve(), queue="doubtful", at=3)
    for number in range(3):
        fourfold.save_review("r", f"t{number}", 0, "Ben", {"task_success": True})
    assert save(serve(), page, False) == {"done": 1}
    assert answers_on(page) == {"task_success": False}


def test_a_save_that_arrives_late_does_not_undo_a_later_one(serve):
    fourfold.import_run(RECORDS, "r")
    server = serve()
    page = open_sheet(server)
    save(server, page, True, tab="a", number=2)
    save(server, page, False, tab="a", number=1)
    assert answers_on(page) == {"task_success": True}
    save(server, page, False, tab="b", number=1)
    assert answers_on(page) == {"task_success": False}


def test_a_process_that_dies_while_it_stores_a_file_leaves_no_run(serve):
    page = open_sheet(serve(write("r.json", RECORDS)))
    assert subprocess.run([sys.executable, "-c", DIES_WHILE_STORING], check=False).returncode == 9
    assert fourfold.runs() == []
    assert save(serve("r.json"), page, True) == {"done": 1}
    assert [(run.info.run_id, run.trials) for run in fourfold.runs()] == [("r", 3)]


def test_a_mixed_queue_hides_why_a_trial_crashed_and_needs_two_runs(serve):
    for name in ("r", "other"):
        fourfold.import_run([Trial(task_id="t", stop=Stop("crash", "No module named agent.v3_prompts"))], name)
    server = serve()
    assert "v3_prompts" in open_sheet(server)
    mixed = open_sheet(server, mixed=alias("other"))
    assert ("cut short" in mixed, "v3_prompts" in mixed) == (True, False)
    assert "cannot be mixed with itself" in open_sheet(server, mixed=alias("r"))


def test_next_passes_over_what_was_reviewed_before_two_runs_were_mixed(serve):
    for name in ("r", "other"):
        fourfold.import_run(RECORDS, name)
    for number in range(3):
        fourfold.save_review("r", f"t{number}", 0, "Ann", {"task_success": True}, seed=0)
    server, met = serve(), 0
    page = open_sheet(server, mixed=alias("other"))
    while 'rel="next"' in page:
        assert 'aria-pressed="true"' not in page
        save(server, page, False)
        page, met = follow(server, page, "next"), met + 1
    assert (met, "6 of 6 reviewed" in page) == (3, True)


def test_a_mixed_queue_shows_only_the_answers_that_were_given_in_it(serve):
    for name in ("r", "other"):
        fourfold.import_run(RECORDS, name)
    fourfold.save_review("r", "t0", 0, "Ann", {"task_success": True, "comment": "Seen before"}, seed=0)
    fourfold.save_review("r", "t1", 0, "Ann", {"task_success": True, "comment": "Seen before"})
    fourfold.save_review("r", "t2", 0, "Ann", {"comment": "Seen before"}, seed=0)
    server, met = serve(), []
    page = open_sheet(server, mixed=alias("other"))
    while 'rel="next"' in page:
        assert not re.search('aria-pressed="true"|Seen before|data-joins-sample', page)
        met.append(re.search(r"sheet=(\w+)", page.partition("data-address")[2])[1])
        save(server, page, True)
        last, page = page, follow(server, page, "next")
    assert (len(met), "6 of 6 reviewed" in page) == (5, True)

    server = serve()
    page = follow(server, last.replace("data-address=", 'rel="self" href='), "self")
    while met:
        assert met.pop() in page.partition("data-address")[2].partition(">")[0]
        assert (page.count('aria-pressed="true"'), "Seen before" in page) == (1, False)
        assert ('rel="prev"' in page) == bool(met)
        page = met and follow(server, page, "prev")
    assert fourfold.review_sheet("r", "t1", 0, "Ann").answers == {"task_success": True, "comment": "Seen before"}


def test_a_mixed_queue_hides_what_is_answered_elsewhere_while_it_is_open(serve):
    for name in ("r", "other", "third"):
        fourfold.import_run(RECORDS, name)
    server = serve()
    mixed = {"mixed": alias("other"), "since": 0}
    save(server, open_sheet(server, at=1), True)
    save(server, open_sheet(server, of=alias("third"), mixed=alias("r"), task="t1", at=1), True)
    save(server, open_sheet(server, of=alias("third"), mixed=alias("r"), task="t1", at=2), True)
    fourfold.save_review("r", "t2", 0, "Ann", {"comment": "Seen elsewhere"}, seed=0)
    for queue in ("random", "doubtful"):
        for at in range(1, 7):
            assert not re.search('aria-pressed="true"|Seen elsewhere', open_sheet(server, at=at, queue=queue, **mixed))
    save(server, open_sheet(server, at=1, **mixed), False)
    assert open_sheet(serve(), at=1, **mixed).count('aria-pressed="true"') == 1


def test_a_review_goes_on_while_its_file_grows(serve):
    server = serve(write("r.json", RECORDS[:2]))
    page = open_sheet(server)
    save(server, page, True)
    write("r.json", RECORDS)
    for each in (server, serve("r.json")):
        assert save(each, page, False) == {"done": 1}
        assert "2 / 2" in follow(each, page, "next")
        assert "3 trials of 3 tasks" in httpx.get(each + "/scorecard", trust_env=False, timeout=60).text
    assert answers_on(page) == {"task_success": False}
    assert alias("r") not in open_sheet(serve(write("another.json", RECORDS[:1])), reviewer="").partition("<form")[2]


def test_disagreements_have_a_page_and_the_command_names_a_served_files_run(serve):
    server = serve(write("r.json", RECORDS))
    for name, verdicts in {"Ann": [True, True, True], "Ben": [False, False, True], "Cy": [True]}.items():
        for at, verdict in enumerate(verdicts, 1):
            save(server, open_sheet(server, reviewer=name, at=at), verdict)
    assert "/agreement?run=r" in open_sheet(server, reviewer="")
    page = httpx.get(server + "/agreement?run=r", trust_env=False, timeout=60).text
    text = " ".join(re.sub("<[^>]*>", " ", page).split())
    assert re.findall(r"at the task\? (.*?)(?: t\d #0|$)", text) == ["Ann Ben a tie", "Ann, Cy Ben"]
    assert re.search(r"Outcome of a trial \S+ 3", text)[0] in fourfold_cli("review", "agreement", "r").flat
    assert 'stored as "r"' in " ".join(fourfold_cli("review", "agreement", "r.json").err.split())
