"""Reads only the success, safety and cost of runs, which is enough to rank or list them."""

from copy import copy

from msgspec import structs

from fourfold.analysis.comparison.totals import RunTotals, TaskFingerprint
from fourfold.analysis.key_figures import key_part
from fourfold.model.display import TrialRows
from fourfold.model.run import RunMarks, run_marks
from fourfold.results.reader import TrialReader
from fourfold.results.run import RunResults, kept_results, kept_run
from fourfold.results.scorer import Scored, Scorer
from fourfold.results.source import Source, open_sources


class KeyFigureReader:
    """Scores runs as the given scorer would, but skips the layers on which the three figures do not rest."""

    def __init__(self, scorer: Scorer) -> None:
        self.rows: list[TrialRows] = []
        """For each run that has been read, what lists its trials, scored in full."""
        self._full_scorer, self._scorer = scorer, copy(scorer)
        self._scorer.scoring = structs.replace(scorer.scoring, key_figures_only=True)

    def read(self, source: Source) -> RunTotals:
        """Add up one run, with the form of its tasks."""
        sources = open_sources(source, self._scorer.project)
        kept = kept_run(TrialReader(sources, self._full_scorer))
        results = kept_results(kept, kept.totals()) if kept else self._score(sources)
        self.rows.append(results.rows)
        return results.totals

    def _score(self, source: Source) -> RunResults:
        reader = TrialReader(source, self._scorer, listed_by=self._full_scorer)
        totals = RunTotals(reader.name)
        for score, (fingerprint, marks) in reader.scores(_form_and_marks):
            totals.run_id = score.run_id
            totals.add(key_part(score), marks)
            totals.add_fingerprint(score.task_id, fingerprint)
        return RunResults(totals, self._scorer, reader.stored(totals.run_id), [reader.listing])


def _form_and_marks(scored: Scored) -> tuple[TaskFingerprint, RunMarks | None]:
    return scored.fingerprint, run_marks(scored.trial.metadata)
