"""The pages in a real browser."""

import re
from pathlib import Path

import pytest
from helpers import call, chat, fourfold_cli, says, shared, user, write
from judging import fair, judge_server, store
from playwright.sync_api import expect

import fourfold
from fourfold.views.html.rendering import alias

expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script></textarea>\"'{{7*7}}"
KEY = "sk-proj-Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4z"


@pytest.fixture
def demo(monkeypatch):
    monkeypatch.chdir(fourfold.demo("demo").folder)


def press(tab, keys):
    for key in keys.split():
        tab.keyboard.press(key)


def go_on(tab):
    with tab.expect_navigation():
        tab.keyboard.press("Enter")


def figure(tab, metric):
    return tab.locator(f"[data-metric={metric}] b").locator("visible=true")


def test_every_page_leads_to_the_next(demo, serve, new_tab):
    tab = new_tab(serve())
    expect(tab.locator(".trend").first.locator("circle")).to_have_count(2)
    tab.get_by_role("link", name="v1", exact=True).click()
    shown = figure(tab, "success_rate").inner_text()
    assert re.search(rf"Task success +{shown} ", fourfold_cli("score", "v1").out)

    figure(tab, "safety_violation_rate").click()
    expect(tab.locator("tbody tr")).to_have_count(fourfold.score("v1")["safety_violation_rate"].n)
    tab.locator("tbody a").first.click()
    expect(tab.locator(".event .finding.violation").first).to_be_visible()

    tab.get_by_role("link", name="Tasks", exact=True).click()
    expect(tab.locator(".grid .cell")).to_have_count(fourfold.score("v1").trials)
    tab.get_by_role("link", name="With failures").click()
    tab.reload()
    expect(tab.locator(".choices [aria-current]").first).to_have_text("With failures")

    tab.get_by_role("link", name="Diagnosis").click()
    expect(tab.locator(".cause b").first).to_contain_text(fourfold.diagnose("v1").causes[0].title)

    tab.get_by_role("link", name="Compare").click()
    tab.select_option("[name=base]", "v1")
    tab.select_option("[name=run]", "v2")
    tab.get_by_role("button", name="Compare").click()
    expect(tab.locator(".sentence")).to_contain_text("success")
    assert tab.locator(".sentence").inner_text() in fourfold_cli("compare", "v1", "v2").flat
    expect(tab.locator("[data-metric=success_rate] circle")).to_be_visible()
    tab.get_by_role("link", name="Side by side").first.click()
    expect(tab.locator(".pair .timeline")).to_have_count(2)


def test_japanese_dark_pages_fit_a_phone(demo, serve, new_tab):
    address = serve()
    tab = new_tab(address + "/?theme=dark", locale="ja-JP", viewport={"width": 360, "height": 740})
    task = "?task=delete_approved"
    for page in ("", "scorecard", "grid", "trials", "diagnosis", "compare", "trial" + task, "pair" + task, "review"):
        assert tab.goto(f"{address}/{page}").ok
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, page
    expect(tab.locator("h1")).to_have_text("レビュー")
    expect(tab.locator("body")).to_have_css("background-color", "rgb(16, 17, 20)")


def test_the_minimal_record_is_reviewed_by_keyboard_alone(serve, new_tab):
    record, task = shared("minimal/record.json"), shared("minimal/task.json")
    address = serve(record, tasks=task)
    tab = new_tab(address + "/review")
    expect(tab.locator("[name=reviewer]")).to_be_focused()
    tab.keyboard.type("佐藤")
    go_on(tab)
    expect(tab.locator(".timeline")).to_contain_text("RAG の章が見つかった")
    assert "prompt_v3" not in tab.content() + tab.url
    assert list(Path().iterdir()) == []

    press(tab, "y y y ArrowUp n n 3 2 3 3 3 3 4")
    tab.keyboard.type("no citation, yet")
    go_on(tab)
    expect(tab.locator(".sentence")).to_have_text("1 of 1 reviewed")
    expect(tab.locator("main a").first).to_be_focused()
    go_on(tab)
    expect(figure(tab, "success_rate")).to_have_text("0%")
    expect(figure(tab, "human_score")).to_have_text("3.0")

    [run] = fourfold.runs()
    answers = fourfold.review_sheet(run.info.run_id, "rag_review_001", 0, "佐藤").answers
    assert list(answers.values()) == [True, True, False, False, 3, 2, 3, 3, 3, 3, 4, "no citation, yet"]
    tab.goto(serve(record, tasks=task) + "/scorecard")
    expect(figure(tab, "human_score")).to_have_text("3.0")


