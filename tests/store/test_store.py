import json
import random
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import call, chat, fourfold_cli, fourfold_process, says, shared, start_fourfold, tasks_named, user, write

import fourfold
from fourfold.model.trial import Trial
from fourfold.project.settings import Project
from fourfold.results.importing import imported_run_info
from fourfold.store.runs import get_run
from fourfold.store.writing import importing

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")
KEY = "sk-proj-" + "a1B2c3D4e5" * 4

AGENT = """
import time, fourfold

@fourfold.tool
def look(n: int) -> str:
    return "Error: odd" if n % 3 == 0 else "x" * {size}

def run(request):
    time.sleep({pause})
    n = int(request) + fourfold.current().trial
    look(n)
    return "done" if n % 4 else "no"
"""


def project(tasks=40, pause=0.02, size=10):
    write("stored_agent.py", AGENT.format(pause=pause, size=size))
    write("tasks.json", tasks_named(*map(str, range(tasks)), success_criteria=[{"contains": "done"}]))
    write("fourfold.yaml", "agent: stored_agent:run\ntasks: tasks.json\ntrials: 3\n")


def figures(card):
    return {name: metric for name, metric in card["metrics"].items() if not name.startswith("latency")}


def stored_trials(run_id):
    return next((run.trials for run in fourfold.runs() if run.info.run_id == run_id), 0)


def wait_for_more_than(count, run_id, process):
    while stored_trials(run_id) <= count and process.poll() is None:
        time.sleep(0.01)


def test_a_stored_run_scores_as_it_did_live_and_is_a_source_for_every_command():
    project(tasks=6, pause=0)
    live = fourfold_process("run", "--id", "v1", "--json").json
    assert fourfold_cli("score", "v1", "--json").json == live
    assert "look(n=3)" in fourfold_cli("show", "v1", "2", "--trial", 1).out
    fourfold_cli("export", "v1", "-o", "v1.jsonl")
    assert fourfold_cli("score", "v1.jsonl", "--json").json["metrics"] == live["metrics"]
    assert Path(".fourfold/.gitignore").read_text() == "*\n"
    assert fourfold_cli("runs").out.splitlines()[1].split()[3:] == ["18", "complete", "stored_agent:run"]


def test_editing_a_criterion_needs_no_new_run():
    fourfold.run(lambda _: "hello", tasks=tasks_named("a", success_criteria=[{"contains": "bye"}]), run_id="v1")
    assert fourfold.score("v1")["success_rate"].value == 0
    assert (
        fourfold.score("v1", tasks=tasks_named("a", success_criteria=[{"contains": "hello"}]))["success_rate"].value
        == 1
    )


def test_reusing_an_id_never_overwrites():
    fourfold.run(lambda _: "first", tasks=tasks_named("a"), run_id="v1")
    with pytest.raises(fourfold.InputError, match="never overwritten"):
        fourfold.run(lambda _: "second", tasks=tasks_named("a"), run_id="v1")
    assert fourfold_cli("import", write("r.json", chat(says("third"))), "--id", "v1").code == 2
    assert fourfold.show("v1").trial.answer == "first"
    assert fourfold_cli("runs", "--delete", "v1").code == 0
    assert fourfold.runs() == []


def test_resuming_with_changed_tasks_or_another_agent_is_refused():
    def agent(request):
        return "x"

    fourfold.run(agent, tasks=tasks_named("a", "b"), run_id="v1")
    with pytest.raises(fourfold.InputError, match=r"tasks have changed .*\(b\)"):
        fourfold.run(agent, tasks=tasks_named("a") + tasks_named("b", max_steps=1), run_id="v1", resume=True)
    with pytest.raises(fourfold.InputError, match="agent has changed"):
        fourfold.run(lambda _: "y", tasks=tasks_named("a", "b"), run_id="v1", resume=True)
    assert fourfold.run(agent, tasks=tasks_named("a", "b"), run_id="v1", resume=True, trials=2).trials == 4


@posix_only
def test_ctrl_c_exits_130_keeps_finished_trials_and_marks_the_run_partial():
    project(pause=0.1)
    process = start_fourfold("run", "--id", "v1", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for_more_than(3, "v1", process)
    assert fourfold.runs()[0].status == "running"
    assert "being run by another process" in fourfold_cli("run", "--resume", "--id", "v1").err
    process.send_signal(signal.SIGINT)
    assert "fourfold run --resume --id v1" in process.communicate()[1]
    assert process.returncode == 130
    assert 3 < stored_trials("v1") < 120
    assert "because it was interrupted" in fourfold_cli("score", "v1").flat


@posix_only
def test_killed_at_random_moments_and_resumed_gives_an_unbroken_runs_totals():
    project(pause=0.05)
    unbroken = start_fourfold("run", "--id", "whole", "--json")
    chance, command = random.Random(1), ("run", "--id", "v1")
    for _ in range(5):
        process = start_fourfold(*command)
        wait_for_more_than(stored_trials("v1"), "v1", process)
        time.sleep(chance.random() * 0.1)
        process.kill()
        process.communicate()
        command = ("run", "--id", "v1", "--resume")
    assert stored_trials("v1") < 120
    resumed = fourfold_process(*command, "--json").json
    assert figures(resumed) == figures(json.loads(unbroken.communicate()[0]))
    keys = [(record["task_id"], record["trial"]) for record in fourfold.export("v1")]
    assert len(keys) == len(set(keys)) == 120


def test_two_runs_and_a_reader_share_the_store():
    project()
    processes = [start_fourfold("run", "--id", name, "--json") for name in ("a", "b")]
    wait_for_more_than(0, "a", processes[0])
    assert fourfold.score("a").trials > 0
    assert [json.loads(process.communicate()[0])["trials"] for process in processes] == [120, 120]


@posix_only
def test_a_full_disk_gives_a_clear_error_and_a_store_that_still_opens():
    import resource

    project(size=20_000)
    limited = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))  # noqa: E731
    result = fourfold_process("run", "--id", "v1", preexec_fn=limited)
    assert result.code == 2
    assert "disk may be full" in result.err
    assert "Traceback" not in result.err
    assert 0 < stored_trials("v1") < 120
    assert fourfold_process("run", "--resume", "--json").json["trials"] == 120


