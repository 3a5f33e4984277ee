"""An agent that is a program: the request on its stdin, the answer on its stdout."""

import asyncio
import codecs
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fourfold.harness.agents.external import Failed, answer_in, environment, outside_agent
from fourfold.harness.command_line import command_words
from fourfold.harness.config import Agent
from fourfold.harness.session import Session
from fourfold.harness.tools.decorator import LiveTool
from fourfold.model.errors import InputError

_MAX_OUTPUT_BYTES = 16 << 20
_DRAIN_S = 1.0
"""How long output may take to arrive after the program has ended. A daemon that it started may never close the pipe."""
_REAPER = """
import os, signal, sys
groups = set()
for line in sys.stdin:
    groups ^= {int(line)}
for group in groups:
    try: os.killpg(group, signal.SIGKILL)
    except OSError: pass
"""


class _Reaper:
    """A process that ends the agents' process groups when this one goes, even if this one is killed."""

    def __init__(self) -> None:
        command = [sys.executable, "-I", "-S", "-c", _REAPER]
        self._process = subprocess.Popen(
            command, 0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, process_group=0
        )

    def toggle(self, group: int) -> None:
        """Call once when a group starts, and again when it is gone."""
        assert self._process.stdin
        with suppress(OSError, ValueError):
            self._process.stdin.write(b"%d\n" % group)

    def close(self) -> None:
        self._process.communicate()


class _Program(asyncio.SubprocessProtocol):
    def __init__(self, session: Session) -> None:
        self.session, self.output = session, bytearray()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.exited, self.drained = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            write = sys.stderr.write if self.session.config.show_output else self.session.printed
            write(self._decoder.decode(data))
        elif len(self.output) + len(data) > _MAX_OUTPUT_BYTES:
            self.session.abort("crash", f"the command printed more than {_MAX_OUTPUT_BYTES >> 20} MB")
        else:
            self.output += data

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, error: Exception | None) -> None:
        self.drained.set()


def command_agent(command: str | Sequence[str], folder: Path, tools: Mapping[str, LiveTool]) -> Agent:
    """The program is started anew for each thing that the user says."""
    if not hasattr(os, "killpg"):
        raise InputError(
            "a command needs Linux or macOS, where all that it starts can be ended with it. "
            "On Windows, use WSL, or serve the agent over HTTP and pass --url."
        )
    words = command_words(command, folder)

    async def ask(session: Session, request: str) -> Any:
        status, program = await _run(session, words, folder, request)
        if status:
            ending = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
            raise Failed(f"the command {ending}")
        return answer_in(program.output.decode(errors="replace"))

    return outside_agent(ask, shlex.join(words), tools)


async def _run(session: Session, words: list[str], folder: Path, request: str) -> tuple[int | None, _Program]:
    # A proxy of the user's could not reach this machine's loopback.
    direct = ",".join(filter(None, (os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1")))
    variables = os.environ | environment(session) | {"NO_PROXY": direct, "no_proxy": direct}
    variables.setdefault("PYTHONIOENCODING", "utf-8")
    reaper = session.config.services.get(_Reaper)
    try:
        process, program = await asyncio.get_running_loop().subprocess_exec(
            lambda: _Program(session), *words, cwd=folder, env=variables, start_new_session=True
        )
    except OSError as error:
        session.abort("harness", f"the command could not be started: {error}")
        session.require_open()
        raise
    reaper.toggle(process.get_pid())
    try:
        try:
            stdin: Any = process.get_pipe_transport(0)
            stdin.write(request.encode(errors="replace"))
            stdin.close()
            await program.exited.wait()
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.get_pid(), signal.SIGKILL)
            reaper.toggle(process.get_pid())
        with suppress(TimeoutError):
            await asyncio.wait_for(program.drained.wait(), _DRAIN_S)
    finally:
        process.close()
    return process.get_returncode(), program
