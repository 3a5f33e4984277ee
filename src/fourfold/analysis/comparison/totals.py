"""What a comparison keeps of one run. It grows with the tasks, not with the trials."""

from collections.abc import Iterable
from itertools import count, takewhile

from msgspec import Struct, structs

from fourfold.analysis.slices import SlicedTally
from fourfold.model.events import Message
from fourfold.model.language import Phrase
from fourfold.model.run import RunSummary, ShufflePosition
from fourfold.model.score import TrialScore
from fourfold.model.task import Task
from fourfold.model.text import canonical
from fourfold.model.tools import Tool
from fourfold.model.trial import Trial

_SETTING = ("state", "user", "faults")
_LABELS = ("task_id", "user_request", "risk_level", "tags", "metadata")
_RULES = tuple(name for name in Task.__struct_fields__ if name not in (*_SETTING, *_LABELS))


class TaskFingerprint(Struct, frozen=True, order=True, array_like=True, gc=False):
    """Fingerprints of a task as one run had it; 0 where the records do not say. They hold within one process."""

    asked: int
    """What the agent was given."""
    rules: int
    """What it was scored by."""
    prompt: int

    def differs(self, other: "TaskFingerprint", part: str) -> bool:
        own, others = getattr(self, part), getattr(other, part)
        return bool(own and others and own != others)


def edition(as_run: Task | None, as_scored: Task | None, trial: Trial | None = None) -> TaskFingerprint:
    asked = rules = 0
    if as_run and as_run.user_request:
        asked = hash(canonical([as_run.user_request.split(), *(getattr(as_run, name) for name in _SETTING)]))
    if as_scored:
        rules = hash(canonical([getattr(as_scored, name) for name in _RULES]))
    first = trial.events[0] if trial and trial.events else None
    return TaskFingerprint(asked, rules, hash(first.text) if type(first) is Message and first.role == "system" else 0)


class TrialSetup(Struct, frozen=True, array_like=True, gc=False):
    """What a trial was run with."""

    edition: TaskFingerprint
    turn: ShufflePosition | None
    tools: tuple[Tool, ...]
    """May be left empty where they are those of the trial before."""
    main_issue: Phrase | None = None


class RunTotals:
    def __init__(self, source: str, fields: Iterable[str] = ()) -> None:
        self.source = source
        self.run_id: str | None = None
        self.judges: set[str] = set()
        self.run: RunSummary | None = None
        self.sliced = SlicedTally(fields)
        self.tally = self.sliced.whole
        self.editions: dict[str, TaskFingerprint] = {}
        self.turns: dict[str, ShufflePosition] = {}
        self.models: set[str] = set()
        self.tools: dict[str, Tool] = {}

    def add(self, score: TrialScore, circumstances: TrialSetup) -> None:
        task, turn = score.task_id, circumstances.turn
        self.sliced.add(score)
        # The greatest is kept, so that the order of the records does not matter.
        if task not in self.editions or circumstances.edition > self.editions[task]:
            self.editions[task] = circumstances.edition
        if turn and (task not in self.turns or turn.trials > self.turns[task].trials):
            self.turns[task] = turn
        if score.model:
            self.models.add(score.model)
        for tool in circumstances.tools:
            self.tools[tool.name] = structs.replace(tool, risk=None, undo=None, handoff=None)

    @property
    def name(self) -> str:
        return self.run_id or self.source

    @property
    def planned_tasks(self) -> int:
        """0 unless the run took its tasks in random order."""
        return max((turn.tasks for turn in self.turns.values()), default=0)

    @property
    def planned_trials(self) -> int:
        return max((turn.tasks * turn.trials for turn in self.turns.values()), default=0)

    def finished_in_order(self) -> list[str]:
        """Tasks with all their trials, up to the first that lacks some. Past a gap, quick tasks would be favoured."""
        whole = {turn.position: task for task, turn in self.turns.items() if self.tally.trials[task] >= turn.trials}
        return [whole[position] for position in takewhile(whole.__contains__, count())]

    @property
    def ended_early(self) -> bool:
        return len(self.finished_in_order()) < self.planned_tasks

    @property
    def partial(self) -> bool:
        return self.ended_early or (self.run is not None and self.run.status != "complete")
