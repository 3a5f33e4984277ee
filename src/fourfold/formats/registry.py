"""The list of log formats, and which of them a file is in."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec import Struct

from fourfold.formats.base import FileReader, Item, ItemReader, LogFormat, NoTrials
from fourfold.formats.io.decoding import ZIP_START
from fourfold.formats.io.entries import TABLE_SUFFIXES
from fourfold.formats.io.streams import Input, Stream, suffix
from fourfold.model.language import tr
from fourfold.model.patterns import quote


class Listing(Struct, frozen=True):
    """A format's module, and the signs without which it is not even imported. The module itself has the last word."""

    module: str
    fields: tuple[str, ...] | None = ()
    """It is asked about a JSON file whose first item has one of these fields. With None, about every JSON file."""
    markers: tuple[bytes, ...] = ()
    """It is asked about a file that has one of these in its first 64 KB."""
    suffixes: tuple[str, ...] = ()
    """A folder's files with these suffixes are logs. It is asked about each, and about a folder that has one."""
    file_names: tuple[str, ...] = ()
    """It is asked about a folder that has a file whose name starts with one of these."""

    def load(self) -> LogFormat:
        declared: LogFormat = import_module(f"fourfold.formats.{self.module}").FORMAT
        return declared


# The more particular come first: a tau-bench result also has a `task_id`, and a workbook is also a zip archive.
LISTINGS = [
    Listing("tables.record_rows", suffixes=TABLE_SUFFIXES),
    Listing("logs.tau2_bench", fields=("simulations",)),
    Listing("logs.tau_bench", fields=("traj",)),
    Listing("logs.inspect_log", fields=("eval",), markers=(ZIP_START,), suffixes=(".eval",)),
    Listing("logs.atif", fields=("schema_version",)),
    Listing("logs.harbor", fields=("task_checksum",), file_names=("result.json",)),
    Listing("logs.claude_code", fields=("type",), file_names=("agent-",)),
    Listing("logs.codex_rollout", fields=("payload", "instructions"), file_names=("rollout-",)),
    Listing("logs.codex_exec", fields=("type",)),
    Listing("logs.gemini_cli", fields=("projectHash", "type", "stats")),
    Listing("logs.event_streams", markers=(b'"thread.started"', b'"init"')),
    Listing("logs.mini_swe_agent", fields=("trajectory_format", "info", "role")),
    Listing("logs.swe_agent", fields=("trajectory", "attempts"), suffixes=(".traj",)),
    Listing("logs.openhands", fields=("source", "test_result"), file_names=("event-0", "0.json")),
    Listing(
        "traces.reading",
        fields=(
            *("resourceSpans", "resourceLogs", "resourceMetrics", "traceID", "data"),
            *("observations", "traceId", "parent_observation_id", "context", "severity_number"),
            *("span_id", "spanId", "context.span_id", "spans", "run_type", "runs", "post"),
        ),
        markers=(
            *(b'"resourceSpans"', b'"resourceLogs"', b'"resourceMetrics"', b'"traceID"'),
            *(b'"parentObservationId"', b'"parent_observation_id"', b'"0x', b"\x12"),
            *(b'span_id"', b'"spanId"', b'"run_type"'),
        ),
        suffixes=(".pb", ".binpb"),
    ),
    Listing("logs.adk_session", fields=("author", "events")),
    Listing("logs.sharegpt", fields=("conversations", "conversation")),
    Listing("logs.conversation", fields=None),
    Listing("logs.records", fields=None),
]


def log_suffixes() -> list[str]:
    """The suffixes of the files in a folder that are read as logs."""
    return [".json", ".jsonl", ".ndjson", *(each for listing in LISTINGS for each in listing.suffixes)]


def folder_formats(paths: Iterable[Path]) -> Iterator[LogFormat]:
    """The formats that a folder with these files may hold."""
    names = {path.name for path in paths}
    suffixes = {suffix(name) for name in names}
    for listing in LISTINGS:
        if any(name.startswith(listing.file_names) for name in names) or not suffixes.isdisjoint(listing.suffixes):
            yield listing.load()


def file_readers(stream: Stream) -> Iterator[FileReader]:
    """The readers that may claim a file, going by its suffix and its opening."""
    file_suffix, opening = suffix(stream.name), stream.opening
    for listing in LISTINGS:
        has_sign = file_suffix in listing.suffixes or any(marker in opening for marker in listing.markers)
        if has_sign and (reader := listing.load().files):
            yield reader


def file_reader(source: Input) -> FileReader | None:
    """The reader that claims a file. Without one, the file is read as JSON."""
    with source.open() as stream:
        candidates = list(file_readers(stream))
    for reader in candidates:
        with source.open() as stream:  # Afresh, since a reader may read on to decide.
            if reader.claims(source, stream):
                return reader
    return None


def item_reader(first: Item | None, name: str) -> ItemReader:
    """The reader for a JSON file with this first item. It raises NoTrials if there is none."""
    if first is None:
        raise NoTrials(tr("there are no trials in this file."), name)
    value, place = first
    fields = value if isinstance(value, dict) else {}
    for listing in LISTINGS:
        if listing.fields is None or any(field in fields for field in listing.fields):
            reader = listing.load().items
            if reader and reader.recognises(value):
                return reader
    raise unrecognised(_describe(value), str(place))


def unrecognised(found: str, where: str) -> NoTrials:
    """The error for a file in no known format: what was found, and what Fourfold reads."""
    known = tr("; ").join(str(listing.load().name) for listing in LISTINGS)
    return NoTrials(tr("found {found}. Fourfold reads {known}.", found=found, known=known), where)


def _describe(value: Any) -> str:
    if not isinstance(value, dict):
        return tr("{value}, which is not a trial", value=quote(value, 40))
    if value.keys() & {"user_request", "tasks", "eval_cases"}:
        return tr("a task set, not trials. Pass it with --tasks, beside a file of trials")
    if value.keys() & {"function", "parameters", "input_schema", "inputSchema"}:
        return tr("tool definitions, not trials. Pass them with --tools, beside a file of trials")
    return tr("an object with the fields {value}, which is in no known format", value=quote(", ".join(value)))
