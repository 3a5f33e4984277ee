"""The report and the review sheet in Firefox, which is driven by Mozilla's own client."""

import shutil
from pathlib import Path

import pytest
from helpers import call, chat, needed, says, user
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

import fourfold
from fourfold.views.html.rendering import alias

QUIET = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
}


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    path = needed(shutil.which("firefox-esr") or shutil.which("firefox"), "there is no Firefox on PATH")
    folder = str(tmp_path_factory.mktemp("firefox"))
    client = Marionette(
        bin=path, app="fxdesktop", port=0, headless=True, prefs=QUIET, workspace=folder, gecko_log=folder
    )
    client.start_session()
    yield client
    client.cleanup()


def shown(firefox, selector):
    return [found for found in firefox.find_elements(By.CSS_SELECTOR, selector) if found.is_displayed()]


def point_at(firefox, target):
    """Press and release the mouse where the target is now."""
    firefox.execute_script("arguments[0].scrollIntoView({block: 'center'})", [target])
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(0, 0, origin=target).pointer_down().pause(30).pointer_up().perform()


def wait_until(firefox, condition, *arguments):
    script = f"return document.readyState === 'complete' && {condition}"
    Wait(firefox, timeout=30, interval=0.02).until(lambda _: firefox.execute_script(script, arguments))


def wait_for(firefox, selector, text):
    has_text = "[...document.querySelectorAll(arguments[0])].some((each) => each.innerText.includes(arguments[1]))"
    wait_until(firefox, has_text, selector, text)


def resize(firefox, width):
    """Resize the window, and wait for the page, which learns its new width later."""
    firefox.set_window_rect(width=width, height=800)
    wait_until(firefox, "innerWidth === arguments[0]", width)


def test_a_report_shows_one_page_at_a_time_and_an_example_opens_at_its_step(firefox):
    talk = [user("Hi"), says("Hmm.\n" * 45), user("Well?"), says("Hmm.\n" * 45), call("refund", "Error: down")]
    fourfold.report([chat(*talk, task_success=False)], "r.html")
    firefox.navigate(Path("r.html").resolve().as_uri())
    assert [page.get_attribute("data-page") for page in shown(firefox, "main")] == ["summary"]
    point_at(firefox, shown(firefox, ".example")[0])
    wait_for(firefox, ":target + .what", "Error: down")
    assert [page.get_attribute("data-page") for page in shown(firefox, "main")] == ["trial"]
    [step] = shown(firefox, ":target + .what")
    assert step.value_of_css_property("outline-style") == "solid"
    in_view = "const box = arguments[0].getBoundingClientRect(); return box.top > 0 && box.bottom < innerHeight"
    assert firefox.execute_script(in_view, [step])


def test_every_press_of_the_mouse_counts(firefox, serve):
    fourfold.import_run([chat(user("Hi"), says("Hello"))] * 2, "r")
    firefox.navigate(f"{serve()}/review?of={alias('r')}&reviewer=Ann")
    for at, width in enumerate((1280, 500), 1):
        resize(firefox, width)
        point_at(firefox, shown(firefox, "[data-press=n]")[0])
        for row, rating in zip(shown(firefox, ".rating"), (3, 1, 2, 3, 4, 5, 5), strict=True):
            point_at(firefox, row.find_element(By.CSS_SELECTOR, f"[data-press='{rating}']"))
        shown(firefox, "textarea")[-1].send_keys("根拠がない")
        point_at(firefox, shown(firefox, "[rel=next]")[0])
        wait_for(firefox, "main", "Review 2 / 2" if at == 1 else "2 of 2 reviewed")
    for trial in (0, 1):
        answers = fourfold.review_sheet("r", "t", trial, "Ann").answers
        assert list(answers.values()) == [False, 3, 1, 2, 3, 4, 5, 5, "根拠がない"]
