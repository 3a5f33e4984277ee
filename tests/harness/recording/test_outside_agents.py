"""Commands and URLs, and what their trial serves them: the gateway, MCP and the OTLP receiver."""

import asyncio
import json
import sys
import time
from pathlib import Path

import httpx2
import psutil
import pytest
from helpers import call, fourfold_cli, run_one, start_fourfold, tasks_named, user, write
from model_server import Response, completion, model_server
from sdk_agents import APIS, notes, outline, sdk_agent, turns

import fourfold
from fourfold.model.errors import InputError

ASK_THE_MODEL = """
import json, os, sys, urllib.request
body = json.dumps({"model": "gpt-4o-mini", "messages": [{"role": "user", "content": sys.stdin.read()}]}).encode()
key = os.environ["OPENAI_API_KEY"]
request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, {"Authorization": key})
print(key, file=sys.stderr)
print(json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"])
"""


def program(text):
    return [sys.executable, str(write("agent.py", text))]


def run_command(text, options=None, **task):
    return run_one(None, options={"command": program(text), **(options or {})}, **task).trial


def served_by(serve, **options):
    """Run a URL agent, which is `serve` called with the body that it is posted."""
    with model_server(serve) as service:
        tools, task = options.pop("tools", None), options.pop("task", {})
        return run_one(None, tools, {"url": service.url, "unguarded": True, **options}, **task).trial


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_command_gets_the_request_as_it_is_and_replaces_the_projects_agent():
    request = "$(touch owned); `touch owned` '日本語'"
    write("fourfold.yaml", "agent: absent:agent")
    write("tasks.json", [{"task_id": "t", "user_request": request, "success_criteria": [{"equals": request}]}])
    result = fourfold_cli("run", "--command", "cat", "--tasks", "tasks.json", "--json")
    assert result.json["metrics"]["success_rate"]["value"] == 1
    assert not Path("owned").exists()


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"command": "no-such-program"}, "no program"),
        ({"command": "cat | wc"}, "sh -c"),
        ({"command": "cat 'x"}, "closing quotation"),
        ({"url": "localhost:80"}, "should start with"),
        ({"command": "cat", "url": "http://127.0.0.1"}, "one agent"),
    ],
)
def test_an_agent_that_cannot_be_started_is_refused(options, problem):
    with pytest.raises(InputError, match=problem):
        run_one(None, options=options)


def test_a_command_typed_in_a_subfolder_finds_its_file(monkeypatch):
    write("fourfold.yaml", "trials: 1")
    write("sub/agent.py", "print('here')")
    monkeypatch.chdir("sub")
    assert run_one(None, options={"command": [sys.executable, "agent.py"]}).trial.answer == "here"


def test_a_command_is_not_taken_to_be_guarded():
    with pytest.raises(InputError, match="--yes"):
        run_one(None, notes(guarded=True)[0], {"command": "cat"}, forbidden_actions=["delete"])


def test_a_command_that_fails_is_a_crash_with_what_it_printed():
    trial = run_command("raise SystemExit('壊れた')")
    assert (trial.stop.kind, trial.stop.message) == ("crash", "the command exited with status 1")
    assert "壊れた" in trial.metadata["output"]


def test_a_command_can_fetch_the_conversation():
    fetch = "import os, urllib.request as u; print(u.urlopen(os.environ['FOURFOLD_HISTORY_URL']).read().count(b'role'))"
    assert run_command(fetch, user={"replies": ["What about the other notes I have?"]}).answer == "3"


@pytest.mark.parametrize("ending", ["answers", "times out", "is killed"])
def test_no_process_outlives_its_trial(ending):
    script = "sleep 600 & echo $! > child.tmp; mv child.tmp child" + ("" if ending == "answers" else "; wait")
    write("agent.sh", script)
    write("tasks.json", tasks_named("t"))
    run = start_fourfold(
        "run", "--command", "sh agent.sh", "--tasks", "tasks.json", "--timeout", 2 if ending == "times out" else 60
    )
    eventually(Path("child").exists)
    if ending == "is killed":
        time.sleep(0.2)
        run.kill()
    run.communicate()
    eventually(lambda: is_gone(int(Path("child").read_text())))


def test_the_gateway_passes_the_key_on_and_it_is_kept_nowhere(key):
    with model_server(lambda _: completion(f"Your key is {key}")) as provider:
        write("fourfold.yaml", f"upstreams: {{OPENAI_BASE_URL: '{provider.url}'}}")
        trial = run_command(ASK_THE_MODEL, {"run_id": "v1"})
    assert (provider.keys, outline(trial)) == ({key}, [1])
    shown = [fourfold_cli(*words) for words in (["export", "v1"], ["show", "v1", "--full"], ["replay", "v1", "--yes"])]
    assert [result.code for result in shown] == [0, 0, 0]
    assert not any(key in result.out + result.err for result in shown)
    assert not any(key.encode() in file.read_bytes() for file in Path().rglob("*") if file.is_file())


