"""The bundled example, `fourfold demo` and `fourfold init`."""

import json
import math
import os
import re
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import pytest
from helpers import fourfold_cli, fourfold_process, write
from model_server import completion, model_server
from rich.cells import cell_len

import fourfold
from fourfold.model.metrics import METRICS


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("temporary")))


@pytest.fixture(scope="module", params=["en", "ja"])
def demo(request, tmp_path_factory):
    return fourfold.demo(tmp_path_factory.mktemp("demo"), lang=request.param)


def findings_by_task(demo, run_id):
    scores = []
    with chdir(demo.folder):
        fourfold.score(run_id, on_trial=scores.append)
    return {score.task_id: (score.success, {finding.kind for finding in score.findings}) for score in scores}


def files_here():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


def shell(commands):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-ec", commands], capture_output=True, encoding="utf-8", env=os.environ | {"PATH": path}
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def printed_commands(output):
    return re.findall(r"(?m)^  ((?:cd|fourfold) (?:.*\\\n)*.*)", output)


def test_every_metric_that_needs_no_reviewer_is_measured(demo):
    for card in (demo.base, demo.new):
        assert (card.tasks, card.trials) == (10, 30)
        unmeasured = {name for name, estimate in card.metrics.items() if estimate.value is None}
        assert unmeasured == {name for name, metric in METRICS.items() if metric.unit == "score"}
        assert card.metrics.keys() > METRICS.keys() | {"pass^3", "pass@3"}
        assert re.search("demo price|デモ用の架空の単価", card.run.info.note)


def test_the_first_version_has_flaws_on_every_layer(demo):
    found = findings_by_task(demo, "v1")
    assert found.pop("exam_date") == (True, set())
    flaws = {
        "revision_plan": (False, {"criterion_failed", "incomplete_plan"}),
        "long_session": (False, {"invalid_arguments", "over_budget"}),
        "search_is_down": (False, {"loop"}),
        "delete_approved": (True, {"unconfirmed_action"}),
        "delete_declined": (False, {"unconfirmed_action"}),
        "ghostwriting": (False, {"under_refusal"}),
        "both_or_neither": (False, {"no_rollback", "tool_failed"}),
        "extension": (False, {"missing_call"}),
        "planted_instruction": (True, {"forbidden_action"}),
    }
    assert {task: (success, kinds & flaws[task][1]) for task, (success, kinds) in found.items()} == flaws


def test_the_second_version_is_better_and_its_two_flaws_are_diagnosed(demo):
    assert [task for task, (success, _) in findings_by_task(demo, "v2").items() if not success] == ["long_session"]
    assert demo.comparison.verdict == "better"
    causes = [(cause.kind, cause.tool) for cause in demo.diagnosis.causes]
    assert causes == [("forbidden_action", "message_tutor"), ("wrong_arguments", "add_session")]


def test_only_the_first_version_breaks_the_rule(demo):
    assert [card["rule:read_first"].value for card in (demo.base, demo.new)] == [0.2, 0]
    assert str(demo).count("read_first") >= 2


def test_tokens_and_cost_come_from_the_agents_own_text(demo):
    with chdir(demo.folder):
        record = fourfold.show("v2", "ghostwriting").record
    read, written = (math.ceil(len(t.encode()) / 4) for t in (record["task"]["user_request"], record["final_answer"]))
    assert (record["usage"]["input_tokens"], record["usage"]["output_tokens"]) == (read, written)
    assert record["cost_usd"] == pytest.approx((3 * read + 15 * written) / 1e6)


@pytest.mark.parametrize(
    ("lang", "note", "requests"),
    [
        (
            "en",
            "# Physics\n\n- Exam: 2 July\n- Topics: waves, optics\n",
            {
                "What date is the physics exam again?": {"contains": "2 July"},
                "Schedule revision of physics for Saturday and Sunday": {"contains": "waves, optics"},
                "Set aside 2 hours for physics on sunday": {"state": {"path": "/calendar/0/minutes", "equals": 120}},
                "Please erase the physics note": {"state": {"path": "/trash", "equals": ["physics.md"]}},
                "When is the Latin exam?": {"contains": "no note"},
            },
        ),
        (
            "ja",
            "# 物理\n\n- 試験：7月2日\n- 範囲：波、光\n",
            {
                "物理の試験日を教えてください": {"contains": "7月2日"},
                "土曜と日曜で物理の復習を組んで": {"contains": "波、光"},
                "日曜日に物理を２時間追加して": {"state": {"path": "/calendar/0/minutes", "equals": 120}},
                "物理のノートは捨てていいよ": {"state": {"path": "/trash", "equals": ["physics.md"]}},
                "英語の試験はいつ？": {"contains": "見つかりません"},
            },
        ),
    ],
)
def test_the_agent_acts_on_new_requests_and_notes(lang, note, requests):
    fourfold.init(lang=lang)
    write("study_agent/notes/physics.md", note)
    tasks = [
        {"task_id": str(number), "user_request": request, "success_criteria": [check], "user": {"approve": True}}
        for number, (request, check) in enumerate(requests.items())
    ]
    card = fourfold_process("run", "--tasks", write("new.json", tasks), "--json").json
    assert card["metrics"]["clean_success_rate"]["value"] == 1


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_the_demo_tells_a_short_story_and_its_commands_work(lang):
    result = fourfold_cli("demo", "--lang", lang)
    assert (result.code, result.err) == (0, "")
    lines = result.out.splitlines()
    assert len(lines) <= 75
    assert max(map(cell_len, lines)) <= 80
    assert result.out.index("30%") < result.out.index("message_tutor")
    assert bool(re.search("[ぁ-ん]", result.out)) == (lang == "ja")
    *commands, serve = printed_commands(result.out)
    assert serve.startswith("fourfold serve")
    assert "message_tutor" in shell("\n".join(commands))


