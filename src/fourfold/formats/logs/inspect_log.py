"""Logs of Inspect AI: one JSON document, or an .eval archive with a member for each sample."""

import io
import sys
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

from msgspec import UNSET, Struct

from fourfold.formats.base import (
    ClaimedFiles,
    FileReader,
    Found,
    Item,
    ItemReader,
    Location,
    LogFormat,
    Notify,
    NoTrials,
    UnknownFormat,
    each_item,
    run_name,
    unread_note,
)
from fourfold.formats.fields import convert
from fourfold.formats.io.decoding import MAX_BYTES, TOO_LARGE, ZIP_START, json_value
from fourfold.formats.io.streams import Input, Stream
from fourfold.formats.messages import as_chat, parts, read_messages
from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.formats.messages.timeline import CALLS_UNSEEN, MessageTimeline
from fourfold.formats.stops import stop_of
from fourfold.formats.traces.activity import Activity, unread_in_activities
from fourfold.formats.traces.timeline_builder import TimelineBuilder
from fourfold.formats.usage import call_time, read_usage
from fourfold.model.errors import InputError
from fourfold.model.events import Amount, Count, Usage
from fourfold.model.language import phrase, tr
from fourfold.model.text import as_text
from fourfold.model.trial import NOTHING_SEEN, TRANSCRIPT, Stop, StopKind, Trial

_MAX_UNPACKED_BYTES = 64 << 30
_NO_SAMPLES = phrase("this Inspect log has no samples. Run the task again, without --no-log-samples.")


def recognises(first: Any) -> bool:
    return isinstance(first, dict) and isinstance(first.get("eval"), dict) and "task" in first["eval"]


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    """Read a trial for each sample of a JSON log.

    The header's totals are passed over: they need not agree with the samples that the log holds.
    """
    for log, place in items:
        if not recognises(log) or not log.get("samples"):
            raise NoTrials(_NO_SAMPLES, str(place))
        try:
            samples = convert(log["samples"], list[Any], ("samples",))
        except InputError as error:
            raise error.at(str(place)) from None
        numbered = ((sample, Location(place.file, place.line, number)) for number, sample in enumerate(samples, 1))
        yield from each_item(numbered, _read_sample)


def _is_archive(source: Input, stream: Stream) -> bool:
    return stream.head.startswith(ZIP_START)


def _converted_copies(paths: set[Path]) -> set[Path]:
    """The JSON logs that `inspect log convert` has left beside their archives."""
    copies = set()
    for path in paths:
        if path.suffix == ".json" and path.with_suffix(".eval") in paths:
            with Input(path).open() as stream:
                if b'"eval"' in stream.opening[:200]:
                    copies.add(path)
    return copies


def _read_archives(files: ClaimedFiles, notify: Notify) -> Iterator[Found]:
    for source in files.inputs:
        with source.open() as stream:
            is_on_disk = source.is_file and not stream.is_packed
            archive = source.name if is_on_disk else io.BytesIO(stream.rest())
            yield from each_item(_archived_samples(archive, source.name), _read_sample)


def _archived_samples(file: str | IO[bytes], name: str) -> Iterator[Item]:
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    try:
        with zipfile.ZipFile(file) as archive:
            # A sample that was run again is added under the same name, and the last one holds.
            members = {member.filename: member for member in archive.infolist()}
            samples = [members[path] for path in members if path.startswith("samples/") and path.endswith(".json")]
            if not samples and members.keys().isdisjoint(("header.json", "_journal/start.json")):
                raise UnknownFormat(tr("a zip archive that is not an Inspect log. Unpack it, and name its files"), name)
            if not samples:
                raise NoTrials(_NO_SAMPLES, name)
            if any(member.file_size > MAX_BYTES for member in samples):
                raise InputError(TOO_LARGE)
            if sum(member.file_size for member in samples) > _MAX_UNPACKED_BYTES:
                raise InputError(
                    tr(
                        "this unpacks to over {limit} GB. Split the log.",
                        limit=_MAX_UNPACKED_BYTES >> 30,
                    )
                )
            for number, member in enumerate(samples, 1):
                # In small pieces, because a member may unpack to far more than it declares.
                with archive.open(member) as opened:
                    data = b"".join(iter(partial(opened.read, 8192), b""))
                yield json_value(data), Location(name, None, number)
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, NotImplementedError, ValueError, RuntimeError):
        raise InputError(tr("this archive is damaged or cut off. Copy it again, once the run has finished.")) from None


