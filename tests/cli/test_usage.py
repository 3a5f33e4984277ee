"""What the command line says to someone who is new to it."""

import os
import sys

import pytest
from helpers import fourfold_cli, fourfold_process, write


def test_help_opens_with_the_first_commands_to_try():
    listed = [line.split()[1] for line in fourfold_cli("--help").out.splitlines() if line[:1] == "│" and line[2] != " "]
    assert listed[:4] == ["demo", "init", "run", "score"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("score", "SOURCE is missing. See `fourfold score --help`."),
        ("review export v1", "--output is missing. See `fourfold review export --help`."),
        ("report v1 -o", "--output needs a value."),
        ("run v1", 'did not expect "v1". See `fourfold run --help`.'),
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
