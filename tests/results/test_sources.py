"""Every verb reads a source's name in the same way."""

from pathlib import Path

import pytest
from helpers import chat, fourfold_cli, says, write

import fourfold

NAMES = [("log.jsonl", "v1"), ("log.jsonl", "sonnet@20240620"), ("me@work.jsonl", "a@b@c"), ("a@b/log.jsonl", "@v1")]


def two_runs(file, run_id):
    return write(file, [chat(says("Done"), run_id=name, task_success=True) for name in (run_id, "other")])


@pytest.mark.parametrize(("file", "run_id"), NAMES)
@pytest.mark.parametrize("command", [("export", "-o"), ("score", "--per-trial"), ("diagnose", "--per-trial")])
def test_no_command_overwrites_the_file_that_it_reads(file, run_id, command):
    before = (path := two_runs(file, run_id)).read_bytes()
    result = fourfold_cli(command[0], f"{file}@{run_id}", command[1], file)
    assert result.code == 2
    assert "also being read" in result.err
    assert path.read_bytes() == before


@pytest.mark.parametrize("file", ["tasks.json", "tools.json", "rules.json"])
@pytest.mark.parametrize("command", [("export", "-o"), ("score", "--per-trial"), ("diagnose", "--per-trial")])
def test_no_command_overwrites_a_file_that_the_settings_name(file, command):
    write("log.jsonl", [{"task_id": "t", "final_answer": "Hello"}])
    write("tasks.json", [{"task_id": "t", "user_request": "Hi"}])
    write("tools.json", [{"name": "refund"}])
    write("rules.json", {"no": {"never": "refund"}})
    write("fourfold.yaml", {name: f"{name}.json" for name in ("tasks", "tools", "rules")})
    before = Path(file).read_bytes()
    assert "also being read" in fourfold_cli(command[0], "log.jsonl", command[1], file).err
    assert Path(file).read_bytes() == before


def test_a_file_whose_name_only_starts_the_sources_may_be_replaced():
    two_runs("log.jsonl@copy.jsonl", "v1")
    earlier = write("log.jsonl", "an earlier export\n")
    fourfold.export("log.jsonl@copy.jsonl", earlier)
    assert len(earlier.read_text().splitlines()) == 2


@pytest.mark.parametrize(("file", "run_id"), NAMES)
def test_verbs_agree_on_the_file_and_the_run(file, run_id):
    two_runs(file, run_id)
    source = f"{file}@{run_id}"
    assert fourfold.score(source).run_id == run_id
    assert fourfold.show(source).score.run_id == run_id
    with pytest.raises(fourfold.InputError, match="Import it"):
        fourfold.review_queue(source)


@pytest.mark.parametrize(
    "verb",
    [
        fourfold.score,
        fourfold.diagnose,
        fourfold.show,
        lambda file: fourfold.compare(file, file),
        lambda file: fourfold.import_run(file, "new"),
        lambda file: fourfold.report(file, "report.md"),
        lambda file: fourfold.report(file, "report.html"),
    ],
)
def test_a_verb_on_one_run_names_all_the_runs_of_a_file(verb):
    write("log.jsonl", [chat(says("Done"), run_id=name) for name in "cab"])
    with pytest.raises(fourfold.InputError, match=r"several runs \(a, b, c\)"):
        verb("log.jsonl")
    assert fourfold.runs() == []


@pytest.mark.parametrize("source", ["log.jsonl@v1", "one.jsonl"])
def test_a_file_is_read_beside_a_damaged_store(source):
    write(".fourfold/store.sqlite3", "This is not a database, though it is long enough to be read as one.")
    two_runs("log.jsonl", "v1")
    write("one.jsonl", [chat(says("Done"), task_success=True)])
    assert fourfold.score(source)["success_rate"].value == 1
    assert fourfold_cli("report", source, "-o", "report.html").code == 0
    assert "damaged" in fourfold_cli("score", "v1").err