_LIMIT_STOPS: dict[str, StopKind] = {"operator": "user", "time": "timeout", "working": "timeout"}
_SUBMIT = "Submit an answer for evaluation."
"""How Inspect describes its own answer tool, under whatever name."""
_VERDICTS = dict.fromkeys(("c", "yes", "true", "1", "1.0"), True)
_VERDICTS |= dict.fromkeys(("i", "p", "n", "no", "false", "0", "0.0"), False)


class _Problem(Struct):
    type: str = ""
    message: str = ""
    traceback: str | None = None


class _Choice(Struct):
    message: dict[str, Any]


class _Output(Struct):
    choices: list[_Choice] = []
    usage: dict[str, Any] | None = None


class _Definition(Struct):
    name: str
    description: str | None = None


class _ModelEvent(Struct):
    model: str | None = None
    input: list[dict[str, Any]] = []
    input_refs: list[tuple[Count, Count]] | None = None
    tools: list[_Definition] = []
    output: _Output | None = None
    error: str | None = None
    working_time: Amount | None = None
    timestamp: Any = None


class _ToolEvent(Struct):
    function: str
    id: str | None = None
    arguments: Any = UNSET
    result: Any = UNSET
    error: _Problem | None = None
    failed: bool | None = None
    pending: bool | None = None
    working_time: Amount | None = None
    events: list[dict[str, Any]] = []


class _Frame(Struct):
    """What all events have, and what those that open a span or a step add."""

    event: str
    span_id: str | None = None
    id: str | None = None
    parent_id: str | None = None
    type: str | None = None
    name: str | None = None


class _Score(Struct):
    value: Any = None


class _Pool(Struct):
    messages: list[dict[str, Any]] = []


class _Cost(Struct):
    total_cost: Amount | None = None


class _Sample(Struct):
    id: str | int
    epoch: Count = 1
    input: Any = None
    messages: list[dict[str, Any]] = []
    events: list[dict[str, Any]] = []
    scores: dict[str, _Score] | None = None
    model_usage: dict[str, Any] = {}
    total_time: Amount | None = None
    error: _Problem | None = None
    limit: _Problem | None = None
    attachments: dict[str, str] = {}
    events_data: _Pool | None = None
    message_pool: list[dict[str, Any]] = []


def _read_sample(value: Any, place: Location) -> Trial:
    """Read one sample. Its events are used, since its messages leave out what sub-agents did."""
    sample = convert(value, _Sample)
    root, success = _Tree(sample).root, _success(sample.scores)
    if any(activity.kind == "model" for activity in root.walk()):
        builder = TimelineBuilder()
        builder.add([root])
        events, usage, model = builder.events(), None, None
        unread = unread_in_activities(list(root.walk()))
    else:
        timeline = MessageTimeline()
        events = read_messages([_named(message) for message in sample.messages], timeline)
        unread, (model, usage) = timeline.unread, _lone_usage(sample)
    unseen = CALLS_UNSEEN if unread else TRANSCRIPT
    return Trial(
        task_id=str(sample.id),
        run_id=run_name(place),
        trial=max(sample.epoch - 1, 0),
        events=events,
        unseen=unseen if events else NOTHING_SEEN,
        task_success=success,
        model=model,
        usage=usage,
        latency_s=sample.total_time,
        stop=_stop(sample, success),
        metadata=({"limit": sample.limit.type} if sample.limit else {}) | unread_note(unread),
    )


def _lone_usage(sample: _Sample) -> tuple[str | None, Usage | None]:
    """The model and its usage, if the sample used only one. With several models, one may be the scorer's."""
    if len(sample.model_usage) != 1:
        return None, None
    ((model, usage),) = sample.model_usage.items()
    return model, read_usage(usage)


def _named(message: dict[str, Any]) -> dict[str, Any]:
    """A message with its result fields as chat messages have them.

    A result names its tool under `function`. A user's message may list the ids of the results that it follows.
    """
    return message | ({"name": message.get("function")} if message.get("role") == "tool" else {"tool_call_id": None})


def _success(scores: dict[str, _Score] | None) -> bool | None:
    """Whether a sample passed, by the first scorer as in Inspect's own headline.

    A number other than 0 or 1 says nothing either way.
    """
    value = next(iter(scores.values())).value if scores else None
    if isinstance(value, str):
        return _VERDICTS.get(value.lower())
    return bool(value) if value in (0, 1) else None


