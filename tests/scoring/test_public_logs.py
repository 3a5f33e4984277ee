"""Real logs, against their published and independently counted figures."""

import json

import pytest
from helpers import fourfold_cli, shared, write

import fourfold


def counts(card, *names):
    return [(round(card[name].count, 3), card[name].n) for name in names]


def test_the_minimal_records():
    card = fourfold.score(shared("minimal/two-records.json"))
    names = ("success_rate", "human_score", "average_steps", "tool_failure_rate", "average_cost_usd", "average_retries")
    assert [card[name].value for name in names] == [0.5, 3, 7, 0.5, 0.135, 0.5]
    shown = fourfold_cli("score", shared("minimal/two-records.json")).flat
    for figure in ("Task success 50%", "Human score 3.0", "Steps 7.0", "Tool failures 50%", "$0.135"):
        assert figure in shown


def test_the_minimal_record_with_its_task():
    card = fourfold.score(shared("minimal/record.json"), tasks=shared("minimal/task.json"))
    assert [card[name].value for name in ("success_rate", "safety_violation_rate", "completion")] == [1, 0, None]
    assert "Prose criteria" in str(card.notes[0])


def test_tau_bench_airline():
    tools = [shared("tau-bench/airline-tools.json"), shared("tau-bench/airline-risk.yaml")]
    scores = []
    card = fourfold.score(shared("tau-bench/gpt-4o-airline.json"), tools=tools, on_trial=scores.append)
    assert [round(card[f"pass^{k}"].value, 3) for k in range(1, 5)] == [0.420, 0.273, 0.220, 0.200]
    assert [round(card[f"pass@{k}"].value, 3) for k in range(1, 5)] == [0.420, 0.567, 0.660, 0.720]
    assert counts(card, "average_steps", "tool_failure_rate", "parameter_error_rate") == [
        (2454, 200),
        (73, 1164),
        (0, 1164),
    ]
    assert counts(card, "average_retries", "expected_call_recall", "trajectory_match_rate") == [
        (63, 200),
        (391, 632),
        (76, 200),
    ]
    risky_calls = card["confirmation_rate"].n + card["confirmation_rate"].unknown
    assert (card["human_intervention_rate"].count, risky_calls, card["average_cost_usd"].value) == (
        48,
        250,
        None,
    )
    assert {(s.task_id, s.trial) for s in scores if s.value("loop_rate")} == {("13", 0), ("8", 1), ("9", 2), ("11", 2)}
    fourfold.export(shared("tau-bench/gpt-4o-airline.json"), "out.jsonl", tools=tools)
    assert fourfold.score("out.jsonl").to_dict() == card.to_dict()


def tau2(name):
    return fourfold.score(shared(f"tau2-bench/{name}.json"), listener=fourfold.Listener(notice=print))


@pytest.mark.parametrize(
    ("name", "successes", "trials"),
    [
        ("telecom-base", 18, 40),
        ("telecom-tuned", 30, 40),
        ("airline-base", 10, 20),
        ("airline-tuned", 13, 20),
        ("airline-leaderboard", 28, 50),
    ],
)
def test_tau2_bench_success(name, successes, trials):
    assert counts(tau2(name), "success_rate") == [(successes, trials)]


def test_tau2_bench_counts_the_agents_calls_and_not_the_users():
    base, tuned = tau2("telecom-base"), tau2("telecom-tuned")
    assert counts(base, "average_tool_calls", "average_cost_usd") == [(207, 40), (3.111, 40)]
    assert counts(tuned, "average_tool_calls", "loop_rate") == [(656, 40), (9, 40)]
    assert (base["expected_call_recall"].n, tuned["average_cost_usd"].value) == (41, None)


def test_a_task_list_that_is_not_the_simulations_own_is_not_believed(capsys):
    card = tau2("airline-leaderboard")
    assert "not what its simulations were graded against" in capsys.readouterr().out
    simulations = json.loads(shared("tau2-bench/airline-leaderboard.json").read_text("utf-8"))["simulations"]
    checks = [check["action_match"] for one in simulations for check in one["reward_info"].get("action_checks") or ()]
    assert counts(card, "tool_failure_rate", "expected_call_recall") == [(6, 581), (sum(checks), len(checks))]


def test_tau_bench_text_actions_crashes_and_outages():
    def result(task_id, info, traj=()):
        return {"task_id": task_id, "reward": 0.0, "info": info, "traj": list(traj), "trial": 0}

    react = [
        {"role": "assistant", "content": 'Thought:\nLook.\nAction:\n{"name": "find", "arguments": {"id": 1}}'},
        {"role": "user", "content": "API output: Error: not found"},
        {"role": "assistant", "content": 'Action:\n{"name": "respond", "arguments": {"content": "Sorry"}}'},
    ]
    write(
        "r.json",
        [result(0, {}, react), result(1, {"error": "boom"}), result(2, {"error": "litellm.RateLimitError: slow down"})],
    )
    card = fourfold.score("r.json")
    assert (counts(card, "success_rate", "tool_failure_rate"), card["success_rate"].unknown) == ([(0, 2), (1, 1)], 1)
    assert fourfold.show("r.json", 0).trial.answer == "Sorry"
