"""Which variables lead a command to the gateway, and where its key then goes. Every address is on loopback."""

import json
import os
import sys
from pathlib import Path

import pytest
from helpers import fourfold_cli, node_modules, run_one, tasks_named, write
from model_server import Response, completion, model_server

from fourfold.harness.agents.external import upstreams
from fourfold.harness.serving.routing import DEFAULT_UPSTREAMS, upstream_path
from fourfold.model.events import ModelCall


@pytest.fixture(autouse=True)
def default_provider(monkeypatch):
    """Stands in for the providers' own addresses, for a user who has set no base URL."""
    reply = {"type": "message", "role": "assistant", "content": [{"type": "text", "text": "done"}]}
    with model_server(lambda _: Response(json.dumps(reply).encode())) as server:
        for name in [*DEFAULT_UPSTREAMS, *(name for name in os.environ if name.startswith("AZURE_"))]:
            monkeypatch.delenv(name)
        monkeypatch.setitem(DEFAULT_UPSTREAMS, "OPENAI_BASE_URL", server.url)
        monkeypatch.setitem(DEFAULT_UPSTREAMS, "ANTHROPIC_BASE_URL", server.url.removesuffix("/v1"))
        yield server


def azure_client(options):
    sdk = node_modules("agents/javascript") / "openai" / "index.mjs"
    program = f"""
import {{AzureOpenAI}} from '{sdk.as_uri()}';
const client = new AzureOpenAI({{apiVersion: '2024-10-21', apiKey: 'azure-key', {options}}});
const reply = await client.chat.completions.create({{model: 'dep', messages: [{{role: 'user', content: 'x'}}]}});
console.log(reply.choices[0].message.content);
"""
    return ["node", str(write("agent.mjs", program))]


def run_azure_client(options, **settings):
    return run_one(None, options={"command": azure_client(options), **settings}).trial


def model_calls(trial):
    return sum(type(event) is ModelCall for event in trial.events)


@pytest.mark.parametrize("options", ["", "endpoint: process.env.AZURE_OPENAI_ENDPOINT"])
def test_azure_is_routed_and_its_key_goes_nowhere_else(options, default_provider, monkeypatch):
    with model_server(lambda _: completion("done")) as azure:
        monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", azure.url.removesuffix("v1"))
        trial = run_azure_client(options)
    assert (trial.answer, model_calls(trial), azure.keys, default_provider.requests) == ("done", 1, {"azure-key"}, [])
    assert azure.paths == ["/openai/deployments/dep/chat/completions?api-version=2024-10-21"]


def test_an_azure_client_that_nothing_announced_is_not_sent_to_openai(default_provider):
    trial = run_azure_client("")
    assert (default_provider.requests, trial.stop.kind) == ([], "harness")
    assert "Set AZURE_OPENAI_ENDPOINT" in trial.stop.message


@pytest.mark.parametrize(("variable", "path"), [("AZURE_OPENAI_ENDPOINT", "/openai"), ("OPENAI_BASE_URL", "")])
def test_an_azure_key_does_not_follow_the_upstream_named_for_openai(variable, path, monkeypatch):
    with model_server(lambda _: completion("done")) as azure, model_server(lambda _: completion("other")) as other:
        monkeypatch.setenv(variable, azure.url.removesuffix("v1"))
        trial = run_azure_client("", upstreams={"OPENAI_BASE_URL": other.url})
    assert (trial.answer, model_calls(trial), azure.keys, other.requests) == ("done", 1, {"azure-key"}, [])
    assert azure.paths == [f"{path}/deployments/dep/chat/completions?api-version=2024-10-21"]


def test_an_azure_client_with_no_known_address_reaches_no_upstream():
    with model_server(lambda _: completion("other")) as other:
        trial = run_azure_client("", upstreams={"OPENAI_BASE_URL": other.url})
    assert (other.requests, trial.stop.kind) == ([], "harness")


def test_an_azure_client_that_refuses_our_variable_stops_the_run_and_is_not_blamed(default_provider, monkeypatch):
    with model_server(lambda _: completion("done")) as azure:
        monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", azure.url.removesuffix("v1"))
        write("tasks.json", tasks_named("t", success_criteria=[{"contains": "done"}]))
        settings = {"command": azure_client("endpoint: process.env.AZURE_OPENAI_ENDPOINT"), "tasks": "tasks.json"}
        write("fourfold.yaml", settings | {"upstreams": {"OPENAI_BASE_URL": default_provider.url}})
        stopped = fourfold_cli("run")
        assert stopped.code == 2 and "OPENAI_BASE_URL: off" in " ".join(stopped.err.split())
        write("fourfold.yaml", settings | {"upstreams": {"OPENAI_BASE_URL": "off"}})
        assert fourfold_cli("run").code == 0
    assert (azure.keys, default_provider.requests) == ({"azure-key"}, [])


def test_a_path_without_a_version_reaches_anthropics_v1(default_provider):
    as_the_ai_sdk_asks = """
import json, os, urllib.request
body = json.dumps({"model": "claude-haiku-4-5", "messages": [{"role": "user", "content": "x"}]}).encode()
print(json.load(urllib.request.urlopen(os.environ["ANTHROPIC_BASE_URL"] + "/messages", body))["content"][0]["text"])
"""
    trial = run_one(None, options={"command": [sys.executable, str(write("agent.py", as_the_ai_sdk_asks))]}).trial
    assert (trial.answer, model_calls(trial), default_provider.paths) == ("done", 1, ["/v1/messages"])
    for base_url, path in (("http://127.0.0.1/v1", "messages"), ("http://127.0.0.1", "v1/messages")):
        assert upstream_path("ANTHROPIC_BASE_URL", base_url, path) == path


def test_openais_variable_stays_unset_where_a_client_would_prefer_it_to_the_users_own(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_VERTEX_BASE_URL")
    monkeypatch.delenv("GOOGLE_GEMINI_BASE_URL")
    write(".env", "OPENAI_API_BASE=http://127.0.0.1:1/v1\n")
    assert upstreams({}, Path()).keys() == {"OPENAI_API_BASE", "ANTHROPIC_BASE_URL"}
    assert upstreams({"OPENAI_BASE_URL": "http://127.0.0.1:2"}, Path())["OPENAI_BASE_URL"] == "http://127.0.0.1:2"


def test_a_variable_that_is_turned_off_is_left_as_it_is(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:1")
    write("fourfold.yaml", "upstreams: {OPENAI_BASE_URL: null, ANTHROPIC_BASE_URL: off}")
    command = [sys.executable, "-c", "import os; print(os.getenv('OPENAI_BASE_URL'), os.getenv('ANTHROPIC_BASE_URL'))"]
    assert run_one(None, options={"command": command}).trial.answer == "None http://127.0.0.1:1"
