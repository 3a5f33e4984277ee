"""Having the judge decide what is open in a stored run, and saying how far it can be trusted."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from msgspec import structs

from fourfold.grading.calibration import calibrate
from fourfold.grading.judge_pass import Dispatcher, JudgePrices, PassSummary, ReplyLog, estimate
from fourfold.grading.judge_questions import open_questions, with_verdicts_of
from fourfold.grading.judge_request import VerdictRequest, judge_name
from fourfold.grading.predictions import Predictions, predict
from fourfold.grading.reports import JudgeReport, count_judgments
from fourfold.llm.client import Client
from fourfold.model.errors import InputError
from fourfold.model.estimate import JudgeEstimate
from fourfold.model.language import Phrase, tr
from fourfold.model.trial import Trial
from fourfold.project.listener import Listener
from fourfold.project.settings import DEFAULT_CONCURRENCY, Project, no_price
from fourfold.results.kept_run import KeptRun
from fourfold.results.score_blocks import KeptTrial
from fourfold.results.scorer import Scorer
from fourfold.store.judgments import JudgmentLog, judges, judgments, spending
from fourfold.store.reviews import reviews_of
from fourfold.store.revisions import revision_of
from fourfold.store.runs import StoredRun
from fourfold.views.judge import estimate_text, judge_phrases, pass_warnings

_MAX_AT_ONCE = 256


def judge_remarks(run: StoredRun, scorer: Scorer) -> list[Phrase]:
    """What a scorecard's reader must know of the judge."""
    kept = KeptRun(run, scorer, KeptTrial)
    return kept.result(
        "judge remarks", lambda: judge_phrases(judge_report(run, scorer)), structs.astuple(spending(run))
    )


def judge_report(run: StoredRun, scorer: Scorer) -> JudgeReport:
    """What the judge decided, and how well it agrees with reviewers. Trials are read only if there are both."""

    def predictions() -> Predictions:
        settled = (_with_task(trial, scorer) for trial in run.trials() if trial.settled)
        return Predictions((trial.key, predict(trial, scorer.scoring)) for trial in settled)

    return with_calibration(judge_counts(run), run, scorer, predictions)


def judge_counts(run: StoredRun) -> JudgeReport:
    """What the judge decided and spent, without its calibration."""
    return count_judgments(run.info.run_id, judgments(run), spending(run))


def with_calibration(
    counts: JudgeReport, run: StoredRun, scorer: Scorer, predictions: Callable[[], Predictions]
) -> JudgeReport:
    """Add how well the judge agrees with the run's reviewers, if it has any."""
    if not (counts.judges and (reviews := reviews_of(run))):
        return counts
    rows = sorted(run.rows({review.trial for review in reviews}), key=lambda row: row[0])
    reviewed = (_with_task(trial, scorer) for _, trial in rows)
    return structs.replace(counts, calibration=calibrate(predictions(), reviewed, reviews, scorer.scoring))


def _with_task(trial: Trial, scorer: Scorer) -> Trial:
    """A trial with the task that it is scored with. Scoring is skipped where it could not bring another."""
    keeps_its_own = not scorer.tasks_were_passed and trial.task and trial.task.has_rules
    return trial if keeps_its_own or trial.task_id not in scorer.tasks else scorer.score(trial).trial


def judge_after_run(project: Project, run: StoredRun, listener: Listener, spent_elsewhere_usd: float = 0) -> bool:
    """Judge a run that has ended, with what is left of its spending cap. Returns whether its verdicts changed.

    A judge that cannot be used is reported to the listener, and takes nothing from the run.
    `spent_elsewhere_usd` is what the other runs of its experiment have taken from the same cap.
    """
    if project.settings.judge is None:
        return False
    scorer, before = Scorer(project, listener=listener), revision_of(run)
    cap = run.info.settings.get("max_cost") or project.settings.max_cost
    if cap is not None:
        cap -= spent_elsewhere_usd
        cap -= spending(run).cost_usd + sum(scorer.rescore(trial).spent_usd for trial in run.trials())

    def announce(planned: JudgeEstimate) -> bool:
        listener.notice(estimate_text(planned))
        return True

    try:
        done = JudgePass(run, scorer, sheet=False).run(cap, None, announce)
    except InputError as error:
        listener.notice(
            tr(
                "the run is stored, but not judged: {error} Then: fourfold judge {run_id}",
                error=error,
                run_id=run.info.run_id,
            )
        )
    else:
        for warning in pass_warnings(done, run.info.run_id):
            listener.notice(warning)
    return revision_of(run) != before


