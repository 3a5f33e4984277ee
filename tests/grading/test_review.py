import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from helpers import chat, fourfold_cli, says, shared, tasks_named, user, write
from judging import CRITERION, exported, imported, metric, store

import fourfold
from fourfold.analysis.scorecard import Estimate
from fourfold.api.review import review_queue, review_sheet, save_review
from fourfold.llm.outages import ProviderError
from fourfold.model.events import Exchange, ModelCall, ToolCall
from fourfold.model.metrics import REVIEW_DIMENSIONS
from fourfold.model.trial import Stop, Trial
from fourfold.views.scorecard import unmeasured_advice


def stored_reviews():
    with closing(sqlite3.connect(".fourfold/store.sqlite3")) as db:
        return [body for (body,) in db.execute("SELECT verdicts FROM reviews")]


def test_the_minimal_record_is_reviewed_and_the_scorecard_follows():
    task = shared("minimal/task.json")
    refused = fourfold_cli("review", "export", shared("minimal/record.json"), "-o", "s.csv", "--tasks", task)
    assert refused.code == 2
    command = refused.err.split("fourfold ")[-1].split()
    assert command == ["import", str(shared("minimal/record.json")), "--id", "record", "--tasks", str(task)]
    assert not Path(".fourfold").exists()
    assert fourfold_cli(*command).code == 0

    sheet = review_sheet("record", "rag_review_001", 0, "aiko")
    assert (sheet.trial.run_id, sheet.trial.task_success, sheet.trial.human_score) == (None, None, None)
    criteria = [question.key for question in sheet.questions if question.topic == "criterion"]
    answers = dict(zip(criteria, (True, True, False), strict=True)) | {"clarity": 2, "tool_use": 5}
    assert save_review("record", "rag_review_001", 0, "aiko", answers)
    card = fourfold.score("record")
    figures = [card[name].value for name in ("success_rate", "completion", "human_score", "clarity", "tool_use")]
    assert figures == pytest.approx([0, 2 / 3, 3.5, 2, 5])
    assert review_sheet("record", "rag_review_001", 0, "aiko").answers == answers
    assert review_sheet("record", "rag_review_001", 0, "ben").answers == {}


def test_an_unreviewed_scorecard_says_nothing_of_the_dimensions():
    store(["a"])
    card = fourfold.score("v1")
    shown = fourfold_cli("score", "v1").flat
    assert card["clarity"].value is None
    assert "Review:" not in shown
    assert "`fourfold review`" in shown
    save_review("v1", "t0", 0, "aiko", {"clarity": 4})
    assert "Review: clarity 4.0" in fourfold_cli("score", "v1").flat


def test_changes_append_and_an_answer_can_be_taken_back():
    store(["a"])
    changes = [save_review("v1", "t0", 0, "aiko", {"task_success": answer}) for answer in (True, True, False)]
    assert changes == [True, False, True]
    assert metric("success_rate").value == 0
    save_review("v1", "t0", 0, " aiko ", {"task_success": None})
    assert metric("success_rate").unknown == 1
    assert len(stored_reviews()) == 3


@pytest.mark.parametrize(
    "answers", [{"clarity": 6}, {"clarity": True}, {"clarity": "3"}, {"task_success": 1}, {"clarty": 3}, {"comment": 3}]
)
def test_a_bad_answer_saves_nothing(answers):
    store(["a"])
    with pytest.raises(fourfold.InputError, match=next(iter(answers))):
        save_review("v1", "t0", 0, "aiko", {"tool_use": 3} | answers)
    assert stored_reviews() == []


def test_several_processes_review_at_once():
    store(["a"] * 10)
    script = (
        "import sys; from fourfold.api.review import save_review\n"
        "for n in range(10): save_review('v1', f't{n}', 0, sys.argv[1], {'clarity': int(sys.argv[1])})"
    )
    processes = [subprocess.Popen([sys.executable, "-c", script, rating]) for rating in "135"]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert (metric("clarity").value, len(stored_reviews())) == (3, 30)


def test_comments_are_redacted(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "plain-looking-secret")
    store(["a"])
    save_review("v1", "t0", 0, "aiko", {"comment": "It printed sk-" + "a1B2" * 8 + " and plain-looking-secret"})
    assert imported([{"task_id": "t0", "reviewer": "ben", "main_issue": "plain-looking-secret"}]).code == 0
    kept = "".join(stored_reviews())
    assert (kept.count("[REDACTED"), "a1B2" in kept, "plain-looking" in kept) == (3, False, False)


