"""From the text of a shell script to the simple commands that it runs, including those that other commands run."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import dropwhile

from msgspec import Struct, structs
from tree_sitter import Language, Node, Parser

from fourfold.model.shell.programs import INTERPRETERS, RUN_QUOTED_COMMANDS, SHELLS, WINDOWS_SHELLS, WRAPPERS

UNKNOWN = "\0"
"""Stands in a word for whatever only the running shell could know, such as a variable's value."""

_MAX_DEPTH = 12
"""Commands within commands that are nested deeper than this are unknown."""
_MAX_WRAPPED_WORDS = 10_000
_EXPANSIONS = frozenset(
    {"simple_expansion", "expansion", "command_substitution", "process_substitution", "arithmetic_expansion"}
)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


class ShellCommand(Struct, frozen=True):
    """One program with its arguments, with quotes and escapes resolved."""

    words: tuple[str, ...]
    files: tuple[str, ...] = ()
    """Those that its input or output is redirected to."""
    stdin: str | None = None
    """What it is given by a here-document or a pipe."""
    folder: str = ""
    """Where an earlier `cd` has led."""

    @property
    def program(self) -> str:
        path = self.words[0].replace("\\", "/") if self.words else ""
        return posixpath.basename(path).removesuffix(".exe")

    @property
    def inline_code(self) -> str:
        """The text of a program in another language that it runs, as `python -c` does."""
        if not INTERPRETERS.fullmatch(self.program):
            return ""
        after_option = (
            word for option, word in zip(self.words, self.words[1:], strict=False) if option in ("-c", "-e")
        )
        from_stdin = self.stdin if all(word.startswith("-") for word in self.words[1:]) else None
        return next(after_option, None) or from_stdin or ""


_UNKNOWN_COMMAND = ShellCommand((UNKNOWN,))


@lru_cache(maxsize=256)
def commands_of(script: str | tuple[str, ...]) -> tuple[ShellCommand, ...]:
    """Every command of a script, or of a list of words that is run without a shell."""
    return tuple(_in_script(script, "", 0) if isinstance(script, str) else _with_inner(ShellCommand(script), 0))


@cache
def _bash() -> Language:
    import tree_sitter_bash

    return Language(tree_sitter_bash.language())


def _in_script(script: str, folder: str, depth: int) -> Iterator[ShellCommand]:
    # The grammar takes a line break after a backslash for a space, where the shell takes it for nothing.
    text = script.replace("\\\n", "").replace(UNKNOWN, "${unknown}")
    root = Parser(_bash()).parse(text.encode(errors="replace")).root_node
    if root.has_error:
        yield _UNKNOWN_COMMAND
    waiting: list[tuple[Node, _Surroundings]] = [(root, _Surroundings())]
    while waiting:
        node, around = waiting.pop()
        if node.type == "file_redirect":
            yield ShellCommand((), tuple(map(_word, node.children_by_field_name("destination")[:1])), None, folder)
        elif node.type == "command":
            command = _command(node, around, folder)
            yield from _with_inner(command, depth)
            if command.program in ("cd", "pushd") and len(command.words) > 1:
                folder = posixpath.join(folder, command.words[-1])
        waiting.extend(reversed(list(_children(node, around))))


class _Surroundings(Struct, frozen=True):
    """What the statement around a command gives it."""

    stdin: str | None = None
    later_words: tuple[str, ...] = ()
    """Arguments that stand after a redirection, as in `git 2>/dev/null push`."""


_NOTHING_AROUND = _Surroundings()


def _children(node: Node, around: _Surroundings) -> Iterator[tuple[Node, _Surroundings]]:
    """A node's children, each with what a pipe or a redirection gives it."""
    children = node.named_children
    if node.type == "redirected_statement":
        redirects = node.children_by_field_name("redirect")
        later = (word for each in redirects for word in each.children_by_field_name("destination")[1:])
        here = _here_text(redirects)
        around = _Surroundings(around.stdin if here is None else here, tuple(map(_word, later)))
        yield from ((child, _NOTHING_AROUND if child in redirects else around) for child in children)
    elif node.type == "heredoc_redirect":
        # In `cat <<EOF | sh`, the grammar puts the rest of the pipeline inside the redirection.
        yield from ((child, _Surroundings(_here_text([node]))) for child in children)
    elif node.type == "pipeline":
        stdin = around.stdin
        for child in children:
            yield child, _Surroundings(stdin, around.later_words if child is children[-1] else ())
            stdin = _printed_by(child)
        if around.stdin is not None and len(children) > 1:  # A here-document at the end is the last command's.
            yield children[-1], around
    elif node.type == "list":
        yield from ((child, around if child is children[-1] else _NOTHING_AROUND) for child in children)
    else:
        inherited = _Surroundings(around.stdin) if node.type in ("subshell", "compound_statement") else _NOTHING_AROUND
        yield from ((child, inherited) for child in children)


