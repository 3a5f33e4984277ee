"""The versions of an agent that an experiment runs: one for each combination of the varied values."""

import re
from collections.abc import Iterable, Mapping
from itertools import product
from math import prod
from pathlib import PurePath
from typing import Any

import msgspec
from msgspec import Struct

from fourfold.model.errors import InputError
from fourfold.model.labels import EXPERIMENT_LABEL
from fourfold.model.language import tr
from fourfold.project.settings import ModelAgent, Project
from fourfold.running.isolation import chosen_agent, python_code
from fourfold.running.variables import as_stored
from fourfold.store.run_ids import free_id

Vary = Mapping[str, Iterable[str | int | float | PurePath]]
"""For each varied name, its values."""

_AGENT_FIELDS = ("model", "prompt")
_MAX_VERSIONS = 100
_LONGEST_ID_PART = 40


class Version(Struct, frozen=True):
    """One combination of the varied values."""

    run_id: str
    labels: dict[str, str]
    """The values, with any secret replaced."""
    variables: dict[str, str]
    """The values that are environment variables."""
    agent: Any
    """The `agent` option, with the values that are fields of a no-code agent."""


def checked_values(vary: Vary) -> dict[str, list[str]]:
    """The varied values as text. Refuses names and values that no environment variable could have."""
    if not isinstance(vary, Mapping) or not vary:
        raise InputError(tr('`vary` takes names with lists of values, as in vary={{"MODEL": ["a", "b"]}}.'))
    checked = {}
    for name, given in vary.items():
        if not isinstance(name, str) or not re.fullmatch(r"[^\W\d]\w*", name) or name == EXPERIMENT_LABEL:
            raise InputError(tr('"{name}" cannot be varied. Name an environment variable, such as MODEL.', name=name))
        values = list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else []
        if not values or not all(isinstance(value, str | int | float | PurePath) for value in values):
            raise InputError(
                tr('{name} needs a list of texts or numbers, as in --vary {name}=a,b or ["a", "b"].', name=name)
            )
        checked[name] = texts = [str(value) for value in values]
        if len(set(texts)) < len(texts):
            raise InputError(
                tr("{name} has the same value twice. To run a version more often, use --trials.", name=name)
            )
        if any(re.search("[\0\ud800-\udfff]", text) for text in texts):
            raise InputError(tr("a value of {name} is not plain text, so it cannot be set and stored.", name=name))
    if (count := prod(map(len, checked.values()))) > _MAX_VERSIONS:
        raise InputError(
            tr(
                "these values make {count:,} versions, and an experiment has at most {most_versions}.",
                count=count,
                most_versions=_MAX_VERSIONS,
            )
        )
    return checked


def versions_of(
    project: Project, options: Mapping[str, Any], values: dict[str, list[str]], experiment_id: str
) -> list[Version]:
    """Every combination of the values, each with a run id that starts with the experiment's."""
    agent = chosen_agent(project.settings, options)
    has_no_code = isinstance(agent, dict | ModelAgent)
    if has_no_code:
        _refuse_unread_names(values, bool(python_code(project.settings, options)))
    versions: list[Version] = []
    for combination in product(*values.values()):
        chosen = dict(zip(values, combination, strict=True))
        labels = {name: as_stored(project, name, value) for name, value in chosen.items()}
        parts = [_id_part(name, value, labels[name], values[name]) for name, value in chosen.items()]
        run_id = free_id("-".join([experiment_id, *parts]), [version.run_id for version in versions])
        fields = {name: chosen.pop(name) for name in _AGENT_FIELDS if has_no_code and name in chosen}
        own_agent = msgspec.to_builtins(agent) | fields if fields else options.get("agent")
        versions.append(Version(run_id, labels, chosen, own_agent))
    return versions


def _refuse_unread_names(names: Iterable[str], has_python: bool) -> None:
    """Refuse a name that would change nothing about an agent with no code. Its tools and hooks may read variables."""
    for name in names:
        is_for_tools = has_python and name.isupper() and name.lower() not in _AGENT_FIELDS
        if not (name in _AGENT_FIELDS or is_for_tools or name.endswith(("_BASE_URL", "_KEY"))):
            raise InputError(
                tr(
                    "an agent with no code does not read {name}, so every run would be the same version. Vary `model` "
                    "or `prompt`, in lower case.",
                    name=name,
                )
            )


def _id_part(name: str, value: str, stored: str, values: list[str]) -> str:
    """What stands for a value in a run id. A secret, or a value with no letter or digit, goes by its number."""
    words = re.findall(r"[\w.]+", value)
    if stored != value or not any(map(str.isalnum, value)):
        return f"{name}{values.index(value) + 1}"
    return "-".join(words)[:_LONGEST_ID_PART].strip(".-")
