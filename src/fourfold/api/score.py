"""The verb `score`."""

from collections.abc import Callable
from typing import Any

from fourfold.analysis.scorecard import Scorecard
from fourfold.analysis.slices import SlicedTally
from fourfold.api.gating import Require, ScorecardOptions
from fourfold.api.judges import judge_remarks
from fourfold.model.errors import InputError
from fourfold.model.run import shuffle_position
from fourfold.model.score import TrialScore
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import Project
from fourfold.results.scan import Scan
from fourfold.results.scorer import Scorer, Tasks, Tools
from fourfold.results.source import Source


def score(
    source: Source,
    *,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    by: str | None = None,
    require: Require | None = None,
    on_trial: Callable[[TrialScore], object] | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> Scorecard:
    """Score one run. `on_trial` is given each trial's score as it is made. Bad input raises InputError.

    The scorecard's `passed` says whether it meets `require`, or else the project's requirements.
    """
    cards = score_runs(source, tasks=tasks, tools=tools, by=by, require=require, on_trial=on_trial, listener=listener)
    if len(cards) > 1:
        raise several_runs([card.run_id for card in cards])
    return cards[0]


def score_runs(
    source: Source,
    *,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    by: str | None = None,
    require: Require | None = None,
    on_trial: Callable[[TrialScore], object] | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> list[Scorecard]:
    """A scorecard for each run in the source, in order of run id."""
    project = Project.find()
    asked = ScorecardOptions(project, require, by)
    runs: dict[str | None, SlicedTally] = {}
    planned: dict[str | None, int] = {}
    scan = Scan(source, Scorer(project, tasks, tools, listener), lambda scored: shuffle_position(scored.trial.metadata))
    for trial, turn in scan:
        (runs.get(trial.run_id) or runs.setdefault(trial.run_id, SlicedTally(asked.fields))).add(trial)
        if turn:
            planned[trial.run_id] = max(planned.get(trial.run_id, 0), turn.tasks * turn.trials)
        if on_trial:
            on_trial(trial)
    run_ids = sorted(runs, key=lambda name: name or "")
    cards = [finish_scorecard(run_id, runs[run_id], scan, asked, planned.get(run_id, 0)) for run_id in run_ids]
    return [with_judge_remarks(card, scan) for card in cards]


def with_judge_remarks(card: Scorecard, scan: Scan[Any]) -> Scorecard:
    if stored := scan.stored(card.run_id):
        card.on_judge = judge_remarks(stored, scan.scorer)
    return card


def finish_scorecard(
    run_id: str | None, tally: SlicedTally, scan: Scan[Any], asked: ScorecardOptions, planned: int
) -> Scorecard:
    card, scorer, seen = tally.scorecard(run_id, asked.by), scan.scorer, tally.whole.trials.keys()
    card.run, card.planned = scan.stored_run(run_id), planned
    if scorer.tasks_were_passed:
        card.unknown_task_ids = sorted(seen - scorer.tasks.keys())
    # A live run chose its own tasks. A log of the project's tasks must not pass a gate by leaving some out.
    from_a_log = card.run is None or card.run.info.imported
    if scorer.tasks_were_passed or (asked.requirements and from_a_log and not seen.isdisjoint(scorer.tasks)):
        card.tasks_without_trials = sorted(scorer.tasks.keys() - seen)
    asked.check(card, tally, [scorer.tasks[task] for task in card.tasks_without_trials])
    return card


def several_runs(run_ids: list[str | None]) -> InputError:
    names = ", ".join(sorted(name or "(no run_id)" for name in run_ids)[:10])
    return InputError(f"the source holds several runs ({names}). Pick one with FILE@RUN_ID.")
