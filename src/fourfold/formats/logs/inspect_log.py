"""Logs of Inspect AI: one JSON document, or an .eval archive with a member for each sample."""

import sys
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, Any

from fourfold.formats.base import Found, Item, Location, Notify, NoTrials, each_item
from fourfold.formats.fields import convert
from fourfold.formats.io.decoding import MAX_BYTES, TOO_LARGE, json_value
from fourfold.formats.logs.inspect_sample import read_sample
from fourfold.formats.recognition import unrecognised
from fourfold.model.errors import InputError

NAME = "Inspect logs"
ITEMS_STAND_ALONE = True

_MAX_UNPACKED_BYTES = 64 << 30
_NO_SAMPLES = "this Inspect log has no samples. Run the task again, without --no-log-samples."


def recognises(first: Any) -> bool:
    return isinstance(first, dict) and isinstance(first.get("eval"), dict) and "task" in first["eval"]


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    """The header's totals are passed over: they need not agree with the samples that the log holds."""
    for log, place in items:
        if not recognises(log) or not log.get("samples"):
            raise NoTrials(_NO_SAMPLES, str(place))
        try:
            samples = convert(log["samples"], list[Any], ("samples",))
        except InputError as error:
            raise error.at(str(place)) from None
        numbered = ((sample, Location(place.file, place.line, number)) for number, sample in enumerate(samples, 1))
        yield from each_item(numbered, read_sample)


def read_archive(file: str | IO[bytes], name: str, notify: Notify) -> Iterator[Found]:
    return each_item(_archived_samples(file, name), read_sample)


def _archived_samples(file: str | IO[bytes], name: str) -> Iterator[Item]:
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    try:
        with zipfile.ZipFile(file) as archive:
            # A sample that was run again is added under the same name, and the last one holds.
            members = {member.filename: member for member in archive.infolist()}
            samples = [members[path] for path in members if path.startswith("samples/") and path.endswith(".json")]
            if not samples and members.keys().isdisjoint(("header.json", "_journal/start.json")):
                raise unrecognised("a zip archive that is not an Inspect log. Unpack it, and name its files", name)
            if not samples:
                raise NoTrials(_NO_SAMPLES, name)
            if any(member.file_size > MAX_BYTES for member in samples):
                raise InputError(TOO_LARGE)
            if sum(member.file_size for member in samples) > _MAX_UNPACKED_BYTES:
                raise InputError(f"this unpacks to over {_MAX_UNPACKED_BYTES >> 30} GB. Split the log.")
            for number, member in enumerate(samples, 1):
                # In small pieces, because a member may unpack to far more than it declares.
                with archive.open(member) as opened:
                    data = b"".join(iter(partial(opened.read, 8192), b""))
                yield json_value(data), Location(name, None, number)
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, NotImplementedError, ValueError, RuntimeError):
        raise InputError("this archive is damaged or cut off. Copy it again, once the run has finished.") from None
