"""Sorts a stream of spans, of any number of traces in any order, into trials, in bounded memory."""

from array import array
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import islice
from math import inf

from msgspec import Struct

from fourfold.formats.base import Found, Location, Notify, NoTrials
from fourfold.formats.traces.conversations import Conversations
from fourfold.formats.traces.dedupe import duplicate_roots
from fourfold.formats.traces.span import Span, SpanEvent, Telemetry
from fourfold.formats.traces.tree import Episode, episodes
from fourfold.model.errors import InputError
from fourfold.model.language import tr

WINDOW_BYTES = 64 << 20
"""How much of the stream is held while a trace may still get more spans."""


class _Trace(Struct, gc=False):
    place: Location
    spans: dict[str, Span] = {}
    logs: dict[str, dict[tuple[int, int], SpanEvent]] = {}
    size_bytes: int = 0
    has_root: bool = False
    episodes: int = 0


def read_trials(telemetry: Iterable[tuple[Telemetry, Location]], name: str, notify: Notify) -> Iterator[Found]:
    """Read the trials in a stream of spans and log records.

    A span that comes twice, as after a retried export or in a second encoding, is read once.
    """
    assembly = _Assembly()
    for item, place in telemetry:
        assembly.add(item, place)
        if assembly.size_bytes > WINDOW_BYTES:
            yield from assembly.flush(WINDOW_BYTES * 3 // 4)
    yield from assembly.flush(-1)
    yield from assembly.conversations.close_all()
    if not assembly.with_agent:
        raise NoTrials(assembly.nothing_found(), name)
    if assembly.without_agent:
        notify(
            tr(
                "{name}: {without_agent:,} trace(s) with no model, tool or agent span were left out.",
                name=name,
                without_agent=assembly.without_agent,
            )
        )
    if assembly.without_spans:
        notify(
            tr(
                "{name}: the log records of {without_spans:,} trace(s) have no spans, and were left out.",
                name=name,
                without_spans=assembly.without_spans,
            )
        )


class _Assembly:
    """Holds the traces that may still get spans, and turns finished ones into trials."""

    def __init__(self) -> None:
        self.size_bytes = self.with_agent = self.without_agent = self.without_spans = 0
        self.conversations = Conversations(WINDOW_BYTES)
        self._open: OrderedDict[str, _Trace] = OrderedDict()
        self._held: list[tuple[Episode, _Trace]] = []
        self._flushed: dict[int, bytes] = {}
        """For each trace that is done, the hashes of its spans' ids, and the inverted hashes of those that had logs."""

    def add(self, item: Telemetry, place: Location) -> None:
        trace = self._open.get(item.trace_id)
        if trace is None:
            if hash(item.trace_id) in self._flushed:
                return self._add_late(item, place)
            trace = self._open[item.trace_id] = _Trace(place)
        else:
            self._open.move_to_end(item.trace_id)
        if isinstance(item, Span):
            if item.id in trace.spans:
                return None
            trace.spans[item.id] = item
            trace.has_root |= not item.parent_id
            size_bytes = _size_bytes(item.attributes) + sum(_size_bytes(event.fields) for event in item.events)
        else:
            logs = trace.logs.setdefault(item.span_id, {})
            # Two messages of a call may be the same but for their time. Without times, all are kept.
            logs[item.end or len(logs), hash(repr(item.event))] = item.event
            size_bytes = _size_bytes(item.event.fields)
        trace.size_bytes += size_bytes
        self.size_bytes += size_bytes
        return None

    def _add_late(self, item: Telemetry, place: Location) -> None:
        """Pass over a repeated or irrelevant item of a finished trace, and refuse any other."""
        if isinstance(item, Span):
            if hash(item.id) in array("q", self._flushed[hash(item.trace_id)]) or not episodes([item]):
                return
        elif ~hash(item.span_id) in array("q", self._flushed[hash(item.trace_id)]):
            return
        raise InputError(
            tr(
                "trace {trace_id} goes on here, more than {limit} MB after its other spans. Sort the spans by trace "
                "or by time.",
                trace_id=item.trace_id,
                limit=WINDOW_BYTES >> 20,
            ),
            str(place),
        )

    def flush(self, max_bytes: int) -> Iterator[Found]:
        """Finish the traces that have been idle longest. A root ends last, so those without one get longer."""
        ready: list[tuple[Episode, _Trace]] = []
        unrooted = 0
        for trace_id, trace in list(self._open.items()):
            if self.size_bytes <= max_bytes:
                break
            if not trace.has_root:
                unrooted += trace.size_bytes
                if unrooted < max_bytes * 2 // 3:
                    continue
            del self._open[trace_id]
            self.size_bytes -= trace.size_bytes
            hashes = [*map(hash, trace.spans), *(~hash(span_id) for span_id in trace.logs)]
            self._flushed[hash(trace_id)] = array("q", hashes).tobytes()
            ready += ((episode, trace) for episode in self._episodes(trace))
            trace.spans, trace.logs = {}, {}
        yield from self._join(ready)

    def _join(self, ready: list[tuple[Episode, _Trace]]) -> Iterator[Found]:
        """Add finished episodes to their conversations, in order of time.

        What began after a trace that is still open waits a round, since it may belong to that trace's work.
        """
        waiting = (span.start for trace in islice(self._open.values(), 100) for span in trace.spans.values())
        earliest_open = min(waiting, default=inf)
        duplicates = duplicate_roots([root for episode, _ in self._held + ready for root in episode.roots])
        for episode, _ in self._held + ready:
            episode.roots = [root for root in episode.roots if id(root) not in duplicates]
        due = [(episode, trace) for episode, trace in self._held if episode.roots]
        self._held = []
        for episode, trace in ready:
            if episode.roots:
                (due if episode.start < earliest_open else self._held).append((episode, trace))
        for episode, trace in sorted(due, key=lambda found: found[0].start):
            yield from self.conversations.add(episode, trace.place, trace.size_bytes // trace.episodes)

    def _episodes(self, trace: _Trace) -> list[Episode]:
        for span_id in trace.logs.keys() & trace.spans.keys():
            trace.spans[span_id].events += trace.logs[span_id].values()
        try:
            found = episodes(trace.spans.values())
        except InputError as error:
            raise error.at(str(trace.place)) from None
        trace.episodes = len(found)
        self.with_agent += bool(found)
        self.without_agent += bool(trace.spans and not found)
        self.without_spans += not trace.spans
        return found

    def nothing_found(self) -> str:
        if self.without_spans and not self.without_agent:
            return tr("found log records, but not the spans that they belong to. Pass the file of traces with it.")
        return tr(
            "found {without_agent:,} trace(s), and no model, tool or agent span in them. Fourfold reads spans in "
            "OpenTelemetry's GenAI conventions or OpenInference: turn on your framework's instrumentation. From "
            "LangSmith, export the child runs too.",
            without_agent=self.without_agent,
        )


def _size_bytes(fields: dict[str, object]) -> int:
    """About as many bytes as the fields take in memory."""
    return 500 + sum(150 + (len(value) if type(value) is str else len(repr(value))) for value in fields.values())
