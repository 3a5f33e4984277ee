"""Opening the store, and turning SQLite's failures into messages."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.store.migrations import MIGRATIONS, format_version, migrate

_BUSY_TIMEOUT_S = 60
_CANNOT_WRITE = ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_FULL", "SQLITE_IOERR")


class Store:
    """A project's store. Nothing is created on disk until something is written."""

    def __init__(self, project: Path) -> None:
        self.folder = project / ".fourfold"
        self.path = self.folder / "store.sqlite3"

    @property
    def exists(self) -> bool:
        return self.path.is_file()

    @contextmanager
    def connect(self, to_write: bool = False) -> Iterator[sqlite3.Connection]:
        """A connection of one's own, for one thread at a time. `to_write` brings the store to today's format."""
        with self.failures_as_input_errors():
            db = self._open_to_write() if to_write else self._open_to_read()
        with closing(db):
            try:
                yield db
            except sqlite3.Error as error:
                raise self._as_input_error(error) from None

    def _open_to_write(self) -> sqlite3.Connection:
        self.make_folder()
        return _open(_address(self.path, "rwc"), oldest_format=len(MIGRATIONS))

    def _open_to_read(self) -> sqlite3.Connection:
        address = _address(self.path, "rw")
        try:
            return _open(address, oldest_format=1)
        except sqlite3.OperationalError as error:
            # Even a reader makes files beside the store, which a read-only folder or a full disk does not allow.
            # It can do without them if the store's own file is complete, as it is when the log is empty.
            log = self.path.with_name(f"{self.path.name}-wal")
            if not error.sqlite_errorname.startswith(_CANNOT_WRITE) or (log.exists() and log.stat().st_size):
                raise
            return _open(f"{address}&immutable=1", oldest_format=1)

    def make_folder(self) -> None:
        """Make the store's folder, which Git is told to ignore."""
        if not (ignore := self.folder / ".gitignore").exists():
            self.folder.mkdir(exist_ok=True)
            ignore.write_text("*\n", "utf-8")

    @contextmanager
    def failures_as_input_errors(self) -> Iterator[None]:
        """Turn the failures of SQLite and of the disk into an InputError that says what to do."""
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self._as_input_error(error) from None
        except InputError as error:
            raise error.at(str(self.path)) from None

    def _as_input_error(self, error: Exception) -> InputError:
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
        with self.failures_as_input_errors():
            lock = sqlite3.connect(self.lock_file(run), timeout=wait_s, isolation_level=None)
        with closing(lock):
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise self._as_input_error(error) from None
                claimed = False
            else:
                claimed = True
            yield claimed

    def is_claimed(self, run: int) -> bool:
        """Whether a process works on a run. This only reads, so it works in a folder that cannot be written."""
        address = _address(self.lock_file(run), "ro")
        try:
            with closing(sqlite3.connect(address, timeout=0.02, uri=True)) as lock:
                lock.execute("PRAGMA user_version")
        except sqlite3.OperationalError as error:
            return error.sqlite_errorname.startswith("SQLITE_BUSY")
        return False

    def lock_file(self, run: int) -> Path:
        return self.folder / f"run-{run}.lock"

    def explanations_folder(self, run: int | None) -> Path:
        """Where the judge's explanations of a stored run are cached, or with None, those of files."""
        folder = self.folder / "explanations"
        return folder if run is None else folder / f"run-{run}"


def _address(file: Path, mode: str) -> str:
    """A file as SQLite takes it with options. It would refuse what `Path.as_uri` gives for a Windows network share."""
    return f"file:{quote(bytes(file))}?mode={mode}"


def _open(address: str, oldest_format: int) -> sqlite3.Connection:
    """Connect to a store, and migrate it if its format is older than the one given."""
    # A reading that was left unfinished is closed by whichever thread collects it.
    db = sqlite3.connect(address, timeout=_BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False, uri=True)
    try:
        db.execute("PRAGMA foreign_keys = ON")
        # With a write-ahead log, this survives any crash of the program, and a power cut loses only the last commits.
        db.execute("PRAGMA synchronous = NORMAL")
        if format_version(db) < oldest_format:
            _use_write_ahead_log(db)
            with transaction(db):
                migrate(db)
    except BaseException:
        db.close()
        raise
    return db


def _use_write_ahead_log(db: sqlite3.Connection) -> None:
    """Switch to a write-ahead log, and try again while the store is busy.

    SQLite does not wait for this switch as it does for a write, and two first runs may make it at once.
    """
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