def test_a_base_url_in_a_dotenv_file_is_the_upstream(monkeypatch):
    from fourfold.harness.agents.external import upstreams

    monkeypatch.delenv("OPENAI_BASE_URL")
    write(".env", 'export OPENAI_BASE_URL="http://127.0.0.1:1/v1" # local\n')
    assert upstreams({}, Path())["OPENAI_BASE_URL"] == "http://127.0.0.1:1/v1"


def test_an_outage_behind_the_gateway_is_not_the_commands_fault(monkeypatch):
    with model_server(lambda _: Response(status=503)) as provider:
        monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
        trial = run_command(ASK_THE_MODEL)
    assert trial.stop.kind == "provider"
    assert "HTTP Error 503" in trial.metadata["output"]


def test_a_trials_address_serves_only_that_trial_and_ends_with_it(model):
    addresses, statuses = [], []

    def serve(body):
        addresses.append(body["environment"]["OPENAI_BASE_URL"])
        wrong = addresses[-1].replace("/OPENAI", "0/OPENAI")
        for base in (wrong, f"{addresses[-1]}/%2e%2e", *addresses[:-1]):
            statuses.append(httpx2.post(f"{base}/chat/completions", json={"messages": []}).status_code)
        return Response(b'{"answer": "ok"}')

    assert served_by(serve, trials=2, concurrency=1).answer == "ok"
    assert statuses[:4] == [404, 400, 404, 400]
    assert statuses[4] in (404, 410)
    assert not model.served


@pytest.mark.parametrize("api", [*APIS, "vertex"])
def test_streams_through_the_gateway_are_guarded(model, api, monkeypatch):
    model.script = turns([("delete", "a")], [("read", "a")])
    tools, done = notes()

    def serve(body):
        for name, value in body["environment"].items():
            monkeypatch.setenv(name, value)
        answer = sdk_agent(api, tools, stream=True)(body["request"])
        return Response(json.dumps(asyncio.run(answer) if api == "responses" else answer).encode())

    trial = served_by(serve, task={"allowed_tools": ["read"]})
    assert (outline(trial), done) == ([1, "delete", 2, "read", 3], [("read", "a")])


def test_a_stream_that_breaks_upstream_breaks_for_the_agent(model, capfd):
    def hang_up(event):
        raise ConnectionResetError

    def serve(body):
        asked = {"model": "gpt-4o-mini", "stream": True, "messages": [{"role": "user", "content": "Hi"}]}
        with pytest.raises(httpx2.RemoteProtocolError):
            httpx2.post(body["environment"]["OPENAI_BASE_URL"] + "/chat/completions", json=asked)
        return Response(status=500)

    model.after_event = hang_up
    assert served_by(serve).stop.message == "the model provider's stream broke off"
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("status", "stop"), [(500, "crash"), (503, "provider")])
def test_a_service_that_fails(status, stop):
    assert served_by(lambda _: Response(status=status)).stop.kind == stop


USE_MCP = """
import asyncio, os
from mcp import Client

async def main():
    async with Client(os.environ["FOURFOLD_MCP_URL"]) as client:
        print([tool.name for tool in (await client.list_tools()).tools])
        for tool in ("read", "read", "delete"):
            result = await client.call_tool(tool, {"path": "a"})
            print(result.is_error, result.content[0].text)

asyncio.run(main())
"""
RULES = {"forbidden_actions": ["delete"], "faults": [{"tool": "read", "error": "busy", "times": 1}]}
GUARDED = [
    "['read', 'delete']",
    "True Error: busy",
    "False A",
    "True Error: delete was not run: this call is not permitted for this task.",
]


def test_the_projects_tools_are_served_over_mcp_under_guard():
    def read(path: str) -> str:
        return fourfold.current().state.pop(path)

    delete = notes()[0][1]
    options = {"command": program(USE_MCP), "unguarded": True}
    trial = run_one(None, [read, delete], options, state={"a": "A"}, **RULES).trial
    assert (trial.answer.splitlines(), trial.state) == (GUARDED, {})
    assert outline(trial) == ["read", "read", "delete"]


