"""A key of the environment that no pattern knows reaches no output."""

from pathlib import Path

import pytest
from helpers import call, chat, fourfold_cli, says, user, write

SECRET = "plainvalue-made-up-for-this-test"
TASK = {"task_id": "t", "user_request": "Pay", "success_criteria": [{"equals": "Paid"}]}


@pytest.fixture
def log(monkeypatch):
    monkeypatch.setenv("DEMO_TOKEN", SECRET)

    def make(padding):
        said = f"{'x' * padding} {SECRET} was refused"
        write("log.jsonl", [chat(user("Pay"), call("pay", f"Error: {said}", note=said), says(said), task=TASK)])

    return make


# With enough text before it, a message that quotes the trial cuts the key short.
@pytest.mark.parametrize("padding", [0, 55, 95, 180])
@pytest.mark.parametrize(
    "command",
    [
        "report log.jsonl -o out.md",
        "report log.jsonl -o out.xml",
        "report log.jsonl -o out.html",
        "export log.jsonl -o out.jsonl",
        "export log.jsonl -o out.csv",
        "score log.jsonl --per-trial out.jsonl",
        "diagnose log.jsonl --per-trial out.jsonl",
        "diagnose log.jsonl --json",
        "show log.jsonl",
        "show log.jsonl --json",
        "task log.jsonl",
    ],
)
def test_no_output_holds_the_key(log, command, padding):
    log(padding)
    result = fourfold_cli(*command.split())
    assert result.code == 0, result.err
    shown = result.out + result.err + "".join(file.read_text("utf-8") for file in Path().glob("out.*"))
    assert "pay" in shown.lower()
    assert SECRET[:10] not in shown


def test_text_that_only_resembles_the_key_is_kept(log):
    write("log.jsonl", [chat(user("Pay"), says("plainvalue-of-another-kind"), task=TASK)])
    assert "plainvalue-of-another-kind" in fourfold_cli("diagnose", "log.jsonl", "--json").out
