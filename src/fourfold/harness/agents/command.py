"""An agent that is a program: the request on its stdin, and the answer or its own log on its stdout."""

import codecs
import os
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from fourfold.harness.agents.external import ExternalAdapter, NoAnswer, answer_in, environment
from fourfold.harness.config import Agent, LiveTool
from fourfold.harness.processes import run_program
from fourfold.harness.session import Session
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.trial import Stop, Trial

_OPERATORS = frozenset(("|", "||", "&", "&&", ";", "<", ">", ">>", "2>", "2>&1"))
_MAX_OUTPUT_BYTES = 16 << 20
_AZURE_CLIENT_REFUSES = b"baseURL and endpoint are mutually exclusive"
"""What Azure's client for Node throws when it is given an endpoint while OPENAI_BASE_URL is set."""
_LEAVE_OPENAI_UNSET = (
    "Azure's client for Node does not take an `endpoint` while OPENAI_BASE_URL is set. "
    "Put `OPENAI_BASE_URL: off` under `upstreams` in fourfold.yaml. To record calls to OpenAI as well, "
    "have that client read another variable, and name it under `upstreams`."
)


class _Printed:
    """Collects what a running program prints."""

    def __init__(self, session: Session) -> None:
        self.session, self.stdout = session, bytearray()
        self.azure_client_refused = False
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def add(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.azure_client_refused |= _AZURE_CLIENT_REFUSES in data
            write = sys.stderr.write if self.session.config.show_output else self.session.printed
            write(self._decoder.decode(data))
        elif len(self.stdout) + len(data) > _MAX_OUTPUT_BYTES:
            self.session.abort("crash", f"the command printed more than {_MAX_OUTPUT_BYTES >> 20} MB")
        else:
            self.stdout += data


def command_words(command: str | Sequence[str], folder: Path) -> list[str]:
    """A command as the user wrote it, split and checked so that it can start without a shell."""
    try:
        words = shlex.split(command) if isinstance(command, str) else list(command)
    except ValueError as error:
        raise InputError(tr("the command cannot be split into words: {error}.", error=str(error).lower())) from None
    if not words:
        raise InputError(tr("the command is empty. Name the program that is the agent."))
    if isinstance(command, str) and ("=" in words[0] or not _OPERATORS.isdisjoint(words)):
        raise InputError(
            tr("a command is not run by a shell. To use one, write: sh -c {command}", command=shlex.quote(command))
        )
    if not shutil.which(folder / words[0] if "/" in words[0] else words[0]):
        raise InputError(
            tr('there is no program "{program}" to run. Check its name, and that it is executable.', program=words[0])
        )
    return words


def command_agent(command: str | Sequence[str], folder: Path, tools: Mapping[str, LiveTool]) -> Agent:
    """The agent that a command is. The program is started anew for each thing that the user says."""
    if not hasattr(os, "killpg"):
        raise InputError(
            tr(
                "a command needs Linux or macOS, where all that it starts can be ended with it. On Windows, use WSL, "
                "or serve the agent over HTTP and pass --url."
            )
        )
    words = command_words(command, folder)
    return Agent(
        lambda session: CommandAdapter(session, words, folder),
        shlex.join(words),
        tools,
        in_process=False,
        command=tuple(words),
    )


class CommandAdapter(ExternalAdapter):
    """Runs the program once for each turn of a trial."""

    def __init__(self, session: Session, words: list[str], folder: Path) -> None:
        super().__init__(session)
        self._words, self._folder = words, folder
        if session.workspace:
            source = Path(session.config.workspaces[session.task.task_id].source)
            self._words = _from_workspace(words, folder, session.workspace, source)

    async def ask(self, request: str) -> Any:
        session, printed = self.session, _Printed(self.session)
        # A proxy of the user's could not reach this machine's loopback.
        direct = ",".join(filter(None, (os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1")))
        variables = environment(session) | {"NO_PROXY": direct, "no_proxy": direct}
        try:
            status = await run_program(session, self._words, self._folder, variables, request, printed.add)
        except OSError as error:
            session.abort("harness", f"the command could not be started: {error}")
            session.require_open()
            raise
        answer = _answer_or_log(bytes(printed.stdout))
        if status:
            if printed.azure_client_refused and "OPENAI_BASE_URL" in variables:
                session.end(Stop("harness", _LEAVE_OPENAI_UNSET, wrong_settings=True))
            if isinstance(answer, Trial):
                from fourfold.harness.agents.own_log import record_own_log

                record_own_log(session, answer)
            ending = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
            raise NoAnswer(f"the command {ending}")
        return answer


def _answer_or_log(stdout: bytes) -> Any:
    """What a command printed: its log as a `Trial`, a list of messages, or the answer's text."""
    answer = answer_in(stdout.decode(errors="replace"))
    # Bare messages may be a list of the agent's own making, so they are not trusted to hold every call as a log is.
    if b"{" not in stdout or (isinstance(answer, list) and not _is_agents_own_format(stdout)):
        return answer
    from fourfold.formats.printed_log import printed_trial

    return printed_trial(stdout) or answer


def _is_agents_own_format(stdout: bytes) -> bool:
    """Whether JSON that holds messages is more than that, as a trajectory of mini-swe-agent is."""
    from fourfold.formats.base import Location
    from fourfold.formats.logs import records
    from fourfold.formats.registry import item_reader

    value = msgspec.json.decode(stdout.decode(errors="replace"))
    return isinstance(value, dict) and item_reader((value, Location("stdout")), "stdout") is not records.FORMAT.items


def _from_workspace(words: list[str], project: Path, workspace: Path, source: Path) -> list[str]:
    """A command's words, with each path into the project made absolute so that it holds in the workspace too.

    A name that both folders have means the workspace's file, unless it is the program or the script that it runs.
    """
    script = next((place for place, word in enumerate(words) if place and not word.startswith("-")), None)

    def resolved(place: int, word: str) -> str:
        option, equals, path = word.rpartition("=") if word.startswith("-") else ("", "", word)
        in_project = project / path
        if place == 0:
            return str(in_project) if "/" in word else word
        is_file = os.path.isfile(in_project)  # noqa: PTH113 - pathlib raises on a long word
        if not (is_file or ("/" in path and os.path.isdir(in_project))) or Path(path).is_absolute():  # noqa: PTH112
            return word
        if in_project.resolve().is_relative_to(source):  # The agent must get the copy, never the original.
            return f"{option}{equals}{workspace / in_project.resolve().relative_to(source)}"
        if (workspace / path).exists() and not (place == script and is_file):
            return word
        return f"{option}{equals}{in_project}"

    return [resolved(place, word) for place, word in enumerate(words)]
