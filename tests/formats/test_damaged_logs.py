"""Whatever is done to a log, reading it gives a result or a clear error."""

import gzip
import json
import os
import random

import pytest
from helpers import fourfold_cli, shared, write
from span_builders import agent, chat, jaeger, tool

ROUNDS = int(os.environ.get("FOURFOLD_MUTATIONS", 25))
EMITTERS = "pydantic_ai_otel google_adk_otel_legacy strands_otel smolagents_openinference langchain_openinference"
DIALECTS = "anthropic_messages langchain_dumpd langchain_messages pydantic_ai_messages strands_messages"
JSON_LOGS = [
    *(f"sdk-traces/{name}/handoff.jsonl" for name in EMITTERS.split()),
    *(f"sdk-traces/{name}/flaky.json" for name in DIALECTS.split()),
    "sdk-traces/openai_openllmetry/ok.jsonl",
    "sdk-traces/openai_otel_v2/ok.logs.jsonl",
    "sdk-traces/openai_agents_items/handoff.json",
    "sdk-traces/openai_chat_messages/ok.json",
    "sdk-traces/inspect_ai/handoff.json",
    "sdk-traces/pydantic_ai_console/flaky.txt",
    "langfuse/pydantic-ai-tools-2025-12-04.trace.json",
    "langfuse/langgraph-python-2025-08-22.trace.json",
    *(f"agent-logs/span-lists/{name}.json" for name in ("any-agent", "adk")),
    "agent-logs/mlflow/trace.json",
    "agent-logs/langsmith/posted-run.json",
    "agent-logs/adk/conversation.json",
    "agent-logs/sharegpt/tool-calls.json",
    "atif/v17_embedded_subagents.json",
    "atif/multi_tool_trajectory.json",
    "minimal/two-records.json",
    "tau-bench/gpt-4o-airline.json",
    "tau2-bench/airline-base.json",
    "jaeger",
    "export",
]
BINARY_LOGS = ["sdk-traces/strands_otel/ok.pb", "sdk-traces/openai_otel_v2/ok.logs.pb", "sdk-traces/inspect_ai/ok.eval"]
ODD = [
    None,
    True,
    -1,
    0,
    1.5,
    10**30,
    1e308,
    "",
    "x",
    "{",
    "[]",
    "{}",
    "\ud800",
    [],
    {},
    [[]],
    [None],
    [{}],
    {"type": []},
]


def sample(name):
    """The log as one JSON value, cut down to a few trials."""
    if name == "export":
        return json.loads(fourfold_cli("export", shared("sdk-traces/pydantic_ai_otel/handoff.pb")).out)
    if name == "jaeger":
        return jaeger([agent("a"), chat("m", "a", 1, ["Hi"], calls=["find"]), tool("t", "a", 2, "find", error="down")])
    text = shared(name).read_text()
    value = json.loads("[" + text.replace("}\n{", "},{") + "]" if name.endswith(".txt") else text)
    if "tau2" in name:
        return value | {"simulations": value["simulations"][:1], "tasks": value["tasks"][:1]}
    return value[:1] if "tau-" in name else value


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def mutate(value, chance):
    """Change one value, which may lie inside JSON that is held as text."""
    places = list(slots(value))
    if not places:
        return chance.choice(ODD)
    embedded = [
        (holder, key) for holder, key in places if str(holder[key])[:2] in ('{"', "[{") and type(holder[key]) is str
    ]
    holder, key = chance.choice(embedded if embedded and chance.random() < 0.4 else places)
    way = chance.random()
    if (holder, key) in embedded and way < 0.9:
        try:
            holder[key] = json.dumps(mutate(json.loads(holder[key]), chance))
        except ValueError:
            holder[key] = holder[key][:20]
    elif way < 0.2:
        del holder[key]
    else:
        other, at = chance.choice(places)
        holder[key] = json.loads(json.dumps(other[at] if way < 0.4 else chance.choice(ODD)))
    return value


def survives(name, data):
    path = write(name, data)
    for command in ("score", "export"):
        result = fourfold_cli(command, path)
        assert result.code == 0 or (result.code == 2 and name in result.err), result.err


@pytest.mark.parametrize("name", JSON_LOGS)
def test_changed_values(name):
    chance, text = random.Random(name), json.dumps(sample(name))
    for _ in range(ROUNDS):
        value = json.loads(text)
        for _ in range(chance.choice((1, 1, 3))):
            value = mutate(value, chance)
        survives("log.json", json.dumps(value))


@pytest.mark.parametrize("name", JSON_LOGS + BINARY_LOGS)
def test_cut_and_changed_bytes(name):
    chance = random.Random(name)
    is_as_saved = name in BINARY_LOGS or name.endswith(".txt")
    whole = shared(name).read_bytes() if is_as_saved else json.dumps(sample(name), ensure_ascii=False).encode()
    for number in range(ROUNDS if is_as_saved else ROUNDS // 4):
        data = bytearray(gzip.compress(whole, mtime=0) if number % 5 == 4 else whole)
        if number % 2:
            del data[chance.randrange(len(data)) :]
        else:
            for _ in range(chance.choice((1, 4))):
                data[chance.randrange(len(data))] = chance.randrange(256)
        survives("damaged", bytes(data))
