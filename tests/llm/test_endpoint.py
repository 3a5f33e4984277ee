"""Where an endpoint's requests go, and with which key."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from model_server import completion, model_server

from fourfold.llm.client import Client, RequestFailed
from fourfold.llm.endpoint import Endpoint
from fourfold.model.errors import InputError

LOCAL = "http://127.0.0.1:1"


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    for prefix in ("OPENAI", "ANTHROPIC"):
        monkeypatch.delenv(f"{prefix}_BASE_URL", raising=False)
        monkeypatch.setenv(f"{prefix}_API_KEY", f"{prefix}-secret")
        monkeypatch.setenv(f"{prefix}_CUSTOM_HEADERS", f"X-Token: {prefix}-token")


@pytest.mark.parametrize(
    ("api", "base_url", "url"),
    [
        ("chat", None, "https://api.openai.com/v1/chat/completions"),
        ("responses", None, "https://api.openai.com/v1/responses"),
        ("messages", None, "https://api.anthropic.com/v1/messages"),
        ("messages", f"{LOCAL}/anthropic/v1/", f"{LOCAL}/anthropic/v1/messages"),
        ("chat", f"{LOCAL}/d?api-version=2024-10-21", f"{LOCAL}/d/chat/completions?api-version=2024-10-21"),
    ],
)
def test_the_address_of_a_request(api, base_url, url):
    assert Endpoint(model="m", api=api, base_url=base_url).url() == url


@pytest.mark.parametrize(
    ("api", "own", "other", "header"),
    [("responses", "OPENAI", "ANTHROPIC", "authorization"), ("messages", "ANTHROPIC", "OPENAI", "x-api-key")],
)
def test_a_key_goes_only_to_the_address_that_it_is_for(monkeypatch, api, own, other, header):
    monkeypatch.setenv(f"{other}_BASE_URL", LOCAL)
    endpoint = Endpoint(model="m", api=api)
    headers = endpoint.headers()
    assert headers[header].endswith(f"{own}-secret") and headers["x-token"] == f"{own}-token"
    assert other not in str(headers) and LOCAL not in endpoint.url()
    assert own not in str(Endpoint(model="m", api=api, base_url=LOCAL).headers())
    monkeypatch.delenv(f"{own}_API_KEY")
    with pytest.raises(InputError, match=f"{own}_API_KEY"):
        endpoint.headers()


def test_a_redirect_does_not_take_anthropics_key_along():
    class Moved(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(307)
            self.send_header("Location", elsewhere.url)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Moved) as moved, model_server(lambda _: completion("hi")) as elsewhere:
        threading.Thread(target=moved.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{moved.server_port}"
        with pytest.raises(RequestFailed, match="307"):
            Client(Endpoint(model="m", api="messages", base_url=url, api_key_env="ANTHROPIC_API_KEY")).complete({})
    assert elsewhere.requests == []
