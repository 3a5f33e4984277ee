"""A task file's text with one more task, and everything that was there, comments included, left as it was."""

import re
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from fourfold.formats.io.decoding import read_bytes, to_text
from fourfold.formats.io.entries import read_entries
from fourfold.formats.io.yaml_text import to_yaml
from fourfold.formats.tasks import parse_task, read_tasks
from fourfold.model.errors import InputError
from fourfold.model.task import Task

_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".ndjson")


def with_task_added(path: Path, task: dict[str, Any]) -> bytes:
    """A task file's content in UTF-8, with one more task.

    The file need not exist. The text is read back before it is returned, so it cannot be broken.
    """
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(f"a task can be added only to a file that ends in {', '.join(_SUFFIXES)}.", str(path))
    text = to_text(data).removeprefix("\ufeff") if path.exists() and (data := read_bytes(path)) else ""
    before = _tasks_in(path) if text.strip() and read_entries(path, "tasks") else []
    new = parse_task(task)
    if any(old.task_id == new.task_id for old in before):
        raise InputError(f'it already has a task "{new.task_id}". Name the new one with --id.', str(path))
    newline = "\r\n" if "\r\n" in text else "\n"
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, f"tasks{suffix}")
        for candidate in _candidates(text.replace("\r\n", "\n"), suffix, task):
            scratch.write_bytes(candidate.replace("\n", newline).encode())
            try:
                if _tasks_in(scratch) == [*before, new]:
                    return scratch.read_bytes()
            except InputError:
                continue
    raise InputError("the task does not fit this file's layout. Leave out -o, and paste it in.", str(path))


def _tasks_in(path: Path) -> list[Task]:
    return list(read_tasks(path, {}, lambda _: None).values())


def _candidates(text: str, suffix: str, task: dict[str, Any]) -> Iterator[str]:
    """A way to add the task for each layout that a task file may have."""
    lines = text if not text or text.endswith("\n") else text + "\n"
    if suffix in (".jsonl", ".ndjson"):
        yield f"{lines}{msgspec.json.encode(task).decode()}\n"
    elif suffix == ".json":
        item = textwrap.indent(msgspec.json.format(msgspec.json.encode(task)).decode(), "  ")
        if not text.strip():
            yield f"[\n{item}\n]\n"
        inside, bracket, rest = text.rpartition("]")
        yield f"{inside.rstrip()}{'' if inside.rstrip().endswith('[') else ','}\n{item}\n{bracket}{rest}"
        yield f"[\n{text.rstrip()},\n{item}\n]\n"
    else:
        first_item = re.search(r"^( *)-\s", text, re.MULTILINE)
        yield lines + textwrap.indent(to_yaml([task]), first_item[1] if first_item else "")
        yield f"{lines}---\n{to_yaml([task])}"
