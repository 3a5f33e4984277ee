"""The server over real HTTP: who may ask, bad addresses, and that no figure is ever stale."""

import asyncio
import html
import random
import re
import signal
import socket
from pathlib import Path

import httpx2 as httpx
import pytest
from helpers import call, chat, fourfold_cli, says, shared, start_fourfold, user, write
from judging import fair, judge_server, store

import fourfold
from fourfold.model.trial import Stop, Trial
from fourfold.model.verdict import Verdict
from fourfold.pages import report as html_report
from fourfold.pages.workspace import Workspace
from fourfold.project.settings import Project
from fourfold.store.judgments import Judgment, JudgmentLog
from fourfold.store.runs import StoredRun, get_run
from fourfold.store.writing import writing
from fourfold.views.html.rendering import alias
from fourfold.web.server import token_for

HELLO = chat(user("Hi"), says("Hello"))


def get(address, **options):
    return httpx.get(address, trust_env=False, timeout=60, **options)


def success(address):
    return re.search(r'class="value[^>]*>([^<]*)', get(address + "/scorecard").text)[1]


def answer(address, run, value, origin=None, **query):
    """Answer the first question, as the sheet's script does."""
    page = get(address + "/review", params={"of": alias(run), "reviewer": "Ann", **query}).text
    target, record, key = (re.search(f'data-{name}="([^"]*)"', page)[1] for name in ("address", "record", "key"))
    body, headers = {"record": record, "answers": {key: value}}, {"origin": origin or address}
    return httpx.post(address + html.unescape(target), json=body, headers=headers, trust_env=False, timeout=60)


def test_the_command_serves_a_file_and_leaves_nothing_behind():
    write("a.json", HELLO | {"task_success": True})
    process = start_fourfold("serve", "a.json", "--port", 0)
    try:
        address = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
        assert success(address) == "100%"
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    finally:
        process.kill()
    assert [file.name for file in Path().iterdir()] == ["a.json"]


def test_a_bad_source_or_a_taken_port_is_explained():
    assert "no such file" in fourfold_cli("serve", "nothing.json").err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = fourfold_cli("serve", "--port", taken.getsockname()[1])
    assert (result.code, "another --host or --port" in result.err) == (2, True)


def test_other_hosts_and_origins_are_turned_away(serve):
    fourfold.import_run([HELLO], "r")
    address = serve()
    assert "default-src 'none'" in get(address).headers["content-security-policy"]
    assert get(address, headers={"host": "localhost:1"}).status_code == 200
    for host in ("example.test", "127.0.0.1.example.test", "["):
        assert get(address, headers={"host": host}).status_code == 403
    for origin in ("http://example.test", "null", "http://127.0.0.1:1"):
        assert answer(address, "r", True, origin).status_code == 403
    assert httpx.post(address + "/review", json={}, trust_env=False).status_code == 403
    assert success(address) == "not measured"


def test_beyond_loopback_a_token_is_needed(serve):
    assert [bool(token_for(host)) for host in ("127.0.0.1", "::1", "localhost", "0.0.0.0", "")] == [0, 0, 0, 1, 1]
    with httpx.Client(base_url=serve(token="right"), trust_env=False, follow_redirects=True) as client:
        assert {client.get(path).status_code for path in ("/", "/?token=wrong", "/?token=é", "/assets/base.css")} == {
            401
        }
        opened = client.get("/?token=right&lang=ja")
        assert (opened.status_code, opened.url.query) == (200, b"lang=ja")
        assert client.get("/review").status_code == 200


def test_bad_addresses_and_answers_are_explained(serve):
    address = serve(write("r.json", HELLO))
    missing = ("nothing", "scorecard?run=x", "trial", "trial?task=t&trial=9", "pair?task=x", "review?of=x&reviewer=a")
    wrong = ("trials?metric=x", "trials?kind=x", "grid?page=0", "scorecard?by=x", "trial?task=t&trial=" + "9" * 30)
    assert {get(f"{address}/{page}").status_code for page in missing} == {404}
    assert {get(f"{address}/{page}").status_code for page in wrong} == {400}
    assert "true or false" in answer(address, "r", 3).json()["error"]
    assert not Path(".fourfold").exists()


