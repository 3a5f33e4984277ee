"""What a diagnosis proposes: advice, rules to paste, and what reviewers said."""

import re
from pathlib import Path

import pytest
from helpers import call, chat, fourfold_cli, says, shared, user, write

import fourfold

TIMEOUT = "Error: payment gateway timed out"


def refunds(*results):
    turns = [call("refund", result, order="A1") for result in results]
    return chat(user("Refund A1"), says("Shall I refund A1?"), user("Yes"), *turns, says("That is all."))


def test_a_double_refund_is_named_beside_the_users_own_check_and_no_retry_is_advised():
    write("refund_checks.py", "def one_refund(trial):\n    return len(trial.calls) == 1\n")
    task = {"task_id": "t", "user_request": "Refund A1", "success_criteria": [{"python": "refund_checks:one_refund"}]}
    records = [refunds(TIMEOUT, TIMEOUT)] * 8 + [refunds("ok")] * 12
    diagnosis = fourfold.diagnose(records, tasks=[task], tools=[{"name": "refund", "risk": "high"}])
    top = diagnosis.proposals[0]
    assert (top.cause.kind, top.rule.failed_trials, top.rule.successful_trials) == ("repeated_action", 8, 0)
    assert [cause.trials for cause in diagnosis.causes if cause.subject == "refund_checks:one_refund"] == [8]
    assert not [cause for cause in diagnosis.causes if "retry" in cause.advice.lower()]


@pytest.mark.parametrize(("tool", "retries"), [("get_order", True), ("refund", False), ("frobnicate", False)])
def test_only_a_look_up_is_said_to_be_retried(tool, retries):
    (cause,) = fourfold.diagnose([chat(call(tool, TIMEOUT), task_success=False)]).causes
    assert ("retry" in cause.advice) == retries


def shipments(looked_up, success, times):
    return [chat(call("get_stock", item_id=looked_up), call("send_box", item_id="a"), task_success=success)] * times


def test_a_rule_is_found_in_a_log_with_no_tasks_and_counted_as_score_counts_it():
    write("r.jsonl", shipments("a", True, 19) + shipments("b", True, 1) + shipments("b", False, 7))
    (proposal,) = fourfold_cli("diagnose", "r.jsonl", "--json").json["proposals"]
    rule = proposal["rule"]
    assert rule["definition"] == {"when": "send_box", "after": "get_stock", "same": ["item_id"]}
    assert (proposal["lever"], rule["failed_trials"], rule["successful_trials"]) == ("flow", 7, 1)
    write("rules.yaml", rule["yaml"])
    assert fourfold.score("r.jsonl", rules="rules.yaml")[f"rule:{rule['name']}"].value == pytest.approx(8 / 27)


@pytest.mark.parametrize(("failures", "successes"), [(2, 0), (7, 7)])
def test_no_rule_is_suggested_on_little_evidence_or_if_successes_break_it(failures, successes):
    records = shipments("a", True, 3) + shipments("b", True, successes) + shipments("b", False, failures)
    assert fourfold.diagnose(records).rules == []


def test_every_rule_suggested_for_a_real_log_stops_the_trials_that_it_says():
    log, tools = shared("tau-bench/gpt-4o-airline.json"), shared("tau-bench/airline-risk.yaml")
    diagnosis = fourfold.diagnose(log, tools=tools)
    rules = {rule.name: rule for rule in (*diagnosis.rules, *(c.rule for c in diagnosis.causes if c.rule))}
    scores = []
    fourfold.score(log, tools=tools, rules={name: r.definition for name, r in rules.items()}, on_trial=scores.append)
    assert rules
    for name, rule in rules.items():
        stopped = [score.success for score in scores if score.value(f"rule:{name}")]
        assert (stopped.count(False), stopped.count(True)) == (rule.failed_trials, rule.successful_trials)


def rated(*reviews):
    return [
        chat(user("要約して"), says("要約です。"), task_id=f"t{n}", human_score=score, main_issue=issue)
        | {"success_criteria": ["出典を示している"]}
        for n, (score, issue) in enumerate(reviews)
    ]


LEARNER = rated(
    (2, "出典を示していない"),
    (2, "出典を示していない。"),
    (3, "回答で出典を示していない"),
    (1, "同じ検索を何度も繰り返す"),
    (2, "同じ検索を何度も繰り返す"),
    (2, "確認せずにファイルを削除した"),
    (4, "少し長い"),
    (5, "特になし"),
    (5, "特になし"),
    (5, None),
)


def test_a_learners_comments_become_three_proposals():
    found = [(proposal.lever, proposal.cause.trials) for proposal in fourfold.diagnose(LEARNER).proposals]
    assert found == [("prompt", 3), ("flow", 2), ("permissions", 1)]
    write("r.jsonl", LEARNER)
    assert (
        "1. プロンプトの改善: 「出典を示していない」を防ぐ" in fourfold_cli("diagnose", "r.jsonl", "--lang", "ja").out
    )


