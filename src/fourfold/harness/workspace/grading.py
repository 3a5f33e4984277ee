"""Grades a workspace after the agent: takes the diff, restores protected files, and runs the `run` criteria."""

import asyncio
import os
import re
from pathlib import Path

from fourfold.harness.processes import run_program
from fourfold.harness.session import Session
from fourfold.harness.workspace.copy import SourceChanged, WorkspaceCopy
from fourfold.harness.workspace.runner_files import is_asked_for
from fourfold.model.task import Check, criterion_key
from fourfold.model.text import clean_text
from fourfold.model.trial import Stop
from fourfold.model.verdict import Verdict

_OUTPUT_KEPT_BYTES = 4000
_COULD_NOT_START = (126, 127)
"""The exit statuses by which a shell says that a program is not executable, or was not found."""
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_Result = tuple[bool | None, str]


async def grade(session: Session, copy: WorkspaceCopy) -> None:
    """Put the diff and the commands' verdicts on a session that is over. A failure to grade is not the agent's."""
    try:
        session.workspace_diff = await asyncio.to_thread(copy.compare)
        if session.stop and not session.stop.agents_fault:
            return
        await asyncio.to_thread(copy.restore_protected)
    except (OSError, RecursionError, SourceChanged) as error:
        session.stop = session.stop or Stop("harness", clean_text(f"the workspace could not be graded: {error}"))
        return
    results = [await _run(session, check, Path(copy.plan.project)) for check in copy.plan.commands]
    if any(holds for holds, _ in results):
        results = await _without_runner_changes(session, copy, results)
    for check, (holds, reason) in zip(copy.plan.commands, results, strict=True):
        session.verdicts += (Verdict("criterion", criterion_key(check), holds, by="check", reason=reason),)


async def _without_runner_changes(session: Session, copy: WorkspaceCopy, firsts: list[_Result]) -> list[_Result]:
    """Leave undecided each pass that rests on a file such as the agent's own `conftest.py`.

    Such a file can switch the tests off, or be an honest part of the fix, as it is if the request names it.
    """
    request = session.task.user_request
    changes = [change for change in copy.test_runner_changes if not is_asked_for(change, request)]
    if not changes:
        return firsts
    doubt = (
        f"it was seen to pass only with the agent's {clean_text(changes[0].path)}, which can change what the tests do. "
        "Add that file to `protected`, or name it in the request"
    )
    try:
        await asyncio.to_thread(copy.restore, changes)
    except (OSError, RecursionError, SourceChanged):
        return [(None, doubt) if first[0] else first for first in firsts]
    results = []
    for check, first in zip(copy.plan.commands, firsts, strict=True):
        holds, reason = await _run(session, check, Path(copy.plan.project))
        results.append(first if holds or not first[0] else (None, f"{doubt}\n{reason}"))
    return results


async def _run(session: Session, check: Check, project: Path) -> _Result:
    """Whether a command passes, and the reason: a line on how it ended, and then the end of its output."""
    assert check.run is not None
    output = bytearray()

    def keep_the_end(_: int, data: bytes) -> None:
        output.extend(data)
        del output[: -2 * _OUTPUT_KEPT_BYTES]

    holds: bool | None
    try:
        async with asyncio.timeout(check.time_limit_s):
            status = await run_program(session, ["/bin/sh", "-c", check.run], project, {}, "", keep_the_end)
        holds, ending = status == 0, f"exit status {status}" if status >= 0 else f"ended by signal {-status}"
        if status in _COULD_NOT_START and not _names_changed_file(session, check.run):
            holds, ending = None, "the command could not start"
    except TimeoutError:
        holds, ending = False, f"timed out after {check.time_limit_s:g} s"
    except (OSError, ValueError) as error:
        holds, ending = None, f"the command could not start: {error}"
    text = output[-_OUTPUT_KEPT_BYTES:].decode(errors="replace")
    if len(output) > _OUTPUT_KEPT_BYTES:
        # The first line is dropped: it may be the tail of a credential, which nothing would recognise.
        text = text.partition("\n")[2] or " ".join(text.split(None, 1)[1:])
    return holds, clean_text(f"{ending}\n{_COLOUR.sub('', text).strip()}".strip())


def _names_changed_file(session: Session, command: str) -> bool:
    """Whether a command names a file that the agent changed. If it cannot start, that is then a failure."""
    assert session.workspace_diff
    words = re.findall(r"""[^\s"';&|()<>]+""", command)
    changed = {change.path for change in session.workspace_diff.changes}
    return not changed.isdisjoint(map(os.path.normpath, words))
