"""fourfold diagnose"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import fourfold
from fourfold.cli.options import JsonOption, LangOption, RulesOption, SourceArgument, TasksOption, ToolsOption, origin
from fourfold.cli.spending import ConcurrencyOption, EstimateOption, MaxCostOption, YesOption, approver, print_estimate
from fourfold.cli.terminal import listening, print_json, print_page, trial_writer
from fourfold.model.errors import InputError
from fourfold.model.language import tr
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
    explain: Annotated[bool, Parameter(help="Also have the judge model explain each failed trial.")] = False,
    estimate: EstimateOption = False,
    max_cost: MaxCostOption = None,
    concurrency: ConcurrencyOption = None,
    yes: YesOption = False,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> int:
    """Say why trials fail, and what to fix first."""
    sources = [source, *more]
    if not explain and (estimate or max_cost is not None or concurrency is not None):
        raise InputError(tr("--estimate, --max-cost and --concurrency are for the judge's explanation. Add --explain."))
    if estimate:
        print_estimate(fourfold.explain_estimate(sources, tasks=tasks, tools=tools, rules=rules), as_json)
        return 0
    with listening(tr("Diagnosing")) as listener, trial_writer(per_trial, [sources, tasks, tools, rules]) as on_trial:
        diagnosis = fourfold.diagnose(
            sources,
            tasks=tasks,
            tools=tools,
            rules=rules,
            on_trial=on_trial,
            explain=explain,
            max_cost=max_cost,
            concurrency=concurrency,
            on_estimate=approver(listener, yes),
            listener=listener,
        )
    if as_json:
        print_json(diagnosis.to_dict())
    else:
        print_page(diagnosis_page(diagnosis, origin(sources, tasks, tools, rules), full))
        if diagnosis.explanation:
            from fourfold.views.explanation import explanation_page

            print()
            print_page(explanation_page(diagnosis.explanation, origin(sources, tasks, tools, rules), full))
    return 1 if diagnosis.explanation and diagnosis.explanation.error else 0