def _command(node: Node, around: _Surroundings, folder: str) -> ShellCommand:
    parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
    words = tuple(word for part in parts for word in _with_braces_expanded(part))
    here = _here_text(node.children_by_field_name("redirect"))
    return ShellCommand(words + around.later_words, (), around.stdin if here is None else here, folder)


def _here_text(redirects: Sequence[Node]) -> str | None:
    """The text of a here-document or here-string."""
    for redirect in redirects:
        if redirect.type == "herestring_redirect":
            return "".join(map(_word, redirect.named_children))
        if redirect.type == "heredoc_redirect":
            return "".join(_text(child) for child in redirect.named_children if child.type == "heredoc_body")
    return None


def _printed_by(node: Node) -> str:
    """What a stage of a pipeline writes, which is known only for `echo` and the like."""
    if node.type == "command":
        command = _command(node, _NOTHING_AROUND, "")
        if command.program in ("echo", "printf") and not any("%" in word for word in command.words):
            return " ".join(word for word in command.words[1:] if word not in ("-n", "-e")).replace("\\n", "\n")
    return UNKNOWN


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _with_braces_expanded(node: Node) -> list[str]:
    word = _word(node)
    braces = _BRACES.search(word) if "'" not in _text(node) and '"' not in _text(node) else None
    if braces is None:
        return [word]
    return [word[: braces.start()] + choice + word[braces.end() :] for choice in braces[1].split(",")]


def _word(node: Node) -> str:
    """A word as the program gets it."""
    text = _text(node)
    if node.type in _EXPANSIONS:
        return {"$HOME": "~", "${HOME}": "~", "$PWD": ".", "${PWD}": ".", "$(pwd)": "."}.get(text, UNKNOWN)
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "ansi_c_string":
        return UNKNOWN if re.search(r"\\[^n]", text) else text[2:-1].replace("\\n", "\n")
    if node.type == "string":
        return _double_quoted(node)
    if node.type in ("concatenation", "command_name", "translated_string"):
        return "".join(map(_word, node.children))
    return re.sub(r"\\(.)", r"\1", text)


def _double_quoted(node: Node) -> str:
    source, pieces, done = node.text or b"", [], 1
    for child in node.named_children:
        if child.type in _EXPANSIONS:
            # The grammar counts a space before an expansion as part of it.
            spaces = len(child.text or b"") - len((child.text or b"").lstrip())
            pieces += [source[done : child.start_byte - node.start_byte + spaces], _word(child).encode()]
            done = child.end_byte - node.start_byte
    text = b"".join([*pieces, source[done:-1]]).decode(errors="replace")
    return re.sub(r'\\([$`"\\])', r"\1", text)


def _with_inner(command: ShellCommand, depth: int) -> Iterator[ShellCommand]:
    """A command, and those that it runs in turn."""
    yield command
    for inner in _run_by(command):
        if depth >= _MAX_DEPTH or len(command.words) > _MAX_WRAPPED_WORDS:
            yield _UNKNOWN_COMMAND
        elif isinstance(inner, str):
            yield from _in_script(inner, command.folder, depth + 1)
        elif inner:
            yield from _with_inner(structs.replace(command, words=tuple(inner)), depth + 1)


