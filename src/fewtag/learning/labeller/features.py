"""The form of the labeller's inputs. None of them names a word, a label, a language or an encoder."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewtag.tagger.encoder.inputs import STEPS_PER_UNIT, quantised


@dataclass
class Features:
    cells: np.ndarray
    """int8 (features, labels, tokens)."""
    tokens: np.ndarray
    """int8 (features, tokens), shared by the labels."""
    labels: np.ndarray
    """int8 (features, labels), shared by the tokens."""

    @classmethod
    def of(cls, cells: Sequence[np.ndarray], tokens: Sequence[np.ndarray], labels: Sequence[np.ndarray]) -> Features:
        def stacked(rows: Sequence[np.ndarray], *shape: int) -> np.ndarray:
            table = np.empty((len(rows), *shape), np.int8)
            for place, row in enumerate(rows):
                table[place] = quantised(row)
            return table

        count, size = cells[0].shape
        return cls(stacked(cells, count, size), stacked(tokens, size), stacked(labels, count))

    @classmethod
    def joined(cls, parts: Sequence[Features], tokens: np.ndarray | slice) -> Features:
        """Return all the parts' features, at these tokens."""
        return cls(
            np.concatenate([part.cells[..., tokens] for part in parts]),
            np.concatenate([part.tokens[:, tokens] for part in parts]),
            np.concatenate([part.labels for part in parts]),
        )

    def arrays(self) -> list[np.ndarray]:
        """Return the three tables as the network takes them: float32, with the features last."""
        tables = self.cells, self.tokens, self.labels
        return [np.multiply(np.moveaxis(table, 0, -1), np.float32(1 / STEPS_PER_UNIT), order="C") for table in tables]


def margins(scores: np.ndarray) -> np.ndarray:
    """Return, for scores (labels, tokens), each one less the best of the other labels' and 0."""
    best = scores.max(axis=0, initial=0)
    leads = scores == best
    return scores - np.where(leads, np.where(leads, 0, scores).max(axis=0, initial=0), best)
