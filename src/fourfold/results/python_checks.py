"""Runs `python:` criteria. Their answers become verdicts, so that scoring itself stays pure."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import structs

from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.task import Check, Task, criterion_key
from fourfold.model.text import shorten
from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdict
from fourfold.project.trial_functions import TrialFunction, load_function, reference_to

PassedChecks = dict[tuple[str, str], Callable[[Trial], Any]]
"""Functions that were passed as criteria, by their task's id and the "module:function" that stands for them."""


def with_functions_named(task: Any) -> tuple[Any, dict[str, Callable[[Trial], Any]]]:
    """A task from Python with a "module:function" in place of each function among its criteria, and those functions."""
    if not isinstance(task, Task | dict):
        return task, {}
    given = task.success_criteria if isinstance(task, Task) else task.get("success_criteria")
    functions: dict[str, Callable[[Trial], Any]] = {}

    def named(function: Callable[[Trial], Any]) -> str:
        # All lambdas have one name, and so have the closures of one function.
        reference = reference_to(function)
        reference += f"_{len(functions) + 1}" if reference in functions else ""
        functions[reference] = function
        return reference

    criteria = []
    for criterion in given if isinstance(given, list | tuple) else [given]:
        if callable(criterion):
            criterion = Check(python=named(criterion))
        elif isinstance(criterion, dict) and callable(criterion.get("python")):
            criterion = criterion | {"python": named(criterion["python"])}
        elif isinstance(criterion, Check) and callable(criterion.python):
            criterion = structs.replace(criterion, python=named(criterion.python))
        criteria.append(criterion)
    if not functions:
        return task, functions
    if isinstance(task, Task):
        return structs.replace(task, success_criteria=tuple(criteria)), functions
    return task | {"success_criteria": criteria}, functions


class PythonChecks:
    """The checks that the user's own tasks name. One that is named only in a record is never loaded."""

    def __init__(self, tasks: Iterable[Task], folders: Sequence[Path], passed: PassedChecks) -> None:
        self._by_task: dict[str, dict[str, TrialFunction]] = {}
        """By task id, then by "module:function"."""
        loaded: dict[str | int, TrialFunction] = {}
        for task in tasks:
            for check in task.success_criteria:
                if isinstance(check, Check) and check.python:
                    given = passed.get((task.task_id, check.python), check.python)
                    key = given if isinstance(given, str) else id(given)
                    try:
                        loaded[key] = loaded.get(key) or load_function(given, folders)
                    except InputError as error:
                        raise error.at(tr("task {task_id}", task_id=task.task_id)) from error
                    self._by_task.setdefault(task.task_id, {})[check.python] = loaded[key]

    def __bool__(self) -> bool:
        return bool(self._by_task)

    def authors(self, task: Task) -> set[str]:
        """What the verdicts of a task's checks are signed with."""
        return {function.code for function in self._by_task.get(task.task_id, {}).values()}

    def decide(self, task: Task, trial: Trial) -> Trial:
        """The trial with the verdicts of the task's checks, in place of any that their earlier code gave."""
        functions = self._by_task.get(task.task_id)
        if not functions:
            return trial
        # A check that saw the trial before it was redacted knew more than it would now.
        kept = {(old.subject, old.author) for old in trial.verdicts} if trial.redaction else ()
        checks = [(c, functions[c.python]) for c in task.success_criteria if isinstance(c, Check) and c.python]
        verdicts = tuple(
            _run(check, function.call, function.code, trial)
            for check, function in checks
            if not (kept and (criterion_key(check), function.code) in kept)
        )
        if not verdicts:
            return trial
        decided = {verdict.subject for verdict in verdicts}
        others = tuple(old for old in trial.verdicts if old.by != "check" or old.subject not in decided)
        return structs.replace(trial, verdicts=others + verdicts)


def _run(check: Check, function: Callable[[Trial], Any], author: str, trial: Trial) -> Verdict:
    with redirect_stdout(sys.stderr):
        holds, reason = answer_of(partial(function, trial), check.python or "")
    return Verdict("criterion", criterion_key(check), holds, by="check", author=author, reason=reason)


def answer_of(ask: Callable[[], Any], reference: str) -> tuple[bool | None, str | None]:
    """Run a check or a rule, for its answer and reason. A failed assertion is a no; other errors decide nothing."""
    holds: Any
    try:
        answer = ask()
        holds, reason = answer if isinstance(answer, tuple) else (answer, None)
        if holds is None:
            reason = reason or f"{reference} returned None; return True or False"
        elif holds not in (True, False):
            raise TypeError(f"it returned a {type(holds).__name__}; return True or False")
    except AssertionError as error:
        holds, reason = False, str(error)
    except (Exception, SystemExit) as error:
        holds, reason = None, f"{reference}: {type(error).__name__}: {error}"
    return None if holds is None else bool(holds), shorten(str(reason), 500) if reason else None
