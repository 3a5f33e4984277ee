"""What is kept of one run's scores. It holds sums by task, and for a comparison a few numbers a trial."""

from collections.abc import Iterable
from itertools import count, takewhile
from operator import attrgetter
from zlib import crc32

from msgspec import Struct, structs

from fourfold.analysis.comparison.trial_values import TrialValues
from fourfold.analysis.slices import SlicedTally
from fourfold.analysis.tally import Tally
from fourfold.model.events import Message, ToolCall
from fourfold.model.rules import Rule
from fourfold.model.run import RunMarks, RunSummary, ShufflePosition
from fourfold.model.score import TrialScore
from fourfold.model.task import Check, Task
from fourfold.model.text import canonical
from fourfold.model.tools import Tool
from fourfold.model.trial import Trial

_SETTING = ("state", "user", "faults")
_LABELS = ("task_id", "user_request", "risk_level", "tags", "metadata")
_CODING = ("workspace", "protected")
"""A workspace counts by its files and not by its path, and a task without one has no trace of either in its hashes."""
_RULES = tuple(name for name in Task.__struct_fields__ if name not in (*_SETTING, *_LABELS, *_CODING))
_setting_of, _rules_of = attrgetter(*_SETTING), attrgetter(*_RULES)
_SHORT_HASH = 0xFFF
"""The bits that are kept of a hash that covers a secret. They are too few to confirm a guess."""

MOST_PROMPTS = 100
"""How many different prompts of a run are kept as text. Some agents make a new one for every trial."""

RAN, BLOCKED, NO_LONGER_BLOCKED = 1, 2, 3


class TaskFingerprint(Struct, frozen=True, order=True, array_like=True, gc=False):
    """Hashes of a task as one run had it; 0 where the records do not say. A baseline keeps them."""

    asked: int
    """What the agent was given."""
    rules: int
    """What it was scored by."""
    prompt: int
    named_rules: int = 0
    """The project's rules that it was scored by."""
    guard_effect: int = 0
    """What the guard did about a breach of a rule: see `guard_effect`."""
    guard_rules: int = 0
    """With a `guard_effect`, the project's rules that it was run under."""

    def was_guarded_otherwise(self, other: "TaskFingerprint") -> bool:
        """Whether an edit to the rules decided if a call ran, so that the agent did not meet the same task."""
        effects = {self.guard_effect, other.guard_effect}
        if len(effects) == 1:
            return False
        return NO_LONGER_BLOCKED in effects or (effects == {RAN, BLOCKED} and self.differs(other, "guard_rules"))

    def differs(self, other: "TaskFingerprint", part: str) -> bool:
        own, others = getattr(self, part), getattr(other, part)
        return bool(own and others and hashes_differ(own, others))


def hashes_differ(one: int, other: int) -> bool:
    """Whether two hashes of a task differ. Either may be a short one."""
    is_short = min(one, other) <= _SHORT_HASH
    return bool((one ^ other) & _SHORT_HASH) if is_short else one != other


def short_hashes(task: Task) -> tuple[int, int]:
    """Short hashes of what a task asks and of its rules, by which it is still known once it has been redacted."""
    whole = fingerprint(task, task)
    return whole.asked & _SHORT_HASH, whole.rules & _SHORT_HASH


def fingerprint(
    as_run: Task | None,
    as_scored: Task | None,
    trial: Trial | None = None,
    checks: Iterable[str] = (),
    named_rules: int = 0,
) -> TaskFingerprint:
    """Hash what the agent was given, what it was scored by, and its system prompt.

    The code of Python checks is part of the rules. Its hashes are on the trial's verdicts, or are given as `checks`.
    """
    if trial and trial.baseline:
        return TaskFingerprint(*(trial.baseline.task.get(part, 0) for part in TaskFingerprint.__struct_fields__))
    asked = rules = 0
    if as_run and as_run.user_request:
        asked = crc32(canonical([as_run.user_request.split(), *_setting_of(as_run)]))
        if as_run.workspace is not None:
            asked = crc32(trial.workspace_diff.source_hash.encode(), asked) if trial and trial.workspace_diff else 0
    if as_scored:
        if trial and trial.verdicts:
            checks = {v.author for v in trial.verdicts if v.by == "check" and v.author and v.topic != "metric"}
        if any(
            type(criterion) is Check and (criterion.name or criterion.prose) for criterion in as_scored.success_criteria
        ):
            as_scored = structs.replace(as_scored, success_criteria=as_scored.criteria)  # A name changes no score.
        code = crc32(canonical(sorted(checks))) if checks else 0
        rules = crc32(canonical(_rules_of(as_scored))) ^ code
        if trial and trial.redaction and (kept := trial.redaction.task_hashes):
            asked, rules = kept[0], kept[1] ^ (code & _SHORT_HASH)
        if as_scored.protected:
            rules = crc32(canonical(sorted(as_scored.protected)), rules)
    prompt = system_prompt(trial) if trial else ""
    return TaskFingerprint(asked, rules, crc32(prompt.encode(errors="replace")), named_rules)


def system_prompt(trial: Trial) -> str:
    """The system message that a trial starts with. Empty if it has none."""
    first = trial.events[0] if trial.events else None
    return first.text if type(first) is Message and first.role == "system" else ""


