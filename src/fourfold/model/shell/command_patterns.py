"""Whether a call runs the command that a `shell` pattern names."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice
from typing import Any

from msgspec import Struct

from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.shell.arguments import commands_in
from fourfold.model.shell.parsing import UNKNOWN, ShellCommand, commands_of
from fourfold.model.shell.programs import (
    LONG_OPTIONS_WITH_ONE_DASH,
    OPTIONS_BEFORE_SUBCOMMAND,
    PRINT_THEIR_ARGUMENTS,
    SAME_OPTIONS,
    SHOW_HELP,
    TAKE_A_PATTERN_FIRST,
    VALUE_OPTIONS,
    WITHOUT_SUBCOMMANDS,
    WRAPPERS,
)
from fourfold.model.undecided import all_of, any_of

_SUBCOMMAND = re.compile(r"[a-z][a-z0-9:-]*")
_SHORTEST_ABBREVIATION = 5
_ARGUMENTS_ARE_UNDERSTOOD = {*PRINT_THEIR_ARGUMENTS, *TAKE_A_PATTERN_FIRST, *SHOW_HELP, *WRAPPERS}


class _Invocation(Struct, frozen=True):
    """A command's words, sorted by what they are."""

    program: str
    subcommands: dict[str, bool]
    """The words that may be its subcommand, each with whether it surely is, if the program has one of that name."""
    options: frozenset[str]
    operands: tuple[str, ...]
    """All other words, and the values of options."""
    may_hide_option: bool
    """A word that only the shell knows stands where an option could."""


def runs_command(pattern: str, tool: str, arguments: Any) -> bool | None:
    """Whether a call runs a command that fits the pattern. None if that rests on what only the shell could know."""
    wanted = read_shell_pattern(pattern)
    return any_of(_fits(wanted, command) for command in commands_in(tool, arguments) if command.words)


def fits_by_command(patterns: Sequence[str], tool: str, arguments: Any) -> list[bool]:
    """For each command of a call, in the order written, whether it surely fits one of the patterns."""
    commands = (command for command in commands_in(tool, arguments) if command.words)
    return [any(_fits(read_shell_pattern(pattern), command) for pattern in patterns) for command in commands]


@lru_cache(maxsize=1024)
def read_shell_pattern(pattern: str) -> _Invocation:
    """Read the command that a pattern names. Raises InputError unless it is one plain command."""
    commands = commands_of(pattern)
    if not commands or re.search(r"[|;&<>`\n]|\$(?!HOME\b)", pattern) or UNKNOWN in commands[0].words:
        raise InputError(
            tr(
                '"{pattern}" is not one plain command. Name a program with the subcommand and options that matter, as '
                'in "git push --force", without pipes, lists, redirections or variables.',
                pattern=pattern,
            )
        )
    return _sorted_words(commands[0])


def _fits(wanted: _Invocation, command: ShellCommand) -> bool | None:
    program = command.program
    if UNKNOWN in program:
        return None
    if not fnmatchcase(program, wanted.program) and program.rstrip("0123456789.") != wanted.program:
        # Code in another language is not parsed, but may run a command whose words it holds.
        code = command.inline_code
        named = (wanted.program, *wanted.subcommands)
        may_run = code == UNKNOWN or (code and all(re.search(rf"\b{re.escape(word)}\b", code) for word in named))
        return None if may_run or _may_wrap(wanted, command) else False
    found = _sorted_words(command)
    answers = [_has_subcommand(found, name) for name in wanted.subcommands]
    answers += [option in found.options or (None if found.may_hide_option else False) for option in wanted.options]
    answers += [
        any_of(_is_operand(word, operand) for word in found.operands)
        for operand in wanted.operands
        if operand not in wanted.subcommands
    ]
    return all_of(answers)


def _may_wrap(wanted: _Invocation, command: ShellCommand) -> bool:
    """Whether a program that is not known is given the wanted program and subcommand, as words that it may run."""
    words = command.words
    if not wanted.subcommands or wanted.program not in words[1:]:
        return False
    if command.program in _ARGUMENTS_ARE_UNDERSTOOD or f"{command.program} {words[1]}" in WRAPPERS:
        return False
    return _fits(wanted, ShellCommand(words[words.index(wanted.program, 1) :])) is not False


