"""fourfold report"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import fourfold
from fourfold.api.report import FORMATS
from fourfold.cli.options import (
    ByOption,
    JsonOption,
    LangOption,
    PoolOption,
    RequireOption,
    RulesOption,
    SourceArgument,
    TasksOption,
    ToolsOption,
)
from fourfold.cli.terminal import listening, print_json, print_page
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.views.gate_text import gates_title
from fourfold.views.page import Page


def report(
    source: SourceArgument,
    /,
    *more: Annotated[str, Parameter(help="Two or more other runs, to rank with it in an HTML report.")],
    output: Annotated[
        Path,
        Parameter(name=["--output", "-o"], help=f"Its extension picks the format: {', '.join(FORMATS)}."),
    ],
    against: Annotated[str | None, Parameter(help="Also compare with this run.")] = None,
    pool: PoolOption = None,
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    by: ByOption = None,
    require: RequireOption = None,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> int:
    """Write a report on a run as HTML, Markdown or JUnit XML."""
    if pool and against is None:
        raise InputError(tr("--pool adds runs to the base of a comparison. Name the first one with --against."))
    base = [against, *pool] if pool else against
    with listening(tr("Scoring")) as listener:
        card = fourfold.report(
            source,
            output,
            against=base,
            ranked_with=more,
            tasks=tasks,
            tools=tools,
            rules=rules,
            by=by,
            require=require,
            listener=listener,
        )
    if as_json:
        print_json(card.to_dict())
    else:
        page = Page()
        page.paragraph(tr("The report is in {file}", file=output))
        if card.gates:
            page.paragraph(gates_title(card.gates))
        print_page(page)
    return 0 if card.passed else 1