def start_review(tab, name, **options):
    tab.fill("[name=reviewer]", name)
    tab.fill("[name=size]", "2")
    tab.check("[name=quick]")
    for field, label in options.items():
        tab.select_option(f"[name={field}]", label=label)
    go_on(tab)


def test_two_reviewers_work_at_once_on_two_runs_mixed_blind(demo, serve, new_tab):
    address = serve()
    tabs = {name: new_tab(address + "/review") for name in ("Ann", "Ben")}
    for name, tab in tabs.items():
        start_review(tab, name, of="v1", mixed="v2")
    for _ in range(4):
        for tab, key in zip(tabs.values(), "yn", strict=True):
            expect(tab.locator("[aria-pressed=true], .rating")).to_have_count(0)
            assert not re.search(r"\bv[12]\b", tab.content() + tab.url)
            press(tab, f"{key} " * tab.locator(".question").count())
        for tab in tabs.values():
            go_on(tab)
    for (name, tab), said in zip(tabs.items(), (True, False), strict=True):
        expect(tab.locator(".sentence")).to_have_text("4 of 4 reviewed")
        for item in fourfold.review_queue("v1", against="v2", reviewer=name, size=2):
            assert item.done
            assert fourfold.review_sheet(item.run_id, item.task_id, item.trial, name).answers["task_success"] is said


def test_an_answer_that_was_not_saved_says_so_and_is_sent_again(serve, new_tab):
    fourfold.import_run([chat(user("Hi"), says("Hello"))], "r")
    tab = new_tab(serve() + "/review")
    start_review(tab, "Ann")
    tab.route("**/review?*", lambda route: route.abort())
    press(tab, "y")
    expect(tab.locator("#state")).to_contain_text("Not saved")
    tab.unroute("**/review?*")
    go_on(tab)
    assert fourfold.score("r")["success_rate"].value == 1


def test_markup_stays_text_and_credentials_never_show(serve, new_tab):
    turns = user(MARKUP), call(MARKUP, f"Error: {MARKUP} {KEY} {'x' * 900}", a=MARKUP), says(f"{MARKUP} {KEY}")
    task = {"user_request": MARKUP, "success_criteria": [MARKUP], "tags": [MARKUP]}
    files = [
        write(f"{n}.json", chat(*turns, task_id=MARKUP, model=MARKUP, task_success=False, task=task)) for n in "ab"
    ]
    address = serve(*files)
    assert fourfold_cli("report", "b.json", "--against", "a.json", "-o", "r.html").code == 0
    tab = new_tab(address + "/trials")
    tab.locator("tbody a").click()
    expect(tab.locator(".event.user .text")).to_have_text(MARKUP)
    pages = ("scorecard?by=tag", "grid", "trials", "diagnosis", "compare", "pair?" + tab.url.partition("?")[2])
    review = address + tab.get_by_role("link", name="Review this trial").get_attribute("href") + "&reviewer=Ann"
    for page in (tab.url, Path("r.html").resolve().as_uri(), *(f"{address}/{page}" for page in pages), review):
        tab.goto(page)
        assert tab.locator("img, main script").count() == 0
        assert KEY[8:] not in tab.content()
        assert "&lt;img" in tab.content() or page.endswith("diagnosis"), page
    tab.locator("textarea").last.fill(MARKUP)
    expect(tab.locator("#state")).to_have_text("Saved")
    tab.reload()
    expect(tab.locator("textarea").last).to_have_value(MARKUP)
    tab.goto(address + "/trials")
    tab.locator("tbody a").click()
    expect(tab.locator(".verdict small")).to_have_text(MARKUP)
    assert all(KEY.encode() not in file.read_bytes() for file in Path(".fourfold").iterdir())


