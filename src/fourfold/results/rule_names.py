"""Refuses rules and risk marks that cannot match, with the file and line of each."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from fourfold.formats.fields import FieldError, FieldPath
from fourfold.formats.io.entries import DATA_SUFFIXES, read_entries
from fourfold.formats.tasks import place_in_task_file
from fourfold.formats.tools import parse_tool
from fourfold.model.errors import InputError
from fourfold.model.language import Phrase, tr
from fourfold.model.rules import NamedRules
from fourfold.model.task import Task
from fourfold.model.tools import Toolbox
from fourfold.scoring.typos import misplaced_marks, unknown_in_rules, unknown_names


def refuse_misspelt_rules(tasks: Iterable[Task], tools: Toolbox, file: Path | None, columns: Mapping[str, str]) -> None:
    """Raise InputError for the first rule that names a misspelt tool, or an argument that its tool lacks."""
    for task in tasks:
        for unknown in unknown_names(task, tools):
            if not unknown.is_mistake:
                continue
            if unknown.path[0] == "allowed_tools":
                advice = tr("To allow both names, list both.")
            else:
                advice = tr("If the name is meant, write the rule as {{tool: NAME, unlisted: true}}.")
            where = file and place_in_task_file(file, columns, task.task_id, unknown.path)
            error = FieldError(
                tr("{problem} {advice}", problem=_sentence(unknown.message), advice=advice), unknown.path
            )
            raise error.at(where or tr('task "{task_id}"', task_id=task.task_id))


def refuse_misspelt_named_rules(rules: NamedRules, tools: Toolbox, locate: Callable[[FieldPath], str | None]) -> None:
    """Raise InputError for the first of the project's rules that names a misspelt tool or argument."""
    for unknown in unknown_in_rules(rules, tools):
        if unknown.is_mistake:
            advice = tr("If the name is meant, write the call as {{tool: NAME, unlisted: true}}.")
            error = FieldError(
                tr("{problem} {advice}", problem=_sentence(unknown.message), advice=advice), unknown.path
            )
            raise error.at(locate(unknown.path) or "rules")


def refuse_misplaced_marks(tools: Toolbox, given: Iterable[object]) -> None:
    """Raise InputError for the first mark on a misspelt name. `given` is what the tools were loaded from."""
    for tool, message in misplaced_marks(tools):
        files = [Path(item) for item in given if isinstance(item, str | os.PathLike)]
        places = [
            entry.locate(())
            for file in files
            if file.suffix.lower() in DATA_SUFFIXES
            for entry in read_entries(file, "tools")
            if (found := entry.parse(parse_tool)).name == tool.name and found.is_marked
        ]
        raise InputError(
            tr("{sentence} If both exist, give each a `risk`.", sentence=_sentence(message)),
            places[-1] if places else None,
        )


def _sentence(message: Phrase) -> str:
    text = str(message)
    return text if text.endswith(("?", "。")) else tr("{text}.", text=text)
