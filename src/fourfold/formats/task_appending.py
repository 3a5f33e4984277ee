"""A task file's text with more tasks, and everything that was there, comments included, left as it was."""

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
from fourfold.model.language import tr
from fourfold.model.task import Task

_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".ndjson")


def tasks_already_in(path: Path) -> list[Task]:
    """The tasks of a file that is to get more. It may be missing or empty."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(
            tr("a task can be added only to a file that ends in {suffixes}.", suffixes=", ".join(_SUFFIXES)), str(path)
        )
    return _tasks_in(path) if _text_of(path).strip() and read_entries(path, "tasks") else []


def with_tasks_added(path: Path, tasks: list[dict[str, Any]]) -> bytes:
    """A task file's content in UTF-8, with more tasks.

    The file need not exist. The text is read back before it is returned, so it cannot be broken.
    """
    before, suffix, text = tasks_already_in(path), path.suffix.lower(), _text_of(path)
    new = [parse_task(task) for task in tasks]
    for task_id in {task.task_id for task in before} & {task.task_id for task in new}:
        raise InputError(
            tr('it already has a task "{task_id}". Name the new one with --id.', task_id=task_id), str(path)
        )
    newline = "\r\n" if "\r\n" in text else "\n"
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, f"tasks{suffix}")
        for candidate in _candidates(text.replace("\r\n", "\n"), suffix, tasks):
            scratch.write_bytes(candidate.replace("\n", newline).encode())
            try:
                if _tasks_in(scratch) == [*before, *new]:
                    return scratch.read_bytes()
            except InputError:
                continue
    raise InputError(tr("the task does not fit this file's layout. Leave out -o, and paste it in."), str(path))


def _text_of(path: Path) -> str:
    return to_text(data).removeprefix("\ufeff") if path.exists() and (data := read_bytes(path)) else ""


def _tasks_in(path: Path) -> list[Task]:
    return list(read_tasks(path, {}, lambda _: None).values())


def _candidates(text: str, suffix: str, tasks: list[dict[str, Any]]) -> Iterator[str]:
    """A way to add the tasks for each layout that a task file may have."""
    lines = text if not text or text.endswith("\n") else text + "\n"
    if suffix in (".jsonl", ".ndjson"):
        yield lines + "".join(f"{msgspec.json.encode(task).decode()}\n" for task in tasks)
    elif suffix == ".json":
        item = textwrap.indent(
            ",\n".join(msgspec.json.format(msgspec.json.encode(task)).decode() for task in tasks), "  "
        )
        if not text.strip():
            yield f"[\n{item}\n]\n"
        inside, bracket, rest = text.rpartition("]")
        yield f"{inside.rstrip()}{'' if inside.rstrip().endswith('[') else ','}\n{item}\n{bracket}{rest}"
        yield f"[\n{text.rstrip()},\n{item}\n]\n"
    else:
        first_item = re.search(r"^( *)-\s", text, re.MULTILINE)
        yield lines + textwrap.indent(to_yaml(tasks), first_item[1] if first_item else "")
        yield f"{lines}---\n{to_yaml(tasks)}"
