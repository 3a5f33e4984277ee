"""Which of the user's files a run rests on, so that resuming it can refuse code that has changed."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fourfold.project.code_hashes import file_hash, function_hash
from fourfold.project.user_code import modules_in, own_file
from fourfold.running.plan import RunPlan

_FUNCTION = "the agent's function"
"""Stands among the file names for an agent that was passed in itself. Its script is edited in order to resume."""
_MAX_NEIGHBOURS = 200
_IMPORT = re.compile(r"^.*\bimport(?:_module)?\b(?: *\([^)]*\)|.*)", re.MULTILINE)


def code_hashes(plan: RunPlan, agent: Any) -> dict[str, str]:
    """A hash for each of the user's files that is in use, by its path from the project."""
    root = plan.project.root
    files = set(files_in_use(plan, agent))
    files -= _only_for_metrics(plan, agent, files)
    found = {Path(os.path.relpath(file, root)).as_posix(): file_hash(file) for file in files}
    if callable(agent):
        found[_FUNCTION] = function_hash(agent)
    return {name: content for name, content in sorted(found.items()) if content}


def changed_code(then: dict[str, str], now: dict[str, str], root: Path) -> list[str]:
    """The files that a run used and that are different now, whether or not they have been imported yet."""
    today = {name: now.get(name) or file_hash(root / name) for name in then}
    if _FUNCTION not in now:
        today.pop(_FUNCTION, None)
    return [name for name, content in today.items() if content != then[name]]


def _only_for_metrics(plan: RunPlan, agent: Any, files: set[Path]) -> set[Path]:
    """The files that hold metrics and that nothing else uses. An edit to one is no change in the agent.

    A file counts as used if the settings name it for another purpose, or if another file's imports mention it.
    """
    holding = {metric.python.rpartition(":")[0] for metric in plan.scorer.metrics.settings.values()}
    modules = modules_in(plan.project.root) if holding else {}
    candidates = {modules[name] for name in holding if name in modules}
    if not candidates:
        return set()
    settings = plan.project.settings
    functions = (agent, plan.config.setup, plan.config.teardown)
    uses = [str(each) for each in (settings.agent, settings.command, *settings.tools)]
    uses += map(_module_name, functions)
    for file in files - candidates:
        if file.suffix == ".py" and file.is_file():
            uses += _IMPORT.findall(file.read_text("utf-8", errors="replace"))
    mentioned = set(re.findall(r"\w+", " ".join(uses)))
    used = any((file.parent.name if file.stem == "__init__" else file.stem) in mentioned for file in candidates)
    # One that is used may import the others.
    return set() if used else candidates


def files_in_use(plan: RunPlan, agent: Any) -> Iterator[Path]:
    """The user's files that have been imported, or that the settings or the command name."""
    root, settings = plan.project.root, plan.project.settings
    yield from modules_in(root).values()
    yield from (root / name for name in settings.tools)
    # An agent may be in a package outside the project, as in an editable install.
    named = settings.agent.rpartition(":")[0] if isinstance(settings.agent, str) else _module_name(agent)
    package = sys.modules.get(named.partition(".")[0])
    if package and (home := own_file(package)):
        yield from modules_in(home.parent).values()
    for word in plan.config.agent.command:
        yield from _program_files(root / word, root)


def _module_name(function: Any) -> str:
    """The name of the module that defines a function. Empty if it has none, as a built-in method does."""
    return getattr(function, "__module__", None) or ""


def _program_files(file: Path, root: Path) -> Iterator[Path]:
    """A file of the project that a command names, and those of its kind beside it, which it may import."""
    if os.path.isfile(file) and file.resolve().is_relative_to(root):  # noqa: PTH113 - pathlib raises on a long word
        yield file
        if file.suffix in (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".sh"):
            yield from sorted(file.parent.glob(f"*{file.suffix}"))[:_MAX_NEIGHBOURS]