def guard_effect(trial: Trial, score: TrialScore) -> int:
    """What became of the calls that today's rules block, or that the rules of the time blocked. 0 if there are none."""
    breaches = [finding for finding in score.findings if finding.kind == "rule_broken" and finding.call is not None]
    blocked = {
        position
        for position, event in enumerate(trial.events)
        if type(event) is ToolCall and event.blocked and any(verdict.holds is False for verdict in event.verdicts)
    }
    if blocked:
        return BLOCKED if blocked <= {finding.event for finding in breaches} else NO_LONGER_BLOCKED
    rules = trial.rules | trial.task.rules if trial.task else trial.rules
    broken = (rules.get(finding.detail or "") for finding in breaches)
    return RAN if any(isinstance(rule, Rule) and rule.block for rule in broken) else 0


class TrialSetup(Struct, frozen=True, array_like=True, gc=False):
    """What a trial was run with."""

    fingerprint: TaskFingerprint
    marks: RunMarks | None
    tools: tuple[Tool, ...]
    prompt: str
    """Empty if none was recorded, or if the run has too many to keep."""


class RunTotals:
    """One run's scores added up, with what is known of its tasks, models and tools."""

    def __init__(self, source: str, run_id: str | None = None, fields: Iterable[str] = ()) -> None:
        self.source, self.run_id = source, run_id
        self.judges: set[str] = set()
        self.run: RunSummary | None = None
        self.sliced = SlicedTally(fields)
        self.values = TrialValues()
        self.fingerprints: dict[str, TaskFingerprint] = {}
        self.positions: dict[str, ShufflePosition] = {}
        self.planned_by_partial_run = 0
        """If its trials come from a run that was partial, how many that run was to have."""
        self._recorded_labels: dict[str, str] | None = None
        self.models: set[str] = set()
        self.prompts: dict[int, str] = {}
        """By the hash that the fingerprints have."""
        self.tools: dict[str, Tool] = {}
        self._last_tools: tuple[Tool, ...] = ()

    def add(self, score: TrialScore, marks: RunMarks | None = None) -> None:
        """Count a trial. This is enough for a scorecard."""
        self.sliced.add(score)
        labels, so_far = marks.labels if marks else {}, self._recorded_labels
        if labels != so_far:
            self._recorded_labels = labels if so_far is None else dict(sorted(labels.items() & so_far.items()))
        if marks is None:
            return
        self.planned_by_partial_run = max(self.planned_by_partial_run, marks.planned_by_partial_run)
        if position := marks.position:
            known = self.positions.get(score.task_id)
            if known is None or position.trials > known.trials:
                self.positions[score.task_id] = position

    def add_with_setup(self, score: TrialScore, setup: TrialSetup) -> None:
        """Count a trial, and keep what a comparison needs as well."""
        self.add(score, setup.marks)
        self.values.add(score)
        self.add_fingerprint(score.task_id, setup.fingerprint)
        if setup.prompt and len(self.prompts) < MOST_PROMPTS:
            self.prompts[setup.fingerprint.prompt] = setup.prompt
        if score.model:
            self.models.add(score.model)
        if setup.tools is not self._last_tools:
            self._last_tools = setup.tools
            for tool in setup.tools:
                self.tools[tool.name] = structs.replace(tool, risk=None, undo=None, handoff=None)

    def add_fingerprint(self, task: str, found: TaskFingerprint) -> None:
        """Note the form that a task had in a trial. The greatest is kept, so the order of records does not matter."""
        known = self.fingerprints.get(task)
        if known is None or found > known:
            self.fingerprints[task] = found

    def replace(self, old: TrialScore, new: TrialScore) -> bool:
        """Replace a score that `add_with_setup` counted. False, with nothing changed, if that would not be exact."""
        if not (self.values.can_replace(old, new) and self.sliced.replace(old, new)):
            return False
        self.values.replace(old, new)
        return True

    @property
    def tally(self) -> Tally:
        return self.sliced.whole

    @property
    def name(self) -> str:
        return self.run_id or self.source

    @property
    def labels(self) -> dict[str, str]:
        """The stored run's labels, or those that all its records were exported with."""
        return self.run.info.labels if self.run else self._recorded_labels or {}

    @property
    def checked_safety(self) -> bool:
        """Whether some trial was shown to be safe. A run that records only its violations checked nothing."""
        return any(violated < n for violated, n in self.tally.raw_sums("safety_violation_rate").values())

    @property
    def planned_tasks(self) -> int:
        """How many tasks the run was to take. It is 0 unless it took them in random order."""
        return max((position.tasks for position in self.positions.values()), default=0)

    @property
    def planned_trials(self) -> int:
        return max((position.tasks * position.trials for position in self.positions.values()), default=0)

    def finished_in_order(self) -> list[str]:
        """Tasks with all their trials, up to the first that lacks some. Past a gap, quick tasks would be favoured."""
        finished = {
            place.position: task for task, place in self.positions.items() if self.tally.trials[task] >= place.trials
        }
        return [finished[position] for position in takewhile(finished.__contains__, count())]

    @property
    def ended_early(self) -> bool:
        return len(self.finished_in_order()) < self.planned_tasks

    @property
    def partial(self) -> bool:
        unfinished = self.run is not None and self.run.status != "complete"
        return unfinished or self.ended_early or self.planned_by_partial_run > 0
