"""A live trial with no secret in it is scored once, since scoring is most of what a quick trial costs."""

import pytest
from helpers import tasks_named, write

import fourfold
from fourfold.results import scorer


@fourfold.tool
def look_up() -> str:
    return "found"


@fourfold.tool
def refund() -> str:
    return "refunded"


def agent(request):
    return f"{look_up()} and {refund()}"


@pytest.mark.parametrize("listed", [("look_up", "refund"), ("refund", "look_up")])
def test_a_trial_is_scored_once_in_whatever_order_the_project_lists_its_tools(listed, monkeypatch):
    write("tools.json", [{"name": name, "description": "Works on an order."} for name in listed])
    write("fourfold.yaml", "tools: [tools.json]")
    scored, score_trial = [], scorer.score_trial

    def counting(trial, *arguments, **keywords):
        scored.append(trial.task_id)
        return score_trial(trial, *arguments, **keywords)

    monkeypatch.setattr(scorer, "score_trial", counting)
    card = fourfold.run(agent, tasks=tasks_named("a", "b"))
    assert card["average_tool_calls"].value == 2
    assert sorted(scored) == ["a", "b"]
