"""The bytes of a file or of standard input: unpacked, kept within the limits, and with an opening to look at."""

import io
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from fourfold.formats.io.decoding import MAX_BYTES, TOO_DEEP, TOO_LARGE, to_text, unreadable
from fourfold.model.errors import InputError
from fourfold.model.language import tr

_HEAD_BYTES = 1 << 16
_MAX_GROWTH, _FREE_GROWTH_BYTES = 500, 32 << 20
"""Logs unpack to 5 to 100 times their size, and a file that was made to fill memory to a thousand times."""
_WIDE = (b"\xff\xfe", b"\xfe\xff")


class _Pieces(io.RawIOBase):
    """A file object that gives an opening which was already read, and then the rest."""

    def __init__(self, opening: bytes, rest: Callable[[int], bytes]) -> None:
        self._opening, self._rest, self.done = opening, rest, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece, self._opening = self._opening[: len(buffer)], self._opening[len(buffer) :]
        piece = piece or self._rest(len(buffer))
        buffer[: len(piece)] = piece
        self.done += len(piece)
        return len(piece)


class Stream:
    """A file's content, unpacked if it is gzip. Its `head` can be looked at without consuming it."""

    def __init__(self, name: str, read: Callable[[int], bytes]) -> None:
        self.name, self.head = name, read(_HEAD_BYTES)
        self.is_packed = self.head.startswith(b"\x1f\x8b")
        if self.is_packed:
            read = _unpacking(_Pieces(self.head, read))
            self.head = read(_HEAD_BYTES)
        self._file = io.BufferedReader(_Pieces(self.head, read), _HEAD_BYTES)
        self.read = self._file.read

    def lines(self) -> Iterator[bytes]:
        for line in iter(partial(self._file.readline, MAX_BYTES + 1), b""):
            if len(line) > MAX_BYTES:
                raise InputError(TOO_LARGE)
            yield line

    def utf8_lines(self) -> Iterator[bytes]:
        """The lines, in UTF-8. PowerShell redirects a program's output as UTF-16."""
        return io.BytesIO(to_text(self.rest()).encode()) if self.head.startswith(_WIDE) else self.lines()

    def rest(self, before: bytes = b"") -> bytes:
        data = io.BytesIO()  # Unlike a bytearray, it hands over its bytes without copying them.
        data.write(before)
        while piece := self.read(1 << 20):
            data.write(piece)
            if data.tell() > MAX_BYTES:
                raise InputError(TOO_LARGE)
        return data.getvalue()

    @property
    def opening(self) -> bytes:
        """The head, in which ASCII can be found whatever the encoding."""
        return self.head.replace(b"\0", b"")


def _unpacking(packed: _Pieces) -> Callable[[int], bytes]:
    import gzip

    file = gzip.GzipFile(fileobj=packed)

    def read(size: int) -> bytes:
        try:
            piece = file.read(size)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(tr("this gzip file is damaged or cut off. Copy or pack it again.")) from None
        if file.tell() > max(_FREE_GROWTH_BYTES, _MAX_GROWTH * packed.done):
            raise InputError(
                tr(
                    "this unpacks to over {max_growth} times its size, which no log does. Unpack it first.",
                    max_growth=_MAX_GROWTH,
                )
            )
        return piece

    return read


class Input:
    """A file, or standard input. A pipe can be read only once, so its stream is kept from one opening to the next."""

    def __init__(self, source: str | Path) -> None:
        self.path = None if source == "-" else Path(source)
        self.name = str(self.path or "stdin")
        self.is_file = self.path is not None and self.path.is_file()
        self._piped: Stream | None = None

    @classmethod
    def of_bytes(cls, data: bytes, name: str) -> "Input":
        """Bytes that a program holds, to be read once like a pipe."""
        source = cls("-")
        source.name, source._piped = name, Stream(name, io.BytesIO(data).read)
        return source

    @contextmanager
    def open(self) -> Iterator[Stream]:
        """Open it as a stream. Any error while it is open is placed at the file."""
        try:
            with self.path.open("rb") if self.path and self.is_file else nullcontext() as file:
                if file is None and self._piped is None:
                    self._piped = Stream(self.name, (self.path.open("rb") if self.path else sys.stdin.buffer).read)
                yield self._piped or Stream(self.name, file.read)  # type: ignore[union-attr]
        except OSError as error:
            raise unreadable(Path(self.name), error) from None
        except RecursionError:
            raise InputError(TOO_DEEP, self.name) from None
        except InputError as error:
            raise (error if error.where else error.at(self.name)) from None


def suffix(name: str) -> str:
    """The suffix of a file's name in lower case, under any .gz."""
    return PurePath(name.lower().removesuffix(".gz")).suffix
