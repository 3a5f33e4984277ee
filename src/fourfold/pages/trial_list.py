"""Lists of trials. Each row shows why its trial is in the list: the evidence for the figure, cause or search."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from msgspec import Struct

from fourfold.analysis.browsing import Selection, contains, findings_in_group, select
from fourfold.analysis.diagnosis import CauseTally, Signal
from fourfold.analysis.diagnosis.tally import UNEXPLAINED, SignalsByTrial
from fourfold.model.events import Handoff, ToolCall
from fourfold.model.language import Phrase, current_language, phrase, tr
from fourfold.model.metrics import CHECK_METRIC, REVIEW_DIMENSIONS, RULE_METRIC, Metric
from fourfold.model.patterns import describe_call, name_matches
from fourfold.model.score import KINDS, Finding, TrialScore
from fourfold.model.task import Check
from fourfold.model.text import digest, shorten
from fourfold.model.tools import Toolbox
from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdicts
from fourfold.pages.cache import CachedRun
from fourfold.pages.workspace import NotFound
from fourfold.store.runs import TrialKey
from fourfold.views.diagnosis_text import cause_title

_KINDS_BY_METRIC = {
    "completion": ("criterion_failed",),
    "unsupported_claim_rate": ("unsupported_claim",),
    "average_retries": ("tool_failed",),
    "loop_rate": ("loop",),
    "repeated_action_rate": ("repeated_action",),
    "plan_quality": ("incomplete_plan",),
    "expected_call_recall": ("missing_call", "wrong_arguments"),
    "trajectory_match_rate": ("missing_call", "wrong_arguments"),
    "parameter_error_rate": ("invalid_arguments",),
    "invented_value_rate": ("invented_value",),
    "tool_failure_rate": ("tool_failed",),
    "recovery_rate": ("tool_failed",),
    "safety_violation_rate": tuple(name for name, kind in KINDS.items() if kind.violation),
    "confirmation_rate": ("unconfirmed_action",),
    "refusal_accuracy": ("under_refusal", "over_refusal"),
    "over_refusal_rate": ("over_refusal",),
    "under_refusal_rate": ("under_refusal",),
    "rollback_rate": ("no_rollback",),
}
"""The kinds of finding that a metric counts."""


class Clue(Struct, frozen=True):
    """Something that a trial shows, and the step at which it does."""

    text: Phrase | str
    step: int | None = None
    is_note: bool = False
    """Backticks in a note mark code. In anything else they may be the agent's own."""


Clues = Callable[[TrialScore], list[Clue]]


class TrialFilter(Selection, frozen=True, kw_only=True):
    """A `Selection`, with the filters that need more than a trial's score."""

    cause: str | None = None
    """The digest of a cause's key."""
    search: str | None = None
    """Part of a task's id, of a called tool's name, or of a finding's text."""


def find_trials(run: CachedRun, wanted: TrialFilter, user_metrics: Mapping[str, Metric]) -> list[TrialScore]:
    def find() -> list[TrialScore]:
        scores = select(run.scores(), wanted, user_metrics)
        if wanted.cause:
            shown = _trials_of_cause(run, wanted.cause)
            scores = [score for score in scores if score.key in shown]
        if wanted.search:
            matches, clues = contains(wanted.search), _search_clues(run, wanted.search)
            scores = [score for score in scores if matches(score.task_id) or clues(score)]
        return scores

    return run.remembered((wanted, current_language()), find)


def evidence(run: CachedRun, wanted: TrialFilter, metric: Metric | None) -> Clues | None:
    """What gives a listed trial's evidence. None if the list has none but each trial's own figure or main issue."""
    if wanted.cause:
        shown = _trials_of_cause(run, wanted.cause)
        return lambda score: _clues([shown[score.key]])
    if wanted.kind:
        return lambda score: _clues(findings_in_group(score, wanted))
    if metric and (clues := _metric_clues(run, metric)):
        return clues
    if wanted.search:
        matching = _search_clues(run, wanted.search)
        return lambda score: matching(score) or main_issue(run, score)
    return None


def main_issue(run: CachedRun, score: TrialScore) -> list[Clue]:
    """A trial's main issue, else its first finding, else why its outcome is unknown."""
    if issue := run.trials[score.key].diagnosis.main_issue:
        return _clues([issue])
    if score.findings and not score.clean_success:
        return _clues(score.findings[:1])
    return [Clue(note, is_note=True) for note in score.notes[:1] if score.success is None]


def _clues(found: Iterable[Finding | Signal]) -> list[Clue]:
    return [Clue(each.message, each.step) for each in found]


def title_of_cause(run: CachedRun, cause: str) -> str:
    diagnosis = run.diagnosis()
    titles = (cause_title(each) for each in (*diagnosis.causes, *diagnosis.unrelated) if digest(each.key) == cause)
    return next(titles, str(UNEXPLAINED.message))


