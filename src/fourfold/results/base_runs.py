"""The base of a comparison: one run, or several runs of one version whose trials are pooled."""

import os
from collections.abc import Iterable, Mapping

from msgspec import structs

from fourfold.analysis.comparison.totals import RunTotals
from fourfold.analysis.scorecard import Scorecard
from fourfold.formats.frames import is_frame
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.trial import Trial
from fourfold.results.reader import TrialReader
from fourfold.results.run import RunResults, kept_run, read_comparable_run
from fourfold.results.scorer import Scorer
from fourfold.results.setups import SetupReader
from fourfold.results.source import Source, lasting_name
from fourfold.results.trial_listing import ListTrials


def runs_in(base: Source) -> list[Source]:
    """The runs that a base stands for. A list of names, scorecards or lists of records is several."""
    if isinstance(base, list | tuple) and base and all(map(_is_a_run, base)):
        return list(base)
    return [base]


def _is_a_run(item: object) -> bool:
    if isinstance(item, list | tuple) and item:
        # A list of messages is one record, and a message has no task id.
        first = item[0]
        return isinstance(first, str | os.PathLike | Trial) or (isinstance(first, Mapping) and "task_id" in first)
    return isinstance(item, str | os.PathLike | Scorecard) or is_frame(item)


def refuse_repeated_run(sources: Iterable[Source], problem: str | None = None) -> None:
    """Raise InputError if a run is among the sources twice."""
    names = [name.removeprefix("@") for name in map(lasting_name, sources) if name]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise InputError(tr("{problem}. Name it once.", problem=problem or tr("this run is named twice")), repeated)


def read_base(base: Source, scorer: Scorer, beside: RunResults | None = None) -> RunResults:
    """Add up the base of a comparison. `beside` is a run that is in memory already."""
    sources = runs_in(base)
    if len(sources) == 1:
        return read_comparable_run(sources[0], scorer, beside=beside)
    refuse_repeated_run(sources, tr("this run is in the base twice, so its trials would count double"))
    readers = [TrialReader(source, scorer) for source in sources]
    pool = RunTotals(" + ".join(reader.name for reader in readers))
    return RunResults(pool, scorer, listings=[_add_run(pool, reader) for reader in readers])


def _add_run(pool: RunTotals, reader: TrialReader) -> ListTrials:
    """Add one run's trials to the pool, and return what lists them. Refuses a task that has been edited."""
    earlier, run_id = dict(pool.fingerprints), None
    kept, successes_before = kept_run(reader), pool.tally.total("success_rate")
    trials = ((t.score, t.setup) for t in kept.trials()) if kept else reader.scores(SetupReader(reader.scorer).read)
    for score, setup in trials:
        known = earlier.get(score.task_id)
        if known and (known.differs(setup.fingerprint, "asked") or known.differs(setup.fingerprint, "rules")):
            raise InputError(
                tr(
                    'the task "{task_id}" was edited between the base runs, so they cannot be pooled. Leave out the '
                    "older run, or, if only its rules changed, score all of them by one task set with --tasks FILE.",
                    task_id=score.task_id,
                ),
                reader.name,
            )
        # Each run had a random order of its own, and the pool has none.
        marks = setup.marks and structs.replace(setup.marks, position=None)
        pool.add_with_setup(score, structs.replace(setup, marks=marks))
        run_id = score.run_id
    if kept:
        pool.planned_by_partial_run = max(pool.planned_by_partial_run, kept.planned_if_partial)
    if stored := reader.stored(run_id):
        from fourfold.store.judgments import judges

        pool.judges |= judges(stored)
        # The last stored run describes the pool's set-up, but a partial one stays, so that the comparison says so.
        if not pool.partial:
            pool.run = stored.summary()
    return kept.listing(pool.tally.total("success_rate") - successes_before) if kept else reader.listing.trials
