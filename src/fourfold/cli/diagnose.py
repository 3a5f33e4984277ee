"""fourfold diagnose"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import fourfold
from fourfold.cli.options import JsonOption, LangOption, RulesOption, SourceArgument, TasksOption, ToolsOption, origin
from fourfold.cli.terminal import listening, print_json, print_page, trial_writer
from fourfold.model.language import tr, use_language
from fourfold.views.diagnosis import diagnosis_page


def diagnose(
    source: SourceArgument,
    /,
    *more: Annotated[str, Parameter(help="More sources that hold the same run.")],
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    full: Annotated[bool, Parameter(help="Explain every cause, not just the first few.")] = False,
    per_trial: Annotated[
        Path | None, Parameter(help="Write each trial's main issue and first wrong step to this JSONL file.")
    ] = None,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> None:
    """Say why trials fail, and what to fix first."""
    sources = [source, *more]
    with use_language(lang):
        inputs: list[Path | str | None] = [*sources, tasks, rules, *(tools or ())]
        with listening(tr("Diagnosing")) as listener, trial_writer(per_trial, inputs) as on_trial:
            diagnosis = fourfold.diagnose(
                sources, tasks=tasks, tools=tools, rules=rules, on_trial=on_trial, listener=listener
            )
        if as_json:
            print_json(diagnosis.to_dict())
        else:
            print_page(diagnosis_page(diagnosis, origin(sources, tasks, tools, rules), full))
