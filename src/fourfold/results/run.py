"""A run that has been read and scored, and the scorecard and comparison that are made of it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec import structs

from fourfold.analysis.comparison.gate_settings import GateSettings
from fourfold.analysis.comparison.totals import RunTotals, TrialSetup
from fourfold.analysis.fields import field_named, metadata_keys, refuse_unknown_keys, slices_of_trial
from fourfold.analysis.gate import check_gate, fields_needed
from fourfold.analysis.requirement import Requirement, check_metric_exists, parse_requirement
from fourfold.analysis.scorecard import Scorecard, sliced_scorecard
from fourfold.analysis.trial_rows import trial_row
from fourfold.model.display import TrialRows
from fourfold.model.errors import InputError
from fourfold.model.language import Phrase, phrase
from fourfold.model.metadata import flattened, labels_of
from fourfold.model.metrics import CHECK_METRIC, RULE_METRIC
from fourfold.model.run import run_marks
from fourfold.model.score import TrialScore
from fourfold.model.task import Check
from fourfold.project.settings import SETTINGS_FILE, Project
from fourfold.results.diagnosing import diagnosis_of, main_issue_of
from fourfold.results.reader import TrialReader
from fourfold.results.scorer import Scored, Scorer
from fourfold.results.setups import SetupReader
from fourfold.results.source import Source
from fourfold.results.trial_listing import ListTrials, trials_of_live_run

if TYPE_CHECKING:
    from fourfold.analysis.comparison.result import Comparison
    from fourfold.analysis.diagnosis import TrialDiagnosis
    from fourfold.results.kept_run import KeptRun
    from fourfold.results.score_blocks import KeptTrial
    from fourfold.store.runs import StoredRun

Require = str | Iterable[str]
"""Expressions such as "success_rate>=0.8". They replace the project's."""

_TOO_MANY_TASKS_TO_FORK = 40_000
"""Once this many tasks are in memory, forked readers would end up with copies of much of it."""


class ScorecardOptions:
    """What a scorecard is to hold beside its figures. Mistakes are refused here, before any trial is read or run."""

    def __init__(self, project: Project, require: Require | None = None, by: str | None = None) -> None:
        self.by = field_named(by) if by else None
        self.requirements = _requirements(project, require)
        self.fields = fields_needed(self.requirements) | ({self.by} if self.by else set())
        """Those by which the trials must be added up."""
        self._project = project if require is None else None

    def refuse_unknown_metrics(self, user_metrics: Collection[str], but: tuple[str, ...] = ()) -> None:
        """Raise InputError for a requirement on a metric that is neither built in nor among these.

        Names that start with one of `but` are passed over. They fail their gate if the run turns out to lack them.
        """
        for index, requirement in enumerate(self.requirements):
            try:
                if not requirement.metric.name.startswith(but):
                    check_metric_exists(requirement, user_metrics)
            except InputError as error:
                where = self._project.place_of(("require", index)) if self._project else None
                raise InputError(str(error), where) from None

    def check_before_running(self, scorer: Scorer) -> None:
        """Refuse a metric or a field that a live run could not have, and have its scorer keep the fields."""
        criteria = (criterion for task in scorer.tasks.values() for criterion in task.success_criteria)
        named = {CHECK_METRIC + c.name for c in criteria if isinstance(c, Check) and c.name}
        rule_sets = (scorer.rules.named, *(task.rules for task in scorer.tasks.values()))
        named |= {RULE_METRIC + name for rules in rule_sets for name in rules}
        self.refuse_unknown_metrics([*scorer.metrics.settings, *sorted(named)])
        in_tasks = {key for task in scorer.tasks.values() for key in flattened(task.metadata)}
        refuse_unknown_keys(self.fields, in_tasks, phrase("task"))
        scorer.slice_by(self.fields)


def _requirements(project: Project, require: Require | None) -> list[Requirement]:
    if require is not None:
        return [parse_requirement(text) for text in ([require] if isinstance(require, str) else require)]
    try:
        return [parse_requirement(text) for text in project.settings.require]
    except InputError as error:
        raise InputError(str(error), str(project.root / SETTINGS_FILE)) from None


