"""Labels on runs, from the command line to an export and back."""

import pytest
from helpers import chat, fourfold_cli, says, tasks_named, user, write

import fourfold


def labels_by_run():
    return {run.info.run_id: run.to_dict()["labels"] for run in fourfold.runs()}


def test_a_run_keeps_its_labels_and_a_resume_adds_to_them():
    write("echo.py", "def agent(request): return request")
    write("fourfold.yaml", {"agent": "echo:agent", "tasks": "tasks.json"})
    write("tasks.json", tasks_named("a"))
    fourfold_cli("run", "--id", "r", "--label", "branch=fix/a=b", "--label", "担当=佐藤")
    assert labels_by_run() == {"r": {"branch": "fix/a=b", "担当": "佐藤"}}
    card = fourfold.run(run_id="r", resume=True, labels={"build": 7})
    assert card.to_dict()["run"]["labels"] == {"branch": "fix/a=b", "担当": "佐藤", "build": "7"}


@pytest.mark.parametrize("file", ["out.jsonl", "out.json", "out.csv"])
def test_labels_survive_export_and_import(file):
    fourfold.run(str, tasks=tasks_named("a", "b"), run_id="r", labels={"branch": "main", "build": "007"})
    fourfold.export("r", file)
    fourfold_cli("import", file, "--id", "copy", "--label", "branch=old", "--label", "from=ci")
    fourfold.import_run(file, "plain")
    assert labels_by_run()["plain"] == {"branch": "main", "build": "007"}
    assert labels_by_run()["copy"] == {"branch": "old", "build": "007", "from": "ci"}


def test_an_import_takes_only_the_labels_that_all_its_trials_had():
    records = [
        chat(user("Hi"), says("Hello"), task_id=day, metadata={"run_labels": {"day": day, "team": "a"}}) for day in "12"
    ]
    assert fourfold.import_run(records, "both").info.labels == {"team": "a"}


def test_a_secret_in_a_label_is_not_stored():
    key = "sk-proj-" + "a1B2c3D4e5F6g7H8i9J0" * 2
    fourfold.run(str, tasks=tasks_named("a"), run_id="r", labels={"key": key})
    assert key not in labels_by_run()["r"]["key"]


@pytest.mark.parametrize("labels", [["main"], ["=main"], ["a=1", "a=2"]])
def test_a_malformed_label_is_refused(labels):
    result = fourfold_cli("run", *(f"--label={label}" for label in labels))
    assert result.code == 2
    assert "--label" in result.err
    assert fourfold.runs() == []
