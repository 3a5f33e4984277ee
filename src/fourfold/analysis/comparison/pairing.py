"""Which tasks are the same in two runs. A task that was edited would pass off its own change as the agent's."""

from collections.abc import Mapping
from typing import NamedTuple

from fourfold.analysis.comparison.totals import TaskFingerprint
from fourfold.model.errors import InputError


class NothingPaired(InputError):
    """The two runs have no task that can be compared."""


class Pairing(NamedTuple):
    """The tasks in both runs: those that can be compared, were edited, or differ only in their rules."""

    tasks: list[str]
    edited: list[str]
    rescorable: list[str]


def pair_tasks(base: Mapping[str, TaskFingerprint], new: Mapping[str, TaskFingerprint]) -> Pairing:
    """Sort out the tasks that both runs have. Raises NothingPaired if none can be compared."""
    pairing = Pairing([], [], [])
    for task in sorted(base.keys() & new.keys()):
        if base[task].differs(new[task], "asked") or base[task].was_guarded_otherwise(new[task]):
            pairing.edited.append(task)
        elif base[task].differs(new[task], "rules") or base[task].differs(new[task], "named_rules"):
            pairing.rescorable.append(task)
        else:
            pairing.tasks.append(task)
    if pairing.tasks:
        return pairing
    if pairing.rescorable:
        why = "the runs have different rules. Score both by one task set: fourfold compare BASE NEW --tasks FILE."
        why += " If the `rules` differ, pass --rules FILE."
    elif pairing.edited:
        why = "each one was edited between the runs. Run the base version again on today's tasks."
    else:
        one, other = (", ".join(sorted(tasks)[:3]) for tasks in (base, new))
        why = f"the base run has ids such as {one}, and the new run {other}. Use the same tasks in both."
    raise NothingPaired(f"no task can be paired: {why}")
