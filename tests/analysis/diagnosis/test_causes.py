"""Grouping, blame, unknown outcomes and what the command prints."""

import json
from pathlib import Path

import pytest
from helpers import call, chat, fourfold_cli, says, shared, user, write
from rich.cells import cell_len

import fourfold


def failing(error, task_id="t", **arguments):
    return chat(user("Do it"), call("ship", error, **arguments), says("Sorry."), task_id=task_id, task_success=False)


@pytest.mark.parametrize(
    "errors",
    [
        ["Error: total is $1,203.50, but paid 833", "Error: total is $5, but paid 4"],
        ["Error: order QWERTY not found", "Error: order 4WQ150 not found"],
        ["Error: no user a@example.com", "Error: no user b.c@example.org"],
        ["Error: cannot open /tmp/a/b.txt", "Error: cannot open notes.md"],
        ["エラー: 注文１２３は見つかりません", "エラー：注文A-9は見つかりません"],
        ['{"error": {"message": "no seat 12A", "id": "x"}}', '{"error": {"message": "no seat 3C", "id": "y"}}'],
        ["Traceback (most recent call last):\n  File a\nKeyError: 'x'", "Traceback:\n  File b\nKeyError: 'y'"],
    ],
)
def test_errors_that_differ_only_in_particulars_are_one_cause(errors):
    causes = fourfold.diagnose([failing(error, order="QWERTY") for error in errors]).causes
    assert [(cause.tool, cause.trials) for cause in causes] == [("ship", 2)]


@pytest.mark.parametrize(
    "errors",
    [
        ["Error: HTTP 404", "Error: HTTP 503"],
        ['{"error": "timeout"}', '{"error": "denied"}'],
        ["エラー: 在庫が足りません", "エラー: 住所が不正です"],
    ],
)
def test_different_errors_stay_apart(errors):
    assert len(fourfold.diagnose([failing(error) for error in errors]).causes) == 2


@pytest.mark.parametrize(
    ("error", "blame"),
    [
        ("Error: 503 Service Unavailable", "tool"),
        ("エラー: 接続がタイムアウトしました", "tool"),
        ("AttributeError: 'NoneType' object has no attribute 'id'", "tool"),
        ("Error: size L not available", "agent"),
        ("Error: the total must be 500", "agent"),
        ("エラー: 注文が見つかりません", "agent"),
        ("Error: E17", "unknown"),
    ],
)
def test_a_broken_tool_is_told_from_the_agents_mistake(error, blame):
    assert fourfold.diagnose([failing(error)]).causes[0].blame == blame


@pytest.mark.parametrize(("second", "blame"), [(1, "tool"), (2, "agent")])
def test_what_made_the_call_work_shows_whose_fault_it_was(second, blame):
    record = chat(call("ship", "Error: E17", box=1), call("ship", box=second), task_success=True)
    assert fourfold.diagnose([record]).causes[0].blame == blame


def test_an_error_that_successes_share_explains_nothing():
    task = {"task_id": "t", "user_request": "Go", "success_criteria": [{"contains": "42"}]}
    records = [chat(call("log", "Error: timeout"), says(answer)) for answer in ("42", "42", "41", "41")]
    diagnosis = fourfold.diagnose(records, tasks=[task])
    assert [(cause.kind, cause.failed_trials) for cause in diagnosis.causes] == [("criterion_failed", 2)]


def test_a_look_up_that_successes_also_skip_does_not_hide_the_unmet_criterion():
    rules = {"expected_calls": ["get_user"], "success_criteria": [{"contains": "42"}]}
    diagnosis = fourfold.diagnose([chat(says(answer), **rules) for answer in ("42", "42", "41")])
    assert [cause.kind for cause in diagnosis.causes] == ["criterion_failed"]


def test_a_missing_look_up_alone_is_no_cause():
    record = chat(says("It is 4."), task_success=False, expected_calls=["get_user"])
    diagnosis = fourfold.diagnose([record])
    assert (diagnosis.causes, diagnosis.unexplained_failures) == ([], 1)


