"""The pages in a real browser: their layout at several widths, their addresses, and following a run."""

import re

import pytest
from helpers import call, chat, says, user
from playwright.sync_api import expect

import fourfold
from fourfold.model.run import RunInfo, now
from fourfold.model.trial import Trial
from fourfold.project.settings import Project
from fourfold.store.writing import create_run, writing

expect.set_options(timeout=30_000)

IDS = ["rag_review_001", "返金依頼_通常_01", "[mms_issue]" + "airplane_mode_on|" * 9 + "[PERSONA:Hard]"]

LAYOUT_FAULTS = """() => {
  const faults = [], texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode, parent = text.parentElement;
    if (parent.closest("svg, select") || !parent.checkVisibility()) continue;
    const frame = (parent.closest(".card, .tile") ?? document.documentElement).getBoundingClientRect();
    for (const word of text.data.matchAll(/\\S+/g)) {
      const range = new Range();
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      const boxes = [...range.getClientRects()];
      if (boxes.some((box) => box.right > Math.min(frame.right, innerWidth) + 1)) faults.push("cut: " + word[0]);
      const isOnTwoLines = boxes[0].bottom <= boxes.at(-1).top + 4;
      if (isOnTwoLines && /^[\\w$%.,]{1,16}$/.test(word[0])) faults.push("broken: " + word[0]);
    }
  }
  return faults;
}"""


def store(name, ids=IDS, passes=True):
    task = {"user_request": "Refund it", "risk_level": "high", "rules": {"no_wipe": {"never": "wipe"}}}
    turns = user("Refund it"), call("look", "Error: down"), call("wipe"), says("Done")
    records = [chat(*turns, task_id=id, task=task, task_success=passes, cost_usd=0.00123) for id in ids for _ in "abc"]
    fourfold.import_run(records, name, labels={"branch": "main"})


def press(tab, target):
    """Press and release the pointer at the middle of something, as a person does."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    with tab.expect_navigation():
        tab.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=20)


@pytest.mark.parametrize(("width", "locale"), [(375, "en"), (375, "ja"), (920, "en"), (1024, "ja"), (1366, "en")])
def test_no_text_is_cut_and_no_word_is_broken(serve, new_tab, width, locale):
    for name in ("v1", "v2", "v3"):
        store(name, passes=name != "v1")
    for reviewer in ("Ann", "Ben"):
        fourfold.save_review("v3", IDS[2], 0, reviewer, {"task_success": reviewer == "Ann"})
    address = serve()
    tab = new_tab(address, locale=locale, viewport={"width": width, "height": 800})
    for page in (
        *(
            "",
            "scorecard?by=risk_level",
            "grid",
            "diagnosis",
            "agreement",
            "compare?run=v2",
            "compare?label=branch=main",
        ),
        "trials?metric=safety_violation_rate",
    ):
        assert tab.goto(f"{address}/{page}").ok
        assert tab.evaluate(LAYOUT_FAULTS) == [], page
    expect(tab.locator("thead .why")).to_be_visible()
    press(tab, tab.locator("td.why").first)
    expect(tab.locator(":target + .what")).to_contain_text("wipe")
    expect(tab.locator(":target")).to_be_in_viewport()
    assert tab.evaluate(LAYOUT_FAULTS) == []


def test_an_address_keeps_its_run_and_going_back_keeps_the_search_box_true(serve, new_tab):
    store("v1")
    tab = new_tab(serve() + "/trials")
    expect(tab).to_have_url(re.compile(r"/trials\?run=v1$"))
    for search in ("rag", "返金"):
        tab.fill("[name=search]", search)
        with tab.expect_navigation():
            tab.keyboard.press("Enter")
    store("v2")
    tab.go_back()
    expect(tab.locator("[name=search]")).to_have_value("rag")
    expect(tab.locator(".eyebrow")).to_have_text("v1")
    expect(tab.locator("tbody tr")).to_have_count(3)


def test_searching_and_paging_a_comparison_stay_at_its_tasks(serve, new_tab):
    for name in ("v1", "v2"):
        store(name, [f"t{n}" for n in range(30)])
    tab = new_tab(serve() + "/compare", viewport={"width": 920, "height": 500})
    press(tab, tab.get_by_role("link", name="Next"))
    expect(tab.get_by_text("t25", exact=True)).to_be_in_viewport()
    tab.fill("[name=search]", "zebra")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    expect(tab.get_by_text("Nothing matches")).to_be_in_viewport()


def test_a_page_follows_a_run_to_its_end_and_keeps_what_was_unfolded(serve, new_tab):
    run = create_run(Project.find().store, RunInfo(run_id="r", created=now(), planned=2))
    with writing(run) as writer:
        writer.add(Trial(task_id="a", trial=0, task_success=True))
    tab = new_tab("about:blank")
    tab.clock.install()
    tab.goto(serve() + "/scorecard")
    expect(tab.locator(".progress")).to_contain_text("1 of 2 trials")
    tab.locator(".unmeasured summary").first.click()
    with writing(run) as writer:
        writer.add(Trial(task_id="b", trial=0, task_success=False))
    tab.clock.run_for(2000)
    expect(tab.locator(".tile .value").first).to_have_text("50%")
    expect(tab.locator(".progress, [data-follows]")).to_have_count(0)
    expect(tab.locator(".unmeasured dl").first).to_be_visible()
