"""The verb `report`."""

from collections.abc import Callable
from pathlib import Path

from fourfold.analysis.report import Report
from fourfold.analysis.scorecard import Scorecard
from fourfold.analysis.task_results import TaskResult, TaskResults
from fourfold.api.compare import Run, SideReader
from fourfold.api.gating import Require, ScorecardOptions
from fourfold.api.score import finish_scorecard, with_judge_remarks
from fourfold.model.errors import InputError
from fourfold.model.language import Language, current_language, use_language
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import Project
from fourfold.results.output import output_file
from fourfold.results.scorer import PathLike, Tasks, Tools
from fourfold.views.junit import junit_report
from fourfold.views.markdown import markdown_report

WRITERS: dict[str, Callable[[Report], str]] = {".md": markdown_report, ".xml": junit_report}
FORMATS = (".html", *WRITERS)


def report(
    source: Run,
    output: PathLike,
    *,
    against: Run | None = None,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    by: str | None = None,
    require: Require | None = None,
    lang: Language | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> Scorecard:
    """Write a report on one run, in the form that `output`'s extension names, and return the run's scorecard."""
    suffix = Path(output).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"cannot tell the format from this name. End it with {', '.join(FORMATS)}.", str(output))
    inputs = [name for given in (source, against, tasks, tools) for name in _names(given)]
    if suffix == ".html":
        from fourfold.pages.report import html_report

        with output_file(output, inputs) as file, use_language(lang or current_language()):
            card, text = html_report(source, against, tasks, tools, by, require, listener)
            file.write(text.encode())
        return card
    project = Project.find()
    asked, reader, results = (
        ScorecardOptions(project, require, by),
        SideReader(project, tasks, tools, listener),
        TaskResults(),
    )
    with output_file(output, inputs) as file, use_language(lang or current_language()):
        side, scan = reader.read(source, asked.fields, results.add)
        card = with_judge_remarks(finish_scorecard(side.run_id, side.sliced, scan, asked, side.planned_trials), scan)
        if against is not None:
            card.comparison = reader.compare(reader.read(against)[0], side)
        results.update({task: TaskResult() for task in card.tasks_without_trials})
        file.write(WRITERS[suffix](Report(side.name, card, results)).encode())
    return card


def _names(given: object) -> list[object]:
    return list(given) if isinstance(given, list | tuple) else [given]
