"""The output that a guide shows is what its commands print, given only what the guide tells a reader to type."""

import json
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, fourfold_cli
from judging import answering, asked
from model_server import Response, completion, model_server
from strict_provider import strict_provider

import fourfold

PAGES = ["approvals", "compare", "diagnose", "formats", "metrics", "own-metrics"]
PAGES += ["records", "rules", "statistics", "tasks"]
PAGES += ["agents", "guard", "recording", "replay", "running", "scale", "simulation", "tutorial"]
PAGES += ["coding-agents", "frameworks", "production-logs", "settings"]
# A block is saved when its paragraph ends in "as `NAME`:", and added to the file when it ends in "to `NAME`:".
BLOCK = re.compile(r"(?ms)(?:(as|to)\s`(\S+)`:\n\n)?^```(\w+)\n(.*?)^```")
# A command, its output, and its exit code if the page shows one.
COMMAND = re.compile(r"(?m)^\$ fourfold (.*)\n((?:(?!\$ ).*\n)*)(?:\$ echo \$\?\n(\d+))?")


def plain(text):
    """The text without its line wrapping, and without the code of a judge, which changes with its server's port."""
    return re.sub(r"#[0-9a-f]{6}\b", "", " ".join(text.split()))


def follow(page):
    """Save a page's files and run its commands. In their output, a line of three dots stands for any lines."""
    checked = 0
    for how, name, kind, text in BLOCK.findall((ROOT / "docs" / f"{page}.md").read_text("utf-8")):
        if name:
            Path(name).parent.mkdir(exist_ok=True)
            with Path(name).open("w" if how == "as" else "a", encoding="utf-8") as file:
                file.write(text)
        elif text.startswith("fourfold init"):
            for line in text.splitlines():
                assert fourfold_cli(*shlex.split(line)[1:]).code == 0
        elif kind == "console":
            for command, shown, code in COMMAND.findall(text):
                result = fourfold_cli(*shlex.split(command))
                assert result.code == int(code or 0), result.err
                parts = [re.escape(plain(part)) for part in re.split(r"(?m)^\.\.\.$", shown)]
                assert re.fullmatch(".*".join(parts), plain(result.out)), result.out
                checked += 1
    assert checked


@pytest.mark.parametrize("page", PAGES)
def test_a_guide_shows_real_output(page):
    follow(page)


def scripted_judge(request):
    question = asked(request)
    if "questions" in question:
        answer = "yes" if "sorry" in json.dumps(question["trial"]) else "no"
        return completion(answering(request, answer, step=None, reason="It has no apology."))
    if "failures" in question:
        group = {"cause": "It ignores the total.", "failures": [each["id"] for each in question["failures"]]}
        edit = {"edit": "prompt", "tool": "", "old_text": "what the user asks for", "new_text": "the order's total"}
        return completion(json.dumps({"groups": [group | edit]}))
    why = "It refunded 90, but the order cost 40."
    return completion(json.dumps({"why": why, "step": 2, "quote": '"amount": 90', "fault": "agent"}))


@pytest.mark.parametrize("page", ["explain", "judge"])
def test_a_guide_that_needs_a_model_shows_real_output(page, monkeypatch):
    with model_server(scripted_judge) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        follow(page)


@pytest.mark.parametrize("page", ["model-calls", "no-code"])
def test_a_guide_that_uses_the_examples_model_shows_real_output(page, monkeypatch):
    shutil.copytree(ROOT / "examples/agents", ".", ignore=shutil.ignore_patterns("javascript"), dirs_exist_ok=True)
    with strict_provider() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        follow(page)


def arithmetic(request):
    answers = {"What is 17 + 25?": "42", "What is 12 * 12?": "144", "What is 100 - 37?": "63"}
    answer = "No idea." if "nano" in request["model"] else answers[request["messages"][-1]["content"]]
    return Response(json.dumps(json.loads(completion(answer).body) | {"model": request["model"]}).encode())


def test_the_guide_to_experiments(monkeypatch, capsys):
    with model_server(arithmetic) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        follow("experiments")
        runpy.run_path("choose.py")
    assert capsys.readouterr().out == "gpt-4o 1.0\ngpt-4o-mini 1.0\n"
    assert [(run.trials, run.status) for run in fourfold.runs()] == [(6, "complete")] * 3 + [(3, "complete")] * 2
    assert [request["model"] for request in server.requests[-6:]] == ["gpt-4o"] * 3 + ["gpt-4o-mini"] * 3
