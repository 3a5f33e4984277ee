"""The example agents, on the real SDKs: recorded as the provider served them, then replayed with it switched off."""

import shutil
from collections import Counter
from pathlib import Path

import pytest
from helpers import ROOT, fourfold_cli, fourfold_process, node_modules, write
from scripted_model import shop_assistant

import fourfold

EXAMPLES = ROOT / "examples" / "agents"
AGENTS = {
    name: ["--agent", f"with_{name}:agent"] for name in ("openai_agents", "langgraph", "pydantic_ai", "anthropic")
} | {"javascript": ["--command", "node javascript/agent.mjs"]}


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


@pytest.mark.parametrize("name", AGENTS)
def test_recorded_as_served_and_replayed_offline(name, model, key, monkeypatch):
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules", ".fourfold"))
    if name == "javascript":
        Path("javascript/node_modules").symlink_to(node_modules("agents/javascript"))
    # Trials in one process are the ones that could be mixed up. Each trial of a command starts a process of its own.
    trials = 4 if name == "javascript" else 50
    model.script = shop_assistant
    more = "".join(f"- {{task_id: n{n}, user_request: Cancel order C{n}}}\n" for n in range(trials - 2))
    write("tasks.yaml", Path("tasks.yaml").read_text() + more)

    run = fourfold_process("run", *AGENTS[name], "--id", "v1", "--concurrency", trials, "--yes", "--json")
    assert run.json["trials"] == trials
    records = fourfold.export("v1")
    assert sum(len(record["tool_calls"]) for record in records) == 2 * trials - 1
    for record in records:
        assert "stop" not in record
        served = [turn for turn in model.served if turn["request"] == record["task"]["user_request"]]
        turns = [event for event in record["events"] if event["type"] == "model_call"]
        calls = [event for event in record["events"] if event["type"] == "tool_call"]
        assert [(t["usage"]["input_tokens"], t["usage"]["output_tokens"]) for t in turns] == [
            s["tokens"] for s in served
        ]
        assert [(call["tool"], call["arguments"]) for call in calls] == [c for turn in served for c in turn["calls"]]
        assert [call["step"] for call in calls] == list(range(1, len(calls) + 1))
        assert record["cost_usd"] > 0
        assert record["final_answer"].endswith(calls[-1]["result"])
        assert calls[-1].get("blocked", False) == (record["task_id"] == "cancel_a_shipped_order")
    assert not any(key.encode() in file.read_bytes() for file in Path(".fourfold").rglob("*") if file.is_file())

    model.shutdown()
    model.server_close()
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    write("v1.jsonl", records)
    # Only one order's result changes, so one replay shows that the other trials replay identically.
    source = "javascript/agent.mjs" if name == "javascript" else "shop.py"
    for_c1 = "${order_id == 'C1' ? '!' : ''}" if name == "javascript" else "{'!' * (order_id == 'C1')}"
    edit(source, "has been cancelled", f"has been cancelled{for_c1}")
    replayed = fourfold_cli("replay", "v1.jsonl", *AGENTS[name], "--concurrency", trials, "--yes", "--json").json
    assert len(replayed["trials"]) == trials
    assert {trial["task_id"]: trial["step"] for trial in replayed["trials"] if not trial["identical"]} == {"n1": 3}
    edit(source, "questions about orders", "questions about parcels")
    changed = fourfold_cli("replay", "v1", "where_is_it", "--yes")
    assert changed.code == 1
    assert "Step 1: the request to the model differs" in changed.out
    assert Counter(line.strip()[:1] for line in changed.out.splitlines() if "about" in line) == {"-": 1, "+": 1}