class RunResults:
    """One run's totals, with the scorer that made them and the stored run, if any, that they came from."""

    def __init__(
        self,
        totals: RunTotals,
        scorer: Scorer,
        stored: "StoredRun | None" = None,
        listings: Sequence[ListTrials] = (),
    ) -> None:
        """`listings` are those of the readings that it was added up from. A live run has none."""
        self.totals, self.scorer, self.stored = totals, scorer, stored
        self.trials = _trial_lister(totals, scorer, stored, listings)
        if stored:
            from fourfold.store.judgments import judges

            totals.run, totals.judges = stored.summary(), judges(stored)

    def scorecard(self, options: ScorecardOptions, on_judge: list[Phrase] | None = None) -> Scorecard:
        """Make the scorecard and check its requirements. Pass `on_judge` if the remarks on the judge are at hand."""
        totals, scorer = self.totals, self.scorer
        user_metrics = scorer.metrics.settings | totals.tally.user_metrics()
        options.refuse_unknown_metrics(user_metrics, but=(RULE_METRIC, CHECK_METRIC))
        self.refuse_unknown_keys(options)
        card = sliced_scorecard(totals.run_id, totals.sliced, options.by)
        card.run, card.planned = totals.run, totals.planned_trials
        card.planned_by_partial_run = totals.planned_by_partial_run
        if totals.run and totals.run.info.changed_code:
            card.notes.insert(
                0,
                phrase(
                    "This run was resumed with changed code ({files}), so it mixes two versions.",
                    files=", ".join(totals.run.info.changed_code[:5]),
                ),
            )
        card.on_judge = self._judge_remarks() if on_judge is None else on_judge
        seen = totals.tally.trials.keys()
        if scorer.tasks_were_passed:
            card.unknown_task_ids = sorted(seen - scorer.tasks.keys())
        # A live run chose its own tasks. A log of the project's tasks must not pass a gate by leaving some out.
        from_a_log = card.run is None or card.run.info.imported
        if scorer.tasks_were_passed or (options.requirements and from_a_log and not seen.isdisjoint(scorer.tasks)):
            card.tasks_without_trials = sorted(scorer.tasks.keys() - seen)
        absent = [scorer.tasks[task_id] for task_id in card.tasks_without_trials]
        card.gates = [
            check_gate(requirement, totals.tally, totals.sliced.slices, absent, card.partial)
            for requirement in options.requirements
        ]
        for name, part in card.slices.items():
            part.listing(partial(_rows_of_slice, self.trials, card.by or "", name))
        return card.listing(self.rows)

    @property
    def rows(self) -> TrialRows:
        """Gives a row for each trial. It does not keep the run's totals in memory."""
        return partial(_rows, self.trials)

    def refuse_unknown_keys(self, options: ScorecardOptions) -> None:
        """Raise InputError if the options name a key of the metadata that no trial has."""
        if self.totals.tally.trials and not (self.totals.run and self.totals.run.status != "complete"):
            refuse_unknown_keys(options.fields, self.totals.sliced.metadata_keys, phrase("trial"))

    def compared_with(
        self, base: "RunResults", margin: float | None = None, gate: GateSettings | None = None
    ) -> "Comparison":
        """Compare this run with an earlier one. By default the margin is the usual one and the gate the project's."""
        from fourfold.analysis.comparison.compare import compare_totals
        from fourfold.analysis.comparison.metrics import RATE_MARGIN

        tasks = self.scorer.tasks if self.scorer.tasks_were_passed else None
        return compare_totals(
            base.totals, self.totals, gate or self.scorer.project.settings.gate, tasks, margin or RATE_MARGIN
        ).listing(base.rows, self.rows)

    def _judge_remarks(self) -> list[Phrase]:
        """What a reader must know of the judge. A run without one does not pay for the imports."""
        if self.stored is None:
            return []
        from fourfold.store.revisions import revision_of

        if not revision_of(self.stored).judgments:
            return []
        from fourfold.results.judging import judge_remarks

        return judge_remarks(self.stored, self.scorer)


def _trial_lister(
    totals: RunTotals, scorer: Scorer, stored: "StoredRun | None", listings: Sequence[ListTrials]
) -> ListTrials:
    if stored and not listings:
        count, successes = sum(totals.tally.trials.values()), totals.tally.total("success_rate")
        return partial(trials_of_live_run, stored, scorer, count, successes)
    run_id, is_pool = totals.run_id, len(listings) > 1
    return lambda: [trial for each in listings for trial in each() if is_pool or trial[0].run_id == run_id]


def _rows(trials: ListTrials) -> Iterator[dict[str, Any]]:
    return (trial_row(score, metadata) for score, metadata in trials())


