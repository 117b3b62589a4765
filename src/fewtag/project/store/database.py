"""Connections and transactions."""

import os
import sqlite3
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import orjson
from filelock import FileLock, Timeout

from fewtag.errors import FewtagError
from fewtag.project.store import schema

GIVEN = "(SELECT value FROM json_each(?))"
"""This SQL stands for the items of a parameter that was made by `as_json`."""

_SECONDS_TO_WAIT_FOR_A_WRITER = 120
_SECONDS_BETWEEN_TRIES = 0.002
_MILLISECONDS_TO_WAIT_ON_CLOSING = 2000
_DAMAGED = "is damaged or is not a fewtag project. Restore it from a backup."
_READ_ONLY = "cannot be written to. Make its folder writable, or copy the folder elsewhere."
_CAUSES = {
    sqlite3.SQLITE_FULL: "cannot grow because the disk is full. Free some space and try again.",
    sqlite3.SQLITE_IOERR: "could not be read or written. Check that the disk has space and try again.",
    sqlite3.SQLITE_BUSY: "is held by another program. Try again when that has finished.",
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: _READ_ONLY,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}


def as_json(value: object) -> str:
    return orjson.dumps(value).decode()


def unused_id(table: str) -> str:
    """Write the SQL for a new row's id. That of a removed row is not reused, as a browser may still hold it."""
    highest = f"SELECT coalesce(max(id), 0) FROM {table}"
    return f"(SELECT max(value, ({highest})) + 1 FROM state WHERE name = 'last_of_{table}')"


def uri_of(path: PurePath) -> str:
    """SQLite refuses a URI that names a host, so a Windows share's server goes in the path."""
    return "file://" + "/" * (not path.as_posix().startswith("/")) + quote(os.fsencode(path.as_posix()), "/:")


class _Connection(sqlite3.Connection):
    """This subclass can be referred to weakly, which `sqlite3.Connection` cannot."""


def _close_all(connections: Iterable[_Connection]) -> None:
    for connection in list(connections):
        connection.close()


