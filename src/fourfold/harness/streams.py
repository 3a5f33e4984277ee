"""Stand-ins for stdout and stderr, which send what a trial prints to its record and which a trial cannot close."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from fourfold.harness.active_trials import session_of
from fourfold.harness.context import current_session


def _in_trial() -> bool:
    return session_of(current_session.get()) is not None


class RoutedStream:
    """Stands in for stdout or stderr. Outside a trial it is the stream itself."""

    def __init__(self, stream: TextIO) -> None:
        self.original = stream

    def write(self, text: str) -> int:
        session = session_of(current_session.get())
        if session is None:
            return self.original.write(text)
        if session.config.show_output:
            stderr = sys.stderr.original if isinstance(sys.stderr, RoutedStream) else self.original
            return stderr.write(text)
        session.printed(text)
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def close(self) -> None:
        if not _in_trial():
            self.original.close()

    @property
    def buffer(self) -> Any:
        """Programs wrap this to choose an encoding, and their wrapper closes it when it is thrown away."""
        return _RoutedBytes(self) if _in_trial() else self.original.buffer

    def detach(self) -> Any:
        return self.buffer if _in_trial() else self.original.detach()  # type: ignore[attr-defined]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)


class _RoutedBytes(io.BufferedIOBase):
    """The bytes under a `RoutedStream`."""

    def __init__(self, stream: RoutedStream) -> None:
        self._stream = stream

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._stream.write(bytes(data).decode(errors="replace"))
        return len(data)

    def fileno(self) -> int:
        return self._stream.original.fileno()

    def close(self) -> None:
        """Stay open, since other trials may be printing through the same wrapper."""


@contextmanager
def streams_put_back() -> Iterator[None]:
    """Undo an agent's assignments to `sys.stdin`, `sys.stdout` and `sys.stderr` when the run ends."""
    streams = sys.stdin, sys.stdout, sys.stderr
    try:
        yield
    finally:
        sys.stdin, sys.stdout, sys.stderr = streams
