"""What a workspace adds to a trial: python benchmarks/workspaces.py [FILES ...]

The agent edits one source file and one protected file, and the `run` criterion is `true`. So the time is that of
copying, comparing, restoring and removing. Beside it stands the same work done by `cp`, `diff` and `rm`.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import fourfold

TRIALS = 5
EDIT = "echo edited | tee -a src/0/0.py >> tests/0/1.py"


def write_repository(folder, files):
    """Files of 4 KB, a hundred to a folder, of which every other is a test."""
    generator = random.Random(0)
    for number in range(files):
        path = folder / ("tests" if number % 2 else "src") / str(number // 200) / f"{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"x = {generator.getrandbits(256):#066x}\n" for _ in range(58)))


def timed(work):
    """The seconds that passed, and the processor's seconds in this process and its children."""
    started, before = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - started, sum(os.times()[:4]) - before


def main():
    warnings.filterwarnings("ignore", "a workspace is a copy")
    task = {"task_id": "t", "user_request": "Edit.", "workspace": "repository", "protected": ["tests/**"]}
    task["success_criteria"] = [{"run": "true"}]

    def run():
        card = fourfold.run(command=["sh", "-c", EDIT], tasks=[task], trials=TRIALS, concurrency=1)
        assert len(fourfold.show(card.run_id).trial.workspace_diff.changes) == 2

    def plain():
        script = f"cp -a repository copy; (cd copy; {EDIT}); diff -ru repository copy >/dev/null; rm -r copy"
        for _ in range(TRIALS):
            subprocess.run(["sh", "-c", script], check=True)

    for files in map(int, sys.argv[1:] or (500, 5000)):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            write_repository(Path("repository"), files)
            for name, work in (("Fourfold", run), ("cp, diff and rm", plain)):
                times = [timed(work) for _ in range(3)]
                wall, processor = (statistics.median(each) / TRIALS for each in zip(*times, strict=True))
                print(f"{files:>6,} files, {name}: {wall:.2f} s a trial, {processor:.2f} s of processor time")
            os.chdir("/")


if __name__ == "__main__":
    main()
