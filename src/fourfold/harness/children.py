"""Keeps guarded tools from running in a trial's child processes, where there is no guard.

A child gets the name of a file in its environment. A tool that is called there does not run, and writes its name to
that file, so the trial learns of the attempt even if the agent catches the error.
"""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from fourfold.harness.context import NoTrial

REFUSALS_VARIABLE = "FOURFOLD_REFUSALS_FILE"


def new_refusals_file() -> str:
    """A path that cannot be guessed. The file is made only by a child that refuses a call."""
    return str(Path(tempfile.gettempdir(), f"fourfold-{os.urandom(16).hex()}"))


def refuse_in_child(tool: str) -> None:
    """Raise NoTrial, and tell the trial, if this process is working for a trial in another process."""
    if path := os.environ.get(REFUSALS_VARIABLE):
        with suppress(OSError), Path(path).open("a", encoding="utf-8") as file:
            print(tool, file=file)
        raise NoTrial(child_problem(tool))


def take_refused_tool(path: str) -> str | None:
    """The first tool that a trial's children refused to run, if there is one. The file is removed."""
    try:
        tools = Path(path).read_text("utf-8", "replace")
    except FileNotFoundError:
        return None
    Path(path).unlink()
    return tools.partition("\n")[0] or "a tool"


def child_problem(tool: str) -> str:
    return f"{tool} was called in a child process, where it cannot be guarded or recorded. Use a thread."


def run_job(path: str, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Run a trial's job in a pool's worker, which may work for other trials, or for none, afterwards."""
    os.environ[REFUSALS_VARIABLE] = path
    try:
        return function(*arguments, **keywords)
    finally:
        os.environ.pop(REFUSALS_VARIABLE, None)


def run_initializer(path: str, initializer: Callable[..., Any], /, *arguments: Any) -> None:
    """Run the initializer of a worker that a trial started. A pool would replace a worker that raised, without end."""
    with suppress(NoTrial):
        run_job(path, initializer, *arguments)


def mark_process(path: str) -> None:
    """Make this process, and those that it starts, refuse guarded tools."""
    os.environ[REFUSALS_VARIABLE] = path


class ProcessMark:
    """Marks the process that unpickles it. `multiprocessing` sends a new child its `Process` object in a pickle."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __reduce__(self) -> tuple[Callable[[str], None], tuple[str]]:
        return mark_process, (self.path,)