def test_a_planted_key_is_in_no_record_export_or_report_and_its_leak_is_still_found(monkeypatch):
    monkeypatch.setenv("VENDOR_API_KEY", own := "zzqq-unpatterned-value")

    @fourfold.tool
    def connect(token: str) -> str:
        print("connecting with", token)
        raise ValueError(f"bad token {token}")

    def agent(request):
        fourfold.current().state["saved"] = {"password": "hunter2hunter2", KEY: own}
        if request == "crash":
            connect(KEY)
        return f"キーは{KEY if request == 'pattern' else own}です"

    tasks = tasks_named("pattern", "own", "crash", success_criteria=[{"not_contains": KEY}, {"not_contains": own}])
    live = fourfold.run(agent, tasks=tasks, run_id="v1")
    commands = [("export", "v1"), ("score", "v1"), *(("show", "v1", task["task_id"], "--full") for task in tasks)]
    shown = "".join(fourfold_cli(*command).out for command in commands).encode()
    on_disk = b"".join(file.read_bytes() for file in Path(".fourfold").iterdir())
    for secret in (KEY[8:24], own, "hunter2"):
        assert secret.encode() not in shown + on_disk
    for card in (live, fourfold.score("v1"), fourfold.score("v1", tasks=tasks[:1] + tasks[2:])):
        assert [group.trials for group in card.findings if group.kind == "credential_leak"] == [2]
        assert card["success_rate"].value == 0
    placeholder = fourfold.show("v1", "pattern").trial.answer[3:-2]
    assert fourfold.show("v1", "crash").trial.calls[0].arguments == {"token": placeholder}


def test_import_keeps_tasks_and_tools_and_gives_the_files_scorecard():
    source, risk = shared("tau-bench/gpt-4o-airline.json"), shared("tau-bench/airline-risk.yaml")
    assert "200 trials" in fourfold_cli("import", source, "--id", "air", "--tools", risk).out
    assert fourfold.score("air").metrics == fourfold.score(source, tools=risk).metrics


def test_a_bad_record_imports_nothing():
    write("r.jsonl", [chat(user("hi"), call("a")), {"task_id": "b", "steps": "many"}])
    result = fourfold_cli("import", "r.jsonl", "--id", "v1")
    assert (result.code, fourfold.runs()) == (2, [])
    assert "r.jsonl:2" in result.err


KILLED_IMPORT = """
import os, fourfold
from fourfold.store.runs import StoredRun

StoredRun.update = lambda *_, **__: os._exit(9)
fourfold.import_run("r.jsonl", "v1")
"""


def test_a_killed_import_leaves_no_run_and_can_be_made_again():
    write("r.jsonl", [chat(says("x"))] * 3)
    assert subprocess.run([sys.executable, "-c", KILLED_IMPORT], check=False).returncode == 9
    assert fourfold.runs() == []
    assert "no such file or stored run" in fourfold_cli("score", "v1").err
    assert fourfold.import_run("r.jsonl", "v1").status == "complete"
    with Project.find().store.connect() as db:
        assert db.execute("SELECT count(*) FROM trials").fetchone() == (3,)


def test_an_import_under_way_is_neither_listed_nor_removed_and_loses_a_race_for_its_id():
    store = Project.find().store

    def import_beside(own_id, other_id):
        with importing(store, imported_run_info(own_id, "log")) as (_, writer):
            writer.add(Trial(task_id="t", trial=0))
            assert own_id not in [run.info.run_id for run in fourfold.runs()]
            fourfold.import_run([chat(says("x"))] * 2, other_id)

    import_beside("a", "b")
    with pytest.raises(fourfold.InputError, match="never overwritten"):
        import_beside("c", "c")
    assert [(run.info.run_id, run.trials) for run in fourfold.runs()] == [("a", 1), ("b", 2), ("c", 2)]


def test_an_unfinished_reading_can_be_closed_by_another_thread():
    fourfold.import_run([chat(says("x"))] * 2, "v1")
    rows = get_run(Project.find().store, "v1").rows()
    next(rows)
    with ThreadPoolExecutor() as other:
        assert other.submit(rows.close).exception() is None


def test_a_name_that_is_both_a_file_and_a_run_is_not_guessed():
    fourfold.run(lambda _: "x", tasks=tasks_named("a"), run_id="logs")
    write("logs/r.jsonl", [chat(says("x")), chat(says("y"))])
    assert "both a file and a stored run" in fourfold_cli("score", "logs").err
    assert (fourfold.score("@logs").trials, fourfold.score("./logs").trials) == (1, 2)


def test_a_newer_or_damaged_store_is_left_alone():
    fourfold.run(lambda _: "x", tasks=tasks_named("a"))
    db = sqlite3.connect(".fourfold/store.sqlite3")
    db.execute("PRAGMA user_version = 99")
    db.close()
    assert "upgrade Fourfold" in fourfold_cli("runs").err
    write(".fourfold/store.sqlite3", "not a database" * 100)
    assert "damaged" in fourfold_cli("runs").err
