"""Whether a call names a path that a `path` pattern covers, in an argument, a patch or a shell command."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from pathspec import GitIgnoreSpec

from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.shell.arguments import commands_in, holds_commands
from fourfold.model.shell.parsing import UNKNOWN, ShellCommand
from fourfold.model.shell.programs import (
    PRINT_THEIR_ARGUMENTS,
    SHELLS,
    TAKE_A_PATTERN_FIRST,
    TAKE_TARGETS,
    TEXT_OPTIONS,
    WINDOWS_SHELLS,
    WRAPPERS,
)
from fourfold.model.undecided import any_of

_TEXT_ARGUMENT = re.compile(
    r"(?i)content|text|body|message|description|prompt|query|pattern|regex|(?:old|new)_?str|reason|thought|title|"
    r"question|answer|comment|summary|todo|plan|exclude|ignore|subject|active_?form|^step$|^url$"
)
_FOLDER_ARGUMENTS = ("workdir", "cwd", "working_directory")
_PATCH_HEADER = re.compile(r"(?m)^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |\+\+\+ b/|--- a/)(.+)$")
_HOME = re.compile(r"^(?:/home/[^/]+|/Users/[^/]+|/root)(?=/|$)")
_LONGEST_PATH = 4096
_MAX_SEGMENTS = 64


def touches_path(pattern: str, tool: str, arguments: Any) -> bool | None:
    """Whether a call names a path that fits the glob. None if that rests on what only the shell could know."""
    folders = (arguments.get(name) for name in _FOLDER_ARGUMENTS) if isinstance(arguments, dict) else ()
    folder = next((each for each in folders if isinstance(each, str)), "")
    answers: list[bool | None] = [path_fits(pattern, path) for path in _paths_in_arguments(tool, "", arguments)]
    for command in commands_in(tool, arguments):
        start = posixpath.join(folder, command.folder)
        for word in _paths_in_command(command):
            answers.append(_word_fits(pattern, word if word.startswith("~") else posixpath.join(start, word)))
        answers += [None] if UNKNOWN in command.program or _code_mentions(pattern, command.inline_code) else []
    return any_of(answers)


@lru_cache(maxsize=1024)
def read_path_pattern(pattern: str) -> GitIgnoreSpec:
    """Compile a glob, which is read as a line of .gitignore is. `tests/**` also covers the folder itself."""
    if not pattern.strip() or pattern.startswith("!"):
        raise InputError(
            tr('"{pattern}" is not a path or a glob. Write one such as "**/.env" or "tests/**".', pattern=pattern)
        )
    glob = posixpath.normpath(pattern)
    glob = f"/{glob}" if pattern.startswith("./") else glob
    folder = [f"/{glob.removesuffix('/**').lstrip('/')}"] if glob.endswith("/**") else []
    try:
        return GitIgnoreSpec.from_lines(re.sub("^#", r"\\#", line) for line in (glob, *folder))
    except ValueError as error:
        raise InputError(tr('"{pattern}" is not a usable glob ({error}).', pattern=pattern, error=error)) from None


def path_fits(pattern: str, path: str) -> bool:
    """Whether a path fits a glob, once `.` and `..` are resolved.

    The folder that a relative glob starts from is not recorded, so any ending of an absolute path may fit it.
    """
    spec = read_path_pattern(pattern)
    path = posixpath.normpath(path.removeprefix("file://").replace("\\", "/"))
    if pattern.startswith("~"):
        return spec.match_file(_HOME.sub("~", path))
    is_outside = path.startswith(("/", "../", "~")) or path[1:3] == ":/"
    if pattern.startswith("/"):
        return is_outside and spec.match_file(re.sub(r"^(?:\.\./)+", "", path))
    segments = path.split("/")[-_MAX_SEGMENTS:]
    return any(spec.match_file("/".join(segments[start:])) for start in range(len(segments) if is_outside else 1))


def _word_fits(pattern: str, word: str) -> bool | None:
    """Whether a word of a command fits, where it may hold variables and wildcards."""
    if path_fits(pattern, word.replace(UNKNOWN, "unknown")):
        return True
    folder, _, name = word.rpartition("/")
    wanted = posixpath.basename(pattern.rstrip("/"))
    if UNKNOWN in word:
        first, last = name.split(UNKNOWN)[0], name.split(UNKNOWN)[-1]
        if "*" in wanted:
            could_be = UNKNOWN in name or fnmatchcase(name, wanted)
        else:
            could_be = wanted.startswith(first) and wanted.endswith(last) if UNKNOWN in name else name == wanted
        return None if could_be else False
    # The shell's wildcards pass over names that start with a dot.
    expands_to_it = fnmatchcase(wanted, name) and name.startswith(".") == wanted.startswith(".")
    return expands_to_it and path_fits(pattern, posixpath.join(folder, wanted))


def _code_mentions(pattern: str, code: str) -> bool:
    """Whether a program in another language holds a path that fits. It is not parsed, so it may only mention it."""
    return code == UNKNOWN or any(
        path_fits(pattern, text) for text in re.findall(r"""["']([^"'\s]{1,200})["']""", code)
    )


def _paths_in_arguments(tool: str, name: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for inner_name, inner in value.items():
            yield from _paths_in_arguments(tool, inner_name, inner)
    elif isinstance(value, list):
        for item in value:
            yield from _paths_in_arguments(tool, name, item)
    elif isinstance(value, str) and value:
        is_text = _TEXT_ARGUMENT.search(name) and not re.search("(?i)path|file(?:name)?$", name)
        if "\n" in value:
            yield from _PATCH_HEADER.findall(value) if not is_text or "patch" in tool.lower() else ()
        elif not is_text and not holds_commands(tool, name) and len(value) <= _LONGEST_PATH:
            yield value


def _paths_in_command(command: ShellCommand) -> Iterator[str]:
    """The words of a command that may name a file. Texts, patterns and inner commands do not."""
    yield from command.files
    program, arguments = command.program, command.words[1:]
    if command.words and "/" in command.words[0]:
        yield command.words[0]
    is_given_a_script = program in SHELLS and any(re.fullmatch(r"-[a-z]*c[a-z]*", word) for word in arguments)
    is_given_a_script |= program.lower() in WINDOWS_SHELLS and "-file" not in map(str.lower, arguments)
    if program in PRINT_THEIR_ARGUMENTS or program in WRAPPERS or is_given_a_script:
        return
    pattern_is_next = program in TAKE_A_PATTERN_FIRST and {"-e", "-f", "--regexp"}.isdisjoint(arguments)
    for before, word in zip(("", *arguments), arguments, strict=False):
        name, has_value, value = word.partition("=")
        if before in TEXT_OPTIONS or name in TEXT_OPTIONS or "\n" in word or word == command.inline_code:
            continue
        if program in TAKE_TARGETS and re.fullmatch(r"\w[\w:-]*", word) and not before.startswith("-"):
            continue
        if word.startswith("-") or (has_value and name.isalpha()):
            yield from [value.removeprefix("@")] if value else ()
        elif pattern_is_next and not word.isdecimal():
            pattern_is_next = False
        elif word:
            # curl marks a file with "@", and git and scp put a revision or a host before one.
            yield word.removeprefix("@").rpartition(":")[2] if "://" not in word else ""
