"""Drafting a regression set from a log."""

from pathlib import Path

import pytest
from helpers import call, chat, fourfold_cli, says, shared, user, write

import fourfold

REQUESTS = ["Cancel my booking", "Where is the parcel", "住所を変更したいです", "I forgot the login", "Send an invoice"]


def log():
    return [
        chat(user(f"{text} {n}"), says("Fine"), task_id=None, id=f"c{kind}-{n}", task_success=(kind, n) != (3, 7))
        for kind, text in enumerate(REQUESTS)
        for n in range(10)
    ]


def test_trouble_comes_first_and_near_duplicates_are_left_out_whatever_the_order():
    sample = fourfold.sample_tasks(log(), 30)
    assert (len(sample.tasks), sample.troubled, sample.tasks[0].task_id) == (5, 1, "c3-7")
    assert fourfold.sample_tasks(log()[::-1], 30).tasks == sample.tasks


@pytest.mark.parametrize("name", ["new/tasks.yaml", "tasks.json", "tasks.jsonl"])
def test_the_projects_task_file_is_created_and_then_gets_only_what_is_new(name):
    write("fourfold.yaml", f"tasks: {name}")
    for drafted in (3, 2, 0):
        result = fourfold_cli("task", write("log.jsonl", log()), "--sample", 3, "-o", name)
        assert f"Drafted {drafted} tasks" in result.out, result.err
    assert fourfold.check().tasks == 5


@pytest.mark.parametrize("success", [False, None])
def test_what_may_be_a_mistake_is_not_expected(success):
    record = chat(user("Refund A1"), call("refund", order="B2"), says("Done"), task_success=success)
    (task,) = fourfold.sample_tasks([record], 1).tasks
    assert task.expected_calls is None and all(isinstance(each, str) for each in task.success_criteria)


def test_a_drafted_task_runs_on_the_logged_results():
    looks = [call("get_order", f'{{"status": "{status}"}}', order="A1") for status in ("paid", "refunded")]
    turns = [user("I want a refund"), says("Which order?"), user("A1"), looks[0], call("refund", order="A1"), looks[1]]
    tasks = fourfold.sample_tasks([chat(*turns, says("Done"), task_success=True)], 1).tasks

    @fourfold.tool
    def get_order(order: str):
        raise AssertionError

    @fourfold.tool
    def refund(order: str):
        raise AssertionError

    def agent(request):
        order = fourfold.current().ask("Which order?")
        return " ".join([get_order(order)["status"], refund(order), get_order(order)["status"]])

    def only_looks(request):
        return refund("A1") if get_order("A1")["status"] == "late" else "Done"

    report = fourfold.show(fourfold.run(agent, tasks=tasks))
    assert (report.trial.answer, report.score.success) == ("paid ok refunded", True)
    assert fourfold.run(only_looks, tasks=tasks)["success_rate"].value == 0


def test_secrets_are_replaced():
    write("fourfold.yaml", "redact: ['\\w+@example\\.com']")
    key = "sk-" + "a1B2c3D4" * 5
    record = chat(user(f"I am ann@example.com, key {key}"), call("get_user", "ann@example.com", key=key), says("Hi"))
    fourfold.sample_tasks([record | {"email": "ann@example.com"}], 1, output="tasks.yaml")
    assert key not in (text := Path("tasks.yaml").read_text("utf-8")) and "ann@" not in text


def test_no_failed_conversation_of_the_airline_log_passes_its_own_task():
    source = shared("tau-bench/gpt-4o-airline.json")
    tasks = fourfold.sample_tasks(source, 25).tasks
    origins = {(task.task_id, task.metadata["source"]["trial"]) for task in tasks}
    records = [r for r in fourfold.export(source) if (r["task_id"], r["trial"]) in origins]
    unjudged = [{name: record[name] for name in ("task_id", "events")} for record in records]
    assert len(unjudged) == 25 and not any(row["success"] for row in fourfold.score(unjudged, tasks=tasks).trial_rows())
    errors = {flag["kind"] for flag in fourfold.check(tasks).to_dict()["flags"] if flag["severity"] == "error"}
    assert errors <= {"undecidable"}


@pytest.mark.parametrize("words", [("--sample", 0), ("c0-1", "--sample", 3)])
def test_bad_options(words):
    assert fourfold_cli("task", write("log.jsonl", log()), *words).code == 2
