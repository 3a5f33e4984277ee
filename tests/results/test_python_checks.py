"""An edit to a Python check is a change in the rules, and never one in the agent."""

import pytest
from helpers import tasks_named, write

import fourfold

CODE = """
import limits
from wording import greeting

LONGEST = 10

def is_short(text):
    return len(text) <= LONGEST

def is_fine(trial):
    return is_short(trial.answer) and trial.answer.startswith(greeting()) and limits.ON

def agent(request):
    return "hello"
"""
FILES = {"code_.py": CODE, "wording.py": "def greeting():\n    return 'hello'\n", "limits.py": "ON = True\nOTHER = 1\n"}


def run_before_and_after(file, old, new):
    for name, text in FILES.items():
        write(name, text)
    write("tasks.json", tasks_named(*"abcdefghijkl", success_criteria=[{"python": "code_:is_fine"}]))
    write("fourfold.yaml", {"agent": "code_:agent", "tasks": "tasks.json"})
    fourfold.run(run_id="v1")
    write(file, FILES[file].replace(old, new))
    fourfold.run(run_id="v2")


@pytest.mark.parametrize(
    "edit",
    [
        ("code_.py", "and limits.ON", "and False"),
        ("code_.py", "<= LONGEST", "> LONGEST"),
        ("code_.py", "LONGEST = 10", "LONGEST = 1"),
        ("wording.py", "hello", "good day"),
        ("limits.py", "True", "False"),
    ],
)
def test_an_edited_check_is_not_blamed_on_the_agent(edit):
    run_before_and_after(*edit)
    assert [fourfold.score(run)["success_rate"].value for run in ("v1", "v2")] == [1, 0]
    with pytest.raises(fourfold.InputError, match="different rules"):
        fourfold.compare("v1", "v2")
    with pytest.raises(fourfold.InputError, match="different rules"):
        fourfold.run(against="v1")
    success = fourfold.compare("v1", "v2", tasks="tasks.json")["success_rate"]
    assert (success.base, success.new) == (0, 0)


@pytest.mark.parametrize(
    ("edit", "verdict"),
    [
        (("code_.py", 'return "hello"', 'return "go away"'), "worse"),
        (("code_.py", "LONGEST = 10", "LONGEST   = 10  # characters"), "undecided"),
        (("limits.py", "OTHER = 1", "OTHER = 22"), "undecided"),
    ],
)
def test_other_edits_in_the_same_files_leave_the_runs_comparable(edit, verdict):
    run_before_and_after(*edit)
    comparison = fourfold.compare("v1", "v2")
    assert (comparison.paired_tasks, comparison["success_rate"].verdict) == (12, verdict)
    assert fourfold.run(against="v1").comparison is not None
