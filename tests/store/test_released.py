"""What a released version stored and exported opens, whole. The files under released/ are never edited."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import tasks_named

import fourfold

RELEASES = sorted((Path(__file__).parents[1] / "released").iterdir())
RECORDED = ("task_id", "run_id", "trial", "task", "tools", "state", "verdicts", "metadata", "latency_s", "recorded")

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def within(old, new):
    """Whether all that `old` holds is in `new`, which may have gained fields."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return isinstance(new, list) and len(old) == len(new) and all(map(within, old, new))
    return old == new


def facts(release):
    records = map(json.loads, (release / "export.jsonl").read_text("utf-8").splitlines())
    return [{name: record[name] for name in (*RECORDED, "events") if name in record} for record in records]


def figures(cards):
    return {card.run_id: (card.trials, card["success_rate"].value, card["clarity"].value) for card in cards}


FIGURES = {"live": (10, 0.3, None), "recorded": (1, 1, None), "reviewed": (3, 1, 4)}


def test_its_export_opens(release):
    assert within(facts(release), fourfold.export(release / "export.jsonl"))
    assert figures(fourfold.score_runs(release / "export.jsonl")) == FIGURES


def test_its_store_opens_and_takes_new_runs(release):
    Path(".fourfold").mkdir()
    shutil.copy(release / "store.sqlite3", ".fourfold")
    assert [(run.info.run_id, run.status) for run in fourfold.runs()] == [(name, "complete") for name in FIGURES]
    assert within(facts(release), [record for name in FIGURES for record in fourfold.export(name)])
    assert figures(map(fourfold.score, FIGURES)) == FIGURES
    assert fourfold.score("reviewed").on_judge
    assert fourfold.run(lambda _: "x", tasks=tasks_named("a")).trials == 1
