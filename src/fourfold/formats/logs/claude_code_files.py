"""Where Claude Code keeps the files of a session's sub-agents."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from fourfold.formats.base import Notify
from fourfold.formats.logs.agent_timeline import field_at, file_items, first_record, text_of


def is_warm_up(records: list[Any]) -> bool:
    """Whether these are the lines of a sub-agent that Claude Code starts only to fill its prompt cache."""
    first = records[0] if records else None
    return bool(field_at(first, "isSidechain")) and text_of(field_at(first, "message", "content")) == "Warmup"


def sub_agent_records(path: Path, session_id: str, notify: Notify) -> list[Any]:
    """The lines of a session's sub-agents, from the files beside its own and in its `subagents` folder."""
    if not path.is_file() or path.name.startswith("agent-"):
        return []
    beside = _sub_agent_files(path.parent.absolute(), path.parent.stat().st_mtime_ns).get(session_id, [])
    folders = {path.parent / name / "subagents" for name in (path.stem, Path(session_id).name, ".")}
    inside = [file for folder in folders for file in folder.rglob("agent-*.jsonl") if _session_of(file) == session_id]
    return [value for file in sorted(beside + inside) for value, _ in file_items(file, notify)]


@lru_cache(maxsize=8)
def _sub_agent_files(folder: Path, changed_ns: int) -> dict[str | None, list[Path]]:
    """A folder's sub-agent files by session. Every session asks, so it is listed once until it changes."""
    files: dict[str | None, list[Path]] = {}
    for path in folder.glob("agent-*.jsonl"):
        files.setdefault(_session_of(path), []).append(path)
    return files


def _session_of(path: Path) -> str | None:
    """The session that a sub-agent's file belongs to. None for any other file."""
    first = first_record(path)
    session_id = first.get("sessionId") or first.get("parentSessionId")
    return str(session_id) if session_id and (first.get("isSidechain") or first.get("agentId")) else None


def companions(paths: set[Path]) -> set[Path]:
    """The files of the sub-agents that are read with their session, and of those that only warm the cache."""
    found = set()
    for path in paths:
        if path.match("agent-*.jsonl") and (session_id := _session_of(path)):
            folders = [path.parent]
            for folder in path.parents:
                if folder.name == "subagents":
                    folders += (folder.parent, folder.parent.parent)
            if any(folder / f"{session_id}.jsonl" in paths for folder in folders) or is_warm_up([first_record(path)]):
                found |= {path, path.with_suffix(".meta.json")}
    return found
