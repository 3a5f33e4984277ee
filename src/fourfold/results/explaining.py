"""Having the judge explain the failed trials of a run, whether that is stored or in a file."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from math import ceil

from msgspec import Struct, structs

from fourfold.grading.explain_evidence import evidence_for, prompt_of, tools_of
from fourfold.grading.explain_requests import FailureRequest, GroupingRequest
from fourfold.grading.judge_pass import JudgeRequest, estimate
from fourfold.model.estimate import JudgeEstimate
from fourfold.model.events import Message, ModelCall
from fourfold.model.explanation import ExplainedCause, Explanations, NoExplanation, TrialExplanation
from fourfold.model.score import TrialScore
from fourfold.model.trial import Trial
from fourfold.model.undecided import sum_of
from fourfold.results.judging import ProjectJudge, require_positive_limits
from fourfold.results.scorer import Scored, Scorer
from fourfold.store.explanations import ExplanationLog
from fourfold.store.judgments import Judgment
from fourfold.store.runs import StoredRun

_MAX_GROUPED = 200
"""So that the explanations fit one request, of about 30,000 tokens."""
_GROUPING_ROW = -1
_TYPICAL_ANSWER = {"step": 1, "fault": "agent", "why": "w" * 350, "quote": "q" * 100}
"""Stands in for an answer that has yet to come, to estimate the request that will group it."""


class _RedactedTrial(Struct, frozen=True):
    """A redacted trial and its numbered score."""

    trial: Trial
    score: TrialScore


class Explainer:
    """Collects a run's failed trials and a successful one of each task, and then asks the judge about them."""

    def __init__(
        self,
        scorer: Scorer,
        sources: Iterable[StoredRun | None],
        max_cost: float | None = None,
        concurrency: int | None = None,
    ) -> None:
        """`sources` holds, for each source of the trials, the stored run that it is, or None for a file."""
        require_positive_limits(max_cost, concurrency)
        self._scorer, self._judge = scorer, ProjectJudge(scorer)
        self._cap_usd = max_cost or scorer.project.settings.max_cost
        self._at_once = self._judge.at_once(concurrency)
        run = next((source.key for source in sources if source), None)
        self._log = ExplanationLog(scorer.project.store, run)
        self._failed: list[_RedactedTrial] = []
        self._successful: dict[str, _RedactedTrial] = {}

    def add(self, scored: Scored, score: TrialScore) -> None:
        """Keep a trial if the judge will need it. `score` is its score with its number."""
        if score.success is False:
            self._failed.append(self._redacted(scored, score))
        elif score.success and _has_steps(scored.trial):
            known = self._successful.get(score.task_id)
            if known is None or (score.clean_success and not known.score.clean_success):
                self._successful[score.task_id] = self._redacted(scored, score)

    def _redacted(self, scored: Scored, score: TrialScore) -> _RedactedTrial:
        return _RedactedTrial(self._scorer.redacted_trial(scored), self._scorer.redact(score))

    def estimate(self) -> JudgeEstimate:
        """What explaining would send and spend, with the request that groups the causes."""

        def requests() -> Iterator[tuple[int, JudgeRequest]]:
            expected = []
            for row, request in self._requests():
                yield row, request
                cached = self._log.cached(request.key)
                expected.append(self._outcome(row, cached or Judgment(None, answer=_TYPICAL_ANSWER)))
            if explained := [each for each in expected if isinstance(each, TrialExplanation)]:
                yield _GROUPING_ROW, self._grouping(explained)

        planned = estimate(self._judge.name, requests(), self._log, self._judge.prices)
        return structs.replace(planned, trials=sum(_has_steps(kept.trial) for kept in self._failed))

    def explain(self, on_estimate: Callable[[JudgeEstimate], bool] | None) -> Explanations:
        """Ask about each failed trial, and then about all of them. One spending cap covers both."""
        planned = self.estimate()
        self._judge.approve(planned, self._cap_usd, on_estimate)
        if planned.requests:
            self._log.prepare()
        dispatcher = self._judge.dispatcher(self._log, planned.trials + 1)
        done = dispatcher.run(self._requests(), self._at_once, self._cap_usd)

        def judgment_on(row: int) -> Judgment:
            return self._log.by_row.get(row) or Judgment(None, problem=done.ending)

        def group(request: GroupingRequest) -> Judgment:
            nonlocal done
            done = dispatcher.run([(_GROUPING_ROW, request)], 1, self._cap_usd)
            return judgment_on(_GROUPING_ROW)

        said = self._put_together(judgment_on, group)
        cost_usd = sum_of(self._log.costs_usd)
        return structs.replace(said, requests=done.requests, cost_usd=cost_usd, error=done.error)

    def recall(self) -> Explanations:
        """What the judge has said of these trials before, in the current language. Nothing is sent."""
        unasked = Judgment(None, problem="unasked")
        kept = {row: self._log.cached(request.key) for row, request in self._requests()}
        return self._put_together(
            lambda row: kept.get(row) or unasked, lambda request: self._log.cached(request.key) or unasked
        )

    def _put_together(
        self, judgment_on: Callable[[int], Judgment], group: Callable[[GroupingRequest], Judgment]
    ) -> Explanations:
        """Make the result from the judgment on each failed trial, and the one that groups them."""
        outcomes = [self._outcome(row, judgment_on(row)) for row in range(len(self._failed))]
        explained = [each for each in outcomes if isinstance(each, TrialExplanation)]
        causes: list[ExplainedCause] = []
        grouping_problem = None
        if explained:
            grouping = self._grouping(explained)
            judgment = group(grouping)
            grouping_problem = judgment.problem
            causes = [] if grouping_problem else grouping.causes(judgment.answer)
        grouped = {trial for cause in causes for trial in cause.trials}
        return Explanations(
            written_by_model=self._judge.name,
            causes=causes,
            ungrouped=[trial for trial in explained if trial not in grouped],
            no_verdict=[each for each in outcomes if isinstance(each, NoExplanation)],
            grouping_problem=grouping_problem,
            requests=0,
            cost_usd=0,
            error=None,
        )

    def _requests(self) -> Iterator[tuple[int, FailureRequest]]:
        for row, failed in enumerate(self._failed):
            if _has_steps(failed.trial):
                successful = self._successful.get(failed.score.task_id)
                evidence = evidence_for(failed.trial, failed.score, successful.trial if successful else None)
                yield row, FailureRequest(self._judge.name, evidence)

    def _outcome(self, row: int, judgment: Judgment) -> TrialExplanation | NoExplanation:
        failed = self._failed[row]
        task_id, number = failed.score.task_id, failed.score.trial
        if not _has_steps(failed.trial):
            return NoExplanation(task_id, number, "no_steps")
        if judgment.problem or judgment.answer["fault"] == "cannot_tell":
            return NoExplanation(task_id, number, judgment.problem or "cannot_tell")
        successful = self._successful.get(task_id)
        compared_with = successful.score.trial if successful else None
        return TrialExplanation(task_id, number, compared_with=compared_with, **judgment.answer)

    def _grouping(self, explained: list[TrialExplanation]) -> GroupingRequest:
        """The request that groups explanations, with the failed trials' commonest prompt and all of their tools."""
        trials = [kept.trial for kept in self._failed]
        prompts = Counter(filter(None, map(prompt_of, trials)))
        evenly_spread = explained[:: ceil(len(explained) / _MAX_GROUPED)]
        prompt = max(prompts, key=prompts.__getitem__, default=None)
        return GroupingRequest(self._judge.name, evenly_spread, prompt, tools_of(trials))


def _has_steps(trial: Trial) -> bool:
    """Whether a trial's timeline holds anything that could be quoted."""
    return any(
        event.role != "system" if type(event) is Message else type(event) is not ModelCall for event in trial.events
    )