def test_a_doubtful_queue_keeps_its_places_while_it_is_worked_through(serve):
    fourfold.import_run([HELLO, HELLO, HELLO | {"task_success": True}], "r")
    address = serve()
    done = [answer(address, "r", False, queue="doubtful", at=at).json()["done"] for at in (1, 2)]
    assert (done, success(address)) == ([1, 2], "33.3%")


def test_edits_to_a_file_its_tasks_and_their_checks_show_at_once(serve):
    def tasks(criterion):
        return write("tasks.json", [{"task_id": "t", "user_request": "Hi", "success_criteria": [criterion]}])

    address = serve(write("a.json", HELLO), tasks=tasks({"contains": "Bye"}))
    assert success(address) == "0%"
    write("a.json", chat(user("Hi"), says("Bye")))
    assert success(address) == "100%"
    write("served_checks.py", "def check(trial): return False")
    tasks({"python": "served_checks:check"})
    assert success(address) == "0%"
    write("served_checks.py", "def check(trial): return True")
    assert success(address) == "100%"
    write("fourfold.yaml", "nonsense: 1")
    assert get(address).status_code == 400
    write("fourfold.yaml", "require: success_rate>=0.5")
    assert "1 of 1 met" in get(address + "/scorecard").text


def test_a_run_that_is_deleted_and_made_again_is_scored_again(serve):
    fourfold.import_run([HELLO | {"task_success": True}], "r")
    address = serve()
    assert success(address) == "100%"
    fourfold_cli("runs", "--delete", "r")
    fourfold.import_run([HELLO | {"task_success": False}], "r")
    assert success(address) == "0%"


@pytest.mark.parametrize("seed", range(3))
def test_figures_equal_the_commands_after_every_change(seed):
    rng = random.Random(seed)
    task = {"user_request": "Hi", "success_criteria": ["Is kind"], "forbidden_actions": ["Being rude"]}

    def record(number):
        turns = user("Hi"), call("look", rng.choice(["ok", "Error: no"])), says("Hello")
        own = task | {"tags": [f"g{number % 2}"]}
        return chat(*turns, task_id=f"t{number % 4}", task=own, cost_usd=rng.random(), latency_s=rng.random())

    for name in ("base", "r"):
        fourfold.import_run([record(number) for number in range(12)], name)
    workspace, stored = Workspace(), get_run(Project.find().store, "r")

    def review():
        answers = {key: rng.choice([True, False, None]) for key in ("criterion:Is kind", "forbidden_action:Being rude")}
        answers |= {"task_success": rng.choice([True, False, None, None]), "clarity": rng.choice([2, 5, None])}
        answers["main_issue"] = rng.choice([None, "Slow", "Rude"])
        fourfold.save_review("r", f"t{rng.randrange(4)}", rng.randrange(3), rng.choice("AB"), answers, seed=0)

    def judge():
        name = rng.choice(["one", "two"])
        verdict = Verdict("criterion", "Is kind", rng.random() < 0.5, by="judge", author=name)
        row = rng.choice([row for row, _ in stored.rows()])
        with stored.store.connect() as db:
            JudgmentLog(db, stored, name).add([row], Judgment("request", (verdict,)))

    def go_on_running():
        stop = rng.choice([None, Stop("provider")])
        with writing(stored) as writer:
            writer.add(Trial(task_id="late", trial=rng.randrange(4), task_success=True, stop=stop))

    for _ in range(25):
        rng.choice([review, review, review, judge, go_on_running])()
        run = workspace.run("r")
        assert run.scorecard(workspace.scorecard_options("tag")).to_dict() == fourfold.score("r", by="tag").to_dict()
        assert run.diagnosis() == fourfold.diagnose("r")
    assert workspace.comparison(workspace.run("base"), run).to_dict() == fourfold.compare("base", "r").to_dict()


def test_a_report_returns_the_same_scorecard_in_any_form():
    write("a.jsonl", [HELLO | {"task_success": passed} for passed in (True, False)])
    as_html, as_markdown = (
        fourfold_cli("report", "a.jsonl", "-o", name, "--json", "--require", "success_rate>=0.9")
        for name in ("r.html", "r.md")
    )
    assert (as_html.code, as_html.json) == (1, as_markdown.json)
    assert not Path(".fourfold").exists()


