"""What can be made again: the models and working files in `derived/`, and the vectors in the encoder's cache."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from fewtag.project.store import Store
from fewtag.text.pieces import Piece


def workspace(store: Store) -> Path:
    """Return the learners' folder. Each removal starts a new one, so that late writes of old text are swept away."""
    return store.models.folder.with_name(f"work-{store.get('removals')}")


def lock(store: Store) -> FileLock:
    """Return the lock that whoever saves a model or sweeps must hold."""
    store.models.folder.mkdir(parents=True, exist_ok=True)
    return FileLock(store.models.folder.with_name("publishing.lock"))


def sweep(store: Store) -> None:
    """Delete every model that the database does not name, and every workspace but the present one."""
    models = store.models.folder
    kept = {models, workspace(store), *(model.path for model in store.models.kept())}
    for old in {*models.iterdir(), *models.parent.iterdir()} - kept:
        with suppress(OSError):  # A model that is in use may resist, and goes at the next sweep.
            if old.is_dir():
                shutil.rmtree(old)


def forget_vectors(pieces: Iterable[Piece]) -> None:
    from fewtag.tagger.encoder.cache import VectorCache

    VectorCache().forget(piece.record.text for piece in pieces)
