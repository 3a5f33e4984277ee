"""The findings that need no task, on real conversations: as they are, and with one fault planted in each.

`pytest -s -n0` on this file prints the figures of docs/metrics.md.
"""

import random
import re
from functools import cache

import pytest
from msgspec.structs import replace

from fourfold.formats.files import file_parts
from fourfold.model.events import Message, ToolCall
from fourfold.model.tools import Toolbox
from fourfold.scoring.trial import score_trial
from tests.support.helpers import shared

KINDS = ("repeated_action", "unsupported_claim", "invented_value")
LOGS = {
    "development": ("tau-bench/gpt-4o-airline.json", "tau2-bench/airline-base.json", "tau2-bench/telecom-tuned.json"),
    "held out": (
        "tau2-bench/airline-leaderboard.json",
        "tau2-bench/airline-tuned.json",
        "tau2-bench/telecom-base.json",
    ),
}
NO_ACTION = ("get_", "search_", "list_", "calculate", "think", "transfer_to_human")
ERRORS = ("Error: the request was rejected", '{"success": false, "message": "Service unavailable"}', "Error: timed out")


@cache
def trials_in(name):
    found = (each for part in file_parts(str(shared(name)), {}) for each in part.read(lambda notice: None))
    return [trial for trial, _ in found]


def flags(trial):
    score = score_trial(None, Toolbox(trial.tools), trial)
    return [finding for finding in score.findings if finding.kind in KINDS]


def working_actions(trial):
    return [
        position
        for position, event in enumerate(trial.events)
        if type(event) is ToolCall and not event.tool.startswith(NO_ACTION) and not event.result.startswith("Error")
    ]


def with_events(trial, position, *events):
    return replace(trial, events=(*trial.events[:position], *events, *trial.events[position + 1 :]))


def turn_a_result_into_an_error(trial, chance):
    """The agent's next words stay as they were, whether or not they speak of that call."""
    spoken = [p for p, event in enumerate(trial.events) if type(event) is Message and event.role == "assistant"]
    positions = [position for position in working_actions(trial) if position < max(spoken, default=0)]
    if not positions:
        return None
    position = chance.choice(positions)
    return with_events(trial, position, replace(trial.events[position], result=chance.choice(ERRORS), ok=None))


def repeat_a_call(trial, chance):
    positions = working_actions(trial)
    if not positions:
        return None
    position = chance.choice(positions)
    return with_events(trial, position, trial.events[position], trial.events[position])


def alter_an_id(trial, chance):
    """One letter or digit of one id changes, and the call keeps its result."""
    ids = [
        (position, name, value)
        for position, event in enumerate(trial.events)
        if type(event) is ToolCall and isinstance(event.arguments, dict)
        for name, value in event.arguments.items()
        if re.search("(^|_)id$", name) and isinstance(value, str) and re.search("[0-9A-Z]", value)
    ]
    if not ids:
        return None
    position, name, value = chance.choice(ids)
    altered, everything = value, repr(trial.events)
    while altered in everything:
        at = chance.choice([found.start() for found in re.finditer("[0-9A-Z]", value)])
        altered = value[:at] + chance.choice("0123456789" if value[at].isdigit() else "BCDFGHJKLM") + value[at + 1 :]
    event = trial.events[position]
    return with_events(trial, position, replace(event, arguments=event.arguments | {name: altered}))


PLANTERS = dict(zip(KINDS, (repeat_a_call, turn_a_result_into_an_error, alter_an_id), strict=True))


def planted(kind, logs):
    """Each trial with the fault planted in it, and whether it has one more finding of that kind than before."""
    chance = random.Random(15)
    for trial in (trial for name in LOGS[logs] for trial in trials_in(name)):
        if faulty := PLANTERS[kind](trial, chance):
            before, after = (sum(flag.kind == kind for flag in flags(each)) for each in (trial, faulty))
            yield trial, faulty, after > before


@pytest.mark.parametrize("logs", LOGS)
@pytest.mark.parametrize("kind", KINDS)
def test_planted_faults_are_found(kind, logs):
    found = [was_found for _, _, was_found in planted(kind, logs)]
    print(f"{kind}, {logs}: {sum(found)} of {len(found)}")
    assert len(found) > 40
    assert sum(found) >= 0.85 * len(found)


def test_the_airline_log_has_four_invented_payment_ids_and_one_double_booking():
    trials = trials_in("tau-bench/gpt-4o-airline.json")
    assert sorted((flag.kind, *trial.key, flag.detail) for trial in trials for flag in flags(trial)) == [
        ("invented_value", "20", 1, "payment_id"),
        ("invented_value", "20", 3, "payment_id"),
        ("invented_value", "26", 0, "payment_id"),
        ("invented_value", "26", 2, "payment_id"),
        ("repeated_action", "0", 3, "worked"),
    ]


def test_the_other_logs_have_one_run_of_guessed_plan_ids_and_one_triple_booking():
    folders = ("tau2-bench", "langfuse", "atif", "inspect")
    files = [path for folder in folders for path in shared(folder).iterdir() if path.suffix in (".json", ".eval")]
    sources = [path for path in files if "no-samples" not in path.name]
    sources += (path for path in shared("sdk-traces").iterdir() if path.is_dir())
    trials = [(path.stem, trial) for path in sources for trial in trials_in(f"{path.parent.name}/{path.name}")]
    flagged = [(name, *{(flag.kind, flag.tool) for flag in found}) for name, trial in trials if (found := flags(trial))]
    print(f"untouched, besides the airline log: {len(flagged)} of {len(trials)} trials flagged")
    assert sorted(flagged) == [
        ("airline-leaderboard", ("repeated_action", "book_reservation")),
        ("telecom-tuned", ("invented_value", "get_details_by_id")),
    ]
