"""The options and questions of the commands that spend money on the judge."""

import sys
from collections.abc import Callable
from typing import Annotated

import msgspec
from cyclopts import Parameter

from fourfold.cli.terminal import print_json
from fourfold.model.estimate import JudgeEstimate
from fourfold.project.listener import Listener
from fourfold.views.page import safe

EstimateOption = Annotated[bool, Parameter(help="Only say what the judge would cost.")]
MaxCostOption = Annotated[float | None, Parameter(help="US dollars after which judging stops.")]
ConcurrencyOption = Annotated[int | None, Parameter(help="Requests to the judge at once. Default: 4.")]
YesOption = Annotated[bool, Parameter(name=["--yes", "-y"], help="Do not ask before spending.")]


def print_estimate(planned: JudgeEstimate, as_json: bool) -> None:
    if as_json:
        print_json(msgspec.to_builtins(planned))
    else:
        print(_in_words(planned))


def approver(listener: Listener, yes: bool) -> Callable[[JudgeEstimate], bool]:
    """Give the function that shows an estimate, and at a terminal asks whether to spend it."""

    def approve(planned: JudgeEstimate) -> bool:
        if listener.confirm and not yes and planned.cost_usd != 0:
            return listener.confirm(_in_words(planned))
        print(_in_words(planned), file=sys.stderr)
        return True

    return approve


def _in_words(planned: JudgeEstimate) -> str:
    from fourfold.views.judge import estimate_text  # `diagnose` has these options, and seldom needs the judge.

    return safe(estimate_text(planned))
