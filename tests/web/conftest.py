import shutil
import socket
import threading

import pytest
import uvicorn
from helpers import needed

from fourfold.pages.workspace import Workspace
from fourfold.web.app import create_app

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")  # Playwright keeps an event loop running, which other tests must not meet.
def browser():
    path = needed(shutil.which("chromium") or shutil.which("chromium-browser"), "there is no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture
def new_tab(browser):
    """Opens an address in a browser of its own. A script error or a broken content policy fails the test."""
    contexts, problems = [], []

    def open_tab(address, **options):
        contexts.append(browser.new_context(**options))
        tab = contexts[-1].new_page()
        tab.on("pageerror", lambda error: problems.append(str(error)))
        tab.on("console", lambda said: "Content Security Policy" in said.text and problems.append(said.text))
        tab.on("dialog", lambda dialog: (problems.append(dialog.type), dialog.dismiss()))
        tab.goto(address)
        return tab

    yield open_tab
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def serve():
    """Serves the test's folder, or some sources, on loopback, and returns the address."""
    running = []

    def start(*sources, token=None, **options):
        listener = socket.create_server(("127.0.0.1", 0))
        server = uvicorn.Server(uvicorn.Config(create_app(Workspace(sources, **options), token), log_config=None))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        running.append((server, thread))
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    yield start
    for server, thread in running:
        server.should_exit = True
        thread.join()
