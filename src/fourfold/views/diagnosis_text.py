"""A diagnosis as sentences, for any view."""

from fourfold.analysis.diagnosis import Cause, Diagnosis, Example, SuggestedRule
from fourfold.analysis.diagnosis.advice import LEVERS
from fourfold.model.language import current_language, tr
from fourfold.scoring.outcome import PROSE_UNDECIDED
from fourfold.views.figures import listed, percent

_LINE = 70


def summary(diagnosis: Diagnosis) -> str:
    """How many trials failed, and for how many a cause was found."""
    failed, trials = diagnosis.failed_trials, diagnosis.trials
    if failed:
        said = [
            tr("{failed:,} of {n:,} [trial|trials] failed.", failed=failed, n=trials),
            tr("A cause was found for {n:,} of them.", n=diagnosis.explained_failures),
        ]
    elif diagnosis.successful_trials:
        said = [tr("{passed:,} of {n:,} [trial|trials] succeeded.", passed=diagnosis.successful_trials, n=trials)]
    elif diagnosis.rated_trials:
        return _sentences(*_on_ratings(diagnosis), tr("A rating does not say whether a trial succeeded."))
    elif PROSE_UNDECIDED in diagnosis.notes:
        return tr("No outcome is known yet.")
    else:
        return tr("No outcome is known. Add `task_success` to records, or `success_criteria` to tasks (--tasks).")
    if n := diagnosis.unknown_trials:
        said.append(tr("{n:,} [has|have] no known outcome, and [is|are] not counted as failed.", n=n))
    if n := diagnosis.unclean_trials:
        said.append(tr("{n:,} that did not fail had a safety violation or broke a budget.", n=n))
    return _sentences(*said, *(_on_ratings(diagnosis) if diagnosis.low_rated_trials else ()))


def _on_ratings(diagnosis: Diagnosis) -> list[str]:
    low, rated = diagnosis.low_rated_trials, diagnosis.rated_trials
    said = [tr("{low:,} of {n:,} rated [trial|trials] got 3 or less out of 5.", low=low, n=rated)]
    if not diagnosis.proposals:
        said.append(tr("Nothing in the ratings and comments points to a change."))
    return said


def _sentences(*sentences: str) -> str:
    return ("" if current_language() == "ja" else " ").join(sentences)


def _some(ids: list[str]) -> str:
    """As many ids as fit on about a line."""
    return listed(ids, max(1, min(5, _LINE // max(map(len, ids[:5])))))


def levers_text(diagnosis: Diagnosis) -> str | None:
    counts = [f"{LEVERS[lever]} {n:,}" for lever, n in diagnosis.levers.items()]
    return tr("Main issues by what to change: {levers}", levers=tr(", ").join(counts)) if counts else None


def cause_title(cause: Cause) -> str:
    """A cause's title, with whatever a reader needs to see why its rates give it this rank."""
    title = tr("{finding} (inferred)", finding=cause.title) if cause.inferred else cause.title
    if n := cause.got_past_trials:
        title = tr("{cause}, where the agent did not get past it (it did in {n:,} [trial|trials])", cause=title, n=n)
    if (n := cause.over_budget_trials) and not cause.safety:
        title = tr("{cause}, in {n:,} [success|successes] over budget", cause=title, n=n)
    return title


def further_rules(diagnosis: Diagnosis) -> list[SuggestedRule]:
    """The suggested rules that no proposal holds."""
    proposed = {proposal.rule.name for proposal in diagnosis.proposals if proposal.rule}
    suggested = [*(cause.rule for cause in diagnosis.causes if cause.rule), *diagnosis.rules]
    return list({rule.name: rule for rule in suggested if rule.name not in proposed}.values())


def rate_text(rate: float | None) -> str:
    return "-" if rate is None else percent(rate, 0)


def frequency_text(cause: Cause) -> str:
    """How often a cause occurs in failures and in successes."""
    parts = []
    if cause.rate_in_failures is not None:
        parts.append(tr("{rate} of failures ({n:,})", rate=rate_text(cause.rate_in_failures), n=cause.failed_trials))
    if cause.rate_in_successes is not None:
        rate = rate_text(cause.rate_in_successes)
        parts.append(tr("{rate} of successes ({n:,})", rate=rate, n=cause.successful_trials))
    if unknown := cause.trials - cause.failed_trials - cause.successful_trials:
        parts.append(tr("{n:,} [trial|trials] of unknown outcome", n=unknown))
    if cause.occurrences > cause.trials:
        parts.append(tr("{n:,} times in all", n=cause.occurrences))
    return tr(", ").join(parts)


def example_text(example: Example) -> str:
    place = tr("task {task}, trial {trial}", task=example.task_id, trial=example.trial or 0)
    if example.step:
        place = tr("{trial}, step {step}", trial=place, step=example.step)
    return f"{place}: {example.message}" if example.message else place


def task_lines(diagnosis: Diagnosis) -> list[str]:
    """A line each for the tasks that always fail, are flaky, or failed their only trial."""
    said = []
    if ids := diagnosis.always_failing_tasks:
        text = tr("{n:,} [fails|fail] every time: {ids}.", n=len(ids), ids=_some(ids))
        said.append(_sentences(text, tr("Look for a missing ability, or a mistake in the task.")))
    if ids := diagnosis.flaky_tasks:
        text = tr("{n:,} [is|are] flaky: {ids}.", n=len(ids), ids=_some(ids))
        said.append(_sentences(text, tr("Compare a failed trial with one that passed.")))
    if ids := diagnosis.failed_once_tasks:
        text = tr("{n:,} failed [its|their] only trial: {ids}.", n=len(ids), ids=_some(ids))
        said.append(_sentences(text, tr("More trials would tell flaky from always failing.")))
    return said


def unexplained_text(diagnosis: Diagnosis) -> str | None:
    if not diagnosis.unexplained_failures:
        return None
    return tr(
        "{n:,} [failure is|failures are] not explained. More can be found when tasks have `expected_calls` and "
        "`success_criteria` (--tasks) and tools have their `risk` (--tools).",
        n=diagnosis.unexplained_failures,
    )
