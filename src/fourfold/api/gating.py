"""Requirements, from an option or from `fourfold.yaml`, and checking a run against them."""

from collections.abc import Iterable, Sequence

from fourfold.analysis.fields import field_named
from fourfold.analysis.gate import check_gate, fields_needed
from fourfold.analysis.requirement import Requirement, parse_requirement
from fourfold.analysis.scorecard import Scorecard
from fourfold.analysis.slices import SlicedTally
from fourfold.model.errors import InputError
from fourfold.model.task import Task
from fourfold.project.settings import SETTINGS_FILE, Project

Require = str | Iterable[str]
"""Expressions such as "success_rate>=0.8". They replace the project's."""


class ScorecardOptions:
    """What a scorecard is to hold beside its figures. It is checked before any trial is read or run."""

    def __init__(self, project: Project, require: Require | None, by: str | None = None) -> None:
        self.by = field_named(by) if by else None
        self.requirements = _requirements(project, require)
        self.fields = fields_needed(self.requirements) | ({self.by} if self.by else set())

    def check(self, card: Scorecard, tally: SlicedTally, absent: Sequence[Task] = ()) -> None:
        card.gates = [check_gate(each, tally.whole, tally.slices, absent, card.partial) for each in self.requirements]


def _requirements(project: Project, require: Require | None) -> list[Requirement]:
    if require is not None:
        return [parse_requirement(text) for text in ([require] if isinstance(require, str) else require)]
    try:
        return [parse_requirement(text) for text in project.settings.require]
    except InputError as error:
        raise InputError(str(error), str(project.root / SETTINGS_FILE)) from None
