"""Calls that run a command or code, and those among them that run tests, a build or a linter."""

import re
from functools import lru_cache
from typing import Literal

from msgspec import UNSET

from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.shell.arguments import COMMAND_ARGUMENT, commands_in, holds_commands
from fourfold.model.text import as_text
from fourfold.model.tool_roles import name_words
from fourfold.scoring.context import Call

CheckKind = Literal["tests", "build", "lint"]

_RUNS_CODE = frozenset({"run", "exec", "execute", "python", "ipython", "sql", "interpreter", "repl"})
_EDGE = 1000
"""How much is read of a command's start and of its output's end."""

_CHECK_WORDS: dict[CheckKind, frozenset[str]] = {
    "tests": frozenset({"test", "tests", "pytest", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit", "tox"}),
    "build": frozenset({"build", "compile", "tsc"}),
    "lint": frozenset({"lint", "linter", "ruff", "eslint", "flake8", "pylint", "clippy"}),
}
_MENTIONS_A_CHECK = lazy_regex("|".join(sorted(word for words in _CHECK_WORDS.values() for word in words)))
_LAUNCHER = lazy_regex(
    r"python[\d.]*|npm|npx|yarn|pnpm|bun|deno|node|uv|poetry|go|cargo|make|mvn|gradle|dotnet|bundle|bash|sh"
    r"|docker|\.{0,2}/.*"
)
_FAILED_TESTS = lazy_regex(
    r"\b[1-9]\d* (?:failed|failing)\b|^(?:FAILED|FAIL)\b|[1-9]\d* ?件(?:が|の)?失敗", re.MULTILINE
)


def command_of(call: Call) -> str | None:
    """The start of the command or code that a call runs. None for a call of any other kind."""
    arguments = call.event.arguments
    if not isinstance(arguments, dict) or (name := _argument_that_is_run(call.tool, tuple(arguments))) is None:
        return None
    value = arguments[name]
    return (" ".join(map(str, value)) if isinstance(value, list) else str(value))[:_EDGE]


def programs_run_by(call: Call) -> list[list[str]]:
    """The words, in lower case, of each program that a call starts. Code for no shell is taken as one program."""
    parsed = [each.words for each in commands_in(call.tool, call.event.arguments) if not each.inline_code]
    written = parsed or [tuple((command_of(call) or "").split())]
    return [[word.lower() for word in words] for words in written if words]


def checks_run_by(call: Call) -> frozenset[CheckKind]:
    """Which of tests, a build and a linter the call runs, going by its command or else its tool's name."""
    command = command_of(call)
    by_name = _checks_in_name(call.tool)
    # Most commands name no check, and need not be parsed.
    if by_name or command is None or not _MENTIONS_A_CHECK.search(command.lower()):
        return by_name
    return _checks_in_programs(programs_run_by(call))


def failed_checks(call: Call) -> frozenset[CheckKind]:
    """The checks that a call shows to fail. A pipe may hide an exit code, so a summary of tests is read too."""
    kinds = checks_run_by(call)
    if not kinds or (call.ok is False and len(kinds) == 1):
        return kinds
    # An exit code does not say which of several checks failed.
    ending = "" if call.event.result is UNSET else as_text(call.event.result)[-_EDGE:].replace("\\n", "\n")
    return kinds & {"tests"} if _FAILED_TESTS.search(ending) else frozenset()


@lru_cache(maxsize=4096)
def _argument_that_is_run(tool: str, names: tuple[str, ...]) -> str | None:
    code = ("script", "sql") if _RUNS_CODE.isdisjoint(name_words(tool)) else ("script", "sql", "code", "query")
    found = [name for name in names if holds_commands(tool, name)] + [name for name in code if name in names]
    # A shell tool's `args` or `input` may stand before its `command`.
    return min(found, key=lambda name: not COMMAND_ARGUMENT.fullmatch(name), default=None)


@lru_cache(maxsize=4096)
def _checks_in_name(tool: str) -> frozenset[CheckKind]:
    """`run_tests` and `build` run checks. `delete_test` and `build_itinerary` do not."""
    words = [word for word in name_words(tool) if word not in _RUNS_CODE | {"all", "unit"}]
    if "テスト" in tool and "実行" in tool:
        words = ["tests"]
    if words[1:] not in ([], ["suite"], ["project"], ["code"], ["runner"]):
        return frozenset()
    return _checks_among(words)


def _checks_in_programs(programs: list[list[str]]) -> frozenset[CheckKind]:
    words: list[str] = []
    for program, *rest in programs:
        if not _LAUNCHER.fullmatch(program):
            # `cat tests/a.py` runs no tests, and neither does the shell's own `test`.
            words += [] if program == "test" else [program.rpartition("/")[2]]
        elif not {"install", "add"} & set(rest[:3]):
            # A script's folder does not say what it does, and a quoted command is among the programs by itself.
            rest = [word.rpartition("/")[2] for word in rest if " " not in word and "=" not in word]
            words += re.findall(r"[a-z0-9]+", " ".join([program, *rest[:6]]))
    return _checks_among(words)


def _checks_among(words: list[str]) -> frozenset[CheckKind]:
    return frozenset(kind for kind, names in _CHECK_WORDS.items() if not names.isdisjoint(words))
