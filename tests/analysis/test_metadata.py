"""A conversation's own id, and slices by metadata."""

from pathlib import Path

import pytest
from helpers import fourfold_cli, says, user, write

import fourfold


def conversation(request="Hi", **fields):
    return {"messages": user(request) + says("Hello"), **fields}


def ids(source, **options):
    return [row["task_id"] for row in fourfold.score(source, **options).trial_rows()]


@pytest.mark.parametrize("name", ["conversation_id", "session_id", "threadId", "id"])
def test_a_conversation_keeps_its_id(name):
    log = [conversation(**{name: "a"}), conversation(**{name: 7}), conversation(metadata={name: "c"})]
    assert ids(log) == ["a", "7", "c"]


def test_the_request_finds_its_task_and_an_id_alone_does_not():
    tasks = [{"task_id": "1", "user_request": "Hi"}]
    assert ids([conversation(id="x"), conversation("Other", id=1)], tasks=tasks) == ["1", "conversation-1"]


def test_messages_on_lines_keep_their_conversations_id():
    lines = [message | {"session_id": id} for id in "ab" for message in conversation()["messages"]]
    assert ids(write("log.jsonl", lines)) == ["a", "b"]


def test_ids_that_are_redacted_stay_apart():
    write("fourfold.yaml", "redact: ['\\w+@example\\.com']")
    found = ids([conversation(id="ann@example.com"), conversation(id="bob@example.com")])
    assert len(set(found)) == 2 and "example" not in str(found)


LOG = [
    {"task_id": "t", "task_success": True, "metadata": {"intent": "track", "user": {"plan": "pro"}}},
    {"task_id": "t", "task_success": False, "intent": "refund", "topics": ["a", "b"]},
    {"task_id": "u", "task_success": True, "intent": "return"},
]


@pytest.mark.parametrize(
    ("key", "rates"),
    [
        ("intent", {"refund": 0, "return": 1, "track": 1}),
        ("user.plan", {"pro": 1, "(none)": 0.5}),
        ("topics", {"a": 0, "b": 0, "(none)": 1}),
    ],
)
def test_slices(key, rates):
    card = fourfold.score(LOG, by=f"metadata.{key}")
    assert {name: part["success_rate"].value for name, part in card.slices.items()} == rates


@pytest.mark.parametrize(
    ("requirement", "passed"),
    [
        ("[metadata.intent=track]>=1", True),
        ("[metadata.intent=refund]>0", False),
        ("[metadata.intent=re*]==0.5", True),
        ("[metadata.intent=other]>=0", False),
        ("[metadata.intent]>0", False),
    ],
)
def test_a_requirement_measures_only_the_trials_with_that_value(requirement, passed):
    assert fourfold.score(LOG, require=f"success_rate{requirement}").passed is passed


@pytest.mark.parametrize("option", [("--by", "metadata.intnet"), ("--require", "success_rate[metadata.intnet]>0")])
def test_a_misspelt_key_lists_the_keys(option):
    result = fourfold_cli("score", write("log.jsonl", LOG), *option)
    assert result.code == 2 and "intent, topics, user.plan" in result.err


@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_reports_are_sliced(name):
    card = fourfold.report(write("log.jsonl", LOG), name, by="metadata.intent")
    assert list(card.slices) == ["refund", "return", "track"] and "refund" in Path(name).read_text("utf-8")


def test_a_live_run_is_sliced_by_its_tasks_and_refuses_a_misspelling_first():
    tasks = [{"task_id": name, "user_request": name, "metadata": {"team": name}} for name in "ab"]
    with pytest.raises(fourfold.InputError, match="The keys are: team"):
        fourfold.run(lambda request: "", tasks=tasks, by="metadata.taem")
    assert fourfold.runs() == []
    assert list(fourfold.run(lambda request: "", tasks=tasks, by="metadata.team").slices) == ["a", "b"]


def test_a_secret_does_not_name_a_slice():
    card = fourfold.score([{"task_id": "t", "task_success": True, "password": "hunter2-Xq91"}], by="metadata.password")
    assert "hunter2" not in str(card.to_dict()) + str(list(card.trial_rows()))
