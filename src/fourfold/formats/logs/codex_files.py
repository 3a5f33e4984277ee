"""Which of Codex's rollouts are those of sub-agents, and where they are."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from fourfold.formats.logs.agent_timeline import field_at, first_record


def _parent_of(header: Any) -> str | None:
    parent = field_at(header, "source", "subagent", "thread_spawn", "parent_thread_id")
    return str(parent) if parent else None


def has_history(header: dict[str, Any]) -> bool:
    """Whether a thread may open with records, and token totals, that it took over from another."""
    return bool(header.get("forked_from_id") or _parent_of(header))


def _folders_to_search(path: Path) -> list[Path]:
    """Where a rollout's sub-agents may be: beside it, or under a later day of `sessions/YYYY/MM/DD`."""
    day = path.absolute().parent
    if not re.fullmatch(r"\d{4}/\d\d/\d\d", "/".join(day.parts[-3:])):
        return [day]
    return [folder for folder in day.parents[2].glob("*/*/*/") if folder >= day]


def child_files(path: Path, thread_id: str) -> list[Path]:
    by_folder = (_sub_agent_files(folder, folder.stat().st_mtime_ns) for folder in _folders_to_search(path))
    return sorted(child for files in by_folder for child in files.get(thread_id, ()))


@lru_cache(maxsize=1024)
def _sub_agent_files(folder: Path, changed_ns: int) -> dict[str | None, list[Path]]:
    """A folder's rollouts by their parent thread. Many rollouts ask, so it is listed once until it changes."""
    files: dict[str | None, list[Path]] = {}
    for path in folder.glob("rollout-*.jsonl"):
        files.setdefault(_parent_of(first_record(path).get("payload")), []).append(path)
    return files


def companions(paths: set[Path]) -> set[Path]:
    """The rollouts of the sub-agents that are read with their parent's."""
    headers = {path: first_record(path).get("payload") for path in paths if path.match("rollout-*.jsonl")}
    by_thread = {str(field_at(header, "id")): path for path, header in headers.items()}
    return {
        path
        for path, header in headers.items()
        if (parent := by_thread.get(_parent_of(header) or "")) and path.absolute().parent in _folders_to_search(parent)
    }
