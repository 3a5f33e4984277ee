"""fourfold compare"""

from typing import Annotated

from cyclopts import Parameter

import fourfold
from fourfold.analysis.comparison.metrics import RATE_MARGIN
from fourfold.analysis.comparison.ranking_result import Ranking
from fourfold.analysis.comparison.result import Comparison
from fourfold.cli.options import (
    JsonOption,
    LangOption,
    PoolOption,
    RulesOption,
    SourceArgument,
    TasksOption,
    ToolsOption,
    origin,
)
from fourfold.cli.terminal import listening, print_json, print_page
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.views.comparison import comparison_page
from fourfold.views.ranking import ranking_page


def compare(
    base: SourceArgument,
    new: Annotated[
        str | None, Parameter(help="The version to judge, named in the same way. Without it, BASE is an experiment.")
    ] = None,
    /,
    *more: Annotated[str, Parameter(help="More runs. Three or more are ranked by success and cost.")],
    pool: PoolOption = None,
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    gate: Annotated[
        bool, Parameter(help="Exit 1 if it got worse on these tasks, or has a violation that the base run lacks.")
    ] = False,
    margin: Annotated[
        float, Parameter(help="The change in a rate that is too small to matter. Default: 0.05.")
    ] = RATE_MARGIN,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> int:
    """Say whether a new version is really better, task by task, or rank three or more."""
    if new is None:
        base, new, more = _runs_of_experiment(base)
    if more and gate:
        raise InputError(
            tr(
                "--gate tests one new run against one base. Choose a run without --gate, then gate it: fourfold "
                "compare BASE NEW --gate. Runs of the base version join it with --pool."
            )
        )
    if more and pool:
        raise InputError(tr("--pool adds runs to the base of two. Compare two runs, or leave out --pool."))
    first = [base, *pool] if pool else base
    with listening(tr("Scoring")) as listener:
        comparison = fourfold.compare(
            first, new, *more, tasks=tasks, tools=tools, rules=rules, margin=margin, listener=listener
        )
    if as_json:
        print_json(comparison.to_dict())
    elif isinstance(comparison, Ranking):
        print_page(ranking_page(comparison))
    else:
        print_page(comparison_page(comparison, origin([new], tasks, tools, rules), gate))
    return 1 if gate and isinstance(comparison, Comparison) and not comparison.passed else 0


def _runs_of_experiment(name: str) -> tuple[str, str, tuple[str, ...]]:
    """The ids of an experiment's first run, its second and the rest."""
    ids = [run.info.run_id for run in fourfold.runs(labels={"experiment": name})]
    if len(ids) < 2:
        raise InputError(
            tr("this is not an experiment with two or more runs. Name a second run to compare it with."), name
        )
    return ids[0], ids[1], tuple(ids[2:])
