"""The client that the no-code agent, the simulated user and the judge share."""

import subprocess
import sys
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from model_server import Response, completion, model_server

from fourfold.llm.client import Client
from fourfold.llm.endpoint import Endpoint
from fourfold.llm.outages import ProviderError
from fourfold.llm.retries import retry_delay_s
from fourfold.model.errors import InputError

HELLO = {"model": "m", "messages": [{"role": "user", "content": "こんにちは"}]}


@pytest.mark.parametrize(
    ("status", "requests"), [(400, 1), (401, 1), (404, 1), (422, 1), (408, 3), (409, 3), (429, 3), (500, 3), (529, 3)]
)
def test_only_trouble_that_may_pass_is_tried_again(status, requests):
    with model_server(lambda _: Response(status=status)) as server, pytest.raises(ProviderError) as raised:
        Client(Endpoint(model="m", base_url=server.url, retries=2)).complete(HELLO)
    assert raised.value.status == status
    assert str(raised.value) == f"the model provider answered with status {status}: scripted failure"
    assert server.requests == [HELLO] * requests


@pytest.mark.parametrize(
    ("status", "headers", "delay_s"),
    [
        (429, {"retry-after": "7"}, 7),
        (503, {"retry-after": "7", "retry-after-ms": "1500"}, 1.5),
        (429, {"retry-after": "121"}, None),
        (500, {"x-should-retry": "false"}, None),
        (400, {"x-should-retry": "true", "retry-after": "2"}, 2),
    ],
)
def test_the_server_says_whether_and_when_to_retry(status, headers, delay_s):
    assert retry_delay_s(status, headers, 0) == delay_s


def test_retry_after_may_be_a_date():
    assert 60 < retry_delay_s(429, {"retry-after": formatdate(time.time() + 110, usegmt=True)}, 0) <= 110


@pytest.mark.parametrize("value", ["", "soon", "nan", "inf", "-1", "Thu, 01 Jan 1970 00:00:00 GMT"])
def test_without_a_usable_retry_after_the_wait_doubles_up_to_a_limit(value):
    for retries_made, longest_s in [(0, 0.5), (1, 1), (4, 8), (5000, 8)]:
        assert 0.75 * longest_s <= retry_delay_s(429, {"retry-after": value}, retries_made) <= longest_s


def test_an_endpoint_that_does_not_answer_times_out():
    release = threading.Event()
    with model_server(lambda _: release.wait(30) and completion("late")) as server:
        with pytest.raises(ProviderError, match="timed out"):
            Client(Endpoint(model="m", base_url=server.url, retries=0, timeout_s=0.05)).complete(HELLO)
        release.set()


def test_the_proxy_and_the_headers_come_from_the_environment(monkeypatch):
    seen = {}

    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            seen.update({name.lower(): value for name, value in self.headers.items()}, url=self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(completion("from the proxy").body)

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy, model_server(lambda _: completion("direct")) as server:
        variables = {
            "http_proxy": f"http://127.0.0.1:{proxy.server_port}",
            "no_proxy": "",
            "OPENAI_BASE_URL": server.url,
            "OPENAI_API_KEY": "key",
            "OPENAI_ORG_ID": "org",
            "OPENAI_PROJECT_ID": "project",
            "OPENAI_CUSTOM_HEADERS": "X-Team: a:b\nnot a header",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        assert Client(Endpoint(model="m")).complete(HELLO).text == "from the proxy"
    assert seen["url"] == f"{server.url}/chat/completions"
    names = ("Authorization", "OpenAI-Organization", "OpenAI-Project", "X-Team")
    assert [seen[name.lower()] for name in names] == ["Bearer key", "org", "project", "a:b"]


@pytest.mark.parametrize("key", ["ｋｅｙ", "first\nsecond"])
def test_a_key_that_cannot_be_sent_is_refused(monkeypatch, key):
    monkeypatch.setenv("MY_KEY", key)
    with pytest.raises(InputError, match="the key in MY_KEY"):
        Client(Endpoint(model="m", api_key_env="MY_KEY"))


def test_it_needs_no_openai_package():
    script = """
import sys
sys.modules["openai"] = None
import fourfold
card = fourfold.run({"model": "m", "base_url": sys.argv[1]}, tasks=[{"task_id": "t", "user_request": "x"}])
assert fourfold.show(card.run_id, "t").trial.answer == "hello"
"""
    with model_server(lambda _: completion("hello")) as server:
        subprocess.run([sys.executable, "-c", script, server.url], check=True, timeout=120)
