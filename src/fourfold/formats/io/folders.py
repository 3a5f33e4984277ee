"""Which files of a folder are read."""

from pathlib import Path, PurePath

from fourfold.formats.io.entries import TABLE_SUFFIXES
from fourfold.formats.io.streams import Input
from fourfold.model.errors import InputError

_LOGS = (".json", ".jsonl", ".ndjson", ".eval", ".pb", ".binpb", *TABLE_SUFFIXES)
_MAYBE_SPANS = (".txt", ".log", ".out", ".bin")


def suffix(name: str) -> str:
    """Under any .gz."""
    return PurePath(name.lower().removesuffix(".gz")).suffix


def log_files(folder: Path) -> list[Path]:
    """At any depth, by name. Hidden files, Excel's lock files and copies of a log in another form are left out."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    visible = {path for path in paths if not any(p.startswith((".", "~$")) for p in path.relative_to(folder).parts)}
    visible -= _beside_harbor_results(visible)
    files = sorted(path for path in visible if _is_log(path) and not _is_copy(path, visible))
    if not files:
        raise InputError(f"this folder has no {', '.join(_LOGS)} file. Name a file, or another folder.", str(folder))
    return files


def _beside_harbor_results(paths: set[Path]) -> set[Path]:
    """A Harbor trial is read from its result.json. The job's settings and what the agent made are not logs."""
    results = {path for path in paths if path.name == "result.json" and _is_harbor_result(path)}
    if not results:
        return set()
    trials = {path.parent for path in results}
    of_jobs = {trial.parent / name for trial in trials for name in ("config.json", "lock.json", "result.json")}
    return (of_jobs | {path for path in paths if not trials.isdisjoint(path.parents)}) - results


def _is_harbor_result(path: Path) -> bool:
    with Input(path).open() as stream:
        return b'"task_checksum"' in stream.opening and b'"n_total_trials"' not in stream.opening


def _is_log(path: Path) -> bool:
    if suffix(path.name) not in _MAYBE_SPANS:
        return suffix(path.name) in _LOGS
    with Input(path).open() as stream:
        return stream.mentions_spans


def _is_copy(path: Path, beside: set[Path]) -> bool:
    """What `gzip -k` and `inspect log convert` leave behind."""
    if path.suffix == ".gz" and path.with_suffix("") in beside:
        return _same_size(path, path.with_suffix(""))
    if path.suffix == ".json" and path.with_suffix(".eval") in beside:
        with Input(path).open() as stream:
            return b'"eval"' in stream.opening[:200]
    return False


def _same_size(packed: Path, unpacked: Path) -> bool:
    """A gzip file ends with the size of its content, modulo 4 GB. A rotated log differs from the live one."""
    with packed.open("rb") as file:
        file.seek(max(0, packed.stat().st_size - 4))
        return int.from_bytes(file.read(4), "little") == unpacked.stat().st_size % (1 << 32)