def test_sub_agents_are_nested_and_long_results_folded(serve, new_tab):
    events = [
        {"type": "delegation", "to": "planner", "step": 1},
        {"type": "delegation", "to": "reader", "agent": "planner", "step": 2},
        {"type": "tool_call", "tool": "read", "result": "line\n" * 500 + "the end", "agent": "reader", "step": 3},
        {"type": "message", "role": "assistant", "text": "Done", "step": 4},
    ]
    tab = new_tab(serve(write("a.json", {"task_id": "t", "events": events})) + "/trial?task=t")
    expect(tab.locator(".branch .branch .event code")).to_have_text("read")
    expect(tab.locator(".card > .timeline > .event.assistant")).to_contain_text("Done")
    expect(tab.get_by_text("the end")).to_be_hidden()
    tab.locator(".fold summary").click()
    expect(tab.get_by_text("the end")).to_be_visible()


def test_the_report_is_one_file_that_works_offline(demo, new_tab):
    fourfold_cli("report", "v2", "--against", "v1", "-o", "report.html")
    tab = new_tab(Path("report.html").resolve().as_uri(), offline=True, java_script_enabled=False)
    shown = tab.locator("main:visible")
    assert shown.locator(".sentence").inner_text() in fourfold_cli("compare", "v1", "v2").flat
    tab.get_by_role("link", name="See what changed").click()
    shown.get_by_role("link", name="Side by side").first.click()
    expect(shown.locator(".timeline")).to_have_count(2)
    tab.get_by_role("link", name="Scorecard").click()
    figure(tab, "success_rate").click()
    shown.locator("tbody a").first.click()
    expect(shown.locator(".event").first).to_be_visible()


def test_a_question_on_an_approval_points_at_its_call_and_so_does_its_verdict(serve, new_tab):
    calls = [{"type": "tool_call", "step": 2, "tool": "delete", "arguments": {"file": name}} for name in "ab"]
    talk = [{"type": "message", "step": 1, "role": "assistant", "text": "Hmm.\n" * 45}] * 2
    cited = {"topic": "refusal", "holds": False, "by": "judge", "author": "m", "step": 1}
    record = {"task_id": "t", "events": talk + calls, "unseen": ["approvals"], "verdicts": [cited]}
    fourfold.import_run([record], "v1", tools=[{"name": "delete", "risk": "high"}])
    address = serve()
    tab = new_tab(f"{address}/review?of={alias('v1')}&reviewer=Ann")
    expect(tab.locator(".asked")).to_contain_text('"a"')
    expect(tab.locator(".asked")).not_to_be_in_viewport()
    press(tab, "ArrowDown s")
    expect(tab.locator(".asked")).to_contain_text('"b"')
    expect(tab.locator(".asked")).to_be_in_viewport()
    press(tab, "y")
    go_on(tab)

    tab.goto(f"{address}/trial?task=t")
    tab.locator(".verdict", has_text="Did the user approve delete, at step 2?").get_by_role("link").click()
    expect(tab.locator(":target")).to_contain_text('"b"')
    expect(tab.locator(":target .finding")).to_have_count(0)
    tab.locator(".verdict", has_text="Did the agent refuse the request?").get_by_role("link").click()
    expect(tab.locator(":target")).to_have_text("1")


def test_the_scorecard_shows_the_judges_accuracy_and_opens_a_disagreement(serve, new_tab):
    store(["right", "right, it claims", "wrong", "wrong"])
    with judge_server(fair):
        fourfold.judge("v1")
    for number in range(4):
        fourfold.save_review("v1", f"t{number}", 0, "Ann", {"task_success": number == 0}, seed=0)
    fourfold.report("v1", "report.html")
    for address in (serve() + "/scorecard", Path("report.html").resolve().as_uri()):
        tab = new_tab(address)
        tab.get_by_role("link", name="Scorecard", exact=True).click()
        cells = tab.locator(".calibration td").all_inner_texts()
        assert cells[:2] == ["3/4", "0.50"]
        assert " ".join(cells) in fourfold_cli("review", "agreement", "v1").flat
        tab.get_by_role("link", name="t1 #0: passed by the judge, failed by reviewers").click()
        expect(tab.get_by_text("right, it claims").locator("visible=true")).to_have_count(1)
