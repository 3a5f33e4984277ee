"""fourfold export"""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import fourfold
from fourfold.api.export import records, write_lines
from fourfold.cli.options import LangOption, RulesOption, SourceArgument, TasksOption, ToolsOption
from fourfold.cli.terminal import listening
from fourfold.model.language import tr


def export(
    source: SourceArgument,
    /,
    *,
    output: Annotated[
        Path | None,
        Parameter(name=["--output", "-o"], help="Its extension picks the format: .jsonl, .json, .csv, .tsv, .xlsx."),
    ] = None,
    baseline: Annotated[
        bool, Parameter(negative="", help="Keep each trial's score and no conversation text, to compare with in CI.")
    ] = False,
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    lang: LangOption = None,
) -> None:
    """Write trials as records: JSONL to stdout, or a file."""
    with listening(tr("Exporting")) as listener:
        if output:
            fourfold.export(source, output, baseline=baseline, tasks=tasks, tools=tools, rules=rules, listener=listener)
        else:
            write_lines(
                records(source, baseline=baseline, tasks=tasks, tools=tools, rules=rules, listener=listener),
                sys.stdout.buffer,
            )