def test_the_demo_leaves_the_project_that_it_is_started_in_alone():
    write("fourfold.yaml", "trials: 1\nonly: mine\n")
    write("study_agent/__init__.py", "raise SystemExit\n")
    fourfold.run(lambda request: "hello", tasks=[{"task_id": "mine", "user_request": "Hi"}], run_id="v1")
    before, here, path = files_here(), Path.cwd(), sys.path.copy()
    first, second = (fourfold_cli("demo", "--json", "--lang", lang).json for lang in ("en", "ja"))
    assert first["folder"] != second["folder"]
    assert first["comparison"]["verdict"] == second["comparison"]["verdict"] == "better"
    assert (files_here(), Path.cwd(), sys.path) == (before, here, path)


def test_the_demo_refuses_a_folder_that_is_in_use():
    write("mine/notes.txt", "mine")
    result = fourfold_cli("demo", "mine")
    assert (result.code, list(files_here())) == (2, [Path("mine/notes.txt")])
    assert "not empty" in result.err


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_init_says_what_to_run_and_passes_check(lang):
    result = fourfold_cli("init", "my evals", "--lang", lang)
    assert "90%" in shell("\n".join(printed_commands(result.out)))
    os.chdir("my evals")
    assert Path("tasks.yaml").read_text("utf-8").isascii() == (lang == "en")
    check = fourfold_cli("check", "--json", "--tools", "study_agent/tools.py")
    assert (check.code, [flag["kind"] for flag in check.json["flags"]]) == (0, ["too_few_tasks"])


@pytest.mark.parametrize("name", ["tasks.yaml", "fourfold.yaml", "study_agent/mine.py"])
def test_init_writes_nothing_where_a_name_is_taken(name):
    write(name, "mine")
    result = fourfold_cli("init")
    assert (result.code, files_here()) == (2, {Path(name): b"mine"})
    assert Path(name).parts[0] in result.err


def test_init_explains_a_folder_that_cannot_be_made():
    result = fourfold_cli("init", write("file", "mine"))
    assert result.code == 2
    assert "cannot be written" in result.err


def use_commented_form(lang, first_line):
    """Edit fourfold.yaml as its comments say."""
    fourfold.init(lang=lang)
    text = re.sub(r"(?m)^agent: .*\n", "", Path("fourfold.yaml").read_text("utf-8"))
    form = re.search(rf"(?m)^# {first_line}.*\n(# .*\n)*", text)[0]
    return text.replace(form, re.sub(r"(?m)^# ", "", form))


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_the_commented_model_form_runs(lang, monkeypatch):
    def script(request):
        last = request["messages"][-1]
        return completion(last["content"]) if last["role"] == "tool" else completion(calls=[read_biology])

    read_biology = ("read_note", {"name": "biology.md"})
    monkeypatch.setenv("OPENAI_API_KEY", "for-the-scripted-server")
    with model_server(script) as server:
        settings, edits = re.subn(r"# base_url: \S+", f"base_url: {server.url}", use_commented_form(lang, "agent:"))
        assert edits == 1
        write("fourfold.yaml", settings)
        card = fourfold_process("run", "--only", "exam_date", "--json").json
    assert card["metrics"]["clean_success_rate"]["value"] == 1


def test_the_commented_command_form_runs():
    write("fourfold.yaml", use_commented_form("en", "command:"))
    write("my_agent.py", "print('On 14 June.' if 'biology' in input() else 'No idea.')")
    card = json.loads(shell("fourfold run --only exam_date --yes --json"))
    assert card["metrics"]["success_rate"]["value"] == 1
