"""The review sheet in a real browser: no answer is lost to the pointer, the server or a change of page."""

import re

import pytest
from helpers import chat, says, start_fourfold, user, write
from playwright.sync_api import expect

import fourfold
from fourfold.views.html.rendering import alias

expect.set_options(timeout=30_000)


def records(count, **fields):
    return [chat(user("Hi"), says("Hello"), task_id=f"t{number}", **fields) for number in range(count)]


def sheet_address(server, **query):
    return f"{server}/review?of={alias('r')}&reviewer=Ann" + "".join(f"&{k}={v}" for k, v in query.items())


def point_at(tab, target):
    """Press and release the mouse where the target is now. Unlike `click`, this does not follow it if it moves."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    tab.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=30)


def task_shown(tab):
    return re.search(r"t\d+", tab.locator(".heading p").inner_text())[0]


def answers(tab):
    return fourfold.review_sheet("r", task_shown(tab), 0, "Ann").answers


@pytest.fixture
def start_server():
    """Starts `fourfold serve` as a process that a test may kill, and returns it with its address."""
    processes = []

    def start(*arguments):
        processes.append(start_fourfold("serve", *arguments))
        return processes[-1], re.search(r"http://127\.0\.0\.1:\d+", processes[-1].stdout.readline())[0]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def test_every_press_of_the_mouse_counts_at_any_width(serve, new_tab):
    fourfold.import_run(records(4), "r")
    tab = new_tab(sheet_address(serve()))
    for at, (width, height) in enumerate([(1440, 900), (920, 650), (375, 700)], 1):
        tab.set_viewport_size({"width": width, "height": height})
        task, ratings = task_shown(tab), [3, 1, 2, 3, 4, 5, at]
        for row, rating in zip(tab.locator(".rating").all(), ratings, strict=True):
            point_at(tab, row.locator(f"[data-press='{rating}']"))
        with tab.expect_navigation():
            point_at(tab, tab.locator("[rel=next]"))
        assert list(fourfold.review_sheet("r", task, 0, "Ann").answers.values()) == ratings


def test_a_doubtful_sheet_of_a_file_outlives_its_server(start_server, new_tab):
    write("r.json", records(6))
    process, server = start_server("r.json", "--port", 0)
    tab = new_tab(sheet_address(server, queue="doubtful"))
    for _ in range(2):
        tab.keyboard.press("y")
        with tab.expect_navigation():
            tab.keyboard.press("Enter")
    process.kill()
    process.wait()
    tab.keyboard.press("n")
    expect(tab.locator("#failure")).to_contain_text("did not answer")

    start_server("r.json", "--port", server.rpartition(":")[2])
    second = new_tab(sheet_address(server, queue="doubtful"))
    expect(second.locator("h1")).to_have_text("Review 3 / 6")
    expect(second.locator("[rel=prev]")).to_be_visible()
    point_at(tab, tab.get_by_role("button", name="Try again"))
    expect(tab.locator("#state")).to_have_text("Saved")
    expect(tab.locator("#failure")).to_be_hidden()
    assert (task_shown(second), answers(tab)) == (task_shown(tab), {"task_success": False})


def test_a_half_filled_sheet_of_two_runs_outlives_its_server(start_server, new_tab):
    for name in ("r", "other"):
        fourfold.import_run(records(1), name)
    process, server = start_server("--port", 0)
    tab = new_tab(sheet_address(server, mixed=alias("other")), viewport={"width": 1024, "height": 700})
    buttons = [tab.locator("[data-press=y]"), *tab.locator("[data-press='4']").all()]
    for button in buttons[:3]:
        point_at(tab, button)
    expect(tab.locator("#state")).to_have_text("Saved")
    process.kill()
    process.wait()
    for button in buttons[3:]:
        point_at(tab, button)
    point_at(tab, tab.locator("[rel=next]"))
    expect(tab.locator("#state")).to_have_text("Not saved")

    start_server("--port", server.rpartition(":")[2])
    for move in ("next", "prev"):
        with tab.expect_navigation():
            point_at(tab, tab.locator(f"[rel={move}]"))
    assert tab.locator("[aria-pressed=true]").all_inner_texts() == ["Yes", *"4444444"]


def test_a_save_without_an_answer_fails_and_a_switch_keeps_the_sheet(serve, new_tab):
    fourfold.import_run(records(2), "r")
    tab = new_tab(sheet_address(serve()))
    task = task_shown(tab)
    tab.route("**/review?*", lambda route: None, times=1)
    tab.keyboard.press("y")
    expect(tab.locator("#state")).to_have_text("Not saved")
    tab.locator("textarea").last.fill("Typed just now")
    for switch in (0, 1):
        with tab.expect_navigation():
            point_at(tab, tab.locator(".settings a").nth(switch))
        assert task_shown(tab) == task
    assert answers(tab) == {"task_success": True, "comment": "Typed just now"}


def test_typed_text_is_sent_when_the_page_is_left_or_hidden(serve, new_tab):
    fourfold.import_run(records(1), "r")
    tab = new_tab(sheet_address(serve()))
    tab.evaluate("() => { window.setTimeout = () => 0 }")  # The pause in typing never comes.
    for target, event in (("window", "beforeunload"), ("document", "visibilitychange")):
        tab.locator("textarea").last.fill(event)
        tab.evaluate(f"{target}.dispatchEvent(new Event('{event}'))")
        expect(tab.locator("#state")).to_have_text("Saved")
        assert answers(tab) == {"comment": event}


def test_a_returning_reviewer_finds_their_choices_their_question_and_their_earlier_verdict(serve, new_tab):
    criteria = [f"Says thing {number}" for number in range(14)]
    fourfold.import_run(records(1, task={"user_request": "Hi", "success_criteria": criteria}), "r")
    fourfold.save_review("r", "t0", 0, "Ann", {f"criterion:{text}": True for text in criteria})
    server = serve()
    tab = new_tab(server + "/review", viewport={"width": 1366, "height": 650})
    tab.fill("[name=reviewer]", "ann")
    tab.check("[name=quick]")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    expect(tab.locator("#done")).to_have_text("1")
    expect(tab.locator(".current")).to_contain_text("succeed")
    expect(tab.locator(".current")).to_be_in_viewport(ratio=0.9)
    point_at(tab, tab.get_by_text("Hello"))
    tab.keyboard.press("y")
    expect(tab.locator(".current [aria-pressed=true]")).to_have_text("Yes")
    expect(tab.locator("#state")).to_have_text("Saved")
    assert fourfold.review_agreement("r").reviewers == {"Ann": 1}
    tab.goto(server + "/review")
    expect(tab.locator("[name=reviewer]")).to_have_value("ann")
    expect(tab.locator("[name=quick]")).to_be_checked()
