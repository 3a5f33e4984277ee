"""Finding the shell commands in a tool call's arguments, whatever the tool calls them."""

import re
from collections.abc import Iterator
from typing import Any

from fourfold.model.shell.parsing import ShellCommand, commands_of

COMMAND_ARGUMENT = re.compile(r"(?i)(?:shell|bash)?_?(?:commands?|cmds?)(?:_?line)?|argv|keystrokes")
_SHELL_TOOL = re.compile(
    r"(?i)bash|shell|terminal|stdin|(?:run|exec|execute)_?(?:command|cmd|script)|^(?:sh|exec|run)$"
)
_SHELL_TOOLS_ARGUMENT = re.compile(r"(?i)script|code|input|chars|text|args")
_PYTHON_TOOL = re.compile(r"(?i)python|jupyter|code_?interpreter")
_SHELL_LINE_IN_CELL = re.compile(r"(?m)^[ \t]*(?:!(?!=)|%(?=pip |conda ))(.+)$")


def holds_commands(tool: str, argument: str) -> bool:
    """Whether an argument of this name is something that the tool runs in a shell."""
    return bool(
        COMMAND_ARGUMENT.fullmatch(argument) or (_SHELL_TOOL.search(tool) and _SHELL_TOOLS_ARGUMENT.fullmatch(argument))
    )


def commands_in(tool: str, arguments: Any) -> Iterator[ShellCommand]:
    """Every command that a call asks to have run."""
    if isinstance(arguments, str) and _SHELL_TOOL.search(tool):
        yield from commands_of(arguments)
    elif isinstance(arguments, list):
        for item in arguments:
            yield from commands_in(tool, item) if isinstance(item, dict) else ()
    elif isinstance(arguments, dict):
        for name, value in arguments.items():
            if holds_commands(tool, name) and _is_texts(value):
                yield from _commands_in_value(name, value, arguments.get("args") if name != "args" else None)
            elif name == "code" and isinstance(value, str) and _PYTHON_TOOL.search(tool):
                yield from _commands_in_cell(value)
            elif isinstance(value, dict | list):
                yield from commands_in(tool, value)


def _commands_in_cell(code: str) -> Iterator[ShellCommand]:
    """What a notebook's cell runs: a script after `%%bash`, or else its `!` lines and its Python."""
    first_line, _, rest = code.lstrip().partition("\n")
    if first_line.startswith(("%%bash", "%%sh")):
        yield from commands_of(rest)
        return
    for line in _SHELL_LINE_IN_CELL.findall(code):
        yield from commands_of(line)
    yield ShellCommand(("ipython", "-c", _SHELL_LINE_IN_CELL.sub("", code)))


def _is_texts(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and all(isinstance(item, str) for item in value))


def _commands_in_value(name: str, value: str | list[str], more_words: Any) -> Iterator[ShellCommand]:
    if isinstance(value, str):
        yield from commands_of(value)
        if isinstance(more_words, list) and _is_texts(more_words):
            yield from commands_of((value, *more_words))
    elif name.lower().endswith(("commands", "cmds")) or len(value) == 1:
        for script in value:
            yield from commands_of(script)
    else:
        yield from commands_of(tuple(value))
