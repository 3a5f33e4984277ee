"""A store that leaves nothing on disk, so that a file can be browsed like a stored run."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fourfold.store.database import Store
from fourfold.store.migrations import migrate


class MemoryStore(Store):
    """A store in memory. It has a single connection, so only one thread at a time may use it."""

    def __init__(self, project: Path) -> None:
        super().__init__(project)
        self._db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        self._db.execute("PRAGMA temp_store = MEMORY")
        migrate(self._db)

    def __del__(self) -> None:
        self._db.close()

    @property
    def exists(self) -> bool:
        return True

    @contextmanager
    def connect(self, to_write: bool = False) -> Iterator[sqlite3.Connection]:
        yield self._db

    @contextmanager
    def claim(self, run: int, wait_s: float = 0) -> Iterator[bool]:
        yield True

    def is_claimed(self, run: int) -> bool:
        return False
