"""A run that is compared with another as it goes, and stops once the verdict on success is sure."""

import secrets
from collections import Counter
from collections.abc import Iterator

from msgspec import structs

from fourfold.analysis.bounds import SUCCESS, bounds
from fourfold.analysis.comparison.compare import compare_totals
from fourfold.analysis.comparison.pairing import NothingPaired, shared_tasks
from fourfold.analysis.comparison.result import Comparison
from fourfold.analysis.comparison.sequential_test import SequentialTest
from fourfold.analysis.comparison.totals import RunTotals, fingerprint
from fourfold.harness.engine import Job
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.run import SHUFFLE_KEY, RunInfo, ShufflePosition
from fourfold.model.score import TrialScore
from fourfold.model.text import digest
from fourfold.model.trial import Trial
from fourfold.results.base_runs import read_base
from fourfold.results.run import read_comparable_run
from fourfold.results.scorer import Scorer
from fourfold.results.source import Source, lasting_name, stored_name
from fourfold.running.plan import RunPlan


class EarlyStopper:
    """Gives a run its tasks in random order, and stops it once the verdict on success is sure.

    Tasks are judged whole and in their random order, however the trials finish, so slow ones are not passed over.

    `resumed` is the stored run that goes on. A `gated` run stops only on a drop, since a partial run passes no gate.
    So does one whose base run checked safety, since a task that is not run cannot show its violations.
    """

    def __init__(
        self, plan: RunPlan, against: Source | None, resumed: RunInfo | None, seed: int | None, gated: bool
    ) -> None:
        if resumed and resumed.seed is None:
            raise InputError(
                tr(
                    'the run "{run_id}" did not take its tasks in random order, so it cannot stop early. Resume it '
                    "without --against, then use `fourfold compare`.",
                    run_id=resumed.run_id,
                )
            )
        self._plan, self._trials = plan, plan.project.settings.trials
        self.seed = resumed.seed if resumed else secrets.randbits(48) if seed is None else seed
        self._order = sorted(plan.tasks, key=lambda task: digest([self.seed, task.task_id]))
        self._positions = {task.task_id: position for position, task in enumerate(self._order)}
        self._scorer = Scorer(plan.project, listener=plan.scorer.listener)
        self._scorer.metrics = plan.scorer.metrics
        self._scorer.rules = plan.scorer.rules
        if against is None and resumed:
            against = resumed.against
        self._base = None if against is None else read_base(against, self._scorer).totals
        self._gated = gated or (self._base is not None and self._base.checked_safety)
        self.against = None if against is None else lasting_name(against)
        self._outcomes = {task: Counter[bool | None]() for task in self._usable(self._base)} if self._base else {}
        self._before = bounds(self._base.tally, SUCCESS) if self._base else None
        self._test, self._next = SequentialTest(), 0
        # More trials of the same tasks would be a second series of looks, which the 5% does not allow for.
        self._may_stop = not resumed or resumed.trials_per_task == self._trials
        self.stopped = False

    def _usable(self, base: RunTotals) -> list[str]:
        """The tasks that can be paired. Without any, the run is refused before it spends anything."""
        checks = self._plan.scorer.checks
        rules = self._scorer.rules.hash_of(self._scorer.rules.named)
        stored = (self._plan.scorer.redact(task) for task in self._order)
        own = {task.task_id: fingerprint(task, task, checks=checks.authors(task), named_rules=rules) for task in stored}
        return shared_tasks([base.fingerprints, own]).tasks

    def jobs(self) -> Iterator[Job]:
        """The trials to run. A task that starts gets all of them, and a run resumed with a sure verdict goes on."""
        may_stop = self._may_stop and not self._test.direction
        for task in self._order:
            if may_stop and (self._test.direction < 0 or (self._test.direction and not self._gated)):
                self.stopped = True
                return
            yield from ((task, number) for number in range(self._trials))

    def marked(self, trial: Trial) -> Trial:
        """The trial with its task's place in the random order."""
        position = ShufflePosition(self._positions[trial.task_id], len(self._order), self._trials)
        return structs.replace(trial, metadata=trial.metadata | {SHUFFLE_KEY: structs.asdict(position)})

    def add(self, score: TrialScore) -> None:
        if self._before is None or score.task_id not in self._outcomes:
            return
        self._outcomes[score.task_id][score.success] += 1
        while not self._test.direction and self._next < len(self._order):
            task = self._order[self._next].task_id
            if (outcomes := self._outcomes.get(task)) is not None:
                if outcomes.total() < self._trials:
                    return
                passed, unknown, total = outcomes[True], outcomes[None], outcomes.total()
                after = ((passed, total - unknown), (passed, total), (passed + unknown, total))
                self._test.add(self._before.of(task), after)
            self._next += 1

    def comparison(self, run_id: str) -> Comparison | None:
        """Compare the stored run, as `compare` will later. None if the run ended too soon for that."""
        if self._base is None or not any(self._outcomes.values()):
            return None
        new = read_comparable_run(stored_name(run_id), self._scorer)
        try:
            return compare_totals(self._base, new.totals, self._plan.project.settings.gate, self._positions)
        except NothingPaired:
            return None