def test_reviews_survive_a_resume_and_never_reach_a_new_attempt():
    down = {"b"}

    def agent(request):
        if request in down:
            raise ProviderError("overloaded", 503)
        return "done"

    tasks = tasks_named("a", "b", success_criteria=[CRITERION])
    fourfold.run(agent, run_id="v1", tasks=tasks)
    assert [item.task_id for item in review_queue("v1")] == ["a"]
    opened = review_sheet("v1", "b", 0, "aiko")
    for task_id in "ab":
        save_review("v1", task_id, 0, "aiko", {"task_success": True})
    down.clear()
    fourfold.run(agent, run_id="v1", tasks=tasks, resume=True)
    assert (metric("success_rate").n, metric("success_rate").unknown) == (1, 1)
    assert review_sheet("v1", "b", 0, "aiko").answers == {}
    with pytest.raises(fourfold.InputError, match="run again"):
        save_review("v1", "b", 0, "aiko", {"task_success": True}, record=opened.record)


def test_an_export_carries_reviews_to_another_run():
    store(["a", "b"])
    for reviewer, rating in (("aiko", 2), ("ben", 4), ("aiko", 3)):
        save_review("v1", "t0", 0, reviewer, {"task_success": False, "clarity": rating})
    fourfold.export("v1", "out.jsonl")
    fourfold.import_run("out.jsonl", "copy")
    assert fourfold.score("out.jsonl").metrics == fourfold.score("copy").metrics == fourfold.score("v1").metrics
    assert fourfold_cli("review", "agreement", "copy", "--json").json["reviewers"] == {"aiko": 1, "ben": 1}
    save_review("copy", "t0", 0, "aiko", {"clarity": 4})
    assert (metric("clarity").value, metric("clarity", "copy").value) == (3.5, 4)
    fourfold.delete_run("v1")
    fourfold.delete_run("copy")
    assert stored_reviews() == []


def test_the_sample_is_seeded_grows_at_its_end_and_asks_again_for_a_trial_reached_another_way():
    store(["a"] * 100)
    sample = review_queue("v1", size=10)
    assert sample == review_queue("v1")[:10] != review_queue("v1", size=10, seed=1)
    first = sample[0].task_id
    save_review("v1", first, 0, "aiko", {"task_success": True})
    assert not review_queue("v1", reviewer="aiko")[0].done
    assert save_review("v1", first, 0, "aiko", {"task_success": True}, seed=sample[0].seed)
    assert [review_queue("v1", reviewer=name)[0].done for name in ("aiko", "ben", None)] == [True, False, True]


def test_doubtful_trials_are_the_undecided_and_the_disputed():
    records = [chat(user("Hi"), says("ok"), task_id=name, task_success=True) for name in ("clear", "disputed")]
    fourfold.import_run([*records, chat(user("Hi"), says("ok"), task_id="unknown")], "v1")
    for reviewer, answer in (("aiko", True), ("ben", False)):
        save_review("v1", "disputed", 0, reviewer, {"task_success": answer})
    queue = review_queue("v1", doubtful=True)
    assert [(item.task_id, item.seed) for item in queue] == [("disputed", None), ("unknown", None)]


def test_two_runs_are_mixed_blind_and_each_gets_its_own_reviews():
    for run_id, answer in (("old", "wrong"), ("new", "right")):
        prompt = [{"role": "system", "content": f"prompt of {run_id}"}]
        records = [chat(prompt, user("Hi"), says(answer), task_id=f"t{n}", model=f"{run_id}-model") for n in range(20)]
        fourfold.import_run(write("r.json", records), run_id)
    rows = exported("--against", "new", "--reviewer", "aiko", run_id="old")
    assert not any(word in str(rows) for word in ("old", "new"))
    order = [row["final_answer"] for row in rows]
    assert len(set(order[::2])) == len(set(order[:20])) == 2
    filled = [row | {"task_success": row["final_answer"] == "right"} for row in rows]
    assert "--against" in imported(filled, run_id="old").err
    assert imported(filled, "--against", "new", run_id="old").code == 0
    assert [(metric("success_rate", name).value, metric("success_rate", name).n) for name in ("old", "new")] == [
        (0, 20),
        (1, 20),
    ]
    assert exported(run_id="old")[0]["system_prompt"] == "prompt of old"


def test_a_sheet_holds_no_recorded_request_traceback_or_wiring():
    exchange = Exchange("chat", ({"model": "model-b"},), {})
    events = (ModelCall(step=1, exchange=exchange), ToolCall("look", step=1, run_by="agent"))
    stop = Stop("crash", "Oops", 'File "model-b.py"')
    fourfold.import_run([Trial(task_id="t", events=events, stop=stop)], "v1")
    assert "model-b" not in repr(msgspec.structs.astuple(fourfold.review_sheet("v1", "t", 0, "aiko")))
    assert exported()[0]["timeline"] == "1. call: look\nthe agent crashed: Oops"


def test_only_json_says_that_ratings_are_missing():
    store(["right"])
    assert "have reviewers rate it" in fourfold_cli("score", "v1", "--json").json["metrics"]["clarity"]["reason"]
    card = fourfold.score("v1")
    before = unmeasured_advice(card)
    card.metrics |= dict.fromkeys(REVIEW_DIMENSIONS, Estimate(3))
    assert unmeasured_advice(card) == before
