"""Refuses a varied name that nothing is seen to read, since every run would then be the same version."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from fourfold.harness.dotenv import dotenv_values
from fourfold.model.errors import InputError, closest, suggest
from fourfold.model.language import tr
from fourfold.running.agent_code import files_in_use
from fourfold.running.plan import RunPlan

_READ = re.compile(
    r"""(?:\$\{? | (?i:\b(?:\w*environ|\w*env|variables))\W{1,4}(?:(?:get|var|fetch)\W{1,3})?) (\w+)
    | ["'`]([A-Z][A-Z0-9_]*)["'`](?!\s*:\s*[\[(])  # Before a list, it is the `vary` of a script.
    | \{([^{}]{1,500})\}\s*=\s*(?:process\.)?env""",
    re.VERBOSE,
)
_SETTINGS_FIELD = re.compile(r"(?m)^\s+(\w+)\s*:")
_NOT_CODE = (".md", ".txt", ".ipynb", ".jsonl", ".csv", ".log", ".html")
_NOT_THE_USERS = ("node_modules", "site-packages", "__pycache__")
_MAX_FILES = 5000
_MAX_BYTES = 1 << 20


def refuse_unread(names: Iterable[str], plan: RunPlan, agent: object) -> None:
    """Raise InputError for a name that no code in sight reads. `names` leaves out those that the user has set."""
    root, command = plan.project.root, plan.config.agent.command
    # The providers' SDKs read these, and are often imported only when they are needed.
    unread = [name for name in names if name not in dotenv_values(root) and not name.endswith(("_BASE_URL", "_KEY"))]
    read = _names_read(" ".join(command), unread)
    for file in (*files_in_use(plan, agent), *islice(_project_files(root), _MAX_FILES)):
        if read.issuperset(unread):
            return
        with suppress(OSError), file.open(errors="replace") as opened:
            read |= _names_read(opened.read(_MAX_BYTES), unread)
    is_service = not (command or plan.config.agent.in_process)
    for name in unread:
        # A service's code may be anywhere, so only a near miss tells against a name.
        if name in read or (not closest(name, read) if is_service else _is_in_installed_code(name, command)):
            continue
        problem = tr(
            "nothing in the agent's code is seen to read {name}, so every run would be the same version. If the name "
            "is right, set that variable to any value before you run the experiment.",
            name=name,
        )
        raise InputError(f"{problem} {suggest(name, read, most=0)}".strip())


def _names_read(code: str, wanted: list[str]) -> set[str]:
    """The names that code in any language may read from its environment."""
    names = {name for groups in _READ.findall(code) for name in re.findall(r"\w+", " ".join(groups))}
    if "BaseSettings" in code:  # Pydantic reads a variable for each field, in any case and after any prefix.
        fields = tuple(field.lower() for field in _SETTINGS_FIELD.findall(code))
        names.update(name for name in wanted if name.lower().endswith(fields))
    return names


def _project_files(root: Path) -> Iterator[Path]:
    """The project's code and configuration, any of which the agent may load as it runs."""
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if not name.startswith(".") and name not in _NOT_THE_USERS]
        files = (Path(folder, name) for name in names if not name.endswith(_NOT_CODE))
        yield from filter(Path.is_file, files)


def _is_in_installed_code(name: str, command: tuple[str, ...]) -> bool:
    """Whether the command's program or an imported package reads the name."""
    modules = [module for key, module in list(sys.modules.items()) if key.partition(".")[0] != "fourfold"]
    files = [shutil.which(command[0])] if command else [getattr(m, "__dict__", {}).get("__file__") for m in modules]
    # In so much code a single word is there by chance, so it counts only beside a read of the environment.
    read = re.compile((rf"\b{name}\b" if "_" in name else rf"env(?:iron)?\W{{1,4}}(?:get\W{{1,3}})?{name}\b").encode())
    for file in filter(None, files):
        with suppress(OSError):
            if name.encode() in (content := Path(file).read_bytes()) and read.search(content):
                return True
    return False
