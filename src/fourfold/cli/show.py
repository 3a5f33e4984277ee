"""fourfold show"""

from typing import Annotated

from cyclopts import Parameter

import fourfold
from fourfold.cli.options import (
    JsonOption,
    LangOption,
    RulesOption,
    SourceArgument,
    TaskArgument,
    TasksOption,
    ToolsOption,
    TrialOption,
)
from fourfold.cli.terminal import listening, print_json, print_page
from fourfold.model.language import tr
from fourfold.views.timeline import timeline_page


def show(
    source: SourceArgument,
    /,
    task_id: TaskArgument = None,
    *,
    trial: TrialOption = None,
    run_id: Annotated[str | None, Parameter(name="--run", help="Which run, when the source has several.")] = None,
    also: Annotated[list[str] | None, Parameter(help="More sources that hold the same run.")] = None,
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    full: Annotated[bool, Parameter(help="Do not shorten long messages and results.")] = False,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> None:
    """Show one trial's timeline, with its findings in place."""
    with listening(tr("Reading")) as listener:
        sources = [source, *(also or ())]
        report = fourfold.show(
            sources, task_id, trial=trial, run_id=run_id, tasks=tasks, tools=tools, rules=rules, listener=listener
        )
    if as_json:
        print_json(report.to_dict())
    else:
        print_page(timeline_page(report, full))
