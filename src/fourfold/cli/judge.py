"""fourfold judge"""

from typing import Annotated

from cyclopts import Parameter

import fourfold
from fourfold.cli.options import JsonOption, LangOption, RulesOption, TasksOption, ToolsOption
from fourfold.cli.review import RunArgument, advising_import
from fourfold.cli.spending import ConcurrencyOption, EstimateOption, MaxCostOption, YesOption, approver, print_estimate
from fourfold.cli.terminal import listening, print_result
from fourfold.model.language import tr
from fourfold.views.judge import judge_page


def judge(
    run: RunArgument,
    /,
    *,
    sheet: Annotated[bool, Parameter(help="Also have it fill in the review sheet for every trial.")] = False,
    estimate: EstimateOption = False,
    max_cost: MaxCostOption = None,
    concurrency: ConcurrencyOption = None,
    yes: YesOption = False,
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> int:
    """Have a model decide a stored run's prose criteria, and check it against reviewers."""
    with advising_import(tasks, tools, rules):
        if estimate:
            print_estimate(fourfold.judge_estimate(run, sheet=sheet, tasks=tasks, tools=tools, rules=rules), as_json)
            return 0
        with listening(tr("Judging")) as listener:
            report = fourfold.judge(
                run,
                sheet=sheet,
                max_cost=max_cost,
                concurrency=concurrency,
                on_estimate=approver(listener, yes),
                tasks=tasks,
                tools=tools,
                rules=rules,
                listener=listener,
            )
        print_result(report, judge_page, as_json)
    return 1 if report.this_pass and report.this_pass.error else 0