def _rows_of_slice(trials: ListTrials, field: str, name: str) -> Iterator[dict[str, Any]]:
    for score, metadata in trials():
        labels = {key: labels_of(metadata.get(key)) for key in metadata_keys([field])}
        if name in slices_of_trial(field, structs.replace(score, metadata=labels)):
            yield trial_row(score, metadata)


def kept_run(reader: TrialReader) -> "KeptRun[KeptTrial] | None":
    """The source with the scores that the store keeps of it, if it is one stored run whose scores can be kept."""
    source, *others = reader.sources
    if others or source.stored is None or not source.parts or reader.scorer.has_loaded_functions:
        return None
    from fourfold.results.kept_run import KeptRun
    from fourfold.results.score_blocks import KeptTrial

    return KeptRun(source.stored, reader.scorer, KeptTrial)


def _kept_results(kept: "KeptRun[KeptTrial]", totals: RunTotals) -> RunResults:
    return RunResults(totals, kept.scorer, kept.run, [kept.listing(totals.tally.total("success_rate"))])


def read_runs(
    reader: TrialReader, fields: Iterable[str] = (), on_trial: Callable[[TrialScore], object] | None = None
) -> list[RunResults]:
    """Add up each run in a source, in order of run id. This keeps too little of the tasks to compare the runs."""
    runs: dict[str | None, RunTotals] = {}
    reader.scorer.slice_by(fields)
    if kept := kept_run(reader):
        each = (lambda trial: on_trial(trial.score)) if on_trial else None
        return [_kept_results(kept, kept.totals(fields, on_trial=each))]
    for score, marks in reader.scores(lambda scored: run_marks(scored.trial.metadata)):
        if score.run_id not in runs:
            runs[score.run_id] = RunTotals(reader.name, score.run_id, fields)
        runs[score.run_id].add(score, marks)
        if on_trial:
            on_trial(score)
    run_ids = sorted(runs, key=lambda run_id: run_id or "")
    return [
        RunResults(runs[run_id], reader.scorer, reader.stored(run_id), [reader.listing.trials]) for run_id in run_ids
    ]


def read_run_to_rank(source: Source, scorer: Scorer) -> RunResults:
    """Add up one run's success, safety and cost, with the form of its tasks."""
    from fourfold.analysis.key_figures import key_part

    reader = TrialReader(source, scorer)
    if kept := kept_run(reader):
        return _kept_results(kept, kept.totals())
    totals = RunTotals(reader.name)
    trials = reader.scores(lambda scored: (scored.fingerprint, run_marks(scored.trial.metadata)))
    for score, (fingerprint, marks) in trials:
        totals.run_id = score.run_id
        totals.add(key_part(score), marks)
        totals.add_fingerprint(score.task_id, fingerprint)
    return RunResults(totals, scorer, reader.stored(totals.run_id), [reader.listing.trials])


def read_comparable_run(
    source: Source,
    scorer: Scorer,
    fields: Iterable[str] = (),
    on_trial: Callable[[TrialScore, Phrase | None], object] | None = None,
    beside: RunResults | None = None,
    on_diagnosis: Callable[["TrialDiagnosis"], object] | None = None,
) -> RunResults:
    """Add up one run, with what a comparison needs to know of its tasks and tools.

    `on_trial` is given each trial's score and main issue, and `on_diagnosis` its diagnosis. `beside` is a run that is
    in memory already.
    """

    setups = SetupReader(scorer)

    def extract(scored: Scored) -> "tuple[TrialSetup, Phrase | None, TrialDiagnosis | None]":
        main_issue = main_issue_of(scored, scorer) if on_trial else None
        return setups.read(scored), main_issue, diagnosis_of(scored, scorer) if on_diagnosis else None

    reader = TrialReader(source, scorer)
    scorer.slice_by(fields)
    totals = RunTotals(reader.name, None, fields)
    may_fork = beside is None or len(beside.totals.fingerprints) <= _TOO_MANY_TASKS_TO_FORK
    if not (on_trial or on_diagnosis) and (kept := kept_run(reader)):
        kept.may_fork = may_fork
        return _kept_results(kept, kept.totals(fields, comparable=True))
    for score, (setup, main_issue, diagnosis) in reader.scores(extract, may_fork):
        totals.run_id = score.run_id
        totals.add_with_setup(score, setup)
        if on_trial:
            on_trial(score, main_issue)
        if on_diagnosis and diagnosis:
            on_diagnosis(diagnosis.numbered(score))
    return RunResults(totals, scorer, reader.stored(totals.run_id), [reader.listing.trials])