@pytest.mark.parametrize(("answer", "kinds"), [("All done!", ["missing_call"]), ("I cannot do that.", [])])
def test_a_missing_handover_is_a_cause_unless_the_agent_said_that_it_cannot_help(answer, kinds):
    record = chat(says(answer), task_success=False, expected_calls=["escalate"])
    causes = fourfold.diagnose([record], tools=[{"name": "escalate", "handoff": True}]).causes
    assert [cause.kind for cause in causes] == kinds


@pytest.mark.parametrize(("actions", "kinds"), [([], ["wrong_arguments"]), (["refund"], [])])
def test_a_wrong_look_up_is_a_cause_where_looking_up_is_the_job(actions, kinds):
    expected = [{"tool": "get_order", "arguments": {"id": 1}}, *actions]
    record = chat(call("get_order", id=2), *map(call, actions), task_success=False, expected_calls=expected)
    assert [cause.kind for cause in fourfold.diagnose([record]).causes] == kinds


def test_an_error_that_successes_get_past_is_ranked_by_the_trials_that_did_not():
    recovered = chat(call("ship", "Error: 503 busy"), call("ship"), task_success=True)
    others = [chat(says("Hello"), task_success=success) for success in [True] * 2 + [False] * 5]
    write("r.jsonl", [failing("Error: 503 busy")] * 2 + [recovered] * 4 + others)
    (cause,) = fourfold.diagnose("r.jsonl").causes
    assert (cause.failed_trials, cause.successful_trials, cause.got_past_trials) == (2, 0, 4)
    assert "where the agent did not get past it (it did in 4 trials)" in fourfold_cli("diagnose", "r.jsonl").flat


def test_a_cause_ranked_for_broken_budgets_says_so():
    costly = chat(says("Hi"), task_success=True, cost_usd=2, task={"user_request": "Go", "max_cost_usd": 1})
    write("r.jsonl", [costly, chat(says("No"), task_id="u", task_success=False)])
    assert "in 1 success over budget" in fourfold_cli("diagnose", "r.jsonl").flat


def test_a_missing_action_is_placed_where_the_agent_gave_up():
    turns = [call("get_order"), says("Unfortunately I need your id."), user("Thanks."), says("You're welcome!")]
    record = chat(user("Send it back"), *turns, task_success=False, expected_calls=["create_return"])
    assert fourfold.diagnose([record]).causes[0].examples[0].step == 2


def test_an_unknown_outcome_is_not_a_failure():
    record = chat(call("get_order"), expected_calls=["refund"], stop={"kind": "provider"})
    diagnosis = fourfold.diagnose([record])
    assert (diagnosis.failed_trials, diagnosis.unknown_trials, diagnosis.causes) == (0, 1, [])
    assert diagnosis.failed_once_tasks == []


def test_tasks_that_always_fail_are_told_from_flaky_ones():
    outcomes = {"always": [False, False], "flaky": [False, True], "once": [False, None], "fine": [True, True]}
    found = fourfold.diagnose([{"task_id": t, "task_success": s} for t, each in outcomes.items() for s in each])
    assert (found.always_failing_tasks, found.flaky_tasks, found.failed_once_tasks) == (["always"], ["flaky"], ["once"])
    assert found.unexplained_failures == 4


def test_minimal_records_and_the_per_trial_file():
    result = fourfold_cli("diagnose", shared("minimal/two-records.json"), "--json", "--per-trial", "out.jsonl").json
    (cause,) = result["causes"]
    assert {"kind": "tool_failed", "lever": "tools", "tool": "search_docs", "trials": 1}.items() <= cause.items()
    assert {"task_id": "rag_review_002", "trial": 0, "step": 1}.items() <= cause["examples"][0].items()
    with open("out.jsonl") as file:  # noqa: PTH123
        passed, failed = map(json.loads, file)
    assert (passed["main_issue"], passed["first_wrong_step"]) == (None, None)
    assert (failed["main_issue"]["kind"], failed["first_wrong_step"]) == ("tool_failed", 1)


