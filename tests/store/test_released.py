"""What a released version stored and exported opens, whole. The files under released/ are never edited."""

import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from helpers import tasks_named

import fourfold
from fourfold.store.migrations import MIGRATIONS

RELEASES = sorted((Path(__file__).parents[1] / "released").iterdir())
RECORDED = ("task_id", "run_id", "trial", "task", "tools", "state", "verdicts", "metadata", "latency_s", "recorded")
STORE_FORMATS = {"0.1.0": 1, "0.2.0": 2}
NOBODY = 65534

every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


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


FIGURES = {
    "0.1.0": {"live": (10, 0.3, None), "recorded": (1, 1, None), "reviewed": (3, 1, 4)},
    "0.2.0": {"live": (4, 0.75, None)},
}


@every_release
def test_its_export_opens(release):
    assert within(facts(release), fourfold.export(release / "export.jsonl"))
    assert figures(fourfold.score_runs(release / "export.jsonl")) == FIGURES[release.name]


@every_release
def test_its_store_opens_and_takes_new_runs(release):
    Path(".fourfold").mkdir()
    shutil.copy(release / "store.sqlite3", ".fourfold")
    assert [(run.info.run_id, run.status) for run in fourfold.runs()] == [
        (name, "complete") for name in FIGURES[release.name]
    ]
    assert within(facts(release), [record for name in FIGURES[release.name] for record in fourfold.export(name)])
    assert figures(map(fourfold.score, FIGURES[release.name])) == FIGURES[release.name]
    assert release.name != "0.1.0" or fourfold.score("reviewed").on_judge
    assert store_format() == STORE_FORMATS[release.name], "reading must leave a store to the release that wrote it"
    assert fourfold.run(lambda _: "x", tasks=tasks_named("a")).trials == 1
    assert store_format() == len(MIGRATIONS)
    assert within(facts(release), [record for name in FIGURES[release.name] for record in fourfold.export(name)])
    assert figures(map(fourfold.score, FIGURES[release.name])) == FIGURES[release.name]


def store_format():
    with closing(sqlite3.connect(".fourfold/store.sqlite3")) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
@every_release
def test_its_store_opens_in_a_folder_that_cannot_be_written(release, monkeypatch):
    def read():
        names = [run.summary.info.run_id for run in fourfold.runs_with_figures()]
        assert figures(map(fourfold.score, names)) == FIGURES[release.name]
        return [record for name in names for record in fourfold.export(name)]

    Path(".fourfold").mkdir()
    shutil.copy(release / "store.sqlite3", ".fourfold")
    expected = read()  # This also loads the modules, which another user may not be allowed to read.
    with tempfile.TemporaryDirectory() as project:
        folder = Path(project, ".fourfold")
        folder.mkdir()
        Path(shutil.copy(release / "store.sqlite3", folder)).chmod(0o444)
        for path in (folder, folder.parent):
            path.chmod(0o555)
        monkeypatch.chdir(project)
        user = os.geteuid()
        os.seteuid(user or NOBODY)  # Permissions do not hold for root.
        try:
            assert read() == expected
        finally:
            os.seteuid(user)
        assert [file.name for file in folder.iterdir()] == ["store.sqlite3"]


@pytest.mark.parametrize("source", ["live", "export.jsonl", "baseline.jsonl"])
def test_rules_own_metrics_and_workspaces_score_as_they_did(source):
    shutil.copytree(RELEASES[1], Path(), dirs_exist_ok=True)
    Path(".fourfold").mkdir()
    shutil.move("store.sqlite3", ".fourfold")
    card = fourfold.score(source)
    names = ("rule:verify_first", "safety_violation_rate", "check:refunded", "length")
    assert [card[name].value for name in names] == [0.25, 0.5, 0.5, 28]
    assert fourfold.runs()[0].info.labels == {"branch": "main"}