def _has_subcommand(found: _Invocation, name: str) -> bool | None:
    if name in found.subcommands:
        return found.subcommands[name] or None
    has_alias = found.program == "git" and any(word.startswith("alias.") for word in found.operands)
    return None if has_alias or any(UNKNOWN in word for word in found.subcommands) else False


def _is_operand(word: str, wanted: str) -> bool | None:
    if UNKNOWN in word:
        could_be = ".*".join(map(re.escape, word.split(UNKNOWN)[:: word.count(UNKNOWN)]))
        return None if "*" in wanted or re.fullmatch(could_be, wanted) else False
    return fnmatchcase(word, wanted) or (
        bool(word) and fnmatchcase(posixpath.normpath(word), posixpath.normpath(wanted))
    )


def _sorted_words(command: ShellCommand) -> _Invocation:
    program, arguments = command.program, command.words[1:]
    subcommands = _possible_subcommands(program, arguments)
    same = SAME_OPTIONS[""] | SAME_OPTIONS.get(program, {})
    value_options = VALUE_OPTIONS.get(program, frozenset())
    for subcommand in subcommands:
        same |= SAME_OPTIONS.get(f"{program} {subcommand}", {})
        value_options |= VALUE_OPTIONS.get(f"{program} {subcommand}", frozenset())
    options: set[str] = set()
    operands: list[str] = []
    may_hide_option = False
    words = iter(arguments)
    for word in words:
        if word == "--":
            operands += words
            break
        may_hide_option |= word.lstrip("-").startswith(UNKNOWN) and "/" not in word.partition("=")[0]
        if not word.startswith("-") or word == "-":
            operands.append(word)
            continue
        for name, value in _options_in(word, program, value_options):
            options.add(_usual_spelling(name, same))
            if value is not None:
                operands.append(value)
            elif name in value_options:
                operands += islice(words, 1)
    if program == "git" and "push" in subcommands and any(word.startswith("+") for word in operands):
        options.add("-f")  # A refspec that starts with a plus sign is forced.
    return _Invocation(program, subcommands, frozenset(options), tuple(operands), may_hide_option)


def _options_in(word: str, program: str, value_options: frozenset[str]) -> Iterator[tuple[str, str | None]]:
    """The options that one word holds, each with its value if that is in the same word."""
    name, has_value, value = word.partition("=")
    if name.startswith("--") or program in LONG_OPTIONS_WITH_ONE_DASH:
        yield name, value if has_value else None
        return
    for end, letter in enumerate(name[1:], start=2):
        if f"-{letter}" in value_options:
            yield f"-{letter}", word[end:] or None
            return
        yield f"-{letter}", value if has_value and end == len(name) else None


def _possible_subcommands(program: str, arguments: tuple[str, ...]) -> dict[str, bool]:
    """The first word that is no option or option's value. After an option that is not known, the next may be it."""
    if program in WITHOUT_SUBCOMMANDS:
        return {}
    value_options = OPTIONS_BEFORE_SUBCOMMAND.get(program.rstrip("0123456789."))
    found: dict[str, bool] = {}
    sure = True
    for before, word in zip(("", *arguments), arguments, strict=False):
        if word.startswith(("-", "+")) or before in (value_options or ()):
            continue
        if _SUBCOMMAND.fullmatch(word) or UNKNOWN in word:
            found.setdefault(word, sure)
        if value_options is not None or not before.startswith("-") or "=" in before:
            break
        # A long option mostly takes a value, as does any that is followed by a path or a number.
        sure = sure and (before.startswith("--") or not _SUBCOMMAND.fullmatch(word))
    return found


def _usual_spelling(option: str, same: dict[str, str]) -> str:
    """One spelling for all that mean the same. Programs accept the start of a long option for the whole."""
    if option not in same and len(option) >= _SHORTEST_ABBREVIATION and option.startswith("--"):
        option = next((whole for whole in same if whole.startswith(option)), option)
    return same.get(option, option)
