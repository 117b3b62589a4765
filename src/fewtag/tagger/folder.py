"""The model folder: a small manifest that names two data files, each called after a digest of its content.

Replacing the manifest is the one step that changes which model a folder holds. New data files are on disk before it
and old ones are removed after it, so a crash or a reader at any moment finds a whole model.
"""

import hashlib
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
import safetensors.numpy

from fewtag.atomic import DRAFT_PREFIX, replacing
from fewtag.errors import FewtagError, InputError
from fewtag.tagger.scorers import State

FORMAT_VERSION = 1
MANIFEST = "fewtag-model.json"

_LOCK = ".fewtag-model.lock"
_DATA_FILE = re.compile(r"config-[0-9a-f]{16}\.json|weights-[0-9a-f]{16}\.safetensors")
_OWN_FILE = re.compile(rf"(?:{DRAFT_PREFIX})?(?:{_DATA_FILE.pattern}|{re.escape(MANIFEST)})")


def is_model(folder: str | Path) -> bool:
    return Path(folder, MANIFEST).is_file()


def check_destination(folder: str | Path) -> None:
    """Raise unless a model can be saved here: a new or empty folder, or one that holds a model."""
    # `runs/../data` is `data`, even while there is no `runs`.
    target = Path(folder) if Path(folder).exists() else Path(folder).resolve()
    existing = next(path for path in (target, *target.parents) if path.exists())
    if not existing.is_dir():
        raise InputError("This is a file, and a model is saved as a folder. Choose another name.", existing)
    if existing == target:
        names = [path.name for path in target.iterdir() if not path.name.startswith(".")]
        if names and not any(map(_OWN_FILE.fullmatch, names)):
            raise InputError("This folder holds other files and is not a model. Choose a new or empty one.", folder)
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(f"A model cannot be saved here ({error.strerror}). Choose another folder.", folder) from error


def write(folder: Path, state: State, card: dict[str, Any]) -> None:
    check_destination(folder)
    config = orjson.dumps(state[0], option=orjson.OPT_SERIALIZE_NUMPY)
    # safetensors writes an array's buffer as it lies in memory, whatever its strides.
    weights = safetensors.numpy.save({name: tensor.copy(order="C") for name, tensor in state[1].items()})
    names = {"config": f"config-{_digest(config)}.json", "weights": f"weights-{_digest(weights)}.safetensors"}
    manifest = orjson.dumps(
        {"format_version": FORMAT_VERSION, "card": card, "files": names},
        option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY,
    )
    files = {names["config"]: config, names["weights"]: weights, MANIFEST: manifest}
    target = folder.resolve()
    try:
        if target.exists() or not _create(target, files):
            _update(target, files)
    except OSError as error:
        raise FewtagError(
            f"{folder}: The model could not be saved ({error.strerror or error}). Any earlier model there is intact. "
            "Make room or choose another folder."
        ) from error


def read(folder: Path) -> tuple[State, dict[str, Any]]:
    """Return the state and the card of one whole model, even while another is being saved over it."""
    failed = None
    while True:
        seen = _identity(folder / MANIFEST)
        manifest = _manifest(folder)
        try:
            config, weights = (_verified(folder, manifest["files"][part]) for part in ("config", "weights"))
        except FileNotFoundError as error:
            if seen == failed:
                raise damaged(folder, f"{Path(error.filename).name} is missing") from error
            failed = seen
            continue
        try:
            return (orjson.loads(config), safetensors.numpy.load(weights)), manifest["card"]
        except (orjson.JSONDecodeError, safetensors.SafetensorError) as error:
            raise damaged(folder, str(error)) from error


def read_card(folder: str | Path) -> dict[str, Any]:
    """Return a saved model's card, without loading the model."""
    return _manifest(Path(folder))["card"]


def revision(folder: str | Path) -> str:
    """Return a short name that changes whenever the folder comes to hold a different model."""
    return _digest(orjson.dumps(_manifest(Path(folder))["files"]))


def damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"The model is damaged: {cause}. Copy it again from its source, or train it again.", folder)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _identity(path: Path) -> tuple[int, ...]:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_mtime_ns
    return ()


def _manifest(folder: Path) -> dict[str, Any]:
    if not is_model(folder):
        problem = f"This is not a model folder: it has no {MANIFEST}" if folder.exists() else "There is no such model"
        raise InputError(f"{problem}. Give a folder made by `fewtag train`, or an unzipped download.", folder)
    try:
        manifest = orjson.loads((folder / MANIFEST).read_bytes())
    except orjson.JSONDecodeError:
        manifest = None
    match manifest:
        case {"format_version": int(version)} if version > FORMAT_VERSION:
            raise InputError(
                f"The model has format version {version}, and this fewtag reads up to {FORMAT_VERSION}. "
                "Upgrade in your clone of fewtag: git pull && pip install .",
                folder,
            )
        case {"format_version": 1, "card": dict(), "files": {"config": str(config), "weights": str(weights)}} if (
            _DATA_FILE.fullmatch(config) and _DATA_FILE.fullmatch(weights)
        ):
            return manifest
    raise damaged(folder, f"{MANIFEST} is cut off or altered")


def _verified(folder: Path, name: str) -> bytes:
    content = (folder / name).read_bytes()
    if _digest(content) not in name:
        raise damaged(folder, f"{name} is cut off or altered")
    return content


def _create(folder: Path, files: dict[str, bytes]) -> bool:
    """Make the folder appear whole. Return False if another process made it first."""
    try:
        with replacing(folder, folder=True) as draft:
            _write_files(draft, files)
    except OSError:
        if folder.exists():
            return False
        raise
    return True


def _update(folder: Path, files: dict[str, bytes]) -> None:
    from filelock import FileLock

    # Without the lock, one writer could sweep away the data files that another is about to name.
    with FileLock(folder / _LOCK):
        before = set(folder.iterdir())
        try:
            _write_files(folder, files)
        except OSError:
            for name in files.keys() - {path.name for path in before}:
                (folder / name).unlink(missing_ok=True)
            raise
        for path in before:
            if path.name not in files and _OWN_FILE.fullmatch(path.name):
                with suppress(OSError):  # Windows keeps a file that a reader has open; the next save removes it.
                    path.unlink()


def _write_files(folder: Path, files: dict[str, bytes]) -> None:
    """Write the files in order, so that the manifest comes last."""
    for name, content in files.items():
        with replacing(folder / name) as draft:
            draft.write_bytes(content)
