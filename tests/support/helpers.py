"""Builders for records and transcripts, and the command line as a function."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest

import fourfold
from fourfold import cli

ROOT = Path(__file__).parents[2]
_ids = count()


def needed(found, problem):
    """Something from outside the project. Without it the test is skipped, except in CI, where it fails."""
    return found or (pytest.fail if os.environ.get("CI") else pytest.skip)(problem)


def shared(name):
    """A public data file."""
    path = ROOT.parent / "shared" / "data" / name
    needed(path.exists(), f"{path} is not there")
    return path


def node_modules(example):
    """The packages that `npm install` has put in a folder of the examples."""
    path = ROOT / "examples" / example / "node_modules"
    needed(shutil.which("node") and path.exists(), f"run `npm install` in examples/{example}")
    return path


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code in (0, 1), self.err
        return json.loads(self.out)

    @property
    def flat(self):
        """The output without its line wrapping."""
        return " ".join(self.out.split())


def fourfold_cli(*arguments):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = cli.execute([str(argument) for argument in arguments])
    return Result(code, out.buffer.getvalue().decode(), err.getvalue())


def write(name, content):
    """Write a file in the test's own folder: text as it is, a .jsonl list as lines, anything else as JSON."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        values = content if path.suffix == ".jsonl" else [content]
        content = "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def user(text):
    return [{"role": "user", "content": text}]


def says(text):
    return [{"role": "assistant", "content": text}]


def call(tool, result="ok", /, **arguments):
    """One turn with one call, and its result."""
    return parallel((tool, arguments, result))


def parallel(*calls):
    """One turn with several (tool, arguments, result)."""
    numbered = [(f"call_{next(_ids)}", *one) for one in calls]
    requests = [
        {
            "id": id,
            "type": "function",
            "function": {"name": tool, "arguments": a if isinstance(a, str) else json.dumps(a)},
        }
        for id, tool, a, _ in numbered
    ]
    results = [{"role": "tool", "tool_call_id": id, "content": result} for id, _, _, result in numbered]
    return [{"role": "assistant", "content": None, "tool_calls": requests}, *results]


def chat(*turns, task_id="t", **fields):
    """A record with messages."""
    return {"task_id": task_id, "messages": [message for turn in turns for message in turn], **fields}


def score_one(record, tools=None, **task):
    """The score of one record, under a task with the given fields."""
    scores = []
    tasks = [{"task_id": record["task_id"], "user_request": "Do it", **task}] if task else None
    fourfold.score([record], tasks=tasks, tools=tools, on_trial=scores.append)
    return scores[0]


def kinds(score):
    return [finding.kind for finding in score.findings]


def tasks_named(*ids, **fields):
    """Tasks whose request is their id."""
    return [{"task_id": id, "user_request": id, **fields} for id in ids]


def run_one(agent, tools=None, options=None, **task):
    """Run one trial of a task with the given fields, and return what `show` gives for it."""
    card = fourfold.run(
        agent, tasks=[{"task_id": "t", "user_request": "Do it", **task}], tools=tools, **(options or {})
    )
    return fourfold.show(card.run_id, "t")


def start_fourfold(*arguments, **options):
    """The command line as a process of its own."""
    command = [sys.executable, "-m", "fourfold", *map(str, arguments)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, encoding="utf-8", **pipes | options)


def fourfold_process(*arguments, **options):
    process = start_fourfold(*arguments, **options)
    try:
        out, err = process.communicate(timeout=120)
    finally:
        process.kill()
    return Result(process.returncode, out, err)
