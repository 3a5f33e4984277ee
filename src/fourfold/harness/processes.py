"""Runs a program for a trial, so that nothing that it starts outlives it."""

import asyncio
import os
import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fourfold.harness.reaper import Reaper
from fourfold.harness.session import Session

_DRAIN_S = 1.0
"""How long output may take to arrive after the program has ended. A daemon that it started may never close the pipe."""
_GIT_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
"""Git sets these for its hooks. In a workspace they would lead back to the user's own repository."""

OnOutput = Callable[[int, bytes], None]
"""Takes what a program prints, with 1 for stdout and 2 for stderr."""


class _Pipes(asyncio.SubprocessProtocol):
    def __init__(self, on_output: OnOutput) -> None:
        self._on_output = on_output
        self.exited, self.drained = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._on_output(fd, data)

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, error: Exception | None) -> None:
        self.drained.set()


def trial_variables(session: Session) -> dict[str, str]:
    """The variables that tell a program which trial it is working for."""
    variables = {"FOURFOLD_TASK_ID": session.task.task_id, "FOURFOLD_TRIAL": str(session.number)}
    return variables | ({"FOURFOLD_WORKSPACE": str(session.workspace)} if session.workspace else {})


async def run_program(
    session: Session,
    words: Sequence[str],
    project: Path,
    variables: Mapping[str, str],
    stdin_text: str,
    on_output: OnOutput,
) -> int:
    """Run a program in the trial's workspace, or else in the project's folder, and return its exit status.

    Its process group is killed when it exits, and when this is cancelled. Raises OSError if it cannot start.
    """
    folder = session.workspace or project
    environment = os.environ | trial_variables(session) | {"FOURFOLD_PROJECT": str(project), **variables}
    environment.setdefault("PYTHONIOENCODING", "utf-8")
    if session.workspace:
        environment = {name: value for name, value in environment.items() if name not in _GIT_LOCATIONS}
        environment["PWD"] = str(folder)
    reaper = session.config.services.get(Reaper)
    starting = asyncio.create_task(
        asyncio.get_running_loop().subprocess_exec(
            lambda: _Pipes(on_output), *words, cwd=folder, env=environment, start_new_session=True
        )
    )
    try:
        process, pipes = await asyncio.shield(starting)
    except asyncio.CancelledError:
        # The program may be running already. Left to itself, asyncio would kill it, but not what it has started.
        with suppress(OSError):
            process, _ = await starting
            _kill_group(process.get_pid())
            process.close()
        raise
    reaper.toggle(process.get_pid())
    try:
        try:
            stdin: Any = process.get_pipe_transport(0)
            stdin.write(stdin_text.encode(errors="replace"))
            stdin.close()
            await pipes.exited.wait()
        finally:
            _kill_group(process.get_pid())
            reaper.toggle(process.get_pid())
        with suppress(TimeoutError):
            await asyncio.wait_for(pipes.drained.wait(), _DRAIN_S)
    finally:
        process.close()
    status = process.get_returncode()
    assert status is not None
    return status


def _kill_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
