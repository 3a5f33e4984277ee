"""How long each page of `fourfold serve` takes over HTTP, with two stored runs of 100,000 trials each.

python benchmarks/pages.py [TASKS]
"""

import html
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx2 as httpx
import psutil
from generated_logs import chat
from measure import FOURFOLD, machine, measure

from fourfold.model.verdict import Verdict
from fourfold.store.database import Store
from fourfold.store.judgments import Judgment, JudgmentLog
from fourfold.store.runs import get_run
from fourfold.views.html.rendering import alias

TRIALS = 100_000
CRITERION = "Answers the question"
TASK = {"user_request": "Help me", "success_criteria": [CRITERION]}
REVIEW = f"/review?of={alias('new')}&reviewer=Ann"
PAGES = (
    "/",
    "/scorecard?run=new",
    "/scorecard?run=new&by=model",
    "/grid?run=new",
    "/trials?run=new&status=failed",
    "/trials?run=new&metric=average_cost_usd",
    "/trial?run=new&task=task-7",
    "/diagnosis?run=new",
    "/compare?base=base&run=new",
    "/pair?base=base&run=new&task=task-7",
    REVIEW,
    REVIEW + "&queue=doubtful",
)


def store_run(folder, name, tasks, trials=TRIALS, command=FOURFOLD):
    rng, path = random.Random(name), Path(folder, f"{name}.jsonl")
    with path.open("w") as file:
        for number in range(trials):
            figures = {"task_success": rng.random() < 0.6, "cost_usd": rng.lognormvariate(-3, 1)}
            record = {"task_id": f"task-{number % tasks}", "task": TASK, "messages": chat(number), **figures}
            file.write(json.dumps(record) + "\n")
    measure([*command, "import", path, "--id", name], folder)


def milliseconds(send, *arguments, **options):
    started = time.perf_counter()
    send(*arguments, **options).raise_for_status()
    return 1000 * (time.perf_counter() - started)


def review(client, place):
    """What saves a verdict on the trial at this place in the queue, and returns how long that took."""
    page = client.get(f"{REVIEW}&at={place}").text
    target, record, key = (re.search(f'data-{name}="([^"]*)"', page)[1] for name in ("address", "record", "key"))
    return lambda holds: milliseconds(
        client.post, html.unescape(target), json={"record": record, "answers": {key: holds}}
    )


def time_pages(client):
    print(f"  {'ms':48}{'first':>8}{'again':>8}{'after a review':>16}")
    savings = []
    firsts = {page: milliseconds(client.get, page) for page in PAGES}
    for place, page in enumerate(PAGES, 1):
        client.get(page)
        again = median(milliseconds(client.get, page) for _ in range(5))
        # One of the two verdicts is sure to change the trial's outcome.
        save, after = review(client, place), []
        for holds in (True, False):
            savings.append(save(holds))
            after.append(milliseconds(client.get, page))
        print(f"  {page.replace(alias('new'), 'new'):48}{firsts[page]:8.0f}{again:8.0f}{max(after):16.0f}")
    print(f"  saving an answer: {median(savings):.0f} ms")


def time_with_a_judge(client, folder):
    """Every trial gets a verdict. Unlike after `fourfold judge`, scoring them again is left to the first view."""
    run, page = get_run(Store(Path(folder)), "new"), "/scorecard?run=new"
    rows = [row for row, _ in run.rows()]
    with run.store.connect() as db:
        for holds, judged in ((True, rows[::3] + rows[1::3]), (False, rows[2::3])):
            verdict = Verdict("criterion", CRITERION, holds, by="judge", author="judge")
            JudgmentLog(db, run, "judge").add(judged, Judgment("asked", (verdict,)))
    first, again = milliseconds(client.get, page), milliseconds(client.get, page)
    save, after = review(client, len(PAGES) + 1), []
    for holds in (True, False):
        save(holds)
        after.append(milliseconds(client.get, page))
    assert "Corrected for the judge" in client.get(page).text
    print(f"  {'the scorecard, with a judge too':48}{first:8.0f}{again:8.0f}{max(after):16.0f}")


def main():
    tasks = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(f"{machine()}; two runs, each {TRIALS:,} trials of {tasks:,} tasks")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("base", "new"):
            store_run(folder, name, tasks)
        scoring = measure([*FOURFOLD, "score", "new"], folder).seconds
        started = time.perf_counter()
        with subprocess.Popen([*FOURFOLD, "serve", "--port", "0"], cwd=folder, stdout=subprocess.PIPE) as server:
            try:
                address = re.search(r"http://[\d.:]+", server.stdout.readline().decode())[0]
                start = time.perf_counter() - started
                print(f"  start: {start:.1f} s for both, {start / 2 / scoring:.1f} times `fourfold score` for each")
                with httpx.Client(
                    base_url=address, headers={"origin": address}, timeout=600, trust_env=False
                ) as client:
                    time_pages(client)
                    time_with_a_judge(client, folder)
                print(f"  memory: {psutil.Process(server.pid).memory_info().rss / 1e6:.0f} MB")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
