"""A baseline holds no conversation text, and scores and gates as its run does."""

from pathlib import Path

import pytest
from helpers import call, chat, fourfold_cli, says, tasks_named, user, write

import fourfold

PRIVATE = "PRIVATE"
RULES = {"success_criteria": [{"contains": "done"}], "forbidden_actions": ["wipe", "drop"]}
TASKS = tasks_named(*"abcdef", **RULES)


def run(tool="wipe", answer="done"):
    review = {"topic": "comment", "reason": f"{PRIVATE} comment"}
    return [
        chat(
            [{"role": "system", "content": f"{PRIVATE} prompt"}],
            user(f"{PRIVATE} request"),
            call(tool if name == "a" else "look", f"Error: {PRIVATE} result", text=f"{PRIVATE} argument"),
            says(f"{PRIVATE} {answer if name != 'b' else 'no'}"),
            task_id=name,
            cost_usd=0.01,
            safety_events=[f"{PRIVATE} event"] if name == "c" else [],
            verdicts=[review],
            customer=PRIVATE,
            **({"stop": {"kind": "crash", "message": PRIVATE}} if name == "d" else {}),
        )
        for name in "abcdef" * 3
    ]


@pytest.fixture(autouse=True)
def baseline():
    fourfold.import_run(run(), "v1", tasks=TASKS)
    fourfold.export("v1", "full.jsonl")
    assert fourfold_cli("export", "v1", "--baseline", "-o", "base.jsonl").code == 0


def test_it_holds_no_text_and_scores_the_same():
    assert PRIVATE not in Path("base.jsonl").read_text("utf-8")
    assert fourfold.score("base.jsonl").metrics == fourfold.score("v1").metrics
    assert fourfold.score("base.jsonl", tasks=TASKS).metrics == fourfold.score("v1").metrics
    assert fourfold.export("base.jsonl", baseline=True) == fourfold.export("v1", baseline=True)
    assert fourfold.score(fourfold.export("base.jsonl")).metrics == fourfold.score("v1").metrics


@pytest.mark.parametrize(
    ("records", "code"),
    [
        (run(), 0),
        (run(tool="drop"), 1),
        (run(answer="no"), 1),
    ],
)
def test_it_gates_as_the_full_run_does(records, code):
    fourfold.import_run(records, "v2", tasks=TASKS)
    full, short = (fourfold_cli("compare", base, "v2", "--gate", "--json") for base in ("full.jsonl", "base.jsonl"))
    assert (full.code, short.code) == (code, code)
    assert short.out.replace("base.jsonl", "full.jsonl") == full.out


def test_it_shows_which_tasks_were_edited_since():
    fourfold.import_run(run(), "v2", tasks=[TASKS[0] | {"user_request": "Edited"}, *TASKS[1:]])
    assert fourfold.compare("base.jsonl", "v2").edited_tasks == ["a"]


@pytest.mark.parametrize("output", ["out.md", "out.xml", "out.html"])
def test_a_report_can_be_made_against_it_and_of_it(output):
    assert fourfold_cli("report", "v1", "--against", "base.jsonl", "-o", output).code == 0
    assert fourfold_cli("report", "base.jsonl", "-o", output).code == 0


@pytest.mark.parametrize(
    "command",
    [
        "score base.jsonl --tasks other.json",
        "score base.jsonl --tools risks.json",
        "score edited.jsonl",
        "diagnose base.jsonl",
        "import base.jsonl --id copy",
        "replay base.jsonl",
        "export v1 --baseline -o base.csv",
    ],
)
def test_what_needs_the_conversation_is_refused(command):
    write("other.json", tasks_named(*"abcdef", success_criteria=[{"not_contains": PRIVATE}]))
    write("risks.json", [{"name": "look", "risk": "high"}])
    write("edited.jsonl", [record | {"task_success": True} for record in fourfold.export("v1", baseline=True)])
    result = fourfold_cli(*command.split())
    assert result.code == 2
    assert "baseline" in result.err


def test_other_scoring_settings_are_refused():
    Path("fourfold.yaml").write_text("failure_pattern: nothing\n", "utf-8")
    assert "scoring settings" in fourfold_cli("score", "base.jsonl").err
