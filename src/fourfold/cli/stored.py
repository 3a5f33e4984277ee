"""fourfold import, and fourfold runs"""

from typing import Annotated

from cyclopts import Parameter

import fourfold
from fourfold.cli.options import (
    JsonOption,
    LabelOption,
    LangOption,
    MoreSources,
    RulesOption,
    SourceArgument,
    TasksOption,
    ToolsOption,
)
from fourfold.cli.terminal import listening, print_json, print_page
from fourfold.model.labels import parse_pairs
from fourfold.model.language import tr
from fourfold.views.page import Page
from fourfold.views.runs import runs_page


def import_run(
    source: SourceArgument,
    /,
    *more: MoreSources,
    run_id: Annotated[str, Parameter(name="--id", help="The name to keep the run under.")],
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    labels: LabelOption = None,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> None:
    """Keep recorded trials as a stored run."""
    with listening(tr("Reading")) as listener:
        run = fourfold.import_run(
            [source, *more],
            run_id,
            tasks=tasks,
            tools=tools,
            rules=rules,
            labels=parse_pairs(labels),
            listener=listener,
        )
    if as_json:
        return print_json(run.to_dict())
    page = Page()
    page.paragraph(tr("Stored {n:,} [trial|trials] as {run}. To score [it|them]:", n=run.trials, run=run_id))
    page.command(["fourfold", "score", run_id])
    return print_page(page)


def runs(
    *,
    labels: Annotated[
        list[str] | None,
        Parameter(name="--label", json_list=False, help="List only runs with this NAME=VALUE. Repeatable."),
    ] = None,
    delete: Annotated[str | None, Parameter(help="Delete this run, with its trials and reviews.")] = None,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> None:
    """List the stored runs with their success, safety and cost, or delete one."""
    wanted = parse_pairs(labels)
    if delete is not None:
        fourfold.delete_run(delete)
        if not as_json:
            return print(tr("Deleted {run}.", run=delete))
    with listening(tr("Scoring")) as listener:
        listed = fourfold.runs_with_figures(labels=wanted, listener=listener)
    if as_json:
        return print_json([run.to_dict() for run in listed])
    return print_page(runs_page(listed, filtered=bool(wanted)))
