"""The verbs `judge` and `review agreement`."""

from collections.abc import Callable

from fourfold.grading.reports import Agreement, JudgeReport, measure_agreement
from fourfold.model.estimate import JudgeEstimate
from fourfold.pages.cache import CachedRun
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.results.definitions import Tasks, Tools
from fourfold.results.judging import JudgePass, judge_report, require_positive_limits
from fourfold.results.run import ScorecardOptions
from fourfold.results.scorer import Scorer
from fourfold.results.source import RunName, stored_run
from fourfold.results.user_rules import Rules
from fourfold.store.judgments import judges
from fourfold.store.reviews import reviews_of


def judge(
    run: RunName,
    *,
    sheet: bool = False,
    max_cost: float | None = None,
    concurrency: int | None = None,
    on_estimate: Callable[[JudgeEstimate], bool] | None = None,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> JudgeReport:
    """Have the project's judge decide what is open in a stored run. A second call asks only what is still open.

    `sheet` also has it fill in the review sheet. `on_estimate` is called before anything is spent, and says whether
    to go on.
    """
    scorer = Scorer.for_current_project(tasks, tools, listener, rules=rules)
    stored, settings = stored_run(scorer.project, run), scorer.project.settings
    require_positive_limits(max_cost, concurrency)
    done = JudgePass(stored, scorer, sheet).run(max_cost or settings.max_cost, concurrency, on_estimate)
    if (pages := CachedRun(stored, scorer)).was_served:
        pages.prepare(ScorecardOptions(scorer.project).fields)
    report = judge_report(stored, scorer)
    report.this_pass = done
    return report


def judge_estimate(
    run: RunName,
    *,
    sheet: bool = False,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
) -> JudgeEstimate:
    """Say what `judge` would send and spend. It calls nothing, and needs no key."""
    scorer = Scorer.for_current_project(tasks, tools, rules=rules)
    return JudgePass(stored_run(scorer.project, run), scorer, sheet).estimate()


def review_agreement(
    run: RunName,
    *,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> Agreement:
    """Measure how far a run's reviewers agree with each other, and its judge with them."""
    scorer = Scorer.for_current_project(tasks, tools, listener, rules=rules)
    stored = stored_run(scorer.project, run)
    judged = judge_report(stored, scorer) if judges(stored) else None
    return measure_agreement(stored.info.run_id, reviews_of(stored), judged)
