"""Where an encoder's files are, and which version of them it is."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fewtag.errors import FewtagError

logger = logging.getLogger(__name__)

_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")
_ANSWER_SECONDS = 10
_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model")
_SMALL_FILES = ["config.json", "tokenizer_config.json", "special_tokens_map.json", "merges.txt", *_VOCABULARIES]
_REMEDY = "Give --encoder the name of a Hugging Face model or a folder that holds one, or use --encoder none."


@dataclass(frozen=True)
class Source:
    name: str
    revision: str
    folder: Path

    def unusable(self, error: Exception) -> FewtagError:
        return FewtagError(
            f"The encoder {self.name} could not be loaded from {self.folder}: {_first_line(error)} "
            f"If its files are damaged, delete them and run this again. {_REMEDY}"
        )


def locate(name: str, revision: str | None = None) -> Source:
    """Find an encoder, downloading it if need be. Given a revision, only that one will do."""
    folder = Path(name).expanduser()
    if (folder / "config.json").is_file():
        found = Source(str(folder.resolve()), _digest(folder), folder)
        if revision not in (None, found.revision):
            raise FewtagError(f"The encoder in {name} has changed since training. Put it back, or train again.")
        return found
    if folder.is_absolute() or name.startswith("."):
        raise FewtagError(f"There is no encoder in {name}: it has no config.json. {_REMEDY}")
    snapshot = _cached(name, revision) or _download(name, revision)
    return Source(name, snapshot.name, snapshot)


def tokenizer_file(name: str) -> str:
    """Return the path of a hub encoder's tokeniser, which is downloaded without its weights if need be."""
    from huggingface_hub import hf_hub_download, model_info, try_to_load_from_cache

    if isinstance(path := try_to_load_from_cache(name, "tokenizer.json"), str):
        return path
    with _downloading(name):
        model_info(name, timeout=_ANSWER_SECONDS)
        return hf_hub_download(name, "tokenizer.json")


@contextmanager
def _downloading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub client raises its HTTP library's errors as well as its own.
        raise FewtagError(
            f"The encoder {name} is not on this machine and could not be downloaded: {_first_line(error)} "
            f"Check the name and the network. {_REMEDY}"
        ) from error


def _cached(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        found = [try_to_load_from_cache(name, file, revision=revision) for file in _WEIGHTS]
    except ValueError as error:
        raise FewtagError(f"{name!r} is not the name of an encoder. {_REMEDY}") from error
    folder = next((Path(path).parent for path in found if isinstance(path, str)), None)
    # Another program may have fetched the weights alone.
    return folder if folder and any(any(folder.glob(pattern)) for pattern in _VOCABULARIES) else None


def _download(name: str, revision: str | None) -> Path:
    """The weights come last, so that their presence means a whole download."""
    from huggingface_hub import hf_hub_download, model_info, snapshot_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    with _downloading(name):
        model_info(name, revision=revision, timeout=_ANSWER_SECONDS)  # The download itself waits with no time limit.
        logger.info("Downloading the encoder %s. This happens once.", name)
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=[*_SMALL_FILES, "model-*.safetensors"]))
        for weights in _WEIGHTS:
            try:
                return Path(hf_hub_download(name, weights, revision=revision)).parent
            except RemoteEntryNotFoundError:
                continue
    raise FewtagError(f"The encoder {name} has no PyTorch weights (see {folder}). {_REMEDY}")


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix in {".json", ".txt", ".model", ".safetensors", ".bin"}:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


def _first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".") + "."
