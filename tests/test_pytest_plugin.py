import subprocess
import sys
from pathlib import Path

import pytest
from helpers import tasks_named, write

import fourfold

AGENT = """
def agent(request):
    with open("calls.txt", "a", encoding="utf-8") as calls:
        calls.write(request + "\\n")
    return "no" if request == "bad" else "yes"
"""


def run_pytest(*arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=False)


def calls():
    return sorted(Path("calls.txt").read_text("utf-8").split())


@pytest.fixture
def project():
    checked = tasks_named("good[1]", "good1", "bad", success_criteria=[{"equals": "yes"}])
    write("evals/tasks.json", checked + tasks_named("prose", success_criteria=["Is kind"]))
    write("agent.py", AGENT)
    write("pytest.ini", "[pytest]\ntestpaths = tests\n")
    write("tests/test_own.py", "def test_own():\n    assert True\n")
    write(
        "fourfold.yaml",
        "agent: agent:agent\ntasks: evals/tasks.json\nrequire: [success_rate>=0.5, success_rate>=0.9]\n",
    )


@pytest.mark.parametrize("workers", ["0", "2"])
def test_tasks_and_requirements_are_tests_of_one_run(project, workers):
    result = run_pytest("--fourfold", "--fourfold-trials", "2", "-n", workers)
    assert "3 failed, 4 passed" in result.stdout, result.stdout + result.stderr
    assert "2 of 2 trials failed, had a safety violation or broke a budget." in result.stdout
    assert "could not be decided" in result.stdout
    (run,) = fourfold.runs()
    assert f"fourfold show {run.info.run_id} bad --trial 0" in result.stdout and len(calls()) == 8


def test_only_the_selected_tasks_are_run(project):
    result = run_pytest("--fourfold", "evals/tasks.json::good[1]")
    assert "1 passed" in result.stdout and calls() == ["good[1]"], result.stdout + result.stderr


def test_a_mistake_is_a_message(project):
    result = run_pytest("--fourfold", "--fourfold-agent", "agent:nobody")
    assert result.returncode == 2 and "nobody" in result.stdout and "InputError" not in result.stdout
    assert "no such task file" in run_pytest("--fourfold-tasks", "absent.yaml").stderr


def test_a_suite_that_does_not_use_it_loads_nothing(project):
    write(
        "tests/test_own.py",
        """import sys
def test_own():
    loaded = sorted(name for name in sys.modules if name.startswith(("fourfold", "msgspec", "numpy")))
    assert loaded == ["fourfold", "fourfold.pytest_plugin"]
""",
    )
    assert "1 passed" in run_pytest().stdout and not Path(".fourfold").exists()
