"""fourfold judge"""

import sys
from typing import Annotated

import msgspec
from cyclopts import Parameter

import fourfold
from fourfold.cli.options import JsonOption, LangOption, RulesOption, TasksOption, ToolsOption
from fourfold.cli.review import RunArgument, advising_import
from fourfold.cli.terminal import listening, print_json, print_page
from fourfold.grading.judge_pass import JudgeEstimate
from fourfold.model.language import tr, use_language
from fourfold.views.judge import estimate_text, judge_page
from fourfold.views.page import safe


def judge(
    run: RunArgument,
    /,
    *,
    sheet: Annotated[bool, Parameter(help="Also have it fill in the review sheet for every trial.")] = False,
    estimate: Annotated[bool, Parameter(help="Only say what it would cost.")] = False,
    max_cost: Annotated[float | None, Parameter(help="US dollars after which judging stops.")] = None,
    concurrency: Annotated[int | None, Parameter(help="Requests at once. Default: 4.")] = None,
    yes: Annotated[bool, Parameter(name=["--yes", "-y"], help="Do not ask before spending.")] = False,
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> int:
    """Have a model decide a stored run's prose criteria, and check it against reviewers."""
    with use_language(lang), advising_import(tasks, tools, rules):
        if estimate:
            planned = fourfold.judge_estimate(run, sheet=sheet, tasks=tasks, tools=tools, rules=rules)
            if as_json:
                print_json(msgspec.to_builtins(planned))
            else:
                print(safe(estimate_text(planned)))
            return 0
        with listening(tr("Judging")) as listener:

            def approve(planned: JudgeEstimate) -> bool:
                if listener.confirm and not yes and planned.cost_usd != 0:
                    return listener.confirm(estimate_text(planned))
                print(safe(estimate_text(planned)), file=sys.stderr)
                return True

            report = fourfold.judge(
                run,
                sheet=sheet,
                max_cost=max_cost,
                concurrency=concurrency,
                on_estimate=approve,
                tasks=tasks,
                tools=tools,
                rules=rules,
                listener=listener,
            )
        if as_json:
            print_json(report.to_dict())
        else:
            print_page(judge_page(report))
    return 1 if report.this_pass and report.this_pass.error else 0
