"""Reads and copies the folder that a task names as its workspace. Nothing is written to it, and no link is followed."""

import hashlib
import os
import re
import shutil
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.workspace import CACHES, GIT

MAX_FILES = 200_000
MAX_BYTES = 4 << 30
_NOT_COPIED = CACHES | {".fourfold"}
_WORK_TREE_ELSEWHERE = re.compile(rb'(?im)^\s*worktree\s*=\s*"?/.*$')


class FileState(Struct, frozen=True, gc=False):
    """What is compared of a file or a link."""

    kind: Literal["file", "link", "special"]
    content: str
    """A file's hash, or where a link leads."""
    mode: int = 0
    size: int = 0


Files = dict[str, FileState]
"""By path from the top of the workspace, with forward slashes."""


def state_of(path: str | Path) -> FileState:
    """Read a file's state. A pipe or a device is never opened."""
    status = os.lstat(path)
    if stat.S_ISLNK(status.st_mode):
        return FileState("link", str(Path(path).readlink()))
    if not stat.S_ISREG(status.st_mode):
        return FileState("special", "")
    content = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - a Path for each of many files costs more than reading
        while block := file.read(1 << 18):
            content.update(block)
    return FileState("file", content.hexdigest(), stat.S_IMODE(status.st_mode), status.st_size)


def hash_of(files: Mapping[str, FileState]) -> str:
    """One hash for a folder's files. Of a mode it takes what Git does, so two checkouts have the same hash."""
    listed = sorted((path, file.kind, file.content, bool(file.mode & stat.S_IXUSR)) for path, file in files.items())
    return hashlib.sha256(ascii(listed).encode()).hexdigest()[:16]


def read_source(source: Path) -> Files:
    """The files that a copy of the folder will have. Refuses a folder that is too large to copy for every trial."""
    entries, size = [], 0
    for path, entry in _entries(source):
        entries.append((path, entry))
        size += entry.stat(follow_symlinks=False).st_size
        if len(entries) > MAX_FILES or size > MAX_BYTES:
            raise InputError(
                tr(
                    "{source} holds more than {max_files:,} files or {limit} GB, which is too much to copy for each "
                    "trial. Name a smaller folder, such as a shallow clone with no build output.",
                    source=source,
                    max_files=MAX_FILES,
                    limit=MAX_BYTES >> 30,
                )
            )
    return {
        path: FileState("link", _link_target(source, path)) if entry.is_symlink() else state_of(entry.path)
        for path, entry in entries
        if _is_compared(path) and not entry.is_dir(follow_symlinks=False)
    }


def copy_source(source: Path, copy: Path) -> Iterator[tuple[str, FileState]]:
    """Copy the folder, and yield each file that is compared as it is copied. Files keep their modes and times."""
    copy.mkdir()
    for path, entry in _entries(source):
        target = f"{copy}/{path}"
        if entry.is_dir(follow_symlinks=False):
            Path(target).mkdir()
            continue
        if entry.is_symlink():
            Path(target).symlink_to(_link_target(source, path))
        elif entry.name == "config" and not _is_compared(path):
            # `core.worktree` would send Git's commands in the copy to the folder that it names.
            Path(target).write_bytes(_WORK_TREE_ELSEWHERE.sub(b"", Path(entry.path).read_bytes()))
        else:
            shutil.copy2(entry.path, target)
        if _is_compared(path):
            yield path, state_of(target)


def _is_compared(path: str) -> bool:
    return GIT not in path.split("/")


def _entries(source: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """The folders, files and links to copy, each with its path. A folder comes before what it holds."""
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        with os.scandir(source / prefix) as listing:
            entries = [entry for entry in listing if entry.name not in _NOT_COPIED]
        for entry in entries:
            path = prefix + entry.name
            if GIT in path and _leads_git_outside(source, path, entry):
                continue
            if entry.is_dir(follow_symlinks=False):
                waiting.append(path + "/")
                yield path, entry
            elif entry.is_symlink() or entry.is_file():
                yield path, entry


def _leads_git_outside(source: Path, path: str, entry: os.DirEntry[str]) -> bool:
    """Whether Git, run in a copy that had this entry, would change a repository or a worktree elsewhere."""
    if _is_compared(path):
        return False
    if entry.is_symlink():
        return not _real(source / path).is_relative_to(source)
    if entry.name == GIT and entry.is_file():
        # A submodule's points into the repository that is being copied, and a linked worktree's points out of it.
        named = os.fsdecode(Path(entry.path).read_bytes()).removeprefix("gitdir:").strip()
        return not _stays_inside(path, named)
    return path.split("/")[-2:] in ([GIT, "worktrees"], [GIT, "commondir"])


def _link_target(source: Path, path: str) -> str:
    """Where a link leads in the copy. One that reaches into the source from outside is turned to the copy's file."""
    link = source / path
    written, real = str(link.readlink()), _real(link)
    if _stays_inside(path, written) or not real.is_relative_to(source):
        return written
    return os.path.relpath(real, link.parent)


def _stays_inside(path: str, target: str) -> bool:
    """Whether a target, written beside the file at this path, names something in the same copy."""
    reached = Path(os.path.normpath(Path(path).parent / target))
    return not reached.is_absolute() and ".." not in reached.parts


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises on a loop of links.
