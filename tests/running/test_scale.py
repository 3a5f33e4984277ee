"""Trials in worker processes and on a real Dask cluster give what a local run gives."""

import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from helpers import fourfold_process, start_fourfold, tasks_named, write

import fourfold

AGENT = """
import os, pathlib, time, fourfold
HERE = pathlib.Path(__file__).parent

@fourfold.tool
def look(n: int) -> str:
    return "Error: odd" if n % 3 == 0 else "found"

def run(request):
    (HERE / f"pid-{os.getpid()}").touch()
    if request == "exits":
        os._exit(9)
    while request == "spins":
        pass
    time.sleep(0.05)
    n = int(request) + fourfold.current().trial
    fourfold.current().usage(10, 10, cost_usd=0.01)
    look(n)
    return "done" if n % 4 else f"no {os.environ.get('WORKERS_OWN_TOKEN', '')}"
"""


def project(*more):
    write("spread_agent.py", AGENT)
    write("tasks.json", tasks_named(*map(str, range(30)), *more, success_criteria=[{"contains": "done"}]))
    write("fourfold.yaml", "agent: spread_agent:run\ntasks: tasks.json\ntrials: 3\nconcurrency: 2")


def figures(card):
    return card["trials"], {name: value for name, value in card["metrics"].items() if not name.startswith("latency")}


def workers():
    return [int(path.name[4:]) for path in Path().glob("pid-*")]


def with_a_worker_killed(*options):
    process = start_fourfold("run", "--id", "spread", "--json", *options)
    while process.poll() is None and not (len(workers()) == 2 and any(run.trials for run in fourfold.runs())):
        time.sleep(0.01)
    psutil.Process(workers()[0]).kill()
    assert fourfold.runs()[0].trials < 90
    out, err = process.communicate(timeout=120)
    assert process.returncode == 0, err
    return json.loads(out)


def test_workers_give_a_local_runs_results_although_one_is_killed():
    project()
    assert figures(with_a_worker_killed("--workers", 2)) == figures(fourfold_process("run", "--json").json)
    assert not any(map(psutil.pid_exists, workers()))


def test_an_agent_that_ends_or_freezes_its_process_costs_one_trial():
    project("exits", "spins")
    card = fourfold.run(workers=2, trials=1, timeout=3, only=["1", "2", "exits", "spins"])
    assert {record["task_id"]: record["task_success"] for record in fourfold.export(card.run_id)} == {
        "1": True,
        "2": True,
        "exits": False,
        "spins": False,
    }
    assert not any(map(psutil.pid_exists, workers()))


def test_the_spending_cap_holds_across_workers():
    project()
    card = fourfold.run(workers=2, max_cost=0.1)
    assert card.run.info.ending == "spending_cap"
    assert 10 <= card.trials <= 14


def test_what_a_worker_could_not_load_is_refused_before_the_run_starts():
    with pytest.raises(fourfold.InputError, match="load the agent by name"):
        fourfold.run(lambda _: "", tasks=tasks_named("a"), workers=2)
    assert fourfold.runs() == []


CLUSTER = """
import sys
from distributed import LocalCluster
if __name__ == "__main__":
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        print(cluster.scheduler_address, flush=True)
        sys.stdin.read()
"""


@pytest.fixture
def cluster(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("WORKERS_OWN_TOKEN", "known-only-Q7madeUp9fakeValue4Test2")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen([sys.executable, write("cluster.py", CLUSTER)], text=True, **pipes)
    yield process.stdout.readline().strip()
    process.communicate(timeout=60)


def test_a_cluster_gives_a_local_runs_results_although_a_worker_is_killed(cluster):
    project()
    spread = figures(with_a_worker_killed("--cluster", cluster))
    local = figures(fourfold_process("run", "--json").json)
    # Only the workers have a key to leak.
    assert (
        spread[1].pop("safety_violation_rate")["value"] > 0 and local[1].pop("safety_violation_rate")["value"] is None
    )
    assert local[1]["clean_success_rate"].pop("safety_unmeasured") == 68
    assert spread == local
    assert "known-only" not in json.dumps(fourfold.export("spread"))
