"""Writes that either finish or leave the old file as it was."""

import os
import re
import shutil
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

DRAFT_PREFIX = r"\.[0-9a-f]{12}\.partial\."
_DRAFT = re.compile(f"{DRAFT_PREFIX}(?P<name>.+)")
_ABANDONED_SECONDS = 3600


@contextmanager
def replacing(path: Path, folder: bool = False) -> Iterator[Path]:
    """Yield an empty draft to write to, and move it over `path` once it is complete and on disk.

    With `folder` the draft is a folder, and `path` must be new or empty. Drafts that killed runs left are removed.
    """
    _remove_abandoned_drafts(path)
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.partial.{path.name}")
    try:
        with ExitStack() as locks:
            while not draft.exists():  # Until it is locked, another writer may take it for an abandoned one.
                draft.mkdir(parents=True) if folder else draft.touch()
                locks.enter_context(_locked(draft, wait=True))
            yield draft
            if not folder:
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
            elif path.exists():
                shutil.copymode(path, draft)
                path.rmdir()
            draft.replace(path)
        sync_folder(path.parent)
    finally:
        _remove(draft)


@contextmanager
def _locked(draft: Path, wait: bool = False) -> Iterator[bool]:
    """Yield whether the lock was taken. The system frees it when its process dies, however that happens."""
    taken = False
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                stack.callback(os.close, descriptor := os.open(draft, os.O_RDONLY | os.O_NONBLOCK))
                fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
                taken = True
        yield taken


def _remove_abandoned_drafts(path: Path) -> None:
    """A lock may not reach other machines that share the folder, so drafts of other files must also be old."""
    with suppress(OSError):
        for match in filter(None, map(_DRAFT.fullmatch, os.listdir(path.parent))):  # noqa: PTH208 - far quicker
            draft = path.with_name(match[0])
            with suppress(OSError), _locked(draft) as unused:
                old = time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS
                if (unused and (old or match["name"] == path.name)) or (old and sys.platform == "win32"):
                    _remove(draft)


def _remove(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True) if draft.is_dir() else draft.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    """Make a renaming in `folder` survive a power cut. Not every system can open and flush a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