class Database:
    """Threads can share this, as each gets its own connection, and several processes can open it."""

    def __init__(self, path: Path, create: bool = False) -> None:
        self.path = path.absolute()
        self.writable = os.access(self.path.parent, os.W_OK) and (create or os.access(path, os.W_OK))
        self._create, self._file = create, self.path
        self._local = threading.local()
        self._connections: weakref.WeakSet[_Connection] = weakref.WeakSet()
        self._thread_lock = threading.RLock()
        # Up to 3.51.2, SQLite can lose a commit that races with another connection's checkpoint (its "WAL-reset
        # bug"). Checkpoints run inside a commit, so holding this lock through each one rules the race out.
        self._process_lock = FileLock(self.path.with_name(".writing.lock"), _SECONDS_TO_WAIT_FOR_A_WRITER)
        weakref.finalize(self, _close_all, self._connections)  # For a program that exits without `close`.
        self._written = False
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        with self._explained():
            return self._connection().execute(sql, parameters).fetchall()

    def stream(self, sql: str, *parameters: object) -> Iterator[Any]:
        with self._explained(), closing(self._connection().execute(sql, parameters)) as cursor:
            yield from cursor

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        """Return the first column of the first row, or None."""
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def run(self, sql: str, *parameters: object) -> int:
        """Change something, inside `writing`. Returns the id of an inserted row."""
        return self._connection().execute(sql, parameters).lastrowid or 0

    def run_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        self._connection().executemany(sql, rows)

    def get(self, name: str) -> Any:
        return self.value("SELECT value FROM state WHERE name = ?", name)

    def set(self, name: str, value: object) -> None:
        self.run("INSERT OR REPLACE INTO state VALUES (?, ?)", name, value)

    def clear(self, *tables: str) -> None:
        for table in tables:
            self.run(f"DELETE FROM {table}")

    def touch(self, material: bool = False) -> None:
        """Note that the model is out of date. `material` means that more than the answers changed."""
        self.run("UPDATE state SET value = value + 1 WHERE name = 'revision' OR (name = 'material' AND ?)", material)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Every read in the block sees the same snapshot."""
        with self._transaction("BEGIN"):
            yield

    @contextmanager
    def writing(self, durable: bool = True) -> Iterator[None]:
        """All of the block is stored or none. It is on disk when the block ends, unless it need not be `durable`."""
        if not self.writable:
            raise FewtagError(f"{self.path} {_READ_ONLY}")
        with self._locked():
            if not self._connection().in_transaction:
                # In WAL mode FULL syncs the log at each commit. NORMAL may lose, but never damages, in a power cut.
                self.rows(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._written = True
            with self._transaction("BEGIN IMMEDIATE"):
                yield

    @contextmanager
    def rehearsing(self) -> Iterator[None]:
        """The block sees its own changes, and none of them is kept."""
        with self.writing(durable=False):
            self.run("SAVEPOINT rehearsal")
            yield
            self.run("ROLLBACK TO rehearsal")

    def erase_deleted(self) -> None:
        """Write the file afresh and empty its log, since both keep the bytes of deleted rows."""
        with self._locked():
            self.run("VACUUM")
            if not self.checkpoint():
                raise FewtagError(f"{self.path} {_CAUSES[sqlite3.SQLITE_BUSY]}")

    def copy_to(self, path: Path) -> None:
        """Write a consistent copy, while others go on reading and writing."""
        with self._explained(path), closing(sqlite3.connect(path)) as copy:
            self._connection().backup(copy)
            if copy.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
                raise FewtagError(f"The copy is damaged, and so {self.path} may be. Keep your older backups.")

    def checkpoint(self) -> bool:
        """Move the write-ahead log into the main file and empty it. Say whether readers let that finish."""
        with self._locked():
            return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Leave every change in the main file. The next call, if there is one, connects again."""
        if self._written:
            # SQLite does this only for the last process to leave. If it fails, the log stays and loses nothing.
            with suppress(FewtagError, OSError):
                self.rows(f"PRAGMA busy_timeout = {_MILLISECONDS_TO_WAIT_ON_CLOSING}")
                self.checkpoint()
        _close_all(self._connections)
        self._local, self._written = threading.local(), False

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with self._thread_lock, self._explained(), self._process_lock.acquire(poll_interval=_SECONDS_BETWEEN_TRIES):
            yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        connection = self._connection()
        nested = connection.in_transaction
        with self._explained(), nullcontext() if nested else connection:
            if not nested:
                connection.execute(begin)
            yield

    def _connection(self) -> _Connection:
        if not hasattr(self._local, "connection"):
            options = "mode=rwc" if self._create else "mode=rw" if self.writable else "mode=ro"
            if not self.writable and not Path(f"{self._file}-wal").exists():
                options += "&immutable=1"  # Otherwise a reader must create the log's index beside the file.
            with self._explained():
                connection = sqlite3.connect(
                    f"{uri_of(self._file)}?{options}",
                    timeout=_SECONDS_TO_WAIT_FOR_A_WRITER,
                    isolation_level=None,
                    check_same_thread=False,
                    factory=_Connection,
                    uri=True,
                )
                # On macOS a plain fsync leaves the data in the drive's cache.
                connection.executescript("PRAGMA foreign_keys = ON; PRAGMA fullfsync = ON")
            self._local.connection = connection
            self._connections.add(connection)
        return self._local.connection

    def _migrate(self) -> None:
        if self._create:
            self.rows("PRAGMA journal_mode = WAL")
            self.rows(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        elif self.value("PRAGMA application_id") != schema.APPLICATION_ID:
            raise FewtagError(f"{self.path} {_DAMAGED}")
        latest = len(schema.MIGRATIONS)
        if (version := self.value("PRAGMA user_version")) > latest:
            raise FewtagError(
                f"{self.path} was made by a newer fewtag (format {version}; this one reads up to {latest}). "
                "Upgrade in your clone of fewtag: git pull && pip install ."
            )
        if version < latest and not self.writable:
            # What cannot be upgraded in place is read through an upgraded copy, which goes when this object does.
            self._scratch = tempfile.TemporaryDirectory(prefix="fewtag-")
            self.copy_to(copy := Path(self._scratch.name, self.path.name))
            self.close()
            Database(copy).close()
            self._file = copy
        elif version < latest:
            with self.writing():
                # Read again, since another process may have got here first. `executescript` would commit early.
                for script in schema.MIGRATIONS[self.value("PRAGMA user_version") :]:
                    for statement in script.split(";\n"):
                        self.run(statement)
                self.run(f"PRAGMA user_version = {latest}")

    @contextmanager
    def _explained(self, path: Path | None = None) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if cause is None:
                raise
            raise FewtagError(f"{path or self.path} {cause}") from error
        except Timeout as error:
            raise FewtagError(f"{self.path} {_CAUSES[sqlite3.SQLITE_BUSY]}") from error
        except OverflowError as error:
            raise FewtagError("A number is too large to be an id or an offset.") from error
        except UnicodeEncodeError as error:
            raise FewtagError("The text holds half of a UTF-16 surrogate pair. Remove it or complete it.") from error
