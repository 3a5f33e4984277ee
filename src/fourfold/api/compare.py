"""The verb `compare`."""

from collections.abc import Callable, Iterable

from msgspec import structs

from fourfold.analysis.comparison.compare import compare_sides
from fourfold.analysis.comparison.metrics import RATE_MARGIN
from fourfold.analysis.comparison.result import Comparison
from fourfold.analysis.comparison.totals import RunTotals, TrialSetup, edition
from fourfold.analysis.diagnosis import diagnose_trial
from fourfold.analysis.scorecard import Scorecard
from fourfold.api.judges import judges_of
from fourfold.api.score import several_runs
from fourfold.model.errors import InputError
from fourfold.model.language import Phrase
from fourfold.model.run import shuffle_position
from fourfold.model.score import TrialScore
from fourfold.model.task import Task
from fourfold.model.tools import Toolbox
from fourfold.model.trial import Trial
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import Project
from fourfold.results.scan import Scan
from fourfold.results.scorer import Scored, Scorer, Tasks, Tools
from fourfold.results.source import Source

_TOO_MANY_TO_FORK = 40_000
"""Once this many tasks are in memory, forked readers would end up with copies of much of it."""

Run = Source | Scorecard
"""A source, or what `fourfold.run` returned."""


def compare(
    base: Run,
    new: Run,
    *,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    margin: float = RATE_MARGIN,
    listener: Listener = DEFAULT_LISTENER,
) -> Comparison:
    """Say whether `new` is really better than `base`, task by task. With no task to pair, raises InputError.

    `margin` is the change in a rate that is too small to matter.
    """
    if not 0 < margin < 1:
        raise InputError("the margin is a rate between 0 and 1, such as 0.05 for five points.")
    reader = SideReader(Project.find(), tasks, tools, listener)
    return reader.compare(reader.read(base)[0], reader.read(new)[0], margin)


class SideReader(Scorer):
    """A scorer that remembers the task that a trial was run with, which a task set that is passed in replaces."""

    _tasks_held = 0
    _as_run: Task | None = None
    _last_toolbox: Toolbox | None = None

    def score(self, trial: Trial) -> Scored:
        self._as_run = trial.task
        return super().score(trial)

    def read(
        self,
        run: Run,
        fields: Iterable[str] = (),
        on_trial: Callable[[TrialScore, Phrase | None], object] | None = None,
    ) -> tuple[RunTotals, Scan[TrialSetup]]:
        """`on_trial` is given each trial's score and its main issue."""
        self._last_toolbox = None
        keep = self._diagnosed if on_trial else self._circumstances
        scan = Scan(as_source(run), self, keep, one_process=self._tasks_held > _TOO_MANY_TO_FORK)
        side, run_ids = RunTotals(scan.name, fields), set()
        for score, circumstances in scan:
            run_ids.add(score.run_id)
            if len(run_ids) == 1:
                side.add(score, circumstances)
                if on_trial:
                    on_trial(score, circumstances.main_issue)
        if len(run_ids) > 1:
            raise several_runs(list(run_ids)).at(scan.name)
        self._tasks_held += len(side.editions)
        side.run_id = run_ids.pop()
        side.run = scan.stored_run(side.run_id)
        if stored := scan.stored(side.run_id):
            side.judges = judges_of(stored)
        return side, scan

    def compare(self, base: RunTotals, new: RunTotals, margin: float = RATE_MARGIN) -> Comparison:
        return compare_sides(base, new, self.tasks if self.tasks_were_passed else None, margin)

    def circumstances(self, scored: Scored, with_tools: bool = True) -> TrialSetup:
        """Of the trial that was scored last."""
        trial, toolbox = scored.trial, scored.toolbox
        tools = toolbox.tools if toolbox.complete and with_tools else ()
        return TrialSetup(edition(self._as_run, trial.task, trial), shuffle_position(trial.metadata), tools)

    def _circumstances(self, scored: Scored) -> TrialSetup:
        """Without the tools where they are those of the trial before."""
        last, self._last_toolbox = self._last_toolbox, scored.toolbox
        return self.circumstances(scored, scored.toolbox is not last)

    def _diagnosed(self, scored: Scored) -> TrialSetup:
        circumstances = self._circumstances(scored)
        if scored.score.clean_success is not False:
            return circumstances
        issue = diagnose_trial(scored.trial, scored.toolbox, scored.score, self.rules).main_issue
        return structs.replace(circumstances, main_issue=issue.message if issue else None)


def as_source(run: Run) -> Source:
    if not isinstance(run, Scorecard):
        return run
    if run.run is None:
        raise InputError("a scorecard does not hold its trials. Pass the file or records that it was made from.")
    return f"@{run.run_id}"
