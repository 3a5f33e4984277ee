"""Results at a prompt and in a notebook, and data frames."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import call, chat, says, user, write

import fourfold

MARKUP = "<img src=x onerror=alert(1)>"


def test_every_result_has_a_short_repr_and_an_escaped_view():
    log = [chat(user(MARKUP), call(MARKUP, "Error: no"), says(MARKUP), task_id=MARKUP, task_success=False, a=MARKUP)]
    tasks = [{"task_id": MARKUP, "user_request": MARKUP}]
    runs = [fourfold.run(lambda request: request, tasks=tasks) for _ in range(3)]
    listed = [fourfold.score(log, by="metadata.a"), fourfold.show(log), fourfold.diagnose(log), runs[0]]
    listed += [fourfold.compare(*runs[:2]), fourfold.compare(*runs)]
    assert [len(result.to_pandas()) for result in listed] == [1, 1, 1, 1, 2, 3]
    others = [fourfold.check(tasks), fourfold.task_from_trial(log), fourfold.sample_tasks(log, 1), fourfold.runs()[0]]
    others += [fourfold.review_sheet(runs[0].run_id, MARKUP, 0, "aiko")]
    for result in listed + others:
        assert len(repr(result)) < 200
        assert result._repr_html_().startswith("<div") and "<img" not in result._repr_html_()


def test_a_repr_gives_no_success_rate_without_the_outcomes_that_it_leaves_out():
    passed = {"task_id": "a", "task_success": True}
    assert repr(fourfold.score([passed, {"task_id": "b"}])).endswith("success_rate=1, unknown_outcomes=1)")
    assert repr(fourfold.score([passed])).endswith("success_rate=1)")


def test_unknown_stays_missing_in_the_rows():
    card = fourfold.score([{"task_id": "a", "task_success": True, "cost_usd": 0.5, "team": "x"}, {"task_id": "b"}])
    frame = card.to_pandas()
    assert frame.loc[0, ["success", "cost_usd", "metadata.team"]].tolist() == [True, 0.5, "x"]
    assert frame.loc[1, ["success", "safe", "cost_usd"]].isna().all()
    assert pickle.loads(pickle.dumps(card)) == card


def test_runs_and_slices_list_only_their_own_trials():
    log = [{"task_id": "t", "run_id": run, "task_success": True, "team": team} for run in "ab" for team in "xyy"]
    card = fourfold.score_runs(log, by="metadata.team")[1]
    assert card.to_pandas()["run_id"].tolist() == ["b"] * 3
    assert card.slices["y"].to_pandas()["trial"].tolist() == [1, 2]


def test_a_large_file_is_read_again_and_refused_once_it_has_changed():
    records = [{"task_id": "t", "task_success": True}] * 5002
    card = fourfold.score(write("log.jsonl", records))
    assert len(card.to_pandas()) == 5002
    write("log.jsonl", records[:5])
    with pytest.raises(fourfold.InputError, match="have changed"):
        card.to_pandas()


@pytest.mark.parametrize("change", [lambda frame: frame, pd.DataFrame.convert_dtypes, lambda f: f.set_index("task_id")])
def test_a_frame_scores_as_its_records_do(change):
    calls = [{"tool": "find", "ok": True}]
    records = [
        {"task_id": 1, "steps": 3, "task_success": True, "tool_calls": calls, "usage": {"input_tokens": 5}},
        {"task_id": 2, "cost_usd": 0.25},
        {"task_id": 3, "steps": 4, "task_success": False},
    ]
    frame = pd.json_normalize(records)
    frame["tool_calls"] = pd.Series([np.array([{"tool": "find", "ok": np.True_}]), np.nan, None], dtype=object)
    frame["logged_at"] = pd.to_datetime(["2025-01-01", None, None])
    assert fourfold.score(change(frame)).to_dict() == fourfold.score(records).to_dict()
    assert fourfold.compare(change(frame), frame).paired_tasks == 3


def test_a_frame_is_a_task_set():
    criteria = ['[{"contains": "x"}]', [{"contains": "z"}]]
    tasks = pd.DataFrame({"task_id": [1, 2], "user_request": ["x", "y"], "success_criteria": criteria})
    tasks["max_steps"] = [3, None]
    card = fourfold.run(lambda request: request, tasks=tasks)
    assert card.to_pandas()["success"].tolist() == [True, False]
    assert fourfold.check(tasks).tasks == fourfold.score(card, tasks=tasks).tasks == 2


def test_pandas_is_not_imported_unless_it_is_used():
    script = (
        "import fourfold, sys; fourfold.score([{'task_id': 'a'}])._repr_html_(); assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_experiment_lists_the_trials_of_every_version():
    experiment = fourfold.run(
        lambda request: os.environ["TONE"], tasks=[{"task_id": "t", "user_request": "Hi"}], vary={"TONE": ["a", "b"]}
    )
    assert experiment.to_pandas()["label.TONE"].tolist() == ["a", "b"]
    assert all(card.run_id in experiment._repr_html_() for card in experiment)


def test_a_ranking_lists_trials_that_are_scored_in_full():
    runs = [[chat(user("Hi"), call("find", "Error: no"), run_id=name, task_success=True)] for name in "abc"]
    assert fourfold.compare(*runs).to_pandas()["findings"].tolist() == [["tool_failed"]] * 3


def test_a_scorecards_frame_scores_to_the_same_success():
    card = fourfold.score([{"task_id": n, "task_success": won} for n, won in enumerate([True, False, False, None])])
    assert fourfold.score(card.to_pandas())["success_rate"] == card["success_rate"]
