"""Opening a store, and changing it all at once or not at all."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Self

from afterquake.errors import InputError
from afterquake.files import replacing
from afterquake.store.disks import check_local, read_only_uri
from afterquake.store.schema import APPLICATION_ID, STATEMENTS, VERSION

Row = sqlite3.Row
BUSY_SECONDS = 30.0
LOCK_SECONDS = 2.0  # a watcher that was just killed lets go within this
PAGE_BYTES = 8192  # a quiet window takes a kilobyte, and smaller pages would leave much of each empty
SIDE_FILES = ("-wal", "-shm", "-lock", "-lock-journal", "-journal")


class CannotWrite(InputError):
    """The disk is full or failing. Nothing of the change was stored, and it can be tried again."""


class Watched(InputError):
    """A watcher holds the store."""


class Store:
    """One connection, for one thread at a time. SQL text is always the program's own; values go in as parameters."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        if _version(self.path) < VERSION:
            _upgrade(self.path)
        self.connection = _connect(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self.connection.close()
        if isinstance(error, sqlite3.Error) and error.__dict__.get("sqlite_errorname") == "SQLITE_CORRUPT":
            raise _damaged(self.path, error) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with _transaction(self.connection, self.path):
            yield

    def row(self, sql: str, *values: object) -> Any:
        """The first row, or None."""
        with closing(self.connection.execute(sql, values)) as cursor:
            return cursor.fetchone()

    def rows(self, sql: str, *values: object) -> list[Row]:
        return self.connection.execute(sql, values).fetchall()

    def execute(self, sql: str, *values: object) -> int:
        """Run a statement, and give the number of rows that it changed."""
        return self.connection.execute(sql, values).rowcount

    def insert(self, table: str, **values: object) -> int:
        """Add a row, in place of any with the same key."""
        marks = ", ".join("?" * len(values))
        sql = f"INSERT OR REPLACE INTO {table} ({', '.join(values)}) VALUES ({marks})"
        return self.connection.execute(sql, tuple(values.values())).lastrowid or 0

    def update(self, table: str, number: int, **values: object) -> None:
        settings = ", ".join(f"{column} = ?" for column in values)
        self.connection.execute(f"UPDATE {table} SET {settings} WHERE id = ?", (*values.values(), number))

    def building(self, name: str) -> Row:
        if row := self.row("SELECT * FROM buildings WHERE name = ?", name):
            return row
        names = ", ".join(repr(row["name"]) for row in self.rows("SELECT name FROM buildings ORDER BY name LIMIT 20"))
        raise InputError(f"{self.path}: holds no building {name!r}. It has {names or 'none'}.")


@contextmanager
def owning(path: Path) -> Iterator[None]:
    """Be the store's only watcher, making the store if there is none. The lock ends with the process."""
    try:
        check_local(path)
        if not _is_new(path) and _version(path) < VERSION:
            _upgrade(path)
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error}). Choose another place.") from error
    with locked(path):
        if _is_new(path):
            _create(path)
        try:
            with Store(path) as store:
                store.connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            raise _cannot_write(path, error) from error
        yield


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the watcher's lock, or raise `Watched`."""
    try:
        lock = sqlite3.connect(
            f"{path.resolve()}-lock", timeout=LOCK_SECONDS, isolation_level=None, check_same_thread=False
        )
    except sqlite3.Error as error:
        raise InputError(f"{path}: cannot be written ({error}). Choose another place.") from error
    with closing(lock):
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
            lock.execute("PRAGMA user_version = 0")  # on a read-only file, BEGIN succeeds and locks nothing
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY":
                raise _cannot_write(Path(f"{path}-lock"), error) from error
            raise Watched(f"{path}: another watcher is using this store. Stop it, or choose another.") from error
        yield


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    connection.row_factory = Row
    # An earthquake may cut the power. On macOS, only fullfsync gets past the drive's own cache.
    connection.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 67108864")
    return connection


@contextmanager
def _transaction(connection: sqlite3.Connection, path: Path) -> Iterator[None]:
    try:
        connection.execute("BEGIN IMMEDIATE")
        try:
            yield
            connection.commit()
        finally:
            connection.rollback()
    except sqlite3.OperationalError as error:
        raise _cannot_write(path, error) from error


def _upgrade(path: Path) -> None:
    """Under the lock, since an earlier Afterquake may still be watching it."""
    from afterquake.store.store_format_1 import migrate

    try:
        with locked(path), closing(_connect(path)) as connection, _transaction(connection, path):
            if connection.execute("PRAGMA user_version").fetchone()[0] < VERSION:
                migrate(connection)
    except Watched as error:
        if _version(path) < VERSION:
            raise InputError(f"{path}: is of an earlier schema, and in use. Stop its watcher to upgrade it.") from error


def _cannot_write(path: Path, error: sqlite3.OperationalError) -> CannotWrite:
    remedy = "Make it and its folder writable" if "readonly" in str(error) else "Free some space on its disk"
    return CannotWrite(f"{path}: cannot be written ({error}). {remedy}.")


def _damaged(path: Path, error: sqlite3.Error) -> InputError:
    return InputError(f"{path}: the store is damaged ({error}). Restore it from a backup.")


def _is_new(path: Path) -> bool:
    return not path.exists() or (path.is_file() and path.stat().st_size == 0)


def _create(path: Path) -> None:
    for suffix in ("-wal", "-shm"):  # left by a deleted store, they would be read as part of this one
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    with closing(sqlite3.connect(":memory:")) as memory, replacing(path) as stream:
        memory.execute(f"PRAGMA page_size = {PAGE_BYTES}")
        memory.executescript(";".join(STATEMENTS))
        stream.write(memory.serialize())


def _version(path: Path) -> int:
    """Look read-only, so that a file that is not ours stays as it is."""
    check_local(path)
    if not path.is_file():
        raise InputError(f"{path}: there is no such store. Give the file that `afterquake watch --store` writes.")
    try:
        with closing(sqlite3.connect(read_only_uri(path.resolve()), timeout=BUSY_SECONDS, uri=True)) as peek:
            application, version = peek.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    except sqlite3.OperationalError as error:
        raise CannotWrite(f"{path}: cannot be opened ({error}). Its folder must be writable and not full.") from error
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname == "SQLITE_CORRUPT":
            raise _damaged(path, error) from error
        application = version = None
    if application != APPLICATION_ID:
        raise InputError(
            f"{path}: is not an Afterquake store. Give the file that `watch --store` writes, or a new one."
        )
    if version > VERSION:
        raise InputError(f"{path}: has schema version {version}, and this Afterquake reads {VERSION}. Upgrade it.")
    return int(version)
