"""Features known by 64-bit hashes, so that no string is built for any of them."""

from __future__ import annotations

import numpy as np

from fewtag.crf.linear import Matrix
from fewtag.kernels import inner, kernel

_ODD = np.uint64(0x9E3779B97F4A7C15)


@inner
def mix(key: int, value: int) -> int:
    """Extend a hash. Saved models hold these keys, so the arithmetic is part of their format."""
    mixed = (np.uint64(key) * _ODD + np.uint64(value) + np.uint64(1)) * _ODD
    return np.int64(mixed ^ (mixed >> np.uint64(32)))  # type: ignore[return-value]


@kernel
def _look_up(known: np.ndarray, directory: np.ndarray, bounds: np.ndarray, keys: np.ndarray) -> np.ndarray:
    columns, found, entry = np.empty(len(keys), np.int32), 0, 0
    for index in range(len(keys)):  # A loop of its own, so that the misses of the cache overlap.
        columns[index] = directory[((keys[index] >> 32) + (1 << 31)) * len(directory) >> 32]
    for index in range(len(keys)):
        place = columns[index] + (known[columns[index]] < keys[index])
        while known[place] < keys[index]:
            place += 1
        columns[index] = place if known[place] == keys[index] and place < len(known) - 1 else -1
    for row in range(1, len(bounds)):
        while entry < bounds[row]:
            columns[found] = columns[entry]
            found, entry = found + (columns[entry] >= 0), entry + 1
        bounds[row] = found
    return columns[:found]


class KeyTable:
    """A table numbers the features that a model knows, in the order of their keys."""

    def __init__(self, keys: np.ndarray) -> None:
        self.known = np.append(keys, np.iinfo(np.int64).max).astype(np.int64)  # The last stops every search.
        self.keys = self.known[:-1]
        # Hashes are spread evenly, so their leading bits say nearly where each one is.
        slots = 3 * len(keys) + 1
        sizes = np.bincount(((self.keys >> 32) + (1 << 31)) * slots >> 32, minlength=slots)
        self.directory = (np.cumsum(sizes) - sizes).astype(np.int32)

    @classmethod
    def of_frequent(cls, occurrences: np.ndarray, least: int) -> KeyTable:
        ordered = np.sort(occurrences)
        repeated = ordered[least - 1 :][ordered[least - 1 :] == ordered[: len(ordered) - least + 1]]
        return cls(np.concatenate([repeated[:1], repeated[1:][repeated[1:] != repeated[:-1]]]))

    def __len__(self) -> int:
        return len(self.keys)

    def columns(self, bounds: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Return the numbers of the known keys, and change `bounds`, which cut the keys into rows, to match."""
        return _look_up(self.known, self.directory, bounds, keys)

    def matrix(self, bounds: np.ndarray, keys: np.ndarray) -> Matrix:
        bounds = bounds.copy()
        return Matrix(bounds, self.columns(bounds, keys), len(self.keys))
