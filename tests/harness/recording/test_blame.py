"""What is the provider's doing and what the agent's, for an agent that speaks HTTP itself."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
from helpers import kinds, run_one
from sdk_agents import APIS, notes, sdk_agent, turns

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


def error(message, **fields):
    return {"type": "error", "error": {"type": "invalid_request_error", "message": message, **fields}}


HALF = {"role": "assistant", "content": "It is 42 or"}
BEGUN = {"id": "c", "object": "chat.completion.chunk", "choices": [{"index": 0, "delta": HALF}]}
FAILED = {"id": "r", "status": "failed", "output": []}
TOO_LONG = {"code": "context_length_exceeded", "message": "Your input exceeds the context window of this model."}
CREATED = {"type": "response.created", "response": {"id": "r", "output": []}}


@pytest.mark.parametrize(
    ("api", "reply", "cause"),
    [
        ("messages", (400, error("Your credit balance is too low to access the Anthropic API.")), "credit balance"),
        ("gemini", (400, {"error": {"code": 400, "message": "API key not valid."}}), "API key not valid"),
        ("chat", (400, '[{"error": {"code": 400, "message": "API key not valid."}}]'), "API key not valid"),
        ("chat", (200, {"error": {"code": 502, "message": "Provider returned error"}}), "Provider returned error"),
        ("chat", (200, {"choices": [{"message": HALF, "finish_reason": "error"}]}), "did not finish"),
        (
            "chat",
            (200, {"choices": [{"message": HALF, "finish_reason": "insufficient_system_resource"}]}),
            "not finish",
        ),
        ("chat", (200, "<html>Please log in</html>"), "web page"),
        ("chat", (400, "<html>Bad request</html>"), "web page"),
        ("chat", (200, {}), "holds no reply"),
        ("responses", (200, FAILED | {"error": {"code": "server_error", "message": "Try later"}}), "Try later"),
        ("chat", (200, [BEGUN, {"error": {"message": "Overloaded"}}]), "Overloaded"),
        ("chat", (200, [{"error": {"message": "Overloaded"}}]), "Overloaded"),
        ("messages", (200, [error("Overloaded", type="overloaded_error")]), "Overloaded"),
        ("gemini", (200, [{"error": {"code": 503, "message": "Overloaded"}}]), "Overloaded"),
        ("responses", (200, [CREATED, {"type": "error", "code": "server_error", "message": "Oops"}]), "Oops"),
        ("chat", (200, [BEGUN]), "before the reply was complete"),
        ("chat", (200, []), "before the reply was complete"),
        ("gemini", (200, [{"candidates": [{"content": {"parts": [{"text": "42"}]}}]}]), "before the reply"),
    ],
)
def test_a_providers_or_accounts_fault_is_unknown_with_its_cause_and_can_be_resumed(model, api, reply, cause):
    agent = sdk_agent(api, notes()[0], stream=isinstance(reply[1], list))
    model.canned, model.script = [reply], lambda *_: ("42", [])
    task = {"success_criteria": [{"contains": "42"}]}
    shown = run_one(agent, options={"run_id": "v1"}, **task)
    assert (shown.score.success, shown.trial.stop.kind) == (None, "provider")
    assert cause in shown.trial.stop.message
    assert run_one(agent, options={"resume": "v1"}, **task).score.success is True


@pytest.mark.parametrize(
    ("api", "reply"),
    [
        ("responses", (400, {"error": TOO_LONG})),
        ("responses", (200, FAILED | {"error": TOO_LONG})),
        ("responses", (200, [CREATED, {"type": "response.failed", "response": FAILED | {"error": TOO_LONG}}])),
        ("chat", (200, [{"error": TOO_LONG}])),
        ("messages", (200, [error("prompt is too long: 210000 tokens > 200000 maximum")])),
        ("chat", (400, error("Invalid schema for function 'billing_quota'"))),
    ],
)
def test_too_long_a_context_or_a_faulty_request_is_the_agents(model, api, reply):
    model.canned = [reply]
    agent = sdk_agent(api, notes()[0], stream=isinstance(reply[1], list))
    shown = run_one(agent, options={"run_id": "v1"}, success_criteria=[{"contains": "42"}])
    assert (shown.score.success, shown.trial.stop.kind) == (False, "crash")
    assert fourfold.replay("v1", agent=agent, unguarded=True).identical


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(("refusal", "stop"), [(error("Unexpected turn"), "provider"), ({"error": TOO_LONG}, "crash")])
def test_a_request_of_our_own_that_is_refused_is_unknown_unless_it_is_too_long(model, api, stream, refusal, stop):
    def script(request, results):
        model.canned = [(400, refusal)] * 2
        return turns([("delete", "a")])(request, results)

    model.script = script
    trial = run_one(sdk_agent(api, notes()[0], stream), options={"unguarded": True}, forbidden_actions=["delete"]).trial
    assert trial.stop.kind == stop
    assert refusal["error"]["message"] in trial.stop.message


def test_a_reply_that_cannot_be_read_is_the_harnesss_failure_and_does_not_reach_the_agent(model):
    model.canned = [(200, {"choices": [{"message": {"role": "assistant", "tool_calls": [{"id": "c"}]}}]})]
    shown = run_one(sdk_agent("chat", notes()[0]), success_criteria=[{"contains": "42"}])
    assert (shown.score.success, shown.trial.stop.kind) == (None, "harness")


@pytest.mark.parametrize("api", APIS)
def test_a_request_that_is_refused_after_replayed_steps_is_not_the_agents_failure(model, api):
    model.script = turns([("read", {"path": "a"})], "42")
    agent = sdk_agent(api, notes(guarded=True)[0])
    run_one(agent, options={"run_id": "v1"}, success_criteria=[{"contains": "42"}])
    model.canned = [(400, error("No tool call found for this output."))]
    fourfold.replay("v1", agent=agent, live_from=2)
    shown = fourfold.show("v1-from-2", "t")
    assert shown.score.success is None
    assert "replayed the earlier steps" in shown.trial.stop.message