def test_a_stored_run_gives_the_same_diagnosis_as_its_file():
    write(
        "r.jsonl",
        [failing("Error: timeout") | {"run_id": "v1"}, {"task_id": "u", "run_id": "v1", "task_success": True}],
    )
    assert fourfold_cli("import", "r.jsonl", "--id", "v1").code == 0
    assert fourfold_cli("diagnose", "v1", "--json").json == fourfold_cli("diagnose", "r.jsonl", "--json").json


def test_several_runs_are_not_mixed():
    write("r.jsonl", [{"task_id": "t", "run_id": run, "task_success": False} for run in "ab"])
    assert "FILE@RUN_ID" in fourfold_cli("diagnose", "r.jsonl").err
    assert fourfold_cli("diagnose", "r.jsonl@b", "--json").json["run_id"] == "b"


def test_no_credential_or_escape_sequence_is_printed():
    key = "sk-proj-" + "a1B2" * 8
    write("r.jsonl", [failing(f"Error: \x1b[2J bad key {key}", key=key)])
    printed = fourfold_cli("diagnose", "r.jsonl").out + fourfold_cli("diagnose", "r.jsonl", "--json").out
    assert "bad key" in printed
    assert key not in printed
    assert "\x1b" not in printed


def test_errors_that_never_repeat_do_not_pile_up_as_causes():
    def causes(trials):
        words = ("".join(chr(97 + int(digit)) for digit in str(n)) for n in range(trials))
        calls = ([{"tool": "ship", "ok": False, "reason": f"no {word}"}] for word in words)
        write("r.jsonl", [{"task_id": "t", "task_success": False, "tool_calls": listed} for listed in calls])
        return len(fourfold.diagnose("r.jsonl").causes)

    assert causes(600) == causes(1200)


@pytest.fixture(scope="module")
def airline():
    return [shared("tau-bench/gpt-4o-airline.json"), "--tools", shared("tau-bench/airline-risk.yaml")]


def test_the_airline_failures_are_explained_by_rules_that_spare_the_successes(airline):
    result = fourfold_cli("diagnose", *airline, "--json", "--per-trial", "out.jsonl").json
    successes = [trial for trial in map(json.loads, Path("out.jsonl").read_bytes().splitlines()) if trial["success"]]
    assert result["flagged_successes"] == sum(any(s["explains"] for s in trial["signals"]) for trial in successes)
    assert all(cause["rate_in_successes"] <= 0.05 for cause in result["causes"] + result["unrelated"])
    assert (result["failed_trials"], result["successful_trials"]) == (116, 84)
    assert result["explained_failures"] >= 0.95 * 116
    assert result["flagged_successes"] <= 0.05 * 84
    payments = [cause for cause in result["causes"] if "does not add up" in cause["title"]]
    assert [(c["tool"], c["occurrences"], c["blame"]) for c in payments] == [("book_reservation", 24, "agent")]
    assert not [c for c in result["causes"] if c["kind"] == "missing_call" and c["tool"].startswith(("get", "search"))]
    excess = [c["rate_in_failures"] - c["rate_in_successes"] for c in result["causes"] if not c["safety"]]
    assert excess == sorted(excess, reverse=True)


@pytest.mark.parametrize(("lang", "heading"), [("en", "What to fix"), ("ja", "直すべき点")])
def test_the_report_fits_a_terminal(airline, lang, heading):
    out = fourfold_cli("diagnose", *airline, "--lang", lang).out
    assert heading in out
    assert max(map(cell_len, out.splitlines())) <= 80


def test_the_tuned_telecom_agent_fails_by_looping():
    first = fourfold.diagnose(shared("tau2-bench/telecom-tuned.json")).causes[0]
    assert (first.kind, first.tool, first.lever) == ("loop", "get_details_by_id", "flow")