def test_low_ratings_alone_lead_to_proposals():
    fourfold.import_run(rated(*[(None, None)] * 4), "r")
    for n, (tools, steps, clarity) in enumerate([(1, 2, 2), (2, 2, 5), (2, 5, 5), (5, 5, 5)]):
        ratings = {"tool_use": tools, "process_control": steps, "clarity": clarity, "task_completion": 5}
        fourfold.save_review("r", f"t{n}", 0, "Ann", ratings)
    found = [(proposal.lever, proposal.cause.subject) for proposal in fourfold.diagnose("r").proposals]
    assert found == [("tools", "tool_use"), ("flow", "process_control"), ("prompt", "clarity")]


def test_a_comment_is_a_cause_beside_an_error_once_it_repeats():
    def kinds(times):
        record = chat(call("get_order", TIMEOUT), task_success=False, main_issue="Rude to the customer")
        return [cause.kind for cause in fourfold.diagnose([record] * times).causes]

    assert (kinds(1), kinds(2)) == (["tool_failed"], ["tool_failed", "reported_issue"])


@pytest.mark.parametrize(("name", "figures"), [("r.md", "Scorecard"), ("r.html", 'class="tiles"')])
def test_a_report_opens_with_the_proposals(name, figures):
    fourfold.report(LEARNER, name, lang="en")
    text = Path(name).read_text("utf-8")
    assert text.index("Change the prompt") < text.index("Change the permissions") < text.index(figures)


def test_a_trials_page_links_to_the_step_of_its_main_issue():
    record = chat(call("get_order"), says("I cannot."), task_success=False, expected_calls=["refund"])
    fourfold.report([record], "r.html", lang="en")
    text = Path("r.html").read_text("utf-8")
    (target,) = re.findall(r'href="#([\w-]+)">See step 2<', text)
    assert "I cannot." in text.split(f'id="{target}"')[1].split("</li>")[0]


def test_a_made_up_id_is_the_cause_and_not_the_rejection_that_follows():
    system = [{"role": "system", "content": "You take payments."}]
    charge = call("charge", "Error: card not found", card_id="card_99417")
    record = chat(system, user("Pay with my usual card"), charge, says("Sorry."), task_success=False)
    (proposal,) = fourfold.diagnose([record]).proposals
    assert "take `card_id` for charge only from the user or a tool's result" in proposal.change


def test_a_false_claim_is_a_cause_even_where_the_trial_counts_as_a_success():
    turns = [user("Cancel A1"), call("cancel_order", "Error: E17", order="A1"), says("Your order has been cancelled.")]
    records = [chat(*turns, task_success=True), chat(says("No."), task_success=False)]
    assert [cause.kind for cause in fourfold.diagnose(records).causes] == ["unsupported_claim"]


def test_each_of_the_users_rules_is_a_cause_of_its_own():
    rules = {"once": {"when": "refund", "at_most": 1}, "look_first": {"when": "refund", "after": "get_order"}}
    causes = fourfold.diagnose([refunds("ok", "ok")], rules=rules).causes
    assert {cause.subject for cause in causes if cause.kind == "rule_broken"} == {"once", "look_first"}


def test_a_bare_low_rating_points_to_the_criteria_of_its_task():
    ratings = [(2, "出典を示す"), (1, "出典を示す"), (2, "三行にまとめる"), (5, "敬語で書く")]
    records = [
        chat(user("要約して"), says("要約です。"), task_id=f"t{n}", human_score=score, success_criteria=[criterion])
        for n, (score, criterion) in enumerate(ratings)
    ]
    found = [proposal.cause.subject for proposal in fourfold.diagnose(records).proposals]
    assert found == ["出典を示す", "三行にまとめる", None]


def test_of_equally_common_comments_the_worst_rated_comes_first():
    records = rated(*[(3, "Too long"), (1, "Wrong customer"), (2, "Cites nothing")] * 2)
    found = [proposal.cause.subject for proposal in fourfold.diagnose(records).proposals]
    assert found == ["Wrong customer", "Cites nothing", "Too long"]


@pytest.mark.parametrize(
    ("tool", "trials", "is_banned"),
    [("send_voucher", 2, True), ("send_voucher", 1, False), ("transfer_to_human", 5, False)],
)
def test_a_tool_is_not_taken_away_for_one_trial_or_if_it_reaches_a_person(tool, trials, is_banned):
    task = {"task_id": "t", "user_request": "Help", "expected_calls": []}
    (cause,) = fourfold.diagnose([chat(call(tool), task_success=False)] * trials, tasks=[task]).causes
    assert (cause.rule is not None) == is_banned


@pytest.mark.parametrize(("first", "step"), [({"to": "b", "amount": 5000}, 1), ({"to": "x", "amount": 50}, 2)])
def test_a_rejected_attempt_that_was_wrong_in_the_same_argument_is_the_first_wrong_step(first, step):
    wanted = {"tool": "transfer", "arguments": {"to": "b", "amount": 50}}
    record = chat(call("transfer", "Error: refused", **first), call("transfer", to="b", amount=500), task_success=False)
    trials = []
    task = {"task_id": "t", "user_request": "Pay", "expected_calls": [wanted]}
    fourfold.diagnose([record], tasks=[task], on_trial=trials.append)
    assert trials[0].first_wrong_step == step
