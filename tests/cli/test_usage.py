"""What the command line says to someone who is new to it."""

import os
import re
import sys

import pytest
from helpers import fourfold_cli, fourfold_process, write


def test_help_opens_with_the_first_commands_to_try():
    listed = re.findall(r"(?m)^  (\S+)", fourfold_cli("--help").out)
    assert listed[:4] == ["demo", "init", "run", "score"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("review import v1", "SHEET is missing. SHEET: A filled sheet. See `fourfold review import --help`."),
        ("review export v1", "--output is missing. --output: The sheet to write: .xlsx, .csv or .tsv. See `fourfold"),
        ("report v1 -o", "--output needs a value."),
        ("run v1", 'did not expect "v1". See `fourfold run --help`.'),
        ("scoer", 'there is no command "scoer". Did you mean "score"? See `fourfold --help`.'),
        ("score a --task=t.yaml", 'there is no option --task. Did you mean "--tasks"?'),
        ("run --trials two", '--trials takes a whole number, not "two".'),
        ("score a --lang fr", '--lang cannot be "fr". Choose from: en, ja.'),
        ("run --id a --id b", "--id is given twice."),
    ],
)
def test_a_mistake_in_usage_is_named(words, said):
    result = fourfold_cli(*words.split())
    assert result.code == 2 and said in result.err


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names do not depend on the locale")
def test_a_file_name_that_the_locale_cannot_spell():
    write("fourfold.yaml", "tasks: タスク.csv")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = fourfold_process("check", env=ascii_only)
    assert result.code == 2 and "PYTHONUTF8=1" in result.err and "Traceback" not in result.err
