"""Entries that only save work. One that cannot be read is absent, and one that cannot be written is dropped."""

import zlib
from collections.abc import Mapping
from contextlib import suppress

from fourfold.model.errors import InputError
from fourfold.store.database import transaction
from fourfold.store.migrations import add_kept_entries
from fourfold.store.runs import StoredRun

_MAX_BASES = 4
"""A run keeps the entries of this many ways of scoring it: those that were written to last."""
_MAX_SUMS = 32
_BUSY_TIMEOUT_MS = 200

BLOCK = "block "
"""What the name of a block of scores starts with. Their number follows from the run's size, so it has no limit."""


def read_entry(run: StoredRun, basis: str, name: str) -> bytes | None:
    """An entry that was written on this basis. The checksum of its compression shows whether it is damaged."""
    with suppress(InputError, zlib.error, TypeError), run.store.connect() as db:
        query = "SELECT body FROM kept WHERE run = ? AND basis = ? AND name = ?"
        if found := db.execute(query, (run.key, basis, name)).fetchone():
            return zlib.decompress(found[0])
    return None


def write_entries(run: StoredRun, basis: str, entries: Mapping[str, bytes]) -> bool:
    """Write entries in place of those of the same names, and remove old ones. Returns whether that was possible."""
    rows = [(run.key, basis, name, zlib.compress(body, 1)) for name, body in entries.items()]
    with suppress(InputError), run.store.connect() as db:
        db.execute(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_MS}")
        with transaction(db):
            # A store of format 1 gets the table and stays in its format, so the release that wrote it still opens it.
            add_kept_entries(db)
            db.executemany("REPLACE INTO kept (run, basis, name, body) VALUES (?, ?, ?, ?)", rows)
            db.execute(
                """DELETE FROM kept WHERE run = ?1 AND basis NOT IN (
                    SELECT basis FROM kept WHERE run = ?1 GROUP BY basis ORDER BY max(id) DESC LIMIT ?2)""",
                (run.key, _MAX_BASES),
            )
            db.execute(
                """DELETE FROM kept WHERE id IN (
                    SELECT id FROM kept WHERE run = ? AND name NOT LIKE ? ORDER BY id DESC LIMIT -1 OFFSET ?)""",
                (run.key, f"{BLOCK}%", _MAX_SUMS),
            )
        return True
    return False
