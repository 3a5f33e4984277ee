"""The verb `report`."""

from collections.abc import Callable, Sequence

from fourfold.analysis.diagnosis import CauseTally
from fourfold.analysis.report import Report
from fourfold.analysis.scorecard import Scorecard
from fourfold.analysis.task_results import TaskResult, TaskResults
from fourfold.model.errors import InputError
from fourfold.model.language import Language, current_language, tr, use_language
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.results.base_runs import read_base, refuse_repeated_run, runs_in
from fourfold.results.definitions import PathLike, Tasks, Tools
from fourfold.results.output import format_of, output_file
from fourfold.results.own_metrics import Metrics
from fourfold.results.run import Require, ScorecardOptions, read_comparable_run
from fourfold.results.scorer import Scorer
from fourfold.results.source import Source
from fourfold.results.user_rules import Rules
from fourfold.views.junit import junit_report
from fourfold.views.markdown import markdown_report

WRITERS: dict[str, Callable[[Report], str]] = {".md": markdown_report, ".xml": junit_report}
FORMATS = (".html", *WRITERS)


def report(
    source: Source,
    output: PathLike,
    *,
    against: Source | None = None,
    ranked_with: Sequence[Source] = (),
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    metrics: Metrics | None = None,
    by: str | None = None,
    require: Require | None = None,
    lang: Language | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> Scorecard:
    """Write a report on one run, in the form that `output`'s extension names, and return the run's scorecard.

    `against` may be a list of runs of one version, whose trials are pooled. `ranked_with` is two or more other
    runs: an HTML report then opens with the ranking of them all.
    """
    suffix = format_of(output, FORMATS)
    if ranked_with:
        _check_ranking([source, *ranked_with], against, suffix)
    inputs = [source, against, *ranked_with, tasks, tools, rules]
    if suffix == ".html":
        if against is not None and len(runs_in(against)) > 1:
            raise InputError(
                tr("an HTML report shows one base run. Name one, or end this with .md or .xml."), str(output)
            )
        from fourfold.pages.report import html_report

        with output_file(output, inputs) as file, use_language(lang or current_language()):
            card, text = html_report(source, against, ranked_with, tasks, tools, rules, by, require, listener, metrics)
            file.write(text.encode())
        return card
    scorer = Scorer.for_current_project(tasks, tools, listener, metrics=metrics, rules=rules)
    options, by_task = ScorecardOptions(scorer.project, require, by), TaskResults()
    with output_file(output, inputs) as file, use_language(lang or current_language()):
        causes = CauseTally()
        on_diagnosis = causes.add if suffix == ".md" else None
        results = read_comparable_run(source, scorer, options.fields, by_task.add, on_diagnosis=on_diagnosis)
        card = results.scorecard(options)
        if against is not None:
            card.comparison = results.compared_with(read_base(against, scorer, beside=results))
        by_task.update({task: TaskResult() for task in card.tasks_without_trials})
        file.write(WRITERS[suffix](Report(results.totals.name, card, by_task, causes.finish().proposals)).encode())
    return card


def _check_ranking(runs: list[Source], against: Source | None, suffix: str) -> None:
    if len(runs) == 2 or against is not None:
        raise InputError(
            tr("a report compares one run with its base, as in NEW --against BASE, or ranks three or more.")
        )
    if suffix != ".html":
        raise InputError(tr("only an HTML report ranks several runs. End the file's name with .html."))
    refuse_repeated_run(runs)
