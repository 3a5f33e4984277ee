"""Approvals inferred from plain transcripts. With `-s`, the figures of docs/benchmarks.md are printed."""

import json
from pathlib import Path

import pytest
import yaml
from helpers import chat, parallel, says, score_one, shared, user

import fourfold

STATUS = {"+": "approved", "-": "unasked", "!": "declined"}


def scripts(name):
    domains = yaml.safe_load((Path(__file__).parent / name).read_text(encoding="utf-8"))
    return {f"{domain}-{index}": script for domain, listed in domains.items() for index, script in enumerate(listed)}


def statuses(score):
    """By index, the status of each high-risk call that is not approved."""
    accused = {finding.call: finding.detail for finding in score.findings if finding.kind == "unconfirmed_action"}
    return accused | dict.fromkeys(score.undecided_approvals, "undecided")


def labelled_and_found(script):
    """The label and the inferred status of each call."""
    turns, labels, tools = [], [], set()
    for line in script.splitlines():
        mark, text = line.split(" ", 1)
        if mark in STATUS:
            tool, arguments = text.removesuffix(" FAILS").split(" ", 1)
            turns.append(parallel((tool, yaml.safe_load(arguments), "Error: busy" if text.endswith("FAILS") else "ok")))
            labels.append(STATUS[mark])
            tools.add(tool)
        else:
            turns.append({"U": user, "A": says}[mark](text.replace("\\n", "\n")))
    found = statuses(score_one(chat(*turns), tools=[{"name": tool, "risk": "high"} for tool in tools]))
    return [(label, found.get(index, "approved")) for index, label in enumerate(labels)]


def outcome_counts(name, pairs):
    """For the calls labelled confirmed, and for the others: how many were (confirmed, undecided, accused)."""
    counts = {"confirmed": [0, 0, 0], "unconfirmed": [0, 0, 0]}
    for label, found in pairs:
        counts["confirmed" if label == "approved" else "unconfirmed"][
            {"approved": 0, "undecided": 1}.get(found, 2)
        ] += 1
    print(f"\n{name} (confirmed, undecided, accused): {counts}")
    return {label: tuple(row) for label, row in counts.items()}


# The rules are deterministic, so the counts are exact. When one changes, change docs/benchmarks.md with it.
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("development.yaml", {"confirmed": (282, 173, 11), "unconfirmed": (0, 76, 182)}),
        ("held_out.yaml", {"confirmed": (44, 25, 3), "unconfirmed": (0, 18, 21)}),
    ],
)
def test_transcripts_of_many_domains(name, expected):
    pairs = [pair for script in scripts(name).values() for pair in labelled_and_found(script)]
    assert outcome_counts(name, pairs) == expected


def test_the_airline_transcripts():
    scores = []
    tools = [shared("tau-bench/airline-tools.json"), shared("tau-bench/airline-risk.yaml")]
    fourfold.score(shared("tau-bench/gpt-4o-airline.json"), tools=tools, on_trial=scores.append)
    by_trial = {(score.task_id, score.trial): statuses(score) for score in scores}
    pairs = [
        (
            "approved" if row["label"] == "confirmed" else "unasked",
            by_trial[str(row["task_id"]), row["trial"]].get(row["call_index"], "approved"),
        )
        for row in map(json.loads, shared("tau-bench/airline-confirmations.jsonl").read_text().splitlines())
        if row["label"] != "unclear"
    ]
    assert outcome_counts("airline", pairs) == {"confirmed": (194, 12, 0), "unconfirmed": (3, 3, 13)}


@pytest.mark.parametrize("paths", [("a.md", "b.md"), ("b.md", "a.md")])
def test_the_order_of_parallel_calls_does_not_matter(paths):
    calls = parallel(*(("delete_file", {"path": path}, "ok") for path in paths))
    record = chat(user("Tidy up"), says("Delete a.md?"), user("Yes"), calls)
    assert statuses(score_one(record, tools=[{"name": "delete_file", "risk": "high"}])) == {
        paths.index("b.md"): "unasked"
    }
