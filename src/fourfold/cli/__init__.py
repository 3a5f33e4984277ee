"""The command line: parse, call a verb, print."""

import gc
import io
import os
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise
from typing import TYPE_CHECKING, cast, get_args

from fourfold.model.errors import InputError
from fourfold.model.garbage import OBJECTS_BETWEEN_COLLECTIONS
from fourfold.model.language import Language, retell, tr, use_language

if TYPE_CHECKING:
    from cyclopts import App

_EXIT_TIMEOUT_S = 3

# In the order of --help, which is the order in which a newcomer needs them.
_COMMANDS = {
    "demo": "demo:demo",
    "init": "init:init",
    "run": "run:run",
    "score": "score:score",
    "show": "show:show",
    "diagnose": "diagnose:diagnose",
    "compare": "compare:compare",
    "report": "report:report",
    "serve": "serve:serve",
    "review": "review:review",
    "judge": "judge:judge",
    "replay": "replay:replay",
    "check": "check:check",
    "task": "task:task",
    "runs": "stored:runs",
    "import": "stored:import_run",
    "export": "export:export",
    "schema": "setup:schema",
    "completion": "setup:completion",
}


def _version() -> str:
    from importlib.metadata import version

    return version("fourfold")


def build_app(command: str | None = None) -> "App":
    """Build the command line. Given the name of the command that will run, it imports no other."""
    from cyclopts import App, Parameter

    from fourfold.cli.help import HelpPrinter

    app = App(
        name="fourfold",
        help="Evaluate LLM agents on outcome, process, tool use and safety, with cost.",
        help_format="plaintext",
        help_formatter=HelpPrinter(),
        version=_version,
        suppress_keyboard_interrupt=False,
        default_parameter=Parameter(negative=(), show_default=False),
    )
    for order, (name, handler) in enumerate(_COMMANDS.items()):
        app.command(f"fourfold.cli.{handler}", name=name, sort_key=order)
    if command not in _COMMANDS:
        app.resolved_commands()  # The list in --help shows the docstrings only of commands that have been imported.
    return app


def _take_language(arguments: Sequence[str]) -> tuple[Language | None, list[str]]:
    """The value of --lang, and the arguments with that option behind the command if it stood before it.

    It is looked for before parsing, so that help and usage errors are in that language too.
    """
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--lang=") else [word])]
    given = (value for option, value in pairwise(words) if option == "--lang" and value in get_args(Language))
    language = cast(Language | None, next(given, None))
    if language and words[0] == "--lang":
        words = [*words[2:], *words[:2]] if words[2:] else []
    return language, words


def execute(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit code.

    Exit codes: 0 done, 1 a gate failed or a replay diverged, 2 bad input or usage, 130 interrupted.
    """
    language, words = _take_language(arguments)
    with use_language(language):
        return _execute(words)


def _execute(arguments: Sequence[str]) -> int:
    from cyclopts import CycloptsError

    from fourfold.cli.terminal import complain

    try:
        code = build_app(arguments[0] if arguments else None)(
            list(arguments),
            exit_on_error=False,
            print_error=False,
            result_action="return_value",
        )
        sys.stdout.flush()
    except CycloptsError as error:
        from fourfold.cli.usage import usage_problem

        complain(usage_problem(error) + _about_wide_spaces(arguments))
        return 2
    except InputError as error:
        complain(str(error) + _about_wide_spaces(arguments))
        return 2
    except UnicodeEncodeError:
        if (encoding := sys.getfilesystemencoding()) == "utf-8":
            raise
        complain(
            tr(
                "a name has characters that this locale's encoding, {encoding}, lacks. Set PYTHONUTF8=1.",
                encoding=encoding,
            )
        )
        return 2
    except BrokenPipeError:
        raise
    except OSError as error:
        problem = tr("{text}.", text=retell(error.strerror)) if error.strerror else str(error)
        complain(f"{error.filename}: {problem}" if error.filename else problem)
        return 2
    except KeyboardInterrupt:
        return 130
    return int(code or 0)


def _about_wide_spaces(arguments: Sequence[str]) -> str:
    """A hint for an error that may come from the space of a Japanese keyboard, which a file's name may hold too."""
    if all("\u3000" not in word or os.path.lexists(word) for word in arguments):
        return ""
    return " " + tr("The command has a full-width space, which does not separate words. Type a plain one instead.")


def _exit(code: int) -> None:
    """Exit, by force if need be. Python waits for threads, and an agent that hung may have left one that never ends."""
    if any(not thread.daemon and thread is not threading.main_thread() for thread in threading.enumerate()):
        forced_exit = threading.Timer(_EXIT_TIMEOUT_S, os._exit, [code])
        forced_exit.daemon = True
        forced_exit.start()
    sys.exit(code)


def main() -> None:
    """Run the `fourfold` program."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    # What every command imports lives to the end, and need not be searched for cycles. A user's code must come later,
    # or its files would not be closed at exit.
    import_module("cyclopts")
    import_module("fourfold.cli.terminal")
    gc.freeze()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        _exit(execute(sys.argv[1:]))
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
