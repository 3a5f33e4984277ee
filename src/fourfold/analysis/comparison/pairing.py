"""Which tasks are the same in several runs. A task that was edited would pass off its own change as the agent's."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from fourfold.analysis.comparison.totals import TaskFingerprint
from fourfold.model.errors import InputError
from fourfold.model.language import tr


class NothingPaired(InputError):
    """The runs have no task that can be compared."""


class Pairing(NamedTuple):
    """The tasks in every run: those that can be compared, were edited, or differ only in their rules."""

    tasks: list[str]
    edited: list[str]
    rescorable: list[str]


def shared_tasks(runs: Sequence[Mapping[str, TaskFingerprint]]) -> Pairing:
    """Sort out the tasks that every run has. Raises NothingPaired if none can be compared."""
    pairing = Pairing([], [], [])
    for task in sorted(set(runs[0]).intersection(*runs[1:])):
        pairs = list(combinations({run[task] for run in runs}, 2))
        if any(one.differs(other, "asked") or one.was_guarded_otherwise(other) for one, other in pairs):
            pairing.edited.append(task)
        elif any(one.differs(other, "rules") or one.differs(other, "named_rules") for one, other in pairs):
            pairing.rescorable.append(task)
        else:
            pairing.tasks.append(task)
    if pairing.tasks:
        return pairing
    raise NothingPaired(tr("no task can be paired: {reason}", reason=_why_none(pairing, runs)))


def _why_none(pairing: Pairing, runs: Sequence[Mapping[str, TaskFingerprint]]) -> str:
    if len(runs) == 2:
        each, command, older = tr("both"), "BASE NEW", tr("base version")
    else:
        each, command, older = tr("all"), "RUN RUN RUN", tr("older versions")
    if pairing.rescorable:
        why = tr(
            "the runs have different rules. Score {each} by one task set: fourfold compare {command} --tasks FILE.",
            each=each,
            command=command,
        )
        return why + tr(" If the `rules` differ, pass --rules FILE.")
    if pairing.edited:
        return tr("each one was edited between the runs. Run the {older} again on today's tasks.", older=older)
    if len(runs) > 2:
        return tr("none is in every run. Leave out the runs that were made on other tasks.")
    one, other = (", ".join(sorted(tasks)[:3]) for tasks in runs)
    return tr(
        "the base run has ids such as {one}, and the new run {other}. Use the same tasks in both.", one=one, other=other
    )
