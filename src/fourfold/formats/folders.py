"""Which files of a folder are read."""

from pathlib import Path

from fourfold.formats.io.streams import Input, suffix
from fourfold.formats.registry import file_readers, folder_formats, log_suffixes
from fourfold.model.errors import InputError
from fourfold.model.language import tr

_GENERAL_SUFFIXES = (".txt", ".log", ".out", ".bin")
"""Files of all kinds have these, so only the content can show that one is a log."""


def log_files(folder: Path) -> list[Path]:
    """The logs in a folder at any depth, sorted by name.

    Hidden files, Excel's lock files, files that only accompany a log and copies of a log are left out.
    """
    paths = {path for path in folder.rglob("*") if path.is_file() and not _is_hidden(path.relative_to(folder))}
    for log_format in folder_formats(paths):
        if log_format.companions:
            paths = paths - log_format.companions(paths)
    suffixes = log_suffixes()
    logs = (path for path in paths if suffix(path.name) in suffixes or _opens_like_a_log(path))
    files = sorted(path for path in logs if not _is_packed_copy(path, paths))
    if not files:
        raise InputError(
            tr("this folder has no {suffixes} file. Name a file, or another folder.", suffixes=", ".join(suffixes)),
            str(folder),
        )
    return files


def _is_hidden(path: Path) -> bool:
    return any(part.startswith((".", "~$")) for part in path.parts)


def _opens_like_a_log(path: Path) -> bool:
    if suffix(path.name) not in _GENERAL_SUFFIXES:
        return False
    with Input(path).open() as stream:
        return any(reader.may_be_in and reader.may_be_in(stream) for reader in file_readers(stream))


def _is_packed_copy(path: Path, beside: set[Path]) -> bool:
    """Whether this is what `gzip -k` left beside a log."""
    return path.suffix == ".gz" and path.with_suffix("") in beside and _same_size(path, path.with_suffix(""))


def _same_size(packed: Path, unpacked: Path) -> bool:
    """Whether a gzip file unpacks to the size of another file.

    A gzip file ends with the size of its content, modulo 4 GB. A rotated log differs from the live one.
    """
    with packed.open("rb") as file:
        file.seek(max(0, packed.stat().st_size - 4))
        return int.from_bytes(file.read(4), "little") == unpacked.stat().st_size % (1 << 32)
