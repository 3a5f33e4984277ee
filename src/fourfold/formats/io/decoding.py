"""Bytes to text and to JSON values."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from fourfold.model.errors import InputError, suggest
from fourfold.model.language import phrase, tr
from fourfold.model.library_messages import in_plain_words

_decode = msgspec.json.Decoder().decode
# Python's json module writes NaN for a missing number.
_lenient = json.JSONDecoder(parse_constant=lambda _: None)

MAX_BYTES = 256 << 20
"""Of what has to be held at once: a line, a document, a request or a member of an archive."""

ZIP_START = b"PK\x03\x04"

TOO_LARGE = phrase(
    "one record or document here is over {limit} MB. Split it, or write one record a line.", limit=MAX_BYTES >> 20
)
NOT_TEXT = phrase("this is not text in UTF-8, UTF-16, Shift_JIS or Windows-1252. Save it as UTF-8.")
TOO_DEEP = phrase("values are nested too deeply to read. Flatten them, or log them as text.")


class BrokenJson(InputError):
    def __init__(self, reason: str, line: int = 1, column: int = 1) -> None:
        super().__init__(
            tr("not valid JSON: {reason} at column {column}. Fix or remove it.", reason=reason, column=column)
        )
        self.line = line


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from None


def names_beside(path: Path) -> list[str]:
    """What else is in the folder of a path, if that can be listed."""
    try:
        return [other.name for other in path.parent.iterdir() if other != path]
    except (OSError, ValueError):
        return []


def unreadable(path: Path, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError) and (advice := suggest(path.name, names_beside(path), most=0)):
        return InputError(tr("cannot be read ({reason}). {advice}", reason=error.strerror, advice=advice), str(path))
    return InputError(tr("cannot be read ({reason}). Check the path.", reason=error.strerror), str(path))


def to_text(data: bytes) -> str:
    """Decode bytes in UTF-8, UTF-16, Shift_JIS or Windows-1252."""
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "cp932", "cp1252"]
    readings = from_bytes(data, cp_isolation=encodings, preemptive_behaviour=False, threshold=100)
    # Bytes that are valid UTF-8 are UTF-8, however odd the text looks.
    best = min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset, default=None)
    if best is None:
        raise InputError(NOT_TEXT)
    return str(best)


def json_value(data: bytes | msgspec.Raw) -> Any:
    """One JSON value. The quick decoder refuses a BOM, NaN and lone surrogates, all of which real logs hold."""
    try:
        return _decode(data)
    except ValueError:
        values = list(json_values(to_text(bytes(data))))
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    if len(values) != 1:
        raise BrokenJson(tr("{count} values where one should be", count=len(values)))
    return values[0][0]


def json_values(text: str) -> Iterator[tuple[Any, int]]:
    """The JSON values that follow one another in a text, each with the line it starts on."""
    position, line, counted = 0, 1, 0
    while (position := json.decoder.WHITESPACE.match(text, position).end()) < len(text):  # type: ignore[attr-defined]
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = _lenient.raw_decode(text, position)
            try:
                value = _decode(text[counted:position])
            except ValueError:  # It has something that only the lenient decoder reads.
                value = _decode(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
            yield value, line
        except json.JSONDecodeError as error:
            reason = tr("it ends too soon") if error.pos >= len(text.rstrip()) else in_plain_words(error.msg)
            raise BrokenJson(reason, error.lineno, error.colno) from None
        except ValueError:
            raise BrokenJson(tr("a number is too large"), line) from None
        except RecursionError:
            raise InputError(TOO_DEEP) from None


def call_arguments(arguments: Any) -> Any:
    """A call's arguments as an object where they are one. Anything else is kept as it is, for scoring to flag."""
    if not isinstance(arguments, str):
        return arguments
    try:
        parsed = _decode(arguments)
    except (ValueError, RecursionError):
        return arguments if arguments.strip() else {}
    return parsed if isinstance(parsed, dict) else arguments


def embedded_json(value: Any) -> Any:
    """The object or list that a text spells. Anything else as it is."""
    if not (isinstance(value, str) and value.startswith(("{", "["))):
        return value
    try:
        return _decode(value)
    except (ValueError, RecursionError):
        try:
            ((parsed, _),) = json_values(value)
        except (InputError, ValueError):
            return value
        return parsed


def unquoted(value: Any) -> Any:
    """The text that a text spells in JSON, as Langfuse writes it. Anything else as it is."""
    if isinstance(value, str) and value.startswith('"'):
        with suppress(ValueError):
            return _decode(value)
    return value
