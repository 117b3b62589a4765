"""Costly results kept between processes. Each is named by what it was made from, so none can go stale."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import safetensors.numpy

from fewtag.atomic import replacing
from fewtag.digests import program_digest
from fewtag.tagger.scorers import State


@dataclass
class Workspace:
    folder: Path | None

    def kept(self, name: str, sources: Callable[[], list[Any]], make: Callable[[], State]) -> State:
        """Return `make`'s result, from the folder if it holds one made from the same `sources` (arrays and JSON)."""
        if self.folder is None:
            return make()
        origins = [program_digest("**/*.py", "**/*.safetensors"), *sources()]
        digest = hashlib.sha256(orjson.dumps(origins, option=orjson.OPT_SERIALIZE_NUMPY)).hexdigest()
        path = self.folder / f"{name}-{digest[:24]}.safetensors"
        with contextlib.suppress(OSError, safetensors.SafetensorError, orjson.JSONDecodeError):
            tensors = safetensors.numpy.load_file(path)
            return orjson.loads(tensors.pop("config").tobytes()), tensors
        config, tensors = make()
        with contextlib.suppress(OSError, safetensors.SafetensorError):  # On a full disk it is just made again.
            self.folder.mkdir(parents=True, exist_ok=True)
            for old in self.folder.glob(f"{name}-*.safetensors"):
                old.unlink(missing_ok=True)
            stored = {key: np.ascontiguousarray(tensor) for key, tensor in tensors.items()}
            with replacing(path) as draft:
                safetensors.numpy.save_file(stored | {"config": np.frombuffer(orjson.dumps(config), np.uint8)}, draft)
        return config, tensors
