"""Public logs of coding agents give the totals that were worked out apart from Fourfold."""

import json
import random

import pytest
from helpers import fourfold_cli, shared, write

import fourfold
from fourfold.formats.printed_log import printed_trial

AGENTS = ("claude-code", "codex", "gemini-cli", "mini-swe-agent", "swe-agent", "openhands")


def logs_of(agent):
    folder = shared("agent-logs")
    expected = json.loads((folder / "expected.json").read_text())
    return [(folder / name, totals) for name, totals in expected.items() if name.startswith(agent + "/")]


def figures(path):
    scorecard = fourfold_cli("score", path, "--json").json
    value = {name: metric["value"] for name, metric in scorecard["metrics"].items()}
    calls, failure_rate = value["average_tool_calls"], value["tool_failure_rate"]
    return {
        "trials": scorecard["trials"],
        "steps": value["average_steps"],
        "tool_calls": calls,
        "failed_calls": None if failure_rate is None else failure_rate * calls,
        "tokens": value["average_tokens"],
        "cost_usd": value["average_cost_usd"],
    }


@pytest.mark.parametrize("agent", AGENTS)
def test_each_log_gives_its_totals(agent):
    logs = logs_of(agent)
    assert len(logs) >= 2
    for path, totals in logs:
        if "input_tokens" in totals:
            totals["tokens"] = totals["input_tokens"] + totals["output_tokens"]
        found = {name: value for name, value in figures(path).items() if name in totals}
        assert found == pytest.approx({name: totals[name] for name in found}), path.name


@pytest.mark.parametrize("name", ["claude-code/failing-calls.jsonl", "openhands/gui-mode.json"])
def test_counts_that_are_too_low_give_no_cost(name):
    assert figures(shared("agent-logs") / name)["cost_usd"] is None


@pytest.mark.parametrize("agent", AGENTS)
def test_a_printed_log_has_the_calls_of_its_file(agent):
    for path, totals in logs_of(agent):
        assert len(printed_trial(path.read_bytes()).calls) == totals["tool_calls"], path.name


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini-cli"])
def test_a_log_that_is_cut_in_its_last_line_keeps_its_calls(agent):
    for path, totals in logs_of(agent):
        if path.suffix == ".jsonl":
            assert figures(write("cut.jsonl", path.read_bytes()[:-20]))["tool_calls"] == totals["tool_calls"], path.name


def places_in(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places_in(value[key])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("agent", AGENTS)
def test_a_value_of_the_wrong_type_is_read_or_refused_and_never_crashes(agent):
    rng, outcomes = random.Random(0), set()
    for path, _ in logs_of(agent):
        text = path.read_text()
        values = [json.loads(line) for line in text.splitlines()] if path.suffix == ".jsonl" else json.loads(text)
        values = values if isinstance(values, list) else [values]
        places = list(places_in(values))
        for holder, key in rng.sample(places, min(len(places), 12)):
            kept, holder[key] = holder[key], rng.choice([None, 7, "x", [], ["x"], {}, {"a": [1]}])
            try:
                fourfold.score(write("log.json", values))
                outcomes.add("read")
            except fourfold.InputError:
                outcomes.add("refused")
            holder[key] = kept
    assert "read" in outcomes
