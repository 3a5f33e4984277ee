"""Runs `python:` criteria. Their answers become verdicts, so that scoring itself stays pure."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from msgspec import structs

from fourfold.model.errors import InputError
from fourfold.model.task import Check, Task, criterion_key
from fourfold.model.text import shorten
from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdict
from fourfold.project.user_code import load_module, load_object


class PythonChecks:
    """The checks that the user's own tasks name. One that is named only in a record is never loaded."""

    def __init__(self, tasks: Iterable[Task], folders: Sequence[Path]) -> None:
        self._functions: dict[str, Callable[[Trial], Any]] = {}
        self._authors: dict[str, str] = {}
        """What each check's verdicts are signed with: a hash of its code, so that an edit to it can be noticed."""
        for task in tasks:
            for check in task.success_criteria:
                if isinstance(check, Check) and check.python and check.python not in self._functions:
                    try:
                        with redirect_stdout(sys.stderr):
                            self._functions[check.python] = load_object(check.python, folders)
                            self._authors[check.python] = _code_hash(check.python, folders)
                    except InputError as error:
                        raise error.at(f"task {task.task_id}") from error

    def authors(self, task: Task) -> set[str]:
        """What the verdicts of a task's checks are signed with."""
        return {self._authors[check.python] for check in self._checks(task) if check.python}

    def decide(self, task: Task, trial: Trial) -> Trial:
        """The trial with the verdicts of the task's checks, in place of any that their earlier code gave."""
        # A check that saw the trial before it was redacted knew more than it would now.
        kept = {(old.subject, old.author) for old in trial.verdicts} if trial.redaction else ()
        verdicts = tuple(
            _run(check, self._functions[check.python], self._authors[check.python], trial)
            for check in self._checks(task)
            if check.python and not (kept and (criterion_key(check), self._authors[check.python]) in kept)
        )
        if not verdicts:
            return trial
        decided = {verdict.subject for verdict in verdicts}
        others = tuple(old for old in trial.verdicts if old.by != "check" or old.subject not in decided)
        return structs.replace(trial, verdicts=others + verdicts)

    def _checks(self, task: Task) -> Iterable[Check]:
        return (check for check in task.success_criteria if isinstance(check, Check)) if self._functions else ()


def _code_hash(reference: str, folders: Sequence[Path]) -> str:
    from fourfold.project.code_hashes import definition_hash

    module, _, name = reference.rpartition(":")
    return definition_hash(load_module(module, folders), name)


def _run(check: Check, function: Callable[[Trial], Any], author: str, trial: Trial) -> Verdict:
    """Run one check. A failed assertion fails the criterion, and any other exception decides nothing."""
    holds: Any
    try:
        with redirect_stdout(sys.stderr):
            answer = function(trial)
        holds, reason = answer if isinstance(answer, tuple) else (answer, None)
        if holds is None:
            reason = reason or f"{check.python} returned None; return True or False"
        elif holds not in (True, False):
            raise TypeError(f"it returned a {type(holds).__name__}; return True or False")
    except AssertionError as error:
        holds, reason = False, str(error)
    except (Exception, SystemExit) as error:
        holds, reason = None, f"{check.python}: {type(error).__name__}: {error}"
    reason = shorten(str(reason), 500) if reason else None
    return Verdict(
        "criterion",
        criterion_key(check),
        None if holds is None else bool(holds),
        by="check",
        author=author,
        reason=reason,
    )
