"""fourfold score"""

import fourfold
from fourfold.cli.options import (
    ByOption,
    JsonOption,
    LangOption,
    MoreSources,
    PerTrialOption,
    RequireOption,
    RulesOption,
    SourceArgument,
    TasksOption,
    ToolsOption,
    origin,
)
from fourfold.cli.terminal import listening, print_json, print_page, trial_writer
from fourfold.model.language import tr
from fourfold.views.page import Page
from fourfold.views.scorecard import scorecard_page


def score(
    source: SourceArgument,
    /,
    *more: MoreSources,
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    by: ByOption = None,
    require: RequireOption = None,
    per_trial: PerTrialOption = None,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> int:
    """Score recorded trials on outcome, process, tool use, safety and cost."""
    sources = [source, *more]
    with (
        listening(tr("Scoring")) as listener,
        trial_writer(per_trial, [sources, tasks, tools, rules]) as on_trial,
    ):
        cards = fourfold.score_runs(
            sources,
            tasks=tasks,
            tools=tools,
            rules=rules,
            by=by,
            require=require,
            on_trial=on_trial,
            listener=listener,
        )
    if as_json:
        print_json(cards[0].to_dict() if len(cards) == 1 else [card.to_dict() for card in cards])
    else:
        page = Page()
        for card in cards:
            which = card.run_id if len(cards) > 1 else None
            page.extend(scorecard_page(card, origin(sources, tasks, tools, rules, which)))
        print_page(page)
    return 0 if all(card.passed for card in cards) else 1
