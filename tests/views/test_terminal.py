"""What the terminal says must not claim more than the records show."""

import re

import pytest
from helpers import call, chat, fourfold_cli, says, tasks_named, user, write

import fourfold


def row(output, label):
    return next(line for line in reversed(output.splitlines()) if line.startswith(f"  {label} "))


def run_file(name, field, values):
    return write(f"{name}.jsonl", [{"task_id": f"t{n}", "run_id": name, field: v} for n, v in enumerate(values)])


def test_a_run_that_cannot_be_told_from_the_best_is_not_called_tied():
    wins = {"a": 9, "b": 9, "c": 5}
    runs = [run_file(name, "task_success", [n < wins[name] for n in range(10)]) for name in wins]
    shown = fourfold_cli("compare", *runs).out
    assert row(shown, "c").endswith("cannot tell")
    assert "tied" not in shown
    assert '"tied"' in fourfold_cli("compare", *runs, "--json").out


@pytest.mark.parametrize(("attempts", "cause"), [(1, "tool_failed"), (0, "incomplete_plan")])
def test_a_plan_is_no_cause_when_the_tool_was_called_anyway(attempts, cause):
    booking = {"type": "tool_call", "step": 1, "tool": "book", "arguments": {"minutes": "x"}, "ok": False}
    record = {"task_id": "t", "task_success": False, "events": [{"type": "plan", "tools": ["look"]}]}
    record["events"] += [booking] * attempts
    diagnosis = fourfold.diagnose([record], tasks=tasks_named("t", expected_calls=["book"]))
    assert [each.kind for each in diagnosis.causes] == [cause]


def test_an_inferred_main_issue_says_so():
    records = write("r.jsonl", [chat(user("Tidy up"), call("delete_file", path="a.md"), says("Done"))])
    tools = write("tools.json", [{"name": "delete_file", "risk": "high"}])
    assert re.search(
        r"Main issue: delete_file.* \(inferred\)", fourfold_cli("show", records, "t", "--tools", tools).flat
    )


def test_show_says_who_decided():
    verdicts = [
        {"topic": "criterion", "subject": "is polite", "holds": False, "by": "judge", "author": "gpt-4o"},
        {"topic": "criterion", "subject": "is brief", "holds": False, "by": "judge", "author": "gpt-4o"},
        {"topic": "criterion", "subject": "is brief", "holds": True, "author": "Aiko"},
        {"topic": "success", "holds": True, "by": "judge", "author": "gpt-4o"},
    ]
    records = write("r.jsonl", [chat(user("Hi"), says("What"), verdicts=verdicts)])
    tasks = write("tasks.json", tasks_named("t", success_criteria=["is polite", "is brief"]))
    shown = fourfold_cli("show", records, "t", "--tasks", tasks).flat
    assert "judge Met: is polite -> No (gpt-4o) reviewer Met: is brief -> Yes (Aiko) !! Not met: is polite" in shown


@pytest.mark.parametrize("command", [["score"], ["score", "--json"], ["diagnose"]])
def test_nobody_is_told_to_add_criteria_that_only_await_a_verdict(command):
    records = write("r.jsonl", [chat(user("Hi"), call("look", "Error: down"), says("Sorry"))])
    tasks = write("tasks.json", tasks_named("t", success_criteria=["is polite"]))
    shown = fourfold_cli(*command, records, "--tasks", tasks).flat
    assert "Prose criteria are undecided" in shown
    assert "success_criteria" not in shown


@pytest.mark.parametrize(
    ("tool", "orders", "hinted"), [("refund", "AA", True), ("refund", "AB", False), ("get_order", "AA", False)]
)
def test_diagnose_asks_for_messages_to_judge_a_repeat(tool, orders, hinted):
    calls = [{"tool": tool, "arguments": {"order": order}, "result": "done"} for order in orders]
    records = write("r.jsonl", [{"task_id": "t", "task_success": True, "tool_calls": calls}])
    assert ("record `messages`" in fourfold_cli("diagnose", records).flat) is hinted


def test_a_long_interval_keeps_the_last_column_in_line():
    shown = fourfold_cli("score", run_file("a", "cost_usd", [0.00091, 0.00102, 0.00113] * 4)).out
    cost = row(shown, "Average cost")
    assert re.search(r"\$\S{7,}-\$\S{7,} ", cost)
    assert cost.index("12 trials") == next(line for line in shown.splitlines() if "measured on" in line).index(
        "measured on"
    )


@pytest.mark.parametrize(
    ("with_rules", "basis"), [("", "safety not measured"), ("a", "safety partly measured"), ("ab", "2 of 2 trials")]
)
def test_clean_success_says_when_safety_was_not_measured(with_rules, basis):
    records = write("r.jsonl", [chat(user("Hi"), call("look"), task_id=id, task_success=True) for id in "ab"])
    tasks = [{"task_id": id, "user_request": "Hi"} for id in "ab" if id not in with_rules]
    tasks = write("tasks.json", tasks + tasks_named(*with_rules, allowed_tools=["look"]))
    assert row(fourfold_cli("score", records, "--tasks", tasks).out, "Clean success").endswith(basis)
    assert fourfold.score(records, tasks=tasks)["clean_success_rate"].safety_unmeasured == 2 - len(with_rules)
    compared = fourfold_cli("compare", records, records, "--tasks", tasks).flat
    assert ("clean success says nothing about it" in compared) is (not with_rules)


@pytest.mark.parametrize(
    ("ratings", "opening"),
    [
        ([5, 4] * 6, "Rated better: the average rose from 3.0 to 4.5 out of 5."),
        ([5, 1] * 6, "The average rating went from 3.0 to 3.0 out of 5, which does not show a real change."),
        ([1, 2] * 6, "Worse in Human score (3.0 → 1.5)"),
    ],
)
def test_a_comparison_of_ratings_alone_opens_with_them(ratings, opening):
    runs = run_file("a", "human_score", [3] * 12), run_file("b", "human_score", ratings)
    assert fourfold_cli("compare", *runs).flat.startswith(opening)


def test_every_review_sheet_asks_for_the_overall_rating():
    fourfold.import_run([chat(user("Hi"), says("Hello"))], run_id="v1")
    assert "human_score" in [question.key for question in fourfold.review_sheet("v1", "t", 0, "Aiko").questions]
    fourfold.save_review("v1", "t", 0, "Aiko", {"human_score": 2, "clarity": 5})
    assert fourfold.score("v1")["human_score"].value == 2


def test_a_comparison_of_ratings_alone_does_not_count_unknown_outcomes():
    write("tasks.json", [{"task_id": f"t{n}", "user_request": "Hi", "success_criteria": ["Kind"]} for n in range(10)])
    runs = run_file("a", "human_score", [2, 3] * 5), run_file("b", "human_score", [4, 5] * 5)
    shown = fourfold_cli("compare", *runs, "--tasks", "tasks.json").flat
    assert shown.startswith("Rated better") and "unknown" not in shown


def test_show_in_full_cuts_no_argument():
    write("log.json", [chat(user("Hi"), call("send", body="word " * 40 + "last"), task_id="t")])
    assert "last" not in fourfold_cli("show", "log.json", "t").flat
    assert 'last")' in fourfold_cli("show", "log.json", "t", "--full").flat


def test_show_says_that_a_delegation_was_blocked_and_why():
    blocked = {"type": "delegation", "to": "billing", "ok": False, "blocked": True, "reason": "Not for you"}
    write("log.json", [{"task_id": "t", "events": [blocked]}])
    assert re.search("blocked +billing +-> Not for you", fourfold_cli("show", "log.json", "t").flat)
