"""Results go to stdout; progress and warnings to stderr. Colour is for terminals only."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

import msgspec

from fourfold.model.credentials import Redactor
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.views.page import Page, safe

if TYPE_CHECKING:
    from rich.progress import Progress

    from fourfold.project.listener import Listener

_BAR_DELAY_S = 0.5


class _Result(Protocol):
    def to_dict(self) -> dict[str, Any]: ...


R = TypeVar("R", bound=_Result)


def print_page(page: Page) -> None:
    """Print a page to stdout, in colour if that is a terminal."""
    if not sys.stdout.isatty():
        # GitHub Actions takes a line that starts with two colons for a command, and an agent may have written one.
        print(re.sub(r"(?m)^([^\S\n]*)::", r"\1\\::", str(page).rstrip()))
        return
    from rich.console import Console
    from rich.text import Text

    text = Text("\n").join(Text.assemble(*line) for line in page.lines)
    text.rstrip()
    Console().print(text, soft_wrap=True)


def print_json(value: object) -> None:
    """Print a value as JSON, in UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def print_result(result: R, make_page: Callable[[R], Page], as_json: bool) -> None:
    """Print a command's result, as JSON or as its page."""
    if as_json:
        print_json(result.to_dict())
    else:
        print_page(make_page(result))


def complain(message: str, kind: Literal["error", "warning", "note"] = "error") -> None:
    """Print an error, warning or note to stderr, without secrets or control characters."""
    label = {"error": tr("error"), "warning": tr("warning"), "note": tr("note")}[kind]
    print(f"{label}: {safe(_redactor().redact(message))}", file=sys.stderr)


def _redactor() -> Redactor:
    from fourfold.project.settings import Project, Settings

    try:
        return Project.find().redactor()
    except (InputError, OSError):  # The message may be about the settings themselves.
        return Project(Path(), Settings()).redactor()


class _ProgressBar:
    """A progress bar that appears after a short delay. It starts no thread, which would rule out forking."""

    def __init__(self, label: str, status: Callable[[], str] | None) -> None:
        self.label, self.status = label, status
        self.due = time.monotonic() + _BAR_DELAY_S
        self.progress: Progress | None = None

    def update(self, done: int, total: int) -> None:
        if time.monotonic() < self.due:
            return
        self.due = time.monotonic() + 0.1
        if self.progress is None:
            from rich.console import Console
            from rich.progress import Progress

            self.progress = Progress(
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self.progress.add_task(self.label, total=total or None)
            self.progress.start()
        label = f"{self.label} {done:,}/{total:,} {self.status()}" if self.status else self.label
        self.progress.update(
            self.progress.task_ids[0], description=label, completed=done, total=total or None, refresh=True
        )


@contextmanager
def listening(label: str, status: Callable[[], str] | None = None) -> Iterator["Listener"]:
    """Give a listener that prints warnings, and in a terminal also shows progress and asks questions."""
    from fourfold.project.listener import Listener

    bar = _ProgressBar(label, status)
    try:
        yield Listener(
            lambda message: complain(message, "warning"),
            bar.update if sys.stderr.isatty() else None,
            _ask if sys.stdin and sys.stdin.isatty() else None,
        )
    finally:
        if bar.progress:
            bar.progress.stop()


def _ask(danger: str) -> bool:
    complain(danger, "warning")
    print(tr("Go on? [y/N] "), end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes", "はい")


@contextmanager
def trial_writer(path: Path | None, inputs: Iterable[object]) -> Iterator[Callable[[_Result], object] | None]:
    """Give the function that writes a trial to the --per-trial file, or None if there is no such file."""
    if path is None:
        yield None
        return
    from fourfold.results.output import output_file

    with output_file(path, inputs) as file:
        yield lambda trial: file.write(msgspec.json.encode(trial.to_dict()) + b"\n")


@contextmanager
def stdout_kept_clean() -> Iterator[None]:
    """Send to stderr what agents' child processes and C code write to stdout."""
    sys.stdout.flush()
    results = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(results, 1)
        os.close(results)
