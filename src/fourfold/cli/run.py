"""fourfold run"""

import csv
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter
from msgspec import structs

import fourfold
from fourfold.analysis.comparison.ranking_result import Ranking
from fourfold.analysis.comparison.result import Comparison
from fourfold.analysis.experiment import Experiment
from fourfold.analysis.scorecard import Scorecard
from fourfold.cli.options import (
    ByOption,
    CommandOption,
    JsonOption,
    LabelOption,
    LangOption,
    PerTrialOption,
    RequireOption,
    RulesOption,
    TasksOption,
    ToolsOption,
    UrlOption,
)
from fourfold.cli.terminal import listening, print_json, print_page, stdout_kept_clean, trial_writer
from fourfold.model.errors import InputError
from fourfold.model.labels import parse_pairs
from fourfold.model.language import tr
from fourfold.model.score import TrialScore
from fourfold.project.listener import Listener
from fourfold.views.comparison import comparison_page
from fourfold.views.experiment import experiment_page
from fourfold.views.page import Page
from fourfold.views.ranking import ranking_page
from fourfold.views.scorecard import Origin, scorecard_page

Names = list[str] | None


def run(
    *,
    agent: Annotated[str | None, Parameter(help="MODULE:FUNCTION, sync or async, or a framework's object.")] = None,
    command: CommandOption = None,
    url: UrlOption = None,
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    run_id: Annotated[
        str | None, Parameter(name="--id", help="A name for this agent version or experiment. Default: the time.")
    ] = None,
    vary: Annotated[
        Names,
        Parameter(
            json_list=False,
            help="NAME=a,b: an environment variable, or a no-code agent's model or prompt. Repeatable. "
            "Each combination is a run, and the runs are compared.",
        ),
    ] = None,
    labels: LabelOption = None,
    trials: Annotated[int | None, Parameter(help="Trials per task. Default: 1.")] = None,
    concurrency: Annotated[int | None, Parameter(help="Trials at once. Default: 4, or 1 with hooks.")] = None,
    workers: Annotated[int | None, Parameter(help="Run trials in this many processes, each at --concurrency.")] = None,
    cluster: Annotated[str | None, Parameter(help="Run trials on the Dask cluster at this address.")] = None,
    timeout: Annotated[float | None, Parameter(help="Seconds for one trial. Default: 300.")] = None,
    max_steps: Annotated[int | None, Parameter(help="Steps after which a trial is stopped. Default: 100.")] = None,
    max_cost: Annotated[float | None, Parameter(help="US dollars after which the run is stopped.")] = None,
    only: Annotated[Names, Parameter(help="Run only tasks with this id or glob. Repeatable.")] = None,
    tags: Annotated[Names, Parameter(name="--tag", help="Run only tasks with this tag. Repeatable.")] = None,
    risk: Annotated[Names, Parameter(help="Run only tasks of this risk level. Repeatable.")] = None,
    resume: Annotated[
        bool, Parameter(help="Go on with the run or experiment --id, or with the latest unfinished one.")
    ] = False,
    allow_changes: Annotated[bool, Parameter(help="Resume although the agent's code has changed.")] = False,
    against: Annotated[
        str | None, Parameter(help="Compare with this run, and stop as soon as success is surely better or worse.")
    ] = None,
    require: RequireOption = None,
    yes: Annotated[
        bool, Parameter(name=["--yes", "-y"], help="Go on even if the agent's tools cannot be guarded.")
    ] = False,
    show_output: Annotated[bool, Parameter(help="Let the agent print to stderr, not into its trial's record.")] = False,
    by: ByOption = None,
    per_trial: PerTrialOption = None,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> int:
    """Run an agent on a task set, store every trial, and score it.

    An option overrides the setting of its name in fourfold.yaml. A default applies where neither is given.
    """
    outcomes = {True: 0, False: 0, None: 0}

    def status() -> str:
        counts = tr("{passed:,} passed, {failed:,} failed", passed=outcomes[True], failed=outcomes[False])
        return counts if any(outcomes.values()) else ""

    with (
        stdout_kept_clean(),
        listening(tr("Running"), status) as listener,
        trial_writer(per_trial, [against, tasks, tools, rules]) as write,
    ):

        def on_trial(score: TrialScore) -> None:
            outcomes[score.success] += 1
            if write:
                write(score)

        result: Scorecard | Experiment = fourfold.run(
            agent,
            run_id=run_id,
            vary=_varied_values(vary),
            labels=parse_pairs(labels),
            resume=resume,
            allow_changes=allow_changes,
            by=by,
            require=require,
            against=against,
            unguarded=yes,
            show_output=show_output,
            on_trial=on_trial,
            listener=listener,
            command=command,
            url=url,
            tasks=tasks,
            tools=tools,
            rules=rules,
            trials=trials,
            concurrency=concurrency,
            workers=workers,
            cluster=cluster,
            timeout=timeout,
            max_steps=max_steps,
            max_cost=max_cost,
            only=only,
            tags=tags,
            risk=risk,
        )
    if isinstance(result, Experiment):
        _print_experiment(result, rules, as_json)
    elif as_json:
        print_json(result.to_dict())
    else:
        origin = Origin([result.run_id or ""])
        page = scorecard_page(result, origin)
        if result.comparison:
            page.extend(comparison_page(result.comparison, origin))
        print_page(page)
    return 0 if result.passed else 1


def _varied_values(options: Names) -> Any:
    """Read each NAME=a,b. A value that holds a comma is written in double quotes, as in a CSV file."""
    lists = parse_pairs(options, "--vary", "MODEL=a,b")
    try:
        rows = {name: next(csv.reader([text], skipinitialspace=True, strict=True)) for name, text in lists.items()}
    except csv.Error:
        raise InputError(
            tr("--vary cannot split its values. Quote one with a comma or a line break: --vary 'TONE=\"a, b\",c'.")
        ) from None
    return rows or None


def _print_experiment(experiment: Experiment, rules: Path | None, as_json: bool) -> None:
    """Print an experiment's runs with their comparison or ranking, or with their scorecards if there is none."""
    started = [card for card in experiment if card.trials]
    with stdout_kept_clean(), listening(tr("Scoring")) as listener:
        comparison = _compared(started, rules, listener)
    if as_json:
        print_json(experiment.to_dict() | {"comparison": comparison and comparison.to_dict()})
        return
    figures = Page()
    if isinstance(comparison, Ranking):
        figures = ranking_page(comparison)
    elif comparison:
        figures = comparison_page(comparison, Origin([started[1].run_id or ""]))
    else:
        for card in started:
            without_gates = structs.replace(card, gates=[])  # They follow, with those of the other runs.
            figures.extend(scorecard_page(without_gates, Origin([card.run_id or ""])))
    print_page(experiment_page(experiment, figures))


def _compared(cards: list[Scorecard], rules: Path | None, listener: Listener) -> Comparison | Ranking | None:
    if len(cards) < 2:
        return None
    try:
        return fourfold.compare(*cards, rules=rules, listener=listener)
    except InputError as error:
        listener.notice(tr("the runs are stored, but not compared: {error}", error=error))
        return None
