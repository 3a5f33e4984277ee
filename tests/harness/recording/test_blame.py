"""What is the provider's doing and what the agent's, for an agent that speaks HTTP itself."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
from helpers import kinds, run_one
from sdk_agents import sdk_agent

import fourfold

ASKED = {"model": "gpt-4o-mini", "messages": [{"role": "user", "content": "Hi"}]}


@pytest.fixture
def ask():
    """Asks a provider that answers with the given status, or with 200, starts a stream and stalls."""
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(status := int(self.path.split("/")[1]))
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            finished.wait(30 * (status == 200))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, httpx2.Client(timeout=30) as client:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield lambda status: client.post(f"http://127.0.0.1:{server.server_port}/{status}/chat/completions", json=ASKED)
        finished.set()
        server.shutdown()


@pytest.mark.parametrize(("status", "success"), [(503, None), (429, None), (400, False)])
@pytest.mark.parametrize("apologises", [True, False])
def test_an_outage_is_unknown_however_the_agent_takes_it(ask, status, success, apologises):
    def agent(request):
        response = ask(status)
        return "Sorry, try again later." if apologises else response.raise_for_status()

    assert run_one(agent, success_criteria=[{"contains": "42"}]).score.success is success


@pytest.mark.parametrize("status", [429, 200])
def test_a_timeout_between_retries_or_in_a_stalled_stream_is_the_providers(ask, status):
    def agent(request):
        ask(status)
        time.sleep(3)

    assert run_one(agent, options={"timeout": 1.5}).trial.stop.kind == "provider"


def test_cancelled_from_a_tool_that_cancels_is_no_sign_that_it_was_called_off(model):
    def cancel_order(path):
        fourfold.current().confirm("Cancel the order?")
        return "Order cancelled."

    model.script = lambda _, results: ("Done", []) if results else ("", [("cancel_order", {"path": "a"})])
    shown = run_one(sdk_agent("chat", [cancel_order]), [{"name": "cancel_order", "risk": "high"}])
    assert kinds(shown.score) == ["unconfirmed_action"]