def _run_by(command: ShellCommand) -> Iterator[str | Sequence[str]]:
    """The scripts, and the commands as words, that a command is given to run."""
    program, arguments = command.program, command.words[1:]
    if program in SHELLS:
        yield from _run_by_shell(arguments, command.stdin)
    elif program.lower() in WINDOWS_SHELLS:
        yield from _run_by_windows_shell(arguments)
    elif program in RUN_QUOTED_COMMANDS:
        yield from (word for word in arguments if " " in word)
    elif program == "git":
        yield from _run_by_git(arguments)
    elif program == "uv" and arguments[:1] == ("pip",):
        yield arguments
    elif program == "eval":
        yield " ".join(arguments)
    elif program == "trap" and arguments:
        yield arguments[0]
    elif program == "alias":
        yield from (f"{word.partition('=')[2]} {UNKNOWN}" for word in arguments if "=" in word)
    elif program == "find":
        for start in (index + 1 for index, word in enumerate(arguments) if word in ("-exec", "-execdir", "-ok")):
            end = next((n for n in range(start, len(arguments)) if arguments[n] in (";", "+")), len(arguments))
            yield [word.replace("{}", f"./{UNKNOWN}") for word in arguments[start:end]]
    elif INTERPRETERS.fullmatch(program) and "-m" in arguments[:3]:
        yield arguments[arguments.index("-m") + 1 :]
    else:
        yield from _run_by_wrapper(program, arguments)


def _run_by_shell(arguments: Sequence[str], stdin: str | None) -> Iterator[str]:
    """The script that a shell is given. One in a file is a program like any other, and is not looked into."""
    operands = [
        word
        for before, word in zip(("", *arguments), arguments, strict=False)
        if not word.startswith(("-", "+")) and not re.fullmatch(r"[-+]\w*[oO]", before)
    ]
    if any(re.fullmatch(r"-[a-z]*c[a-z]*|--command", word) for word in arguments):
        yield from operands[-1:] if "--command" in arguments or len(operands) < 2 else operands[:2]
    elif operands and operands[0] == UNKNOWN:
        yield UNKNOWN
    elif stdin is not None and (not operands or "-s" in arguments or operands[0] == "/dev/stdin"):
        yield stdin


def _run_by_windows_shell(arguments: Sequence[str]) -> Iterator[str]:
    """The script that PowerShell or cmd is given. Their plain commands read as Bash does, but for the backslash."""
    for index, word in enumerate(arguments):
        if word.lower() in ("-command", "-c", "/c", "/k"):
            yield " ".join(arguments[index + 1 :]).replace("\\", "/")
            return
        if word.lower() in ("-encodedcommand", "-enc", "-ec", "-e"):
            yield UNKNOWN


def _run_by_git(arguments: Sequence[str]) -> Iterator[str]:
    """The scripts of `git submodule foreach`, `git bisect run` and `git rebase --exec`."""
    for index, word in enumerate(arguments):
        rest = arguments[index + 1 :]
        if (word == "foreach" and "submodule" in arguments) or (word == "run" and "bisect" in arguments):
            yield " ".join(dropwhile(lambda each: each.startswith("-"), rest))
            return
        if word in ("-x", "--exec") and "rebase" in arguments:
            yield from rest[:1]
        elif word.startswith("--exec=") and "rebase" in arguments:
            yield word.removeprefix("--exec=")


def _run_by_wrapper(program: str, arguments: Sequence[str]) -> Iterator[str | Sequence[str]]:
    name = f"{program} {arguments[0]}" if arguments else program
    wrapper, index = (WRAPPERS[name], 1) if name in WRAPPERS else (WRAPPERS.get(program), 0)
    if wrapper is None or (program == "command" and not {"-v", "-V"}.isdisjoint(arguments[:1])):
        return
    operands_left, placeholder = wrapper.operands, None
    while index < len(arguments):
        word = arguments[index]
        if word in wrapper.script_options:
            yield " ".join(arguments[index + 1 :])
            return
        if program == "xargs" and word.startswith("-I"):
            placeholder = word[2:] or "".join(arguments[index + 1 : index + 2])
        if word in wrapper.value_options:
            index += 1
        elif not word.startswith("-") and not _ASSIGNMENT.match(word):
            if not operands_left:
                break
            operands_left -= 1
        index += 1
    words = list(arguments[index:])
    if placeholder:
        words = [word.replace(placeholder, UNKNOWN) for word in words]
    elif program == "xargs" and words:
        words.append(UNKNOWN)
    yield " ".join(words) if wrapper.joins_words else words
