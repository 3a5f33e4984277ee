"""What a stored run keeps about itself, beside its tasks and trials."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, ValidationError, convert, field

from fourfold.model.display import Displayed
from fourfold.model.language import Phrase, phrase

Ending = Literal["interrupted", "spending_cap", "outage", "verdict", "settings"]

ENDINGS: dict[Ending | None, Phrase] = {
    "interrupted": phrase("it was interrupted"),
    "spending_cap": phrase("it reached its spending cap"),
    "outage": phrase("the model provider kept failing"),
    "settings": phrase("something in its setup needs correcting"),
    "verdict": phrase("the verdict was already sure"),
    None: phrase("some trials were not finished"),
}


SHUFFLE_KEY = "random_order"
"""Where in a trial's metadata its `ShufflePosition` is kept."""


class ShufflePosition(Struct, frozen=True, gc=False):
    """A task's place in a run that may stop early. Each trial carries it, so that an export can be compared as well."""

    position: Annotated[int, Meta(ge=0)]
    tasks: Annotated[int, Meta(ge=1)]
    trials: Annotated[int, Meta(ge=1)]
    """For each task."""


PARTIAL_KEY = "planned_by_partial_run"
"""Where in its metadata a trial of a partial run says how many trials that run was to have."""

LABELS_KEY = "run_labels"
"""Where in its metadata a trial that is read from a stored run carries that run's labels."""


class RunMarks(Struct, frozen=True, gc=False):
    """What a trial's metadata says about its run, so that an export is judged as the stored run is."""

    position: ShufflePosition | None = field(default=None, name=SHUFFLE_KEY)
    planned_by_partial_run: Annotated[int, Meta(ge=0)] = field(default=0, name=PARTIAL_KEY)
    labels: dict[str, str] = field(default_factory=dict, name=LABELS_KEY)


def run_marks(metadata: dict[str, Any]) -> RunMarks | None:
    """Read a trial's `RunMarks`. None if its run was not partial, in random order or labelled."""
    if SHUFFLE_KEY not in metadata and PARTIAL_KEY not in metadata and LABELS_KEY not in metadata:
        return None
    try:
        return convert(metadata, RunMarks)
    except ValidationError:  # A user's own field of the same name.
        return None


def now() -> str:
    """The time, as `RunInfo.created` holds it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class RunInfo(Struct, frozen=True, kw_only=True, omit_defaults=True):
    run_id: str
    created: str
    """ISO 8601, in UTC."""
    imported: bool = False
    agent: str = ""
    """What was run, or for an import, what was read."""
    model: str | None = None
    prompt: str | None = None
    trials_per_task: int | None = None
    planned: int = 0
    """How many trials the whole run has."""
    task_set_hash: str | None = None
    rules_hash: str | None = None
    """Of the project's rules with their code, if it had any."""
    workspace_hashes: dict[str, str] = {}
    """By task id, a hash of the folder that the task's workspace is copied from."""
    git_commit: str | None = None
    git_dirty: bool = False
    settings: dict[str, Any] = {}
    """What it ran with, which is what resuming it starts from."""
    options: tuple[str, ...] | None = None
    """Which of the settings were given as options, and not by the settings file. None if that was not recorded."""
    code: dict[str, str] = {}
    """A hash of each of the user's files that it ran with."""
    changed_code: tuple[str, ...] = ()
    """The files that had changed when it was resumed all the same."""
    note: str | None = None
    """Shown with its scorecard."""
    labels: dict[str, str] = {}
    """Names and values to find it by."""
    experiment: str | None = None
    """The id of the experiment that it is one version of."""
    variables: dict[str, str] = {}
    """The environment variables that make it that version."""
    seed: int | None = None
    """Set when it takes its tasks in random order, so that it may stop early."""
    against: str | None = None
    """The source that it is compared with as it runs, if that has a name."""
    ending: Ending | None = None
    """Why it was stopped before its last trial, if it was."""


class RunSummary(Displayed, Struct, frozen=True):
    """A stored run as it stands now."""

    info: RunInfo
    trials: int
    settled: int
    """Trials that need not be run again: all but those that someone other than the agent cut short."""
    running: bool = False

    def __repr__(self) -> str:
        return f"RunSummary(run_id={self.info.run_id!r}, status={self.status!r}, trials={self.trials})"

    @property
    def status(self) -> Literal["running", "partial", "complete"]:
        if self.running:
            return "running"
        finished = self.trials if self.info.imported else self.settled
        return "complete" if 0 < self.info.planned <= finished else "partial"

    def to_dict(self) -> dict[str, Any]:
        shown = (
            "run_id",
            "created",
            "imported",
            "agent",
            "model",
            "planned",
            "ending",
            "against",
            "task_set_hash",
            "git_commit",
            "note",
            "labels",
        )
        return {name: getattr(self.info, name) for name in shown} | {"status": self.status, "trials": self.trials}
