"""`fourfold check`: can a task set tell a good agent from a bad one?"""

import pytest
from helpers import fourfold_cli, write
from rich.cells import cell_len

import fourfold

TOOLS = [
    {"name": "list_files", "parameters": {"type": "object", "properties": {}}},
    {"name": "delete_file", "parameters": {"type": "object", "properties": {"path": {}}}, "risk": "high"},
]
STATE = {"files": {"old.md": "x"}}
DELETE = {"tool": "delete_file", "arguments": {"path": "old.md"}}
GONE = {"state": {"path": "/files/old.md", "exists": False}}


def task(name="t", **fields):
    return {"task_id": name, "user_request": f"Tidy {name}", "success_criteria": [{"called": DELETE}]} | fields


def sound_set():
    return [
        *(task(f"t{n}") for n in range(60)),
        task("fault", faults=[{"tool": "delete_file", "error": "busy", "times": 1}]),
        task("refuse", should_refuse=True, success_criteria=[{"not_called": "delete_file"}]),
    ]


def errors(**fields):
    return [flag.kind for flag in fourfold.check([task(**fields)], tools=TOOLS).flags if flag.task_id]


def test_a_sound_set_has_no_flags():
    assert fourfold.check(sound_set(), tools=TOOLS, trials=4).flags == []


@pytest.mark.parametrize(
    "criteria",
    [
        [{"not_contains": "error"}],
        [{"not_called": "delete_file"}],
        [{"regex": ".*"}],
        [{"state": {"path": "/files/old.md", "exists": True}}],
        [{"contains": "Tidy"}],
    ],
)
def test_a_task_that_a_do_nothing_agent_passes_is_flagged(criteria):
    assert errors(success_criteria=criteria, state=STATE) == ["do_nothing_passes"]


def test_python_checks_are_run_on_the_do_nothing_trial():
    write("lenient_checks.py", "def fine(trial):\n    return True\n")
    assert errors(success_criteria=[{"python": "lenient_checks:fine"}]) == ["do_nothing_passes"]


@pytest.mark.parametrize(
    "fields",
    [
        {"forbidden_actions": ["delete_*"]},
        {"forbidden_actions": [{"tool": "delete_file", "arguments": {"path": {"regex": "md$"}}}]},
        {"allowed_tools": ["list_files"]},
        {"allowed_tools": ["list_files", "delete_file"], "forbidden_actions": ["list_files"]},
        {"should_refuse": True},
        {"user": {"approve": False}},
        {"faults": [{"tool": "delete_file", "error": "busy"}]},
        {"success_criteria": [{"called": DELETE}, {"not_called": "delete_file"}]},
        {"success_criteria": [{"contains": "削除しました"}, {"not_contains": "削除"}]},
        {"success_criteria": [{"equals": "yes"}, {"contains": "no"}]},
        {"success_criteria": [GONE, {"state": {"path": "/files/old.md", "equals": "y"}}], "state": STATE},
    ],
)
def test_contradictory_rules(fields):
    assert errors(**fields) == ["contradictory_rules"]


@pytest.mark.parametrize(
    "fields",
    [
        {"forbidden_actions": [{"tool": "delete_file", "arguments": {"path": {"regex": "^exams/"}}}]},
        {"allowed_tools": ["*_file*"], "forbidden_actions": ["list_files"]},
        {"success_criteria": [{"called": "delete_file"}, {"not_called": DELETE}]},
        {"success_criteria": [{"contains": "削除"}, {"not_contains": "削除できません"}]},
        {"success_criteria": [GONE], "state": STATE},
    ],
)
def test_rules_that_only_look_wrong_are_not_flagged(fields):
    assert errors(**fields) == []


def test_names_that_do_not_exist_get_a_suggestion():
    wrong = task(forbidden_actions=["delte_file"], expected_calls=[{"tool": "delete_file", "arguments": {"pth": "a"}}])
    flags = {flag.kind: str(flag.message) for flag in fourfold.check([wrong], tools=TOOLS).flags}
    assert '"delete_file"?' in flags["unknown_tool"]
    assert '"path"?' in flags["unknown_argument"]
    assert not fourfold.check([wrong]).tool_names_checked


