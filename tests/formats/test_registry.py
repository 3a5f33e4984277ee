"""A log format is one module, listed once."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
from helpers import fourfold_cli, write

import fourfold
from fourfold.formats import registry
from fourfold.formats.base import FileReader, ItemReader, Location, LogFormat, each_item
from fourfold.model.trial import Trial


@pytest.fixture
def add_format(monkeypatch):
    def add(declared, **signs):
        monkeypatch.setitem(sys.modules, "fourfold.formats.logs.made_up", SimpleNamespace(FORMAT=declared))
        monkeypatch.setattr(registry, "LISTINGS", [registry.Listing("logs.made_up", **signs), *registry.LISTINGS])

    return add


def task_ids(source):
    return [record["task_id"] for record in fourfold.export(source)]


def test_a_json_format_keeps_its_companion_files_from_being_read(add_format):
    def read(items, notify):
        return each_item(items, lambda value, place: Trial(task_id=value["job"]))

    def companions(paths):
        return {path for path in paths if path.name == "settings.json"}

    declared = LogFormat("made-up jobs", ItemReader(lambda first: "job" in first, read), companions=companions)
    add_format(declared, fields=("job",), file_names=("job.json",))
    write("logs/job.json", {"job": "a"})
    write("logs/settings.json", {"task_id": "not a trial"})
    assert task_ids("logs") == ["a"]
    assert "made-up jobs" in fourfold_cli("score", write("other.json", {"name": "app"})).err


@pytest.mark.parametrize(("stand_alone", "expected"), [(True, ["a", "b", "json"]), (False, ["json", "a+b"])])
def test_a_format_reads_its_own_files_one_by_one_or_together(add_format, stand_alone, expected):
    def read(files, notify):
        yield Trial(task_id="+".join(each.path.stem for each in files.inputs)), Location(files.name)

    reader = FileReader(lambda source, stream: stream.head.startswith(b"MADE UP"), read, stand_alone)
    add_format(LogFormat("made-up logs", files=reader), suffixes=(".made",))
    write("logs/a.made", "MADE UP")
    write("logs/b.made", "MADE UP")
    write("logs/c.json", {"task_id": "json"})
    assert task_ids("logs") == expected


def test_a_folder_of_records_imports_no_other_format():
    write("logs/a.jsonl", [{"task_id": "a", "task_success": True}])
    script = "import sys, fourfold; fourfold.score('logs'); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    loaded = [each.module for each in registry.LISTINGS if f"fourfold.formats.{each.module}" in imported]
    assert loaded == ["logs.conversation", "logs.records"]
