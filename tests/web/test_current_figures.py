"""A running server shows the figures and warnings that a fresh command would, and says what its figures mean."""

import re
from pathlib import Path

import httpx2 as httpx
import pytest
from helpers import chat, says, user, write

import fourfold

RECORDS = [chat(user("Hi"), says("Hello"), task_id=f"t{number}") for number in range(4)]
TASKS = [{"task_id": f"t{n}", "user_request": "Hi", "success_criteria": [{"python": "checks:check"}]} for n in range(4)]

READS_AT_EACH_CALL = """
from pathlib import Path

def check(trial):
    with open("calls.log", "a") as log:
        log.write("x")
    Path("calls.log").read_text()
    return Path("word.txt").read_text() in trial.answer
"""
READS_ON_IMPORT = """
from pathlib import Path

WORD = Path("word.txt").read_text()

def check(trial):
    return WORD in trial.answer
"""


def page(server, path, **query):
    return httpx.get(server + path, params=query, trust_env=False, timeout=60).text


def successes(server):
    return int(re.search(r"(\d) of 4 trials", page(server, "/scorecard"))[1])


@pytest.mark.parametrize("code", [READS_AT_EACH_CALL, READS_ON_IMPORT], ids=["at each call", "on import"])
@pytest.mark.parametrize("source", ["r", "log.json"])
def test_an_edit_to_a_file_that_a_check_reads_changes_the_figures(serve, code, source):
    Path("checks.py").write_text(code)
    Path("word.txt").write_text("Hello")
    fourfold.import_run(write("log.json", RECORDS), "r")
    server = serve(source, tasks=write("tasks.json", TASKS))
    assert successes(server) == 4
    Path("word.txt").write_text("Goodbye")
    assert successes(server) == 0


def test_a_file_that_was_missing_is_noticed_and_nothing_else_is_scored_again(serve):
    Path("checks.py").write_text(READS_AT_EACH_CALL)
    fourfold.import_run(RECORDS, "r")
    server = serve("r", tasks=write("tasks.json", TASKS))
    assert "4 of 4 trials" not in page(server, "/scorecard")
    Path("word.txt").write_text("Hello")
    assert successes(server) == 4
    calls = Path("calls.log").read_text()
    fourfold.import_run(RECORDS, "another")
    assert (successes(server), Path("calls.log").read_text()) == (4, calls)


@pytest.mark.filterwarnings("ignore:.*is not scored")
def test_warnings_are_in_the_language_of_the_page(serve):
    server = serve(write("log.json", [{"task_id": "t", "final_answer": "Hi", "latncy_s": 3}]))
    for lang in ("ja", "en", "ja"):
        text = page(server, "/", lang=lang)
        assert ("latncy_s" in text, "is not scored" in text) == (True, lang == "en")


def test_a_range_is_not_passed_off_as_an_interval_or_as_the_compared_rate(serve):
    def trials(*outcomes):
        return [{"task_id": f"t{n}", "task_success": each, "cost_usd": 1} for n, each in enumerate(outcomes)]

    for name in "abc":
        fourfold.import_run(trials(True, False, True), name)
    server = serve()

    def remarks(*runs):
        plots = [page(server, "/"), page(server, "/compare", runs=runs)]
        compared = page(server, "/compare", base=runs[0], run=runs[-1])
        return [*("is no 95% interval" in text for text in plots), "can differ from the scorecards" in compared]

    assert remarks("a", "b", "c") == [False] * 3
    fourfold.import_run(trials(True, None, False), "d")
    assert remarks("a", "b", "d") == [True] * 3


def test_backticks_mark_code_in_notes_and_stay_in_evidence(serve):
    tasks = [
        {"task_id": "t0", "user_request": "Hi", "success_criteria": ["Is polite"]},
        {"task_id": "t1", "user_request": "Hi", "success_criteria": [{"contains": "`ls`"}]},
    ]
    text = page(serve(write("log.json", RECORDS[:2]), tasks=tasks), "/trials")
    assert ("<code>fourfold review</code>" in text, "`ls`" in text) == (True, True)
