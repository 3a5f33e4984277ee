"""Hooks that reset one shared database do not race unless the user asks for several trials at once."""

import threading

import pytest
from helpers import tasks_named, write

import fourfold

SHOP = """
import time
from pathlib import Path

def reset(trial):
    Path("database").write_text(trial.task_id)

def agent(request):
    time.sleep(0.05)
    return "mine" if Path("database").read_text() == request else "overwritten"
"""


@pytest.mark.parametrize("workers", [None, 3])
def test_with_a_hook_trials_run_one_at_a_time_and_the_user_is_told(workers):
    write("shared_shop.py", SHOP)
    notices = []
    card = fourfold.run(
        "shared_shop:agent",
        tasks=tasks_named(*"abcdef", success_criteria=[{"contains": "mine"}]),
        setup="shared_shop:reset",
        workers=workers,
        listener=fourfold.Listener(notices.append),
    )
    assert card["success_rate"].value == 1
    assert ["--concurrency" in notice for notice in notices] == [True]


@pytest.mark.parametrize("options", [{}, {"teardown": lambda trial: None, "concurrency": 4}])
def test_without_hooks_or_with_a_concurrency_trials_run_together(options):
    together, notices = threading.Barrier(4), []

    def agent(request):
        together.wait(60)
        return "met"

    tasks = tasks_named(*"abcd", success_criteria=[{"contains": "met"}])
    card = fourfold.run(agent, tasks=tasks, listener=fourfold.Listener(notices.append), **options)
    assert (card["success_rate"].value, notices) == (1, [])