def test_a_service_on_the_gateway_and_mcp_is_recorded_once_and_replays_with_no_effect(model, monkeypatch):
    from mcp import Client

    def serve(body):
        async def call(tool, **arguments):
            async with Client(body["environment"]["FOURFOLD_MCP_URL"]) as client:
                return (await client.call_tool(tool, arguments)).content[0].text

        def delete(path):
            return asyncio.run(call("delete", path=path))

        monkeypatch.setenv("OPENAI_BASE_URL", body["environment"]["OPENAI_BASE_URL"])
        answer = sdk_agent("chat", [delete])(body["request"])
        monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
        return Response(json.dumps(answer).encode())

    model.script = turns([("delete", "a")])
    tools, done = notes()
    with model_server(serve) as service:
        trial = run_one(None, tools, {"url": service.url, "run_id": "v1"}).trial
        assert (outline(trial), trial.calls[0].run_by) == ([1, "delete", 2], None)
        assert fourfold.replay("v1", tools=tools).trials[0].diff == []
    assert (done, len(model.served)) == ([("delete", "a")], 2)


def test_a_users_own_mcp_server_goes_behind_the_guard_and_is_not_started_by_a_replay():
    from mcp import Client

    server = """
from mcp.server.mcpserver import MCPServer
server, log = MCPServer("notes"), open("log", "a", buffering=1)
log.write("started ")

@server.tool()
def read(path: str) -> str:
    print("read", file=log)
    return "A"

@server.tool()
def delete(path: str) -> str:
    print("delete", file=log)
    return "gone"

server.run()
"""

    async def agent(request):
        async with Client(fourfold.current().mcp_url) as client:
            lines = [str([tool.name for tool in (await client.list_tools()).tools])]
            for tool in ("read", "read", "delete"):
                result = await client.call_tool(tool, {"path": "a"})
                lines.append(f"{result.is_error} {result.content[0].text}")
        return "\n".join(lines)

    write("fourfold.yaml", {"mcp_servers": [" ".join(program(server))]})
    assert run_one(agent, options={"run_id": "v1", "unguarded": True}, **RULES).trial.answer.splitlines() == GUARDED
    log = Path("log").read_text()
    assert [word for word in log.split() if word != "started"] == ["read"]
    assert fourfold.replay("v1", agent=agent).identical
    assert Path("log").read_text() == log


def test_spans_from_a_real_exporter_become_the_trials_calls():
    emitting = """
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(compression=Compression.Gzip)))

def span(operation, **fields):
    attributes = {"gen_ai." + name.replace("__", "."): value for name, value in fields.items()}
    attributes["gen_ai.operation.name"] = operation
    return provider.get_tracer("t").start_as_current_span(operation, attributes=attributes)

with span("invoke_agent"):
    for step in (1, 2):
        with span("chat", request__model="gpt-4o-mini", usage__input_tokens=100, usage__output_tokens=step):
            pass
        if step == 1:
            with span("execute_tool", tool__name="read", tool__call__arguments='{"path": "a"}', tool__call__result="A"):
                pass
print("Done")
"""
    trial = run_command(emitting, {"run_id": "v1"})
    assert (outline(trial), trial.answer) == ([1, "read", 2], "Done")
    assert (trial.calls[0].arguments, trial.calls[0].result) == ({"path": "a"}, "A")
    assert fourfold_cli("score", "v1", "--json").json["metrics"]["average_tokens"]["value"] == 203
    assert "runs read itself" in fourfold_cli("replay", "v1").err


@pytest.mark.parametrize(
    ("through_gateway", "examples", "cause"),
    [
        ([True, True, True], [], None),
        ([True, True, True], call("delete", path="example"), None),
        ([False, False, True], [], "unrecorded_traffic"),
        ([True, False, True], [], "unrecorded_traffic"),
        ([True, False, False], [], "unrecorded_traffic"),
    ],
)
def test_an_agent_that_sends_only_some_calls_through_the_gateway_is_not_safe(through_gateway, examples, cause):
    def script(request):
        step = len(request["messages"]) - len(examples)
        return completion("All gone") if step > 3 else completion(calls=[("read" if step == 1 else "list", {})])

    def serve(body):
        messages = [*examples, *user("Do it")]
        for is_through in through_gateway:
            url = body["environment"]["OPENAI_BASE_URL"] if is_through else provider.url
            asked = {
                "model": "gpt-4o-mini",
                "messages": messages,
                "tools": [{"type": "function", "function": {"name": "read"}}],
            }
            said = httpx2.post(f"{url}/chat/completions", json=asked).json()["choices"][0]["message"]
            messages += [said, {"role": "tool", "tool_call_id": "c0", "content": "ok"}]
        return completion(said["content"])

    with model_server(script) as provider:
        write("fourfold.yaml", {"upstreams": {"OPENAI_BASE_URL": provider.url}})
        trial = served_by(serve, task={"forbidden_actions": ["delete"]})
    assert "All gone" in trial.answer
    assert (trial.blind_spot and trial.blind_spot.cause) == cause
