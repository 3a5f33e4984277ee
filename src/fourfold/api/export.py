"""The verb `export`."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, BinaryIO

import msgspec
from msgspec import structs

from fourfold.formats.io.entries import TABLE_SUFFIXES
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.text import digest
from fourfold.model.trial import Trial
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.results.baseline import baseline_record, settings_hash
from fourfold.results.definitions import PathLike, Tasks, Tools
from fourfold.results.diagnosing import record_of
from fourfold.results.output import format_of, output_file
from fourfold.results.own_metrics import Metrics
from fourfold.results.reader import TrialReader
from fourfold.results.scorer import Scored, Scorer
from fourfold.results.source import Source
from fourfold.results.user_rules import Rules


def records(
    source: Source,
    *,
    baseline: bool = False,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    metrics: Metrics | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> Iterator[dict[str, Any]]:
    """The source's trials as records, one by one, with every secret replaced. A `baseline` holds only scores."""
    scorer = Scorer.for_current_project(tasks, tools, listener, metrics=metrics, rules=rules)
    as_record = partial(_baseline_record_of if baseline else record_of, scorer=scorer)
    scored = TrialReader(source, scorer, several_runs=True).scores(as_record)
    return (record | {"trial": score.trial} for score, record in scored)


def _baseline_record_of(scored: Scored, scorer: Scorer) -> dict[str, Any]:
    """A trial as a baseline keeps it: its score, and none of its text."""
    ids = scorer.redact(Trial(task_id=scored.trial.task_id, run_id=scored.trial.run_id))
    trial = structs.replace(scored.trial, task_id=ids.task_id, run_id=ids.run_id)
    settings, tools = settings_hash(scorer.scoring), digest(scorer.passed_tools)
    return baseline_record(trial, scorer.redact(scored.score), scored.fingerprint, settings, tools)


def export(
    source: Source,
    output: PathLike | None = None,
    *,
    baseline: bool = False,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    metrics: Metrics | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> list[dict[str, Any]] | None:
    """Write the source's records to `output`, in the form that its extension names. Without one, return them.

    A `baseline` holds each trial's score and no conversation text. It scores and gates as the full run does.
    """
    made = records(source, baseline=baseline, tasks=tasks, tools=tools, rules=rules, metrics=metrics, listener=listener)
    if output is None:
        return list(made)
    suffix = format_of(output, WRITERS)
    if baseline and suffix in TABLE_SUFFIXES:
        raise InputError(tr("a baseline is not a table. End the name with .jsonl or .json."), str(output))
    with output_file(output, [source, tasks, tools, rules]) as file:
        WRITERS[suffix](made, file)
    return None


def write_lines(values: Iterable[dict[str, Any]], file: BinaryIO) -> None:
    file.writelines(msgspec.json.encode(value) + b"\n" for value in values)


def _write_list(values: Iterable[dict[str, Any]], file: BinaryIO) -> None:
    file.write(b"[")
    for index, value in enumerate(values):
        file.write((b",\n" if index else b"\n") + msgspec.json.format(msgspec.json.encode(value)))
    file.write(b"\n]\n")


def _write_table(suffix: str, values: Iterable[dict[str, Any]], file: BinaryIO) -> None:
    from fourfold.formats.tables import exports, writing

    exports.write_export(writing.WRITERS[suffix], values, file)


WRITERS: dict[str, Callable[[Iterable[dict[str, Any]], BinaryIO], None]] = {
    ".jsonl": write_lines,
    ".ndjson": write_lines,
    ".json": _write_list,
    **{suffix: partial(_write_table, suffix) for suffix in TABLE_SUFFIXES},
}
