"""The verb `score`."""

from collections.abc import Callable

from fourfold.analysis.scorecard import Scorecard
from fourfold.model.score import TrialScore
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.results.definitions import Tasks, Tools
from fourfold.results.own_metrics import Metrics
from fourfold.results.reader import TrialReader
from fourfold.results.run import Require, ScorecardOptions, read_runs
from fourfold.results.scorer import Scorer
from fourfold.results.source import Source
from fourfold.results.user_rules import Rules


def score(
    source: Source,
    *,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    metrics: Metrics | None = None,
    by: str | None = None,
    require: Require | None = None,
    on_trial: Callable[[TrialScore], object] | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> Scorecard:
    """Score one run. `on_trial` is given each trial's score as it is made. Bad input raises InputError.

    The scorecard's `passed` says whether it meets `require`, or else the project's requirements.
    """
    scorer = Scorer.for_current_project(tasks, tools, listener, metrics=metrics, rules=rules)
    options = ScorecardOptions(scorer.project, require, by)
    (results,) = read_runs(TrialReader(source, scorer), options.fields, on_trial)
    return results.scorecard(options)


def score_runs(
    source: Source,
    *,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    metrics: Metrics | None = None,
    by: str | None = None,
    require: Require | None = None,
    on_trial: Callable[[TrialScore], object] | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> list[Scorecard]:
    """Score each run in the source, and return the scorecards in order of run id."""
    scorer = Scorer.for_current_project(tasks, tools, listener, metrics=metrics, rules=rules)
    options = ScorecardOptions(scorer.project, require, by)
    runs = read_runs(TrialReader(source, scorer, several_runs=True), options.fields, on_trial)
    return [results.scorecard(options) for results in runs]