def test_a_large_report_says_what_it_left_out_and_has_no_dead_link(monkeypatch):
    monkeypatch.setattr(html_report, "_ROOM_BYTES", 400_000)
    fourfold.report([chat(user("Hi " * 3000), task_id=f"t{n}", task_success=False) for n in range(80)], "r.html")
    text = Path("r.html").read_text("utf-8")
    assert len(text) < 500_000
    assert "was left out" in text
    assert set(re.findall(r'href="#?([^"]*)"', text)) <= set(re.findall(r' id="([^"]*)"', text))


def test_python_serves_beside_a_running_event_loop_until_it_is_closed():
    async def as_in_a_notebook():
        with fourfold.serve([HELLO | {"task_success": True}], port=0) as app:
            assert success(app.url.rstrip("/")) == "100%"
        return app.url

    with pytest.raises(httpx.ConnectError):
        get(asyncio.run(as_in_a_notebook()))


def test_repeats_that_only_some_tasks_reach_are_left_out_as_in_the_terminal(serve):
    write("a.json", [HELLO | {"task_id": task, "task_success": True} for task in "aaabbbcc"])
    assert re.findall(r"K=(\d)", get(serve("a.json") + "/scorecard").text) == ["1", "2", "1", "2"]
    assert "^2 100% pass@K" in fourfold_cli("score", "a.json").flat


def test_a_review_has_no_other_trial_read_again_for_the_judges_calibration(monkeypatch):
    store(["right", "right, it claims", "wrong"] * 10)
    with judge_server(fair):
        fourfold.judge("v1")
    workspace = Workspace()
    workspace.run("v1")
    for item in fourfold.review_queue("v1", size=5):
        fourfold.save_review("v1", item.task_id, 0, "Ann", {"task_success": item.task_id < "t2"}, seed=item.seed)
        with monkeypatch.context() as patch:
            patch.delattr(StoredRun, "trials")
            remarks = workspace.run("v1").scorecard(workspace.scorecard_options()).on_judge
        assert remarks == fourfold.score("v1").on_judge
    assert "from 5 randomly drawn" in str(remarks[1])


def test_a_trial_that_is_reviewed_already_opens_again_by_name(serve):
    fourfold.import_run([HELLO | {"task_id": "t"}], "r")
    address = serve()
    for verdict, figure in ((True, "100%"), (False, "0%")):
        assert answer(address, "r", verdict, task="t").json() == {"done": 1}
        assert success(address) == figure


def test_a_run_that_is_judged_whole_while_it_is_served_has_the_commands_figures():
    store(["right", "wrong"] * 501)
    workspace = Workspace()
    assert workspace.run("v1").scorecard(workspace.scorecard_options())["success_rate"].value is None
    with judge_server(fair):
        fourfold.judge("v1")
    assert workspace.run("v1").scorecard(workspace.scorecard_options()).to_dict() == fourfold.score("v1").to_dict()


def test_a_breakdown_has_the_commands_figures(serve):
    outcomes = {"m1": [True, False, False, False], "m2": [True, True]}
    write("a.json", [HELLO | {"model": m, "task_success": ok} for m, own in outcomes.items() for ok in own])
    page = get(serve("a.json") + "/scorecard?by=model").text
    rows = re.findall(r">(m\d)</a></th>\s*<td [^>]*>(\d)</td>\s*<td [^>]*>([^<]*)", page)
    assert rows == [("m1", "4", "25%"), ("m2", "2", "100%")]
    assert "m1 4 25%" in fourfold_cli("score", "a.json", "--by", "model").flat


def test_the_diagnosis_of_a_real_log_follows_reviews_exactly():
    fourfold.import_run(shared("tau-bench/gpt-4o-airline.json"), "r", tools=shared("tau-bench/airline-risk.yaml"))
    rng, workspace = random.Random(0), Workspace()
    queue = fourfold.review_queue("r", doubtful=True, size=10) + fourfold.review_queue("r", size=10)
    for turn in range(21):
        workspace.run("r").diagnosis()
        item = rng.choice(queue)
        asked = fourfold.review_sheet("r", item.task_id, item.trial, "Ann").questions
        answers = {question.key: rng.random() < 0.5 for question in asked if question.kind == "yes_no"}
        fourfold.save_review("r", item.task_id, item.trial, "Ann", answers | {"main_issue": rng.choice(["Slow", None])})
        if turn % 4 == 0:
            assert workspace.run("r").diagnosis() == fourfold.diagnose("r")