def _stop(sample: _Sample, success: bool | None) -> Stop | None:
    if sample.error:
        if "CancelledError" in sample.error.message:
            return Stop("harness", sample.error.message)
        return stop_of(sample.error.message, sample.error.traceback)
    # Inspect scores what was done within the limit, and counts a correct sample in its accuracy.
    if sample.limit is None or success:
        return None
    kind = sample.limit.type
    return Stop(_LIMIT_STOPS.get(kind, "step_limit"), kind)


class _Tree:
    """The sample's events as activities, without those of its scorers."""

    def __init__(self, sample: _Sample) -> None:
        self._attachments = sample.attachments
        pool = sample.events_data.messages if sample.events_data else sample.message_pool
        self._pool = [self._chat(message) for message in pool]
        self.root = Activity(kind="other", arguments=sample.input)
        self._add(sample.events, self.root)

    def _add(self, events: list[dict[str, Any]], root: Activity) -> None:
        spans: dict[str | None, Activity] = {}
        opened: list[Activity] = []
        for event in events:
            frame = convert(event, _Frame, ("events",))
            if frame.event == "step" and frame.type == "scorer":
                return  # Older logs have steps for spans, and end with the scorers'.
            parent = spans.get(frame.parent_id if frame.event == "span_begin" else frame.span_id, root)
            if frame.event == "span_begin":
                span = spans[frame.id] = Activity(
                    kind="agent" if frame.type == "agent" else "other", name=frame.name or ""
                )
                if frame.type not in ("scorers", "scorer"):
                    parent.children.append(span)
                if frame.type == "tool":
                    opened.append(span)
            elif frame.event == "model":
                parent.children.append(self._model(convert(event, _ModelEvent, ("events",))))
            elif frame.event == "tool":
                tool = convert(event, _ToolEvent, ("events",))
                # A tool's event follows the span that is opened for it, and is not always inside it.
                span = next((s for s in reversed(opened) if s.name == tool.function), Activity(kind="other"))
                if span.name:
                    opened = [other for other in opened if other is not span]
                else:
                    parent.children.append(span)
                self._tool(tool, span)

    def _model(self, event: _ModelEvent) -> Activity:
        listed = [self._chat(message) for message in event.input]
        listed += (messages for start, end in event.input_refs or () for messages in self._pool[start:end])
        output = event.output or _Output()
        return Activity(
            kind="model",
            inputs=[message for messages in listed for message in messages],
            outputs=as_chat([self._resolved(choice.message) for choice in output.choices[:1]]),
            model=event.model,
            usage=read_usage(output.usage),
            timestamp=call_time(event.timestamp),
            cost_usd=convert(output.usage or {}, _Cost, ("usage",)).total_cost,
            error=event.error,
            answer_tool=next((tool.name for tool in event.tools if self._resolved(tool.description) == _SUBMIT), None),
            duration_s=event.working_time,
        )

    def _chat(self, message: dict[str, Any]) -> list[ChatMessage]:
        return as_chat([self._resolved(_named(message))])

    def _tool(self, event: _ToolEvent, tool: Activity) -> None:
        tool.kind, tool.name, tool.call_id = "tool", event.function, event.id
        tool.arguments, tool.result = self._resolved(event.arguments), parts.result_value(self._resolved(event.result))
        if event.error or event.failed:
            tool.error = as_text(self._resolved(event.error.message)) if event.error else ""
        if event.pending:
            tool.kind = "other"
        tool.duration_s = event.working_time
        self._add(event.events, tool)

    def _resolved(self, value: Any) -> Any:
        """A value with its attachments filled in. Inspect stores each long text once, as an attachment."""
        if isinstance(value, str):
            is_attached = value.startswith(("attachment://", "tc://"))
            return self._attachments.get(value.partition("://")[2], value) if is_attached else value
        if isinstance(value, list):
            return [self._resolved(element) for element in value]
        return {name: self._resolved(each) for name, each in value.items()} if isinstance(value, dict) else value


FORMAT = LogFormat(
    phrase("Inspect logs"),
    items=ItemReader(recognises, read),
    files=FileReader(_is_archive, _read_archives),
    companions=_converted_copies,
)