class ProjectJudge:
    """The project's judge: its name, its prices, and what is checked before anything is sent to it."""

    def __init__(self, scorer: Scorer) -> None:
        settings = scorer.project.settings
        if settings.judge is None:
            raise InputError(
                tr(
                    "no judge is set. Name one in fourfold.yaml, as in `judge: {{model: NAME}}`, with a `base_url` "
                    "for any other OpenAI-compatible server."
                )
            )
        self.name = judge_name(settings.judge)
        self.prices = JudgePrices(settings.judge, settings.prices)
        self._scorer, self._client = scorer, cache(partial(Client, settings.judge))

    def approve(
        self, planned: JudgeEstimate, cap_usd: float | None, on_estimate: Callable[[JudgeEstimate], bool] | None
    ) -> None:
        """Raise InputError unless the planned requests can be sent, and `on_estimate` agrees to them."""
        if not planned.requests:
            return
        if cap_usd is not None and planned.cost_usd is None:
            raise no_price(self.prices.endpoint.model)
        self._client()  # A missing key is reported before anyone is asked to approve the cost.
        if on_estimate and not on_estimate(planned):
            raise InputError(tr("the judge was not called."))

    def dispatcher(self, log: ReplyLog, total: int) -> Dispatcher:
        progress, redactor = self._scorer.listener.progress, self._scorer.redactor
        return Dispatcher(self._client, log, self.prices, redactor, lambda done: progress and progress(done, total))

    def at_once(self, concurrency: int | None) -> int:
        """How many requests may be under way together."""
        return min(concurrency or self._scorer.project.settings.concurrency or DEFAULT_CONCURRENCY, _MAX_AT_ONCE)


def require_positive_limits(max_cost: float | None, concurrency: int | None) -> None:
    if (max_cost is not None and not max_cost > 0) or (concurrency is not None and concurrency < 1):
        raise InputError(tr("the spending cap and the concurrency must be above 0."))


class JudgePass:
    """One pass of the project's judge over a run. With `sheet`, it also fills in the review sheet."""

    def __init__(self, run: StoredRun, scorer: Scorer, sheet: bool) -> None:
        self._run, self._scorer, self._sheet, self._judge = run, scorer, sheet, ProjectJudge(scorer)
        self._name = self._judge.name

    def estimate(self) -> JudgeEstimate:
        with self._run.store.connect() as db:
            log = JudgmentLog(db, self._run, self._name)
            return estimate(self._name, self._waiting(log), log, self._judge.prices)

    def run(
        self, cap_usd: float | None, concurrency: int | None, on_estimate: Callable[[JudgeEstimate], bool] | None
    ) -> PassSummary:
        """Ask the judge what is still open, once `on_estimate` has agreed to the cost, and store its verdicts."""
        planned = self.estimate()
        self._judge.approve(planned, cap_usd, on_estimate)
        with self._run.store.connect(to_write=True) as db:
            log = JudgmentLog(db, self._run, self._name)
            if self._name in judges(self._run):
                log.forget_others_failures()
            dispatcher = self._judge.dispatcher(log, planned.trials)
            waiting = self._waiting(log) if planned.trials else ()
            return dispatcher.run(waiting, self._judge.at_once(concurrency), cap_usd)

    def _waiting(self, log: JudgmentLog) -> Iterator[tuple[int, VerdictRequest]]:
        scorer = self._scorer
        for row, stored in self._run.rows():
            if not stored.settled:
                continue
            scored = scorer.score(with_verdicts_of(stored))
            trial = scorer.redacted_trial(scored)
            questions = open_questions(trial, scored.toolbox, scored.score, scorer.scoring)
            if questions or self._sheet:
                request = VerdictRequest(self._name, trial, scored.score, questions, self._sheet)
                if not log.last_request(row).startswith(request.key):
                    yield row, request
