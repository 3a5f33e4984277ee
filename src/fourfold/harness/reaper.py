"""A process that ends a run's process groups and removes its folders when the run goes, even if the run is killed.

This file is also that process's script, so it imports only the standard library.
"""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


class Reaper:
    """Starts the process, and tells it what is still to be cleaned up."""

    def __init__(self) -> None:
        command = [sys.executable, "-I", "-S", __file__]
        self._process = subprocess.Popen(
            command, 0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, process_group=0
        )

    def toggle(self, group_or_folder: int | str) -> None:
        """Add a process group or a folder when it is made, or take it off the list when it is gone."""
        assert self._process.stdin
        with suppress(OSError, ValueError):
            self._process.stdin.write(json.dumps(group_or_folder).encode() + b"\n")

    def close(self) -> None:
        self._process.communicate()


def is_real_folder(path: Path) -> bool:
    """Whether this is a folder itself, and no link to one."""
    return not path.is_symlink() and path.is_dir()


def open_up(folder: str | Path) -> None:
    """Give the owner back the right to list and change a folder. A link is left alone."""
    mode = os.lstat(folder).st_mode
    if stat.S_ISDIR(mode) and mode & stat.S_IRWXU != stat.S_IRWXU:
        Path(folder).chmod(mode | stat.S_IRWXU)


def remove(path: Path) -> None:
    """Remove a file, a link or a folder with all that is in it, even if it is read-only. No link is followed."""
    if not is_real_folder(path):
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        open_up(path)
        for parent, folders, _ in os.walk(path):
            for name in folders:
                open_up(Path(parent, name))
        shutil.rmtree(path)


def _clean_up_after_parent() -> None:
    left: set[int | str] = set()
    for line in sys.stdin:
        left ^= {json.loads(line)}
    for group in (each for each in left if isinstance(each, int)):
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)
    for folder in (each for each in left if isinstance(each, str)):
        with suppress(OSError, RecursionError):
            remove(Path(folder))


if __name__ == "__main__":
    _clean_up_after_parent()
