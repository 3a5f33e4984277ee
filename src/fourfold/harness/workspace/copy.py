"""One trial's copy of a workspace: made, compared with what the agent was given, restored, and removed."""

import os
import shutil
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from fourfold.harness.config import WorkspacePlan
from fourfold.harness.reaper import Reaper, is_real_folder, open_up, remove
from fourfold.harness.workspace.patch import MAX_FILE_BYTES, unified_patch
from fourfold.harness.workspace.runner_files import steers_tests
from fourfold.harness.workspace.source import Files, FileState, copy_source, hash_of, state_of
from fourfold.model.text import clean_text
from fourfold.model.workspace import CACHES, GIT, ChangeKind, FileChange, WorkspaceDiff, is_protected

_MAX_LISTED = 1000


class SourceChanged(Exception):
    """The folder that a workspace is copied from is no longer what the run started with."""


class WorkspaceCopy:
    """A fresh copy in a temporary folder. Its methods block, and take turns if they are called from several threads."""

    def __init__(self, plan: WorkspacePlan, reaper: Reaper) -> None:
        self.plan = plan
        self._source = Path(plan.source)
        self._holder = Path(tempfile.mkdtemp(prefix="fourfold-workspace-")).resolve()
        # It stays on the reaper's list, since a function that has timed out may write to it again.
        reaper.toggle(str(self._holder))
        self.folder = self._holder / self._source.name
        self._given: Files = {}
        self._from_set_up: dict[str, Path] = {}
        """Copies of the files that the set-up hook wrote, which the source does not have."""
        self._protected_changes: list[FileChange] = []
        self.test_runner_changes: list[FileChange] = []
        """The changes that `compare` found to unprotected files which a test runner loads by itself."""
        self._lock = threading.Lock()
        self._removed = False

    def fill(self) -> None:
        """Copy the source. Raises SourceChanged, or OSError."""
        with self._lock:
            if self._removed:
                return
            for path, state in copy_source(self._source, self.folder):
                if self._removed:
                    return
                self._given[path] = state
        if hash_of(self._given) != self.plan.source_hash:
            raise SourceChanged(f"the folder {self._source} has changed since the run started. Put it back.")

    def accept_set_up(self) -> None:
        """Take the files as they are now for what the agent was given, so that a hook's work is not the agent's."""
        with self._lock:
            kept = Path(tempfile.mkdtemp(dir=self._holder))
            for number, change in enumerate(self._changes(remove_caches=False)):
                if change.kind == "deleted":
                    del self._given[change.path]
                    continue
                state = self._given[change.path] = state_of(self.folder / change.path)
                if state.kind == "file":
                    self._from_set_up[change.path] = kept / str(number)
                    shutil.copy2(self.folder / change.path, self._from_set_up[change.path])

    def compare(self) -> WorkspaceDiff:
        """Find what the agent changed. Caches are removed, since a stale one could stand in for a file in grading."""
        with self._lock:
            self._make_real(self.folder)
            changes = self._changes(remove_caches=True)
            protected = {change.path for change in changes if is_protected(change.path, self.plan.protected)}
            self._protected_changes = [change for change in changes if change.path in protected]
            self.test_runner_changes = [
                change for change in changes if change.path not in protected and steers_tests(change, self._read_both)
            ]
            # An installed package adds thousands of files, which must not crowd out the edits.
            changes.sort(key=lambda change: (change.path not in protected, change.kind == "added"))
            listed = changes[:_MAX_LISTED]
            return WorkspaceDiff(
                self.plan.source_hash,
                tuple(FileChange(clean_text(change.path), change.kind) for change in listed),
                len(changes) - len(listed),
                unified_patch(listed, self._read_both),
                self.plan.protected,
            )

    def restore_protected(self) -> None:
        """Undo the changes to protected files that `compare` found. Raises SourceChanged, or OSError."""
        self.restore(self._protected_changes)

    def restore(self, changes: list[FileChange]) -> None:
        """Undo some of the changes that `compare` found. Raises SourceChanged, or OSError."""
        with self._lock:
            for change in sorted(changes, key=lambda change: change.kind != "added"):
                target = self.folder / change.path
                self._make_real(target.parent)
                remove(target)  # Writing over it would go through a link, hard or symbolic.
                given = self._given.get(change.path)
                if given and given.kind == "link":
                    target.symlink_to(given.content)
                elif given and given.kind == "file":
                    # It gets a new time, so that a build tool does not keep what it made from the agent's version.
                    shutil.copy(self._original(change.path), target)

    def remove(self) -> None:
        """Remove the copy, and stop a `fill` that is still going."""
        self._removed = True
        with self._lock, suppress(OSError, RecursionError):  # The reaper tries again when the run ends.
            remove(self._holder)

    def _make_real(self, folder: Path) -> None:
        """Make every step from the temporary folder down to this one a real folder, whatever the agent put there."""
        for step in reversed((folder, *folder.parents)):
            if step.is_relative_to(self._holder):
                if not is_real_folder(step):
                    remove(step)
                    step.mkdir()
                open_up(step)

    def _changes(self, remove_caches: bool) -> list[FileChange]:
        """The changed files, by path. No link is followed."""
        kinds: dict[str, ChangeKind | None] = dict.fromkeys(self._given, "deleted")
        waiting = [""]
        while waiting:
            prefix = waiting.pop()
            open_up(self.folder / prefix)
            with os.scandir(self.folder / prefix) as listing:
                entries = [entry for entry in listing if entry.name != GIT]
            for entry in entries:
                path = prefix + entry.name
                if entry.name in CACHES:
                    if remove_caches:
                        remove(Path(entry.path))
                elif entry.is_dir(follow_symlinks=False):
                    waiting.append(path + "/")
                else:
                    kinds[path] = _change_to(self._given[path], entry) if path in self._given else "added"
        return [FileChange(path, kind) for path, kind in sorted(kinds.items()) if kind]

    def _original(self, path: str) -> Path:
        """A file that has the content and the mode that the agent was given."""
        original = self._from_set_up.get(path) or self._source / path
        if not original.exists() or state_of(original) != self._given[path]:
            raise SourceChanged(f"the original of {path} has changed since the trial started, so it cannot be restored")
        return original

    def _read_both(self, change: FileChange) -> tuple[bytes, bytes] | None:
        given = self._given.get(change.path)
        try:
            before: bytes | None = b""
            if given:
                before = _as_link(given.content) if given.kind == "link" else _content(self._original(change.path))
            after = b"" if change.kind == "deleted" else _content(self.folder / change.path)
        except (OSError, SourceChanged):
            return None
        return None if before is None or after is None else (before, after)


def _change_to(given: FileState, entry: os.DirEntry[str]) -> ChangeKind | None:
    if entry.is_file(follow_symlinks=False) and entry.stat().st_size != given.size:
        return "modified"  # It may be huge, and need not be read.
    try:
        now = state_of(entry.path)
    except PermissionError:
        return "mode_changed"
    if (now.kind, now.content) != (given.kind, given.content):
        return "modified"
    return "mode_changed" if now.mode != given.mode else None


def _content(path: Path) -> bytes | None:
    if path.is_symlink():
        return _as_link(str(path.readlink()))
    return path.read_bytes() if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES else None


def _as_link(target: str) -> bytes:
    return b"link to " + os.fsencode(target) + b"\n"
