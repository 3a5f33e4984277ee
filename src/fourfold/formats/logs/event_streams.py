"""What Claude Code, Codex or Gemini CLI printed, where `2>&1` has mixed other lines with its JSON events."""

from collections.abc import Iterator

from fourfold.formats.base import ClaimedFiles, FileReader, Found, ItemReader, LogFormat, Notify
from fourfold.formats.io.decoding import embedded_json
from fourfold.formats.io.json_files import line_items
from fourfold.formats.io.streams import Input, Stream
from fourfold.formats.logs import claude_code, codex_exec, gemini_cli
from fourfold.model.language import phrase


def _reader(stream: Stream) -> ItemReader | None:
    """The reader that knows the first event in a file's opening."""
    lines = stream.opening.lstrip(b"\xef\xbb\xbf\xff\xfe").split(b"\n")
    first = embedded_json(next((line for line in lines if line.startswith(b"{")), b"").decode(errors="replace"))
    if isinstance(first, dict) and "type" in first and "sessionId" not in first:
        for log_format in (claude_code.FORMAT, codex_exec.FORMAT, gemini_cli.FORMAT):
            if log_format.items and log_format.items.recognises(first):
                return log_format.items
    return None


def read_stream(source: Input, notify: Notify) -> Iterator[Found]:
    """The trials in a file of events. There are none if it is something else."""
    with source.open() as stream:
        if reader := _reader(stream):
            # Other lines become blank, which keeps the line numbers. One that has run into an event is left to fail.
            lines = (line if b'"type"' in line or line.startswith(b"{") else b"\n" for line in stream.utf8_lines())
            yield from reader.read(line_items(lines, source.name, notify), notify)


def _read(files: ClaimedFiles, notify: Notify) -> Iterator[Found]:
    return read_stream(files.inputs[0], notify)


def _has_events(stream: Stream) -> bool:
    return _reader(stream) is not None


FORMAT = LogFormat(
    phrase("the events that these agents print, among other lines"),
    files=FileReader(lambda _, stream: _has_events(stream), _read, may_be_in=_has_events),
)
