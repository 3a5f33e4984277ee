"""A run that is compared with another as it goes, and stops once the verdict on success is sure."""

import os
import secrets
from collections import Counter
from collections.abc import Iterator

from msgspec import structs

from fourfold.analysis.bounds import SUCCESS, bounds
from fourfold.analysis.comparison.compare import compare_sides
from fourfold.analysis.comparison.pairing import NothingPaired, pair_tasks
from fourfold.analysis.comparison.result import Comparison
from fourfold.analysis.comparison.sequential_test import SequentialTest
from fourfold.analysis.comparison.totals import RunTotals, edition
from fourfold.api.compare import Run, SideReader, as_source
from fourfold.harness.engine import Job
from fourfold.model.credentials import redact
from fourfold.model.errors import InputError
from fourfold.model.run import SHUFFLE_KEY, RunInfo, ShufflePosition
from fourfold.model.score import TrialScore
from fourfold.model.text import digest
from fourfold.model.trial import Trial
from fourfold.running.plan import RunPlan


class EarlyStopper:
    """Tasks are judged whole and in their random order, however the trials finish, so slow ones are not passed over.

    `resumed` is the stored run that goes on. A `gated` run stops only on a drop, since a partial run passes no gate.
    """

    def __init__(
        self, plan: RunPlan, against: Run | None, resumed: RunInfo | None, seed: int | None, gated: bool
    ) -> None:
        if resumed and resumed.seed is None:
            raise InputError(
                f'the run "{resumed.run_id}" did not take its tasks in random order, so it cannot stop early. '
                "Resume it without --against, then use `fourfold compare`."
            )
        self._plan, self._trials, self._gated = plan, plan.project.settings.trials, gated
        self.seed = resumed.seed if resumed else secrets.randbits(48) if seed is None else seed
        self._order = sorted(plan.tasks, key=lambda task: digest([self.seed, task.task_id]))
        self._positions = {task.task_id: position for position, task in enumerate(self._order)}
        self._reader = SideReader(plan.project, listener=plan.scorer.listener)
        source = as_source(against) if against is not None else resumed.against if resumed else None
        self._base = None if source is None else self._reader.read(source)[0]
        self.against = _lasting_name(source)
        self._outcomes = {task: Counter[bool | None]() for task in self._usable(self._base)} if self._base else {}
        self._before = bounds(self._base.tally, SUCCESS) if self._base else None
        self._looks, self._next = SequentialTest(), 0
        # More trials of the same tasks would be a second series of looks, which the 5% does not allow for.
        self._may_stop = not resumed or resumed.trials_per_task == self._trials
        self.stopped = False

    def _usable(self, base: RunTotals) -> list[str]:
        """The tasks that can be paired. Without any, the run is refused before it spends anything."""
        stored = (redact(task, self._plan.secrets) for task in self._order)
        return pair_tasks(base.editions, {task.task_id: edition(task, task) for task in stored}).tasks

    def jobs(self) -> Iterator[Job]:
        """A task that has started gets all its trials. A run that is resumed with a sure verdict goes on to its end."""
        may_stop = self._may_stop and not self._looks.direction
        for task in self._order:
            if may_stop and (self._looks.direction < 0 or (self._looks.direction and not self._gated)):
                self.stopped = True
                return
            yield from ((task, number) for number in range(self._trials))

    def marked(self, trial: Trial) -> Trial:
        turn = ShufflePosition(self._positions[trial.task_id], len(self._order), self._trials)
        return structs.replace(trial, metadata=trial.metadata | {SHUFFLE_KEY: structs.asdict(turn)})

    def add(self, score: TrialScore) -> None:
        if self._before is None or score.task_id not in self._outcomes:
            return
        self._outcomes[score.task_id][score.success] += 1
        while not self._looks.direction and self._next < len(self._order):
            task = self._order[self._next].task_id
            if (outcomes := self._outcomes.get(task)) is not None:
                if outcomes.total() < self._trials:
                    return
                passed, unknown, total = outcomes[True], outcomes[None], outcomes.total()
                after = ((passed, total - unknown), (passed, total), (passed + unknown, total))
                self._looks.add(self._before.of(task), after)
            self._next += 1

    def comparison(self, run_id: str) -> Comparison | None:
        """Made from the store, so that it is what `compare` will say later. None if the run ended too soon for one."""
        if self._base is None or not any(self._outcomes.values()):
            return None
        try:
            return compare_sides(self._base, self._reader.read(f"@{run_id}")[0], self._positions)
        except NothingPaired:
            return None


def _lasting_name(source: object) -> str | None:
    """A name by which a resumed run finds the source again, from any folder."""
    if not isinstance(source, str | os.PathLike) or source == "-":
        return None
    name = str(source)
    is_file = os.path.exists(name) or os.path.exists(name.rpartition("@")[0])  # noqa: PTH110 - as in sources.py
    return os.path.abspath(name) if is_file else name  # noqa: PTH100
