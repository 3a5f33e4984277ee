"""The verbs `judge` and `review agreement`."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from msgspec import structs

from fourfold.api.runs import Run, stored_run
from fourfold.api.secrets import environment_secrets
from fourfold.grading.calibration import calibrate
from fourfold.grading.judge_pass import Dispatcher, JudgeEstimate, Pass, estimate
from fourfold.grading.judge_questions import open_questions, with_verdicts_of
from fourfold.grading.judge_request import Request, judge_name
from fourfold.grading.predictions import Predictions, predict
from fourfold.grading.reports import Agreement, JudgeReport, count_judgments, measure_agreement
from fourfold.llm.client import Client
from fourfold.model.errors import InputError
from fourfold.model.prices import price_of
from fourfold.model.trial import Trial
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import Project
from fourfold.results.scorer import Scorer, Tasks, Tools
from fourfold.running.plan import no_price
from fourfold.store.judgments import JudgmentLog, judges, judgments, spending
from fourfold.store.reviews import reviews_of
from fourfold.store.runs import StoredRun
from fourfold.views.judge import estimate_text, pass_warnings

_MAX_AT_ONCE = 256


def judge(
    run: Run,
    *,
    sheet: bool = False,
    max_cost: float | None = None,
    concurrency: int | None = None,
    on_estimate: Callable[[JudgeEstimate], bool] | None = None,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> JudgeReport:
    """Have the project's judge decide what is open in a stored run. A second call asks only what is still open.

    `sheet` also has it fill in the review sheet. `on_estimate` is called before anything is spent, and says whether
    to go on.
    """
    scorer = Scorer(Project.find(), tasks, tools, listener)
    stored, settings = stored_run(scorer.project, run), scorer.project.settings
    if (max_cost is not None and not max_cost > 0) or (concurrency is not None and concurrency < 1):
        raise InputError("the spending cap and the concurrency must be above 0.")
    done = _Judging(stored, scorer, sheet).run(max_cost or settings.max_cost, concurrency, on_estimate)
    report = judge_report(stored, scorer)
    report.this_pass = done
    return report


def judge_estimate(
    run: Run, *, sheet: bool = False, tasks: Tasks | None = None, tools: Tools | None = None
) -> JudgeEstimate:
    """What `judge` would send and spend. It calls nothing, and needs no key."""
    scorer = Scorer(Project.find(), tasks, tools)
    return _Judging(stored_run(scorer.project, run), scorer, sheet).estimate()


def review_agreement(
    run: Run, *, tasks: Tasks | None = None, tools: Tools | None = None, listener: Listener = DEFAULT_LISTENER
) -> Agreement:
    """How far a run's reviewers agree with each other, and its judge with them."""
    scorer = Scorer(Project.find(), tasks, tools, listener)
    stored = stored_run(scorer.project, run)
    judged = judge_report(stored, scorer) if judges(stored) else None
    return measure_agreement(stored.info.run_id, reviews_of(stored), judged)


def judge_report(run: StoredRun, scorer: Scorer) -> JudgeReport:
    """Trials are read only if the run has both a judge and reviews."""

    def predictions() -> Predictions:
        settled = (_with_task(trial, scorer) for trial in run.trials() if trial.settled)
        return Predictions(((trial.task_id, trial.trial or 0), predict(trial, scorer.rules)) for trial in settled)

    return calibrated(judges_work(run), run, scorer, predictions)


def judges_work(run: StoredRun) -> JudgeReport:
    return count_judgments(run.info.run_id, judgments(run), spending(run))


def calibrated(
    work: JudgeReport, run: StoredRun, scorer: Scorer, predictions: Callable[[], Predictions]
) -> JudgeReport:
    if not (work.judges and (reviews := reviews_of(run))):
        return work
    rows = sorted(run.rows({review.trial for review in reviews}), key=lambda row: row[0])
    reviewed = (_with_task(trial, scorer) for _, trial in rows)
    return structs.replace(work, calibration=calibrate(predictions(), reviewed, reviews, scorer.rules))


def _with_task(trial: Trial, scorer: Scorer) -> Trial:
    """The task that it is scored with. Scoring is skipped where it could not bring another."""
    keeps_its_own = not scorer.tasks_were_passed and trial.task and trial.task.has_rules
    return trial if keeps_its_own or trial.task_id not in scorer.tasks else scorer.score(trial).trial


def judge_with_what_is_left(project: Project, run: StoredRun, listener: Listener) -> bool:
    scorer, before = Scorer(project, listener=listener), run.revision()
    cap = run.info.settings.get("max_cost") or project.settings.max_cost
    if cap is not None:
        cap -= spending(run).cost_usd + sum(
            (scorer.rescore(trial).score.value("average_cost_usd") or 0) + (trial.user_cost_usd or 0)
            for trial in run.trials()
        )

    def announce(planned: JudgeEstimate) -> bool:
        listener.notice(estimate_text(planned))
        return True

    try:
        done = _Judging(run, scorer, sheet=False).run(cap, None, announce)
    except InputError as error:
        listener.notice(f"the run is stored, but not judged: {error} Then: fourfold judge {run.info.run_id}")
    else:
        for warning in pass_warnings(done, run.info.run_id):
            listener.notice(warning)
    return run.revision() != before


class _Judging:
    def __init__(self, run: StoredRun, scorer: Scorer, sheet: bool) -> None:
        settings = scorer.project.settings
        if settings.judge is None:
            raise InputError(
                "no judge is set. Name one in fourfold.yaml, as in `judge: {model: NAME}`, with a `base_url` "
                "for any other OpenAI-compatible server."
            )
        self._run, self._scorer, self._sheet, self._endpoint = run, scorer, sheet, settings.judge
        self._name, self._secrets = judge_name(settings.judge), environment_secrets(scorer.project)
        self._price_for = partial(price_of, settings.judge.model, settings.prices)

    def estimate(self) -> JudgeEstimate:
        with self._run.store.connect() as db:
            book = JudgmentLog(db, self._run, self._name)
            return estimate(self._name, self._waiting(book), book, self._price_for)

    def run(
        self, cap_usd: float | None, concurrency: int | None, on_estimate: Callable[[JudgeEstimate], bool] | None
    ) -> Pass:
        planned, client = self.estimate(), cache(partial(Client, self._endpoint))
        if planned.requests:
            if cap_usd is not None and planned.cost_usd is None:
                raise no_price(self._endpoint.model)
            client()  # A missing key is reported before anyone is asked to approve the cost.
            if on_estimate and not on_estimate(planned):
                raise InputError("the judge was not called.")
        progress = self._scorer.listener.progress
        at_once = min(concurrency or self._scorer.project.settings.concurrency, _MAX_AT_ONCE)
        with self._run.store.connect() as db:
            book = JudgmentLog(db, self._run, self._name)
            if self._name in judges(self._run):
                book.dismiss_others()
            dispatcher = Dispatcher(
                client, book, self._price_for, self._secrets, lambda done: progress and progress(done, planned.trials)
            )
            return dispatcher.run(self._waiting(book) if planned.trials else (), at_once, cap_usd)

    def _waiting(self, book: JudgmentLog) -> Iterator[tuple[int, Request]]:
        scorer = self._scorer
        for row, stored in self._run.rows():
            if not stored.settled:
                continue
            scored = scorer.score(with_verdicts_of(stored))
            trial = scorer.keepable(scored, self._secrets)
            asks = open_questions(trial, scored.toolbox, scored.score, scorer.rules)
            if asks or self._sheet:
                request = Request(self._name, trial, scored.score, asks, self._sheet)
                if not book.last_request(row).startswith(request.key):
                    yield row, request
