"""All that a report file is written from."""

from msgspec import Struct

from fourfold.analysis.diagnosis import Proposal
from fourfold.analysis.scorecard import Scorecard
from fourfold.analysis.task_results import TaskResults


class Report(Struct, frozen=True):
    """A run's scorecard, its results by task, and what to change."""

    name: str
    card: Scorecard
    """With its gates, and its comparison if one was asked for."""
    tasks: TaskResults
    proposals: list[Proposal]
