"""Opening the store, and turning SQLite's failures into messages."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.store.migrations import MIGRATIONS, format_version, migrate

_PATIENCE_S = 60


class Store:
    """A project's store. Nothing is created on disk until something is written."""

    def __init__(self, project: Path) -> None:
        self.folder = project / ".fourfold"
        self.path = self.folder / "store.sqlite3"

    @property
    def exists(self) -> bool:
        return self.path.is_file()

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        """A connection of one's own, for one thread of one process."""
        with self.explained():
            self.make_folder()
            db = sqlite3.connect(self.path, timeout=_PATIENCE_S, isolation_level=None)
        with closing(db):
            with self.explained():
                self._prepare(db)
            try:
                yield db
            except sqlite3.Error as error:
                raise self._explain(error) from None

    def make_folder(self) -> None:
        """Make the store's folder, which Git is told to ignore."""
        if not (ignore := self.folder / ".gitignore").exists():
            self.folder.mkdir(exist_ok=True)
            ignore.write_text("*\n", "utf-8")

    def _prepare(self, db: sqlite3.Connection) -> None:
        db.execute("PRAGMA foreign_keys = ON")
        # With a write-ahead log, this survives any crash of the program, and a power cut loses only the last commits.
        db.execute("PRAGMA synchronous = NORMAL")
        if format_version(db) < len(MIGRATIONS):
            _use_write_ahead_log(db)
            with transaction(db):
                migrate(db)

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from None
        except InputError as error:
            raise error.at(str(self.path)) from None

    def _explain(self, error: Exception) -> InputError:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")) or getattr(error, "errno", None) in (27, 28, 122):
            advice = tr(
                "The disk may be full. What was stored is safe: free some space, then go on with `run --resume`."
            )
        elif name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            advice = tr("The file is damaged. Restore it from a backup, or move it away to start a new store.")
        elif name.startswith("SQLITE_BUSY"):
            advice = tr("Another program holds it. Close that program and try again.")
        else:
            advice = tr("Check that you may write to its folder.")
        return InputError(
            tr("the store cannot be used ({error}). {advice}", error=error, advice=advice), str(self.path)
        )

    @contextmanager
    def claim(self, run: int, wait_s: float = 0.5) -> Iterator[bool]:
        """Try to be the only process that works on a run. The system drops the lock if the process is killed."""
        with self.explained():
            lock = sqlite3.connect(self.lock_file(run), timeout=wait_s, isolation_level=None)
        with closing(lock):
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise self._explain(error) from None
                claimed = False
            else:
                claimed = True
            yield claimed

    def lock_file(self, run: int) -> Path:
        return self.folder / f"run-{run}.lock"

    def explanations_folder(self, run: int | None) -> Path:
        """Where the judge's explanations of a stored run are cached, or with None, those of files."""
        folder = self.folder / "explanations"
        return folder if run is None else folder / f"run-{run}"


def _use_write_ahead_log(db: sqlite3.Connection) -> None:
    """SQLite does not wait for this switch as it does for a write, and two first runs may make it at once."""
    for attempts_left in range(100, -1, -1):
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not attempts_left or not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            time.sleep(0.05)


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield
