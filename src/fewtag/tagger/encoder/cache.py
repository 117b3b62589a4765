"""Encoder output on disk, keyed by content, with the least recently used dropped past a size cap.

diskcache would return damaged bytes unchecked, and reads short texts more slowly.
"""

import hashlib
import logging
import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import zip_longest
from pathlib import Path

import platformdirs

from fewtag.errors import FewtagError

logger = logging.getLogger(__name__)

DEFAULT_GIGABYTES = 4.0
_SECONDS_PER_DAY = 86_400
_SCHEMA = """
    PRAGMA page_size = 16384;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA mmap_size = 0;
    CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY, key BLOB UNIQUE, day INTEGER, checksum INTEGER);
    CREATE TABLE IF NOT EXISTS payloads (id INTEGER PRIMARY KEY, bytes BLOB);
    CREATE INDEX IF NOT EXISTS by_age ON entries (day);
    CREATE TABLE IF NOT EXISTS sources (id INTEGER PRIMARY KEY, digest BLOB);
    CREATE INDEX IF NOT EXISTS by_source ON sources (digest);
"""


def source_digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()[:16]


class VectorCache:
    """The cache can all be computed again, so a full disk or a damaged file costs time and never stops the work."""

    read_only = False

    def __init__(self) -> None:
        folder = os.environ.get("FEWTAG_CACHE") or platformdirs.user_cache_dir("fewtag")
        self.path = Path(folder).expanduser() / "vectors.sqlite"
        try:
            self.cap = float(os.environ.get("FEWTAG_CACHE_GB", DEFAULT_GIGABYTES)) * 2**30
        except ValueError:
            raise FewtagError("FEWTAG_CACHE_GB must be a number of gigabytes, or 0 for no cache.") from None

    def get(self, keys: Sequence[bytes]) -> Iterator[tuple[int, bytes]]:
        """Yield the position in `keys` and the value of each one that is held."""
        if self.cap <= 0:
            return
        today, stale = int(time.time()) // _SECONDS_PER_DAY, []
        query = "SELECT id, day, checksum, bytes FROM entries JOIN payloads USING (id) WHERE key = ?"
        with self._forgiving(), self._transaction() as database:
            for position, key in enumerate(keys):
                for entry, day, checksum, value in database.execute(query, (key,)).fetchall():
                    if isinstance(value, bytes) and zlib.crc32(value) == checksum:
                        stale += [(today, entry)] * (day != today)
                        yield position, value
            database.executemany("UPDATE entries SET day = ? WHERE id = ?", stale)

    def put(self, items: Sequence[tuple[bytes, bytes]], sources: Sequence[bytes] = ()) -> None:
        """Store keys and values. `sources` has the `source_digest` of the record that each came from, for `forget`."""
        if self.cap <= 0 or self.read_only:
            return
        today = int(time.time()) // _SECONDS_PER_DAY
        upsert = """INSERT INTO entries (key, day, checksum) VALUES (?, ?, ?)
                    ON CONFLICT (key) DO UPDATE SET day = excluded.day, checksum = excluded.checksum RETURNING id"""
        with self._forgiving(), self._transaction() as database:
            for (key, value), source in zip_longest(items, sources):
                ((entry,),) = database.execute(upsert, (key, today, zlib.crc32(value))).fetchall()
                database.execute("INSERT OR REPLACE INTO payloads VALUES (?, ?)", (entry, value))
                database.execute("INSERT OR REPLACE INTO sources VALUES (?, ?)", (entry, source))
            while _bytes_used(database) > self.cap:
                oldest = database.execute("SELECT id FROM entries ORDER BY day, id LIMIT 16").fetchall()
                if not oldest:
                    break
                _delete(database, oldest)

    def forget(self, texts: Iterable[str]) -> None:
        """Overwrite the vectors of the records that had these texts."""
        if not self.path.exists():
            return
        try:
            with self._transaction() as database:
                database.execute("PRAGMA secure_delete = ON")
                for digest in map(source_digest, texts):
                    _delete(database, database.execute("SELECT id FROM sources WHERE digest = ?", (digest,)).fetchall())
                database.commit()
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        except (sqlite3.Error, OSError) as error:
            logger.warning("The encoder cache %s may keep vectors of removed text (%s). Delete it.", self.path, error)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        # The vectors give away the text that they came from.
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
            database.executescript(_SCHEMA)
            yield database

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if type(error) is sqlite3.DatabaseError:  # Its subclasses are for locks, full disks and the like.
                logger.warning("The encoder cache %s was damaged and starts afresh.", self.path)
                with suppress(OSError):
                    for ending in ("", "-wal", "-shm"):
                        Path(f"{self.path}{ending}").unlink(missing_ok=True)
            else:
                logger.warning("Going on without the encoder cache %s (%s). FEWTAG_CACHE moves it.", self.path, error)
                self.cap = 0


def _delete(database: sqlite3.Connection, ids: list[tuple[int]]) -> None:
    for table in ("entries", "payloads", "sources"):
        database.executemany(f"DELETE FROM {table} WHERE id = ?", ids)


def _bytes_used(database: sqlite3.Connection) -> int:
    pages = "(SELECT * FROM pragma_page_count) - (SELECT * FROM pragma_freelist_count)"
    return int(database.execute(f"SELECT ({pages}) * (SELECT * FROM pragma_page_size)").fetchone()[0])
