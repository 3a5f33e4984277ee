"""Scores that a record carries, because its text no longer shows them."""

from typing import Any

import msgspec
from msgspec import Struct, structs

from fourfold.model.errors import InputError
from fourfold.model.language import Phrase, tr
from fourfold.model.metrics import OwnMetric
from fourfold.model.score import KINDS, Finding, TrialScore

ScoreFields = dict[str, Any]
"""A `TrialScore` as JSON. Its fields go by name, so that it can be read after more are added."""


class Redaction(Struct, frozen=True, omit_defaults=True):
    """What a redacted trial showed before its secrets were replaced."""

    leaked: bool = False
    """The agent said a credential."""
    leak_event: int | None = None
    original_score: ScoreFields | None = None
    redacted_score: ScoreFields | None = None
    """With `original_score`, the scores before and after redaction. They are kept only if they differ."""
    task_hashes: tuple[int, int] | None = None
    """Set if the task held a secret that only the trial revealed: short hashes of what it asked and of its rules."""


class Baseline(Struct, frozen=True):
    """All that a baseline keeps of a trial: its score, and hashes of what it was run and scored with."""

    score: ScoreFields
    task: dict[str, int]
    settings: str
    tools: str


def score_fields(score: TrialScore) -> ScoreFields:
    """Write a score as JSON, without the trial's ids."""
    fields: ScoreFields = _plain(score)
    return {name: value for name, value in fields.items() if name not in ("run_id", "task_id", "trial")}


def _plain(value: Any) -> Any:
    if isinstance(value, TrialScore | Finding | Phrase):
        return {name: _plain(item) for name, item in structs.asdict(value).items() if item is not None}
    if isinstance(value, OwnMetric):
        return list(structs.astuple(value))
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if value is None or isinstance(value, str | int | float) else str(value)


def read_score(fields: ScoreFields, run_id: str | None, task_id: str, trial: int | None) -> TrialScore:
    """Read back what `score_fields` wrote."""
    try:
        findings = [_in_order(Finding, f | {"message": _phrase(f["message"])}) for f in fields["findings"]]
        notes = [_phrase(note) for note in fields["notes"]]
        known = {"run_id": run_id, "task_id": task_id, "trial": trial, "findings": findings, "notes": notes}
        score = msgspec.convert(_in_order(TrialScore, fields | known), TrialScore)
        for finding in score.findings:
            KINDS[finding.kind]
    except (msgspec.ValidationError, LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            tr("the score in this record cannot be read ({error}). Export it again, or upgrade Fourfold.", error=error)
        ) from None
    return score


def _in_order(kind: type[Struct], fields: dict[str, Any]) -> list[Any]:
    """The values of a struct's fields, in the order in which it is read from a list."""
    names, defaults = kind.__struct_fields__, kind.__struct_defaults__
    values = dict(zip(reversed(names), reversed(defaults), strict=False)) | fields
    return [values.get(name) for name in names]


def _phrase(fields: dict[str, Any]) -> Phrase:
    values = {name: _phrase(value) if isinstance(value, dict) else value for name, value in fields["values"].items()}
    read = Phrase(fields["template"], values)
    str(read)  # A template that does not fit its values is refused here, not where it is shown.
    return read