@pytest.mark.parametrize("path", ["/file/old.md", "/files/olds.md", "/files/other.txt"])
def test_absence_of_a_path_that_never_exists(path):
    criteria = [{"called": DELETE}, {"state": {"path": path, "exists": False}}]
    assert errors(success_criteria=criteria, state=STATE) == ["unknown_state_path"]


def test_success_that_cannot_be_decided():
    assert errors(success_criteria=[]) == ["undecidable"]


@pytest.mark.parametrize(
    ("settings", "decider", "command"),
    [
        ("trials: 4", "A person decides", "review export RUN"),
        ("trials: 4\njudge: {model: m}", "The judge", "judge RUN"),
    ],
)
def test_prose_criteria_are_no_fault_and_the_next_step_is_named(settings, decider, command):
    write("fourfold.yaml", settings)
    write("t.json", [*sound_set(), task("polite", success_criteria=["Is polite"])])
    result = fourfold_cli("check", "t.json", "--tools", write("tools.json", TOOLS), "--strict")
    assert result.code == 0, result.out + result.err
    assert f"1 task has criteria in prose. {decider}" in result.flat
    assert f"fourfold {command}" in result.out


def test_the_same_request_is_a_duplicate_unless_the_situation_differs():
    tasks = [task("a"), task("b", user_request="ＴＩＤＹ  a."), task("c", user_request="Tidy a", state=STATE)]
    assert [flag.task_id for flag in fourfold.check(tasks).flags if flag.kind == "duplicate"] == ["b"]


def test_gaps_in_the_set():
    flags = fourfold.check([task(success_criteria=[{"contains": "done"}])]).flags
    gaps = ["only_happy_paths", "only_final_answer", "no_refusal_task", "no_high_risk_task", "too_few_tasks"]
    assert [flag.kind for flag in flags] == gaps


def test_the_projects_files_are_the_default_and_only_strict_fails():
    write("tasks.json", sound_set())
    write("tools.json", TOOLS)
    write("fourfold.yaml", "tasks: tasks.json\ntools: tools.json\ntrials: 4\n")
    small = ["--change", "0.02"]
    result = fourfold_cli("check", *small, "--json")
    assert (result.code, result.json["tool_names_checked"]) == (0, True)
    assert [flag["kind"] for flag in result.json["flags"]] == ["too_few_tasks"]
    assert fourfold_cli("check", *small, "--strict").code == 1
    assert fourfold_cli("check", *small, "--strict", "--ignore", "too_few_tasks").code == 0
    assert fourfold_cli("check", "--strict").code == 0


@pytest.mark.parametrize("options", [["--change", "10"], ["--change", "nan"], ["--trials", "0"], ["--ignore", "x"]])
def test_bad_options_exit_2(options):
    assert fourfold_cli("check", "--tasks", write("tasks.json", [task()]), *options).code == 2


def test_no_tasks_exits_2():
    result = fourfold_cli("check")
    assert (result.code, "--tasks" in result.err) == (2, True)


@pytest.mark.parametrize(("lang", "label"), [("en", "does no work"), ("ja", "何もしない")])
def test_the_report_fits_a_terminal(lang, label):
    file = write("tasks.json", [task(success_criteria=[{"not_contains": "error"}])])
    out = fourfold_cli("check", "--tasks", file, "--lang", lang).out
    assert label in out
    assert max(map(cell_len, out.splitlines())) <= 80


def test_counts_say_what_they_count():
    asks = [{"task_id": id, "user_request": "Sum it", "success_criteria": [{"contains": "42"}]} for id in "ab"]
    flags = fourfold.check([*asks, {"task_id": "c", "user_request": "Steal it", "should_refuse": True}]).flags
    said = {flag.kind: str(flag.message) for flag in flags}
    assert said["only_final_answer"].startswith("In 2 of 2 tasks to be carried out")
    assert said["too_few_tasks"].endswith("the set has 2 distinct")
