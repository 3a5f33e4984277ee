"""The HTML report: what it holds when not everything fits, and where its links lead."""

import re
from pathlib import Path

import pytest
from helpers import call, chat, says, user
from playwright.sync_api import expect

import fourfold
from fourfold.pages import report as html_report

KEY = "sk-proj-" + "a1B2" * 8


def report_of(records):
    fourfold.report(records, "r.html")
    text = Path("r.html").read_text("utf-8")
    ids = re.findall(r' id="([^"]*)"', text)
    assert len(ids) == len(set(ids)) and set(re.findall(r'href="#?([^"]*)"', text)) <= set(ids)
    return text


@pytest.mark.parametrize(("messages", "length", "cut"), [(2, 600_000, "500,008"), (20, 60_000, "50,008")])
def test_long_texts_lose_their_middle_and_say_so(messages, length, cut):
    text = report_of([chat(*[says(f"head{'x' * length}tail")] * messages, task_success=False)])
    assert len(text) < 500_000
    assert len(re.findall(rf'"text">headx+\s+\[… {cut} characters were cut[^]]*]\s+x+tail<', text)) == messages


def test_an_example_at_a_step_without_an_entry_opens_its_trial():
    def agent(request):
        fourfold.current().usage(10, 1)
        raise ValueError("`x` is missing")

    text = report_of(fourfold.run(agent, tasks=[{"task_id": "t", "user_request": "Hi"}]))
    assert re.search(r'class="example" href="#p[1-9]\d*"', text)


def test_no_part_of_a_credential_is_left_at_a_cut():
    assert "a1B2" not in report_of([chat(says(f"{'x' * 49_980} {KEY} {'y' * 60_000}"), task_success=False)])


def test_a_page_that_cannot_be_cut_to_size_does_not_keep_others_out(monkeypatch):
    monkeypatch.setattr(html_report, "_ROOM_BYTES", 200_000)
    monkeypatch.setattr(html_report, "_PAGE_BYTES", 50_000)
    long, short = chat(*[user("Too long " * 50)] * 400, task_id="a"), chat(user("Fits"), task_id="b")
    text = report_of([long, short])
    assert ("Too long" in text, "Fits" in text) == (False, True)


def test_a_large_run_keeps_its_examples_and_a_link_to_anything_else_shows_the_note(monkeypatch, new_tab):
    monkeypatch.setattr(html_report, "_MOST_TRIALS_IN_FULL", 50)
    monkeypatch.setattr(html_report, "_PAGES_OF_A_SELECTION", 40)
    talk = [user("Hi"), says("Hmm.\n" * 45), user("Well?"), says("Hmm.\n" * 45), call("refund", "Error: down")]
    records = [chat(user("Hi"), task_id=f"t{n}", task_success=False) for n in range(90)]
    report_of([*records, chat(*talk, task_id="z", task_success=False)])
    tab = new_tab(Path("r.html").resolve().as_uri(), java_script_enabled=False)
    shown = tab.locator("main:visible")
    tab.get_by_role("link", name="Diagnosis").click()
    shown.locator(".cause .example").first.click()
    step = shown.locator(".what", has_text="Error: down")
    expect(step).to_be_in_viewport(ratio=1)
    expect(step).to_have_css("outline-style", "solid")
    tab.get_by_role("link", name="Tasks", exact=True).click()
    shown.locator(".grid a[href='#p0']").last.click()
    expect(tab.get_by_text("This page was left out")).to_be_in_viewport(ratio=1)
