"""fourfold export"""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import fourfold
from fourfold.api.export import records, write_lines
from fourfold.cli.options import LangOption, SourceArgument, TasksOption, ToolsOption
from fourfold.cli.terminal import listening
from fourfold.model.language import tr, use_language


def export(
    source: SourceArgument,
    /,
    *,
    output: Annotated[
        Path | None,
        Parameter(name=["--output", "-o"], help="Its extension picks the format: .jsonl, .json, .csv, .tsv, .xlsx."),
    ] = None,
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    lang: LangOption = None,
) -> None:
    """Write trials as records: JSONL to stdout, or a file."""
    with use_language(lang), listening(tr("Exporting")) as listener:
        if output:
            fourfold.export(source, output, tasks=tasks, tools=tools, listener=listener)
        else:
            write_lines(records(source, tasks=tasks, tools=tools, listener=listener), sys.stdout.buffer)
