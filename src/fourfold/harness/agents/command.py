"""An agent that is a program: the request on its stdin, the answer on its stdout."""

import asyncio
import codecs
import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fourfold.harness.agents.external import ExternalAdapter, NoAnswer, answer_in, environment
from fourfold.harness.config import Agent, LiveTool
from fourfold.harness.session import Session
from fourfold.model.errors import InputError

_OPERATORS = frozenset(("|", "||", "&", "&&", ";", "<", ">", ">>", "2>", "2>&1"))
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
        """Add a process group when it starts, or remove it when it is gone."""
        assert self._process.stdin
        with suppress(OSError, ValueError):
            self._process.stdin.write(b"%d\n" % group)

    def close(self) -> None:
        self._process.communicate()


class _Program(asyncio.SubprocessProtocol):
    """Collects what a running program prints."""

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


def command_words(command: str | Sequence[str], folder: Path) -> list[str]:
    """A command as the user wrote it, split and checked so that it can start without a shell."""
    try:
        words = shlex.split(command) if isinstance(command, str) else list(command)
    except ValueError as error:
        raise InputError(f"the command cannot be split into words: {str(error).lower()}.") from None
    if not words:
        raise InputError("the command is empty. Name the program that is the agent.")
    if isinstance(command, str) and ("=" in words[0] or not _OPERATORS.isdisjoint(words)):
        raise InputError(f"a command is not run by a shell. To use one, write: sh -c {shlex.quote(command)}")
    if not shutil.which(folder / words[0] if "/" in words[0] else words[0]):
        raise InputError(f'there is no program "{words[0]}" to run. Check its name, and that it is executable.')
    return words


def command_agent(command: str | Sequence[str], folder: Path, tools: Mapping[str, LiveTool]) -> Agent:
    """The agent that a command is. The program is started anew for each thing that the user says."""
    if not hasattr(os, "killpg"):
        raise InputError(
            "a command needs Linux or macOS, where all that it starts can be ended with it. "
            "On Windows, use WSL, or serve the agent over HTTP and pass --url."
        )
    words = command_words(command, folder)
    return Agent(lambda session: CommandAdapter(session, words, folder), shlex.join(words), tools, in_process=False)


class CommandAdapter(ExternalAdapter):
    """Runs the program once for each turn of a trial."""

    def __init__(self, session: Session, words: list[str], folder: Path) -> None:
        super().__init__(session)
        self._words, self._folder = words, folder

    async def ask(self, request: str) -> Any:
        status, program = await _run(self.session, self._words, self._folder, request)
        if status:
            ending = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
            raise NoAnswer(f"the command {ending}")
        return answer_in(program.output.decode(errors="replace"))


async def _run(session: Session, words: list[str], folder: Path, request: str) -> tuple[int | None, _Program]:
    """Run the program to its end, and return its exit status and its output."""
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
