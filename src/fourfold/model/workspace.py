"""What an agent did to the files of its workspace, as a trial records it."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from fourfold.model.errors import InputError
from fourfold.model.events import Count
from fourfold.model.language import tr

ChangeKind = Literal["added", "modified", "deleted", "mode_changed"]

CACHES = frozenset(
    ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".eslintcache", ".DS_Store")
)
"""The names of what tools write by themselves. These are not copied or compared, and are removed before grading."""
GIT = ".git"
"""It is copied and not compared, because even `git status` writes to it."""


class FileChange(Struct, frozen=True, gc=False):
    """One file that differs from what the agent was given. A file that was renamed is deleted and added."""

    path: str
    kind: ChangeKind


class WorkspaceDiff(Struct, frozen=True, omit_defaults=True):
    """How the workspace differed after the agent, before any protected file was restored."""

    source_hash: str
    """Of the folder that was copied, so that an edit to it counts as an edit to the task."""
    changes: tuple[FileChange, ...] = ()
    """Protected files come first."""
    more_changes: Count = 0
    """How many more files changed than are listed."""
    patch: str = ""
    """A unified diff of the listed text files. Where something is left out, a line says so."""
    protected: tuple[str, ...] = ()
    """The globs that were protected when the trial ran."""


def check_protected_glob(glob: str) -> None:
    """Raise InputError for a glob that cannot be read, or that no changed file could fit."""
    is_protected("", [glob])
    if glob.startswith("~") or ".." in glob.split("/"):
        raise InputError(tr('write "{glob}" as a path inside the workspace, as in "tests/**".', glob=glob))
    if unseen := (CACHES | {GIT}).intersection(glob.split("/")):
        raise InputError(
            tr("{name} is never compared, so it cannot be protected. Forbid the commands instead.", name=min(unseen))
        )


def is_protected(path: str, globs: Iterable[str]) -> bool:
    """Whether a path from the top of the workspace fits any of the globs, which are read as lines of .gitignore are."""
    from fourfold.model.shell.path_patterns import read_path_pattern

    return any(read_path_pattern(glob).match_file(path) for glob in globs)
