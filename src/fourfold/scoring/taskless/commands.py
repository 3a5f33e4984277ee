"""Calls that run a command or code, and those among them that run tests, a build or a linter."""

import re
from functools import lru_cache
from typing import Literal

from msgspec import UNSET

from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.text import as_text
from fourfold.model.tool_roles import name_words
from fourfold.scoring.context import Call

CheckKind = Literal["tests", "build", "lint"]

_COMMAND_ARGUMENTS = ("command", "cmd", "commands", "script", "keystrokes", "sql")
_RUNS_CODE = frozenset({"run", "exec", "execute", "python", "ipython", "sql", "interpreter", "repl"})
_EDGE = 1000
"""How much is read of a command's start and of its output's end."""

_CHECK_WORDS: dict[CheckKind, frozenset[str]] = {
    "tests": frozenset({"test", "tests", "pytest", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit", "tox"}),
    "build": frozenset({"build", "compile", "tsc"}),
    "lint": frozenset({"lint", "linter", "ruff", "eslint", "flake8", "pylint", "clippy"}),
}
_LAUNCHER = lazy_regex(
    r"python[\d.]*|npm|npx|yarn|pnpm|bun|deno|node|uv|poetry|go|cargo|make|mvn|gradle|dotnet|bundle|bash|sh|timeout"
    r"|docker|\.{0,2}/.*"
)
_FAILED_TESTS = lazy_regex(
    r"\b[1-9]\d* (?:failed|failing)\b|^(?:FAILED|FAIL)\b|[1-9]\d* ?件(?:が|の)?失敗", re.MULTILINE
)


def command_of(call: Call) -> str | None:
    """The start of the command or code that a call runs. None for a call of any other kind."""
    arguments = call.event.arguments
    if not isinstance(arguments, dict):
        return None
    names = (*_COMMAND_ARGUMENTS, "code", "query") if _runs_code(call.tool) else _COMMAND_ARGUMENTS
    for name in names:
        if name in arguments:
            value = arguments[name]
            return (" ".join(map(str, value)) if isinstance(value, list) else str(value))[:_EDGE]
    return None


def programs_in(command: str) -> list[list[str]]:
    """The words of each program that a command line starts, without the variables that are set before it."""
    parts = (part.split() for part in re.split(r"[;&|\n]+", command.lower()))
    return [words for part in parts if (words := [word for word in part if "=" not in word])]


def checks_run_by(call: Call) -> frozenset[CheckKind]:
    """Which of tests, a build and a linter the call runs, going by its command or else its tool's name."""
    command = command_of(call)
    by_name = _checks_in_name(call.tool)
    return by_name if by_name or command is None else _checks_in_command(command)


def failed_checks(call: Call) -> frozenset[CheckKind]:
    """The checks that a call shows to fail. A pipe may hide an exit code, so a summary of tests is read too."""
    kinds = checks_run_by(call)
    if not kinds or (call.ok is False and len(kinds) == 1):
        return kinds
    # An exit code does not say which of several checks failed.
    ending = "" if call.event.result is UNSET else as_text(call.event.result)[-_EDGE:].replace("\\n", "\n")
    return kinds & {"tests"} if _FAILED_TESTS.search(ending) else frozenset()


@lru_cache(maxsize=4096)
def _runs_code(tool: str) -> bool:
    return not _RUNS_CODE.isdisjoint(name_words(tool))


@lru_cache(maxsize=4096)
def _checks_in_name(tool: str) -> frozenset[CheckKind]:
    """`run_tests` and `build` run checks. `delete_test` and `build_itinerary` do not."""
    words = [word for word in name_words(tool) if word not in _RUNS_CODE | {"all", "unit"}]
    if "テスト" in tool and "実行" in tool:
        words = ["tests"]
    if words[1:] not in ([], ["suite"], ["project"], ["code"], ["runner"]):
        return frozenset()
    return _checks_among(words)


@lru_cache(maxsize=4096)
def _checks_in_command(command: str) -> frozenset[CheckKind]:
    words: list[str] = []
    for program, *rest in programs_in(command):
        if not _LAUNCHER.fullmatch(program):
            # `cat tests/a.py` runs no tests, and neither does the shell's own `test`.
            words += [] if program == "test" else [program.rpartition("/")[2]]
        elif not {"install", "add"} & set(rest[:3]):
            # The folder that a script is in does not say what it does.
            rest = [word.rpartition("/")[2] for word in rest]
            words += re.findall(r"[a-z0-9]+", " ".join([program, *rest[:6]]))
    return _checks_among(words)


def _checks_among(words: list[str]) -> frozenset[CheckKind]:
    return frozenset(kind for kind, names in _CHECK_WORDS.items() if not names.isdisjoint(words))
