"""A task file's tasks as scoring sees them."""

from pathlib import Path

import msgspec
import pytest

from fourfold.model.errors import InputError
from fourfold.project.settings import Project
from fourfold.results.definitions import load_tasks


def tasks_in(path, notices=None):
    """By id, each with the fields that it states."""
    tasks = load_tasks(Path(path), Project.find(), (notices if notices is not None else []).append).by_id
    return msgspec.json.decode(msgspec.json.encode(tasks))


def refusal_of(path):
    with pytest.raises(InputError) as refused:
        tasks_in(path)
    return str(refused.value)
