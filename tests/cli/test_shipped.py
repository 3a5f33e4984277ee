"""What ships beside the code: schemas and shell completion."""

import json
import shutil
import subprocess
from pathlib import Path

import jsonschema_rs
import pytest
import yaml
from helpers import ROOT, fourfold_cli, write

import fourfold


def shipped(kind):
    return json.loads((ROOT / "src" / "fourfold" / "schemas" / f"{kind}.json").read_text("utf-8"))


@pytest.mark.parametrize("kind", ["tasks", "tools", "records", "settings"])
def test_the_shipped_schemas_are_current(kind):
    assert shipped(kind) == fourfold_cli("schema", kind).json, "run `make schemas`"


def test_the_example_project_and_its_records_meet_the_schemas():
    fourfold.init()
    records = fourfold.export(fourfold.run(trials=1).run_id)
    for kind, value in (
        ("settings", yaml.safe_load(Path("fourfold.yaml").read_text("utf-8"))),
        ("tasks", yaml.safe_load(Path("tasks.yaml").read_text("utf-8"))),
        ("records", records),
        ("tools", records[0]["tools"]),
    ):
        jsonschema_rs.validate(shipped(kind), value)


@pytest.mark.parametrize(
    ("fields", "valid"),
    [
        ({"task_id": 7, "expected_calls": "search", "tags": "a"}, True),
        ({"success_criteria": [{"called": "search"}, "prose"]}, True),
        ({"alowed_tools": []}, False),
        ({"risk_level": "grave"}, False),
    ],
)
def test_the_task_schema_agrees_with_the_reader(fields, valid):
    task = {"task_id": "a", "user_request": "x"} | fields
    assert jsonschema_rs.is_valid(shipped("tasks"), [task]) == valid
    assert (fourfold_cli("check", "--tasks", write("tasks.json", [task])).code == 0) == valid


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_completes_a_command_and_its_options():
    write("completion.sh", fourfold_cli("completion", "bash").out)
    script = (
        'source completion.sh; COMP_WORDS=(fourfold score x --per); COMP_CWORD=3; _fourfold; echo "${COMPREPLY[@]}"'
    )
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout == "--per-trial\n"
