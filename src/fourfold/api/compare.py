"""The verb `compare`."""

from fourfold.analysis.comparison.metrics import RATE_MARGIN
from fourfold.analysis.comparison.result import Comparison
from fourfold.model.errors import InputError
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.results.run import read_comparable_run
from fourfold.results.scorer import Scorer, Tasks, Tools
from fourfold.results.source import Source


def compare(
    base: Source,
    new: Source,
    *,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    margin: float = RATE_MARGIN,
    listener: Listener = DEFAULT_LISTENER,
) -> Comparison:
    """Say whether `new` is really better than `base`, task by task. With no task to pair, raises InputError.

    `margin` is the change in a rate that is too small to matter.
    """
    if not 0 < margin < 1:
        raise InputError("the margin is a rate between 0 and 1, such as 0.05 for five points.")
    scorer = Scorer.for_current_project(tasks, tools, listener)
    before = read_comparable_run(base, scorer)
    return read_comparable_run(new, scorer, beside=before).compared_with(before, margin)