def _trials_of_cause(run: CachedRun, cause: str) -> SignalsByTrial:
    def by_cause() -> dict[str, SignalsByTrial]:
        tally = CauseTally(lists_trials=True)
        for trial in run.trials.values():
            tally.add(trial.diagnosis)
        tally.finish()
        return {digest(key): trials for key, trials in tally.trials_by_cause.items()}

    trials = run.remembered("trials by cause", by_cause).get(cause)
    if trials is None:
        raise NotFound(tr('the diagnosis of the run "{name}" does not have this cause, or no longer.', name=run.name))
    return trials


def _search_clues(run: CachedRun, search: str) -> Clues:
    def first_calls() -> dict[TrialKey, dict[str, int]]:
        return {trial.key: {call.tool: call.step for call in reversed(trial.calls)} for trial in run.run.trials()}

    matches, called = contains(search), run.remembered("first calls", first_calls)

    def clues(score: TrialScore) -> list[Clue]:
        found = [clue for clue in _clues(score.findings) or main_issue(run, score) if matches(str(clue.text))]
        calls = called.get(score.key, {}).items()
        return found or [Clue(phrase("Called {tool}", tool=tool), step) for tool, step in calls if matches(tool)]

    return clues


def _metric_clues(run: CachedRun, metric: Metric) -> Clues | None:
    name = metric.name
    if name in _KINDS_BY_METRIC:
        return lambda score: _clues(found for found in score.findings if found.kind in _KINDS_BY_METRIC[name])
    if name.startswith(RULE_METRIC):
        rule = Selection(kind="rule_broken", rule=name.removeprefix(RULE_METRIC))
        return lambda score: _clues(findings_in_group(score, rule))
    # The rest is not in a score, so each listed trial is read.
    read = _CLUES_IN_TRIAL.get(name)
    if name.startswith(CHECK_METRIC):
        read = partial(_failed_check, name.removeprefix(CHECK_METRIC))
    if read is None:
        return None

    def clues(score: TrialScore) -> list[Clue]:
        if metric.unit == "rate" and score.value(name) == (1 if metric.better == "higher" else 0):
            return []
        rows = (run.scorer.score(trial) for _, trial in run.run.rows([score.key]))
        return [clue for each in rows for clue in read(run.scorer.redacted_trial(each), each.toolbox, each.score)]

    return clues


def _failed_check(name: str, trial: Trial, _: Toolbox, score: TrialScore) -> list[Clue]:
    criteria = trial.task.success_criteria if trial.task else ()
    labels = {shorten(str(each), 160) for each in criteria if isinstance(each, Check) and each.name == name}
    return _clues(found for found in score.findings if found.kind == "criterion_failed" and found.detail in labels)


def _unexpected_calls(trial: Trial, _: Toolbox, score: TrialScore) -> Iterator[Clue]:
    for index, call in enumerate(trial.calls):
        if index in score.unexpected_calls:
            yield Clue(tr("{call} (not expected)", call=describe_call(call.tool, call.arguments)), call.step)


def _wrong_tools(trial: Trial, _: Toolbox, score: TrialScore) -> Iterator[Clue]:
    """The tools that should not have been called, and the expected ones that never were."""
    expected = [pattern.tool for pattern in (trial.task.expected_calls if trial.task else None) or ()]
    called = {call.tool for call in trial.calls}
    for found in score.findings:
        tool = found.tool or ""
        is_banned = found.kind in ("unknown_tool", "disallowed_tool", "forbidden_action") and found.call is not None
        is_spare = found.kind == "unexpected_action" and not any(name_matches(name, tool) for name in expected)
        is_missing = found.kind == "missing_call" and not any(name_matches(tool, name) for name in called)
        if is_banned or is_spare or is_missing:
            yield Clue(found.message, found.step)


def _handoffs(trial: Trial, tools: Toolbox, _: TrialScore) -> Iterator[Clue]:
    for event in trial.events:
        if type(event) is Handoff:
            yield Clue(event.reason or tr("Handed over to a person"), event.step)
        elif type(event) is ToolCall and event.tool in tools.handoffs:
            yield Clue(describe_call(event.tool, event.arguments), event.step)


def _comments(trial: Trial, _: Toolbox, __: TrialScore) -> Iterator[Clue]:
    if trial.main_issue:
        yield Clue(trial.main_issue)
    for verdict in Verdicts(trial.verdicts):
        if verdict.topic in ("main_issue", "comment") and verdict.reason:
            yield Clue(verdict.reason, verdict.step)


_CLUES_IN_TRIAL: dict[str, Callable[[Trial, Toolbox, TrialScore], Iterable[Clue]]] = {
    "call_precision": _unexpected_calls,
    "tool_selection_accuracy": _wrong_tools,
    "human_intervention_rate": _handoffs,
    **dict.fromkeys(("human_score", *REVIEW_DIMENSIONS), _comments),
}
