"""The store's disposable entries for one run, each of which is served only while all that it rests on is unchanged."""

import os
import sys
from contextlib import suppress
from functools import cache
from hashlib import pbkdf2_hmac, sha256
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import msgspec

from fourfold.model import IMPORTED_AT_NS
from fourfold.model.errors import InputError
from fourfold.model.language import current_language
from fourfold.model.text import digest
from fourfold.results.scorer import Scorer
from fourfold.store.kept import read_entry, write_entries
from fourfold.store.memory import MemoryStore
from fourfold.store.runs import StoredRun

_SLOW_HASH_ROUNDS = 20_000
_SECRET_HEAD = 6
"""A message may cut a secret off, so it is looked for by this many of its first characters."""


class _Inputs(msgspec.Struct, frozen=True):
    """A hash of what a scorer works from, and the beginnings of the secrets in that."""

    hash: str
    secret_heads: list[bytes]


_hashed: WeakKeyDictionary[Scorer, dict[tuple[str, ...], _Inputs]] = WeakKeyDictionary()


class ScoreCache:
    """Reads and writes the entries that were made from this run by this code, with what this scorer was given.

    The scorer loads the project's tasks and tools only when a trial needs them. So an entry names those that had been
    loaded when it was made, and only they are loaded to check it.
    """

    def __init__(self, run: StoredRun, scorer: Scorer) -> None:
        self._run, self._scorer = run, scorer
        self._basis = None
        if (code := code_version()) and not isinstance(run.store, MemoryStore):
            of_run = [run.info.run_id, run.info.created, run.info.labels]
            self._basis = digest([code, of_run, self._inputs(()).hash, sorted(scorer.sliced_keys), current_language()])
        self.can_write = True
        """It is unset by a write that fails, so that a locked store is not waited for again and again."""

    @property
    def is_usable(self) -> bool:
        """Whether entries may be kept and served. Not with the user's own Python, which can read anything."""
        prices = sys.modules.get("genai_prices.data_snapshot")
        has_other_prices = getattr(prices, "_custom_snapshot", None) is not None
        return self._basis is not None and not self._scorer.has_loaded_functions and not has_other_prices

    def read(self, name: str) -> bytes | None:
        """An entry's content, or None unless it was made from today's inputs."""
        entry = read_entry(self._run, self._basis, name) if self._basis and self.is_usable else None
        # Tasks that can no longer be loaded are reported by the scoring, if it needs them.
        with suppress(msgspec.DecodeError, InputError):
            loaded, inputs_hash, body = msgspec.msgpack.decode(entry or b"", type=tuple[tuple[str, ...], str, bytes])
            if self._inputs(loaded).hash == inputs_hash and self.is_usable:
                return body
        return None

    def write(self, entries: dict[str, bytes]) -> None:
        """Keep entries, apart from any that quotes a secret of the tasks, tools, rules or settings."""
        if not (entries and self._basis and self.is_usable and self.can_write):
            return
        loaded = self._scorer.loaded_on_demand
        inputs = self._inputs(loaded)
        safe = {
            name: msgspec.msgpack.encode((loaded, inputs.hash, body))
            for name, body in entries.items()
            if not (inputs.secret_heads and any(map(body.lower().__contains__, inputs.secret_heads)))
        }
        self.can_write = write_entries(self._run, self._basis, safe)

    def _inputs(self, loaded: tuple[str, ...]) -> _Inputs:
        known = _hashed.setdefault(self._scorer, {})
        if loaded not in known:
            known[loaded] = _hash_inputs(self._scorer, self._scorer.inputs(loaded))
        return known[loaded]


def _hash_inputs(scorer: Scorer, inputs: list[Any]) -> _Inputs:
    knowing = scorer.redactor.for_value(inputs)
    of_environment = [sorted(scorer.redactor.secrets), sorted(scorer.scoring.keys)]
    # JSON would not tell infinity from null.
    hashed = sha256(ascii([inputs, of_environment]).encode()).digest()
    if knowing or scorer.redactor.secrets:
        # A quick hash would let someone with the store try guesses at a secret.
        hashed = pbkdf2_hmac("sha256", hashed, os.fsencode(scorer.project.root), _SLOW_HASH_ROUNDS)
    secrets = knowing.secrets if knowing else ()
    return _Inputs(hashed[:16].hex(), [secret[:_SECRET_HEAD].encode(errors="replace").lower() for secret in secrets])


@cache
def code_version() -> str | None:
    """A hash that changes with any file of Fourfold, any installed package, such as the price list, and Python.

    None if one of them has changed since this process started.
    """
    files = _own_files()
    if not files:  # It runs from an archive.
        return None
    for folder in filter(os.path.isabs, sys.path):
        files += Path(folder).glob("*.dist-info")
    try:
        stamps = {str(file): file.stat() for file in files}
    except OSError:
        return None
    if any(stamp.st_ctime_ns > IMPORTED_AT_NS for stamp in stamps.values()):
        return None
    described = sorted((file, stamp.st_size, stamp.st_mtime_ns, stamp.st_ctime_ns) for file, stamp in stamps.items())
    return digest(ascii([sys.version, described]))


def _own_files() -> list[Path]:
    found = []
    for folder, folders, names in os.walk(Path(__file__).parents[1]):
        folders[:] = [name for name in folders if name != "__pycache__" and not name.startswith(".")]
        found += [Path(folder, name) for name in names]
    return found
