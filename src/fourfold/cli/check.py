"""fourfold check"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import fourfold
from fourfold.api.check import DEFAULT_CHANGE
from fourfold.cli.options import JsonOption, LangOption, RulesOption, ToolsOption
from fourfold.cli.terminal import listening, print_result
from fourfold.model.language import tr
from fourfold.views.task_check import task_check_page


def check(
    tasks: Annotated[Path | None, Parameter(help="The task set. Default: fourfold.yaml's.")] = None,
    *,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    change: Annotated[
        float, Parameter(help="The change in success rate that the set should be able to show. Default: 0.2.")
    ] = DEFAULT_CHANGE,
    trials: Annotated[int | None, Parameter(help="Trials per task. Default: fourfold.yaml's, or 1.")] = None,
    strict: Annotated[bool, Parameter(help="Exit 1 if anything is flagged.")] = False,
    ignore: Annotated[list[str] | None, Parameter(help="A kind of flag to leave out. Repeatable.")] = None,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> int:
    """Say whether a task set can tell a good agent from a bad one."""
    with listening(tr("Reading")) as listener:
        result = fourfold.check(
            tasks, tools=tools, rules=rules, change=change, trials=trials, ignore=ignore or (), listener=listener
        )
    print_result(result, task_check_page, as_json)
    return 1 if strict and result.flags else 0
