"""Files that people write by hand (tasks, tools, settings), as entries that know their lines."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct

from fourfold.formats.fields import FieldPath
from fourfold.formats.io.decoding import TOO_DEEP, BrokenJson, json_values, read_bytes, to_text
from fourfold.model.errors import InputError
from fourfold.model.language import tr

T = TypeVar("T")

DATA_SUFFIXES = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_BESIDE_A_LIST = ("name", "description", "version", "nextCursor")
"""Keys that may stand beside the list of entries, and are passed over."""


class FileEntry(Struct, frozen=True):
    """A value from a file, which can say where each of its parts stands."""

    value: Any
    locate: Callable[[FieldPath], str]
    """The place of a path inside the value."""

    def parse(self, parser: Callable[[Any], T]) -> T:
        """Apply a parser to the value, and put the place in the file on any error."""
        try:
            return parser(self.value)
        except InputError as error:
            raise error.at(self.locate(getattr(error, "path", ()))) from None
        except RecursionError:
            raise InputError(TOO_DEEP, self.locate(())) from None

    def inside(self, key: str | int) -> "FileEntry":
        return FileEntry(self.value[key], lambda path: self.locate((key, *path)))


def read_entries(
    path: Path, wrapper: str | None = None, is_text: Callable[[FieldPath], bool] = lambda _: False
) -> list[FileEntry]:
    """The entries of a JSON, JSONL or YAML file: one, a list of them, or a list under the key `wrapper`."""
    return [entry for document in _documents(path, is_text) for entry in _spread(document, wrapper)]


def _documents(path: Path, is_text: Callable[[FieldPath], bool]) -> Iterator[FileEntry]:
    if path.suffix.lower() in TABLE_SUFFIXES:
        raise InputError(tr("only tasks and records can be a table. Write this file as JSON or YAML."), str(path))
    try:
        text = to_text(read_bytes(path))
        if path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
            yield from _json_documents(text, path)
        else:
            yield from _yaml_documents(text, path, is_text)
    except BrokenJson as error:
        raise error.at(f"{path}:{error.line}") from None
    except InputError as error:
        raise error.at(str(path)) from None
    except RecursionError:
        raise InputError(TOO_DEEP, str(path)) from None


def _json_documents(text: str, path: Path) -> Iterator[FileEntry]:
    from fourfold.formats.io.json_text import document_starts, line_of

    values = [value for value, _ in json_values(text)]
    for value, start in zip(values, document_starts(text, str(path)), strict=True):
        yield FileEntry(value, partial(lambda start, inner: f"{path}:{line_of(text, start, inner)}", start))


def _yaml_documents(text: str, path: Path, is_text: Callable[[FieldPath], bool]) -> Iterator[FileEntry]:
    from fourfold.formats.io.yaml_text import line_of, yaml_documents

    for value, node in yaml_documents(text, str(path), is_text):
        if value is not None:
            yield FileEntry(value, partial(lambda node, inner: f"{path}:{line_of(node, inner)}", node))


def _spread(entry: FileEntry, wrapper: str | None) -> list[FileEntry]:
    """The entries of a document: the items of its list, or the document itself."""
    if isinstance(entry.value, dict) and wrapper and isinstance(entry.value.get(wrapper), list):
        if beside := [key for key in entry.value if key != wrapper and key not in _BESIDE_A_LIST]:
            problem = tr(
                '"{beside}" beside "{wrapper}" would have no effect. Put it in each entry, or remove it.',
                beside=beside[0],
                wrapper=wrapper,
            )
            raise InputError(problem, entry.locate((beside[0],)))
        entry = entry.inside(wrapper)
    return [entry.inside(index) for index in range(len(entry.value))] if isinstance(entry.value, list) else [entry]
