"""All that a report file is written from."""

from msgspec import Struct

from fourfold.analysis.scorecard import Scorecard
from fourfold.analysis.task_results import TaskResults


class Report(Struct, frozen=True):
    """A run's scorecard and its results by task."""

    name: str
    card: Scorecard
    """With its gates, and its comparison if one was asked for."""
    tasks: TaskResults
