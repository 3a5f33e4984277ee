"""A large run is scored by a second process. Nothing but its speed may show that."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from helpers import write

import fourfold

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="only Linux forks, and only for a spare core"
)

# Each run has a process of its own, since one that has threads is never forked.
SCRIPT = """
import asyncio, json, os, sys, psutil, fourfold
from fourfold.running import scoring_queue

scoring_queue._FEWEST_TRIALS = 100
event, concurrency = sys.argv[1], int(sys.argv[2])
scores, forks, started = [], [], []

@fourfold.tool
async def look_up(order: int):
    return {"order": order, "api_key": "sk-proj-" + "a1B2c3D4" * 5} if order % 10 == 0 else "shipped 発送済み"

@fourfold.tool
async def refund(order: int):
    return "refunded"

async def agent(request):
    started.append(order := int(request))
    result = await look_up(order)
    if order % 7 == 0:
        await refund(order)
    if order % 11 == 0:
        await fourfold.tool(name="made_late")(lambda: look_up(1))()
    if event == "sets a key" and order >= 100:
        while len(scores) <= 30:
            await asyncio.sleep(0.005)
        result = os.environ["SHOP_API_KEY"] = "Q7madeUp9" * 3
    return f"done: {result}"

def on_trial(score):
    scores.append(score.to_dict())
    if len(scores) == 30:
        forks.extend(psutil.Process().children())
        print(json.dumps([fork.pid for fork in forks]), flush=True)
        if event == "fork dies":
            forks[0].kill()
        elif event == "interrupted":
            forks[0].suspend()  # Ctrl-C must not wait for a fork that does not answer.
        elif event == "killed":
            psutil.Process().kill()
    if len(scores) >= 30 and event == "interrupted":
        raise KeyboardInterrupt

check = (lambda trial: bool(started)) if event == "python check" else {"contains": "shipped"}
tasks = [{"task_id": f"t{n}", "user_request": str(n), "success_criteria": [check]} for n in range(120)]
try:
    rules = {"no_refund": {"never": "refund"}}
    fourfold.run(agent, tasks=tasks, rules=rules, concurrency=concurrency, on_trial=on_trial, run_id=f"at{concurrency}")
except KeyboardInterrupt:
    print(len(started))
assert not psutil.Process().children()
print(json.dumps(sorted(scores, key=lambda score: score["task_id"])).replace(f"at{concurrency}", "run"))
"""


def run_script(event="none", concurrency=32):
    """The ids of the processes that the run had forked, and its scores if it lived to print them."""
    write("script.py", SCRIPT)
    done = subprocess.run([sys.executable, "script.py", event, str(concurrency)], capture_output=True, check=False)
    assert done.returncode == (-9 if event == "killed" else 0), done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def stored(run_id):
    """A run's records by task, without what differs from run to run."""
    fourfold.export(run_id, "records.jsonl")
    timeless = ("duration_s", "latency_s", "run_id")
    records = [
        json.loads(line, object_hook=lambda fields: {key: fields[key] for key in fields if key not in timeless})
        for line in Path("records.jsonl").read_bytes().splitlines()
    ]
    return {record["task_id"]: record for record in records}


def test_a_second_process_gives_the_same_scores_and_records():
    (no_forks, expected), (forks, scores) = run_script(concurrency=31), run_script()
    assert (len(no_forks), len(forks)) == (0, 1)
    assert scores == expected
    assert {finding["kind"] for score in scores for finding in score["findings"]} >= {"rule_broken", "credential_leak"}
    assert stored("at32") == stored("at31")
    assert not any(b"a1B2c3D4" * 5 in file.read_bytes() for file in Path(".fourfold").glob("store.*"))


def test_a_key_that_the_agent_sets_after_the_fork_is_replaced():
    forks, scores = run_script("sets a key")
    assert (len(forks), len(scores)) == (1, 120)
    assert not any(b"Q7madeUp9" in file.read_bytes() for file in Path(".fourfold").glob("store.*"))


def test_the_run_goes_on_if_the_second_process_dies():
    _, scores = run_script("fork dies")
    assert len(scores) == len(stored("at32")) == 120


def test_ctrl_c_keeps_the_trials_that_were_waiting_to_be_scored():
    _, started, scores = run_script("interrupted")
    assert len(scores) == 30
    assert len(stored("at32")) >= max(30, started - 32), "only the trials in progress may be dropped"


def test_the_second_process_ends_when_the_run_is_killed():
    ((fork,),) = run_script("killed")
    with suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 60
        while psutil.Process(fork).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_a_python_check_sees_what_the_agent_did_to_its_process():
    forks, scores = run_script("python check")
    assert not forks
    assert all(score["success"] for score in scores if not score["findings"])
    assert "criterion_failed" not in {finding["kind"] for score in scores for finding in score["findings"]}
