"""Baselines: trials that keep their scores and none of their text."""

from typing import Any

import msgspec
from msgspec import structs

from fourfold.analysis.comparison.totals import TaskFingerprint
from fourfold.analysis.comparison.violations import ViolationType
from fourfold.formats.logs.records import FORMAT_VERSION
from fourfold.model.errors import InputError
from fourfold.model.kept_score import Baseline, score_fields
from fourfold.model.language import Phrase, tr
from fourfold.model.run import run_marks
from fourfold.model.score import KINDS, Finding, TrialScore
from fourfold.model.text import digest
from fourfold.model.trial import NOTHING_SEEN, Trial
from fourfold.scoring.settings import ScoringSettings


def baseline_record(
    trial: Trial, score: TrialScore, task: TaskFingerprint, settings: str, tools: str
) -> dict[str, Any]:
    """A trial as a record with no text. `settings` and `tools` are hashes of what it was scored with."""
    textless = structs.replace(
        score,
        findings=tuple(map(_finding_without_text, score.findings)),
        notes=tuple(map(_without_text, score.notes)),
        undecided_approvals=(),
        unexpected_calls=(),
    )
    marks = run_marks(trial.metadata)
    record = {
        "format_version": FORMAT_VERSION,
        "task_id": trial.task_id,
        "run_id": trial.run_id,
        "trial": trial.trial,
        "unseen": NOTHING_SEEN,
        "metadata": marks or {},
        "baseline": trial.baseline or Baseline(score_fields(textless), structs.asdict(task), settings, tools),
    }
    plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(record))
    return plain


def _finding_without_text(finding: Finding) -> Finding:
    """A finding with its kind, tool and rule. It points to no event, since the baseline has none."""
    violation = ViolationType.of(finding)
    message = violation.label if finding.is_violation else KINDS[finding.kind].label
    return structs.replace(finding, message=message, event=None, call=None, detail=violation.rule or None)


def _without_text(note: Phrase) -> Phrase:
    """A note with only its numbers, and the name of the metric that it is about."""
    kept = {
        name: value for name, value in note.values.items() if isinstance(value, int | float) or name == "own_metric"
    }
    values = dict.fromkeys(note.values, "…") | kept
    return Phrase(note.template, values)


def settings_hash(settings: ScoringSettings) -> str:
    """Hash the scoring settings that differ from their defaults. The keys of the environment are no part of it."""
    defaults = structs.asdict(ScoringSettings())
    given = structs.asdict(structs.replace(settings, keys=()))
    return digest({name: value for name, value in given.items() if value != defaults[name]})


def cannot_rescore(what: str) -> InputError:
    """The error for a baseline that is asked for a score which it does not carry."""
    return InputError(
        tr(
            "this is a baseline, which holds scores and no conversations, so it cannot be scored with {what}. Export "
            "the baseline again from the full run.",
            what=what,
        )
    )


def require_conversation(trial: Trial, verb: Phrase) -> None:
    """Refuse a trial of a baseline where its conversation is needed."""
    if trial.baseline:
        raise InputError(
            tr(
                "this is a baseline, which holds scores and no conversations, so it cannot be {verb}. Use the full "
                "run.",
                verb=verb,
            )
        )
