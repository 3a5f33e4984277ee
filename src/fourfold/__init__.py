"""Evaluate LLM agents on outcome, process, tool use and safety, with cost."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fourfold.analysis.comparison.result import Comparison as Comparison
    from fourfold.analysis.scorecard import Scorecard as Scorecard
    from fourfold.api.check import check as check
    from fourfold.api.check import task_from_trial as task_from_trial
    from fourfold.api.compare import compare as compare
    from fourfold.api.demo import demo as demo
    from fourfold.api.diagnose import diagnose as diagnose
    from fourfold.api.export import export as export
    from fourfold.api.init import init as init
    from fourfold.api.judge import judge as judge
    from fourfold.api.judge import judge_estimate as judge_estimate
    from fourfold.api.judge import review_agreement as review_agreement
    from fourfold.api.replay import replay as replay
    from fourfold.api.report import report as report
    from fourfold.api.review import review_queue as review_queue
    from fourfold.api.review import review_sheet as review_sheet
    from fourfold.api.review import save_review as save_review
    from fourfold.api.review_sheets import export_reviews as export_reviews
    from fourfold.api.review_sheets import import_reviews as import_reviews
    from fourfold.api.run import run as run
    from fourfold.api.runs import delete_run as delete_run
    from fourfold.api.runs import import_run as import_run
    from fourfold.api.runs import runs as runs
    from fourfold.api.score import score as score
    from fourfold.api.score import score_runs as score_runs
    from fourfold.api.show import show as show
    from fourfold.harness.current import current as current
    from fourfold.harness.current import in_trial as in_trial
    from fourfold.harness.tools.decorator import tool as tool
    from fourfold.harness.tools.guard import ToolBlocked as ToolBlocked
    from fourfold.harness.tools.guard import ToolError as ToolError
    from fourfold.harness.tools.guard import ToolTimeout as ToolTimeout
    from fourfold.model.errors import InputError as InputError
    from fourfold.model.task import Task as Task
    from fourfold.model.trial import Trial as Trial
    from fourfold.project.listener import Listener as Listener
    from fourfold.web.server import serve as serve

# Names are imported on first use, so that an agent that only needs `tool` does not load the rest.
_HOMES = {
    "Comparison": "analysis.comparison.result",
    "InputError": "model.errors",
    "Listener": "project.listener",
    "Scorecard": "analysis.scorecard",
    "Task": "model.task",
    "ToolBlocked": "harness.tools.guard",
    "ToolError": "harness.tools.guard",
    "ToolTimeout": "harness.tools.guard",
    "Trial": "model.trial",
    "check": "api.check",
    "compare": "api.compare",
    "current": "harness.current",
    "delete_run": "api.runs",
    "demo": "api.demo",
    "diagnose": "api.diagnose",
    "export": "api.export",
    "export_reviews": "api.review_sheets",
    "import_reviews": "api.review_sheets",
    "import_run": "api.runs",
    "in_trial": "harness.current",
    "init": "api.init",
    "judge": "api.judge",
    "judge_estimate": "api.judge",
    "replay": "api.replay",
    "report": "api.report",
    "review_agreement": "api.judge",
    "review_queue": "api.review",
    "review_sheet": "api.review",
    "run": "api.run",
    "runs": "api.runs",
    "save_review": "api.review",
    "score": "api.score",
    "score_runs": "api.score",
    "serve": "web.server",
    "show": "api.show",
    "task_from_trial": "api.check",
    "tool": "harness.tools.decorator",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fourfold' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"fourfold.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
