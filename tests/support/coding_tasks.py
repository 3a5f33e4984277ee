"""A tiny repository with one bug, and coding tasks on it."""

import shlex
import subprocess
import sys

from helpers import write

import fourfold

BUGGY = "def add(a, b):\n    return a - b\n"
TEST = "from calc import add\n\nassert add(2, 3) == 5, 'add is wrong'\n"
RUN_TESTS = f"PYTHONPATH=. {shlex.quote(sys.executable)} -S tests/test_calc.py"
FIX = "sed -i.bak 's/a - b/a + b/' calc.py && rm calc.py.bak"


def calc_task(**fields):
    """Write the fixture and a task file that is in a folder of its own, and return the file."""
    write("suite/calc/calc.py", BUGGY)
    write("suite/calc/tests/test_calc.py", TEST)
    task = {"task_id": "t", "user_request": "Fix add().", "workspace": "calc", "protected": ["tests/**"]}
    write("fourfold.yaml", "tasks: suite/tasks.json\ntrials: 1\n")
    return write("suite/tasks.json", [task | {"success_criteria": [{"run": RUN_TESTS}]} | fields])


def run_script(script, **options):
    """Run a shell script as the agent, and return what `show` gives for the first trial."""
    card = fourfold.run(command=["sh", "-c", script], **options)
    return fourfold.show(card.run_id, "t")


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout
