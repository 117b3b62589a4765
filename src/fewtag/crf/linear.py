"""Emissions that are linear in sparse features: products of sparse matrices with a table of weights.

SciPy's products run on one core, and building their matrix costs more than scoring a sentence does.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fewtag.kernels import inner, kernel, spread
from fewtag.text.corpus import cuts_of

ENTRIES_PER_RUN = 1 << 16
_WIDE = 16
ONES = np.empty(0, np.float32)
"""To a kernel, these are the values of a matrix whose entries are all 1."""


@inner
def _entry(columns: np.ndarray, values: np.ndarray, entry: int, stop: int) -> tuple[np.uintp, np.float32]:
    """Return an entry's column and value. From `stop` on, that is the last column with the value 0."""
    last = np.uintp(entry if entry < stop else stop - 1)
    return np.uintp(columns[last]), np.float32(entry < stop) * (values[last] if len(values) else np.float32(1))


@partial(kernel, fastmath={"contract"})
def multiply(
    first: int, stop: int, bounds: np.ndarray, columns: np.ndarray, values: np.ndarray, table: np.ndarray,
    out: np.ndarray, add: bool,
) -> None:  # fmt: skip
    """Multiply rows `first:stop` of a sparse matrix by `table`, into `out`.

    Wide rows are summed by vector loops, four at a time. Narrow ones are quicker three columns at a time.
    """
    width, zero = out.shape[1], np.float32(0)
    for row in range(np.uintp(first), np.uintp(stop)):
        low, high = bounds[row], bounds[row + np.uintp(1)]
        if width >= _WIDE:
            for j in range(0 if add else width):
                out[row, j] = 0
            for entry in range(low, high, 4):
                (a, by_a), (b, by_b) = _entry(columns, values, entry, high), _entry(columns, values, entry + 1, high)
                (c, by_c), (d, by_d) = (
                    _entry(columns, values, entry + 2, high),
                    _entry(columns, values, entry + 3, high),
                )
                for j in range(width):
                    out[row, j] += by_a * table[a, j] + by_b * table[b, j] + by_c * table[c, j] + by_d * table[d, j]
            continue
        for j in range(0, width, 3):
            x, y, z = np.uintp(j), np.uintp(j + (j + 1 < width)), np.uintp(j + 2 * (j + 2 < width))
            at_x, at_y, at_z = (out[row, x], out[row, y], out[row, z]) if add else (zero, zero, zero)
            for place in range(np.uintp(low), np.uintp(high)):
                a, by_a = np.uintp(columns[place]), values[place] if len(values) else np.float32(1)
                at_x, at_y, at_z = at_x + by_a * table[a, x], at_y + by_a * table[a, y], at_z + by_a * table[a, z]
            out[row, x], out[row, y], out[row, z] = at_x, at_y, at_z


@kernel
def _transpose(
    bounds: np.ndarray, columns: np.ndarray, values: np.ndarray, new_bounds: np.ndarray, rows: np.ndarray,
    new_values: np.ndarray,
) -> None:  # fmt: skip
    """Fill in the transpose by a counting sort. `new_bounds` comes zeroed, with one place to spare."""
    for column in columns:
        new_bounds[column + 2] += 1
    for column in range(2, len(new_bounds)):
        new_bounds[column] += new_bounds[column - 1]
    for row in range(len(bounds) - 1):
        for entry in range(bounds[row], bounds[row + 1]):
            place = new_bounds[columns[entry] + 1]
            new_bounds[columns[entry] + 1] += 1
            rows[place] = row
            if len(values):
                new_values[place] = values[entry]


@dataclass
class Matrix:
    """In these compressed sparse rows, row `r` has entries at `columns[bounds[r]:bounds[r + 1]]`."""

    bounds: np.ndarray
    """These are int64 (rows + 1,)."""
    columns: np.ndarray
    """These are int32, each less than `width`."""
    width: int
    values: np.ndarray | None = None
    """These are float32, or None if all are 1."""

    @cached_property
    def transposed(self) -> Matrix:
        values = ONES if self.values is None else self.values
        bounds, rows, moved = np.zeros(self.width + 2, np.int64), np.empty_like(self.columns), np.empty_like(values)
        _transpose(self.bounds, self.columns, values, bounds, rows, moved)
        return Matrix(bounds[:-1], rows, len(self.bounds) - 1, None if self.values is None else moved)

    def times(self, table: np.ndarray, out: np.ndarray | None = None, add: bool = False) -> np.ndarray:
        """Return the product with a float32 table (width, any), written or added to `out`."""
        if len(table) != self.width:
            raise ValueError(f"A table of {len(table)} rows for a matrix of {self.width} columns.")
        if out is None:
            out = np.empty((len(self.bounds) - 1, table.shape[1]), np.float32)
        values = ONES if self.values is None else self.values
        spread(multiply, cuts_of(self.bounds, ENTRIES_PER_RUN), self.bounds, self.columns, values, table, out, add)
        return out


@dataclass
class Design:
    """A design says which features each token has, as blocks that take consecutive rows of the weights.

    A block is a product of matrices, the first of which meets the weights. What depends on the word alone is thus
    summed once per distinct word, however often it occurs.
    """

    blocks: Sequence[Sequence[Matrix]]

    @property
    def width(self) -> int:
        return sum(block[0].width for block in self.blocks)

    def squared(self) -> Design:
        """Return the design with every value squared."""
        return Design([[m if m.values is None else replace(m, values=m.values**2) for m in b] for b in self.blocks])

    def forward(self, weights: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Turn weights (features, tags) into emissions (tokens, tags)."""
        first = 0
        for index, block in enumerate(self.blocks):
            table = weights[first : first + block[0].width]
            first += len(table)
            for matrix in block[:-1]:
                table = matrix.times(table)
            out = block[-1].times(table, out, add=index > 0)
        assert out is not None
        return out

    def backward(self, gradient: np.ndarray, out: np.ndarray) -> np.ndarray:
        """Turn the emissions' gradient (tokens, tags) into the weights' (features, tags).

        Each row is gathered by one thread, so no two write to one place.
        """
        first = 0
        for block in self.blocks:
            table = gradient
            for matrix in reversed(block[1:]):
                table = matrix.transposed.times(table)
            first += len(block[0].transposed.times(table, out[first : first + block[0].width]))
        return out
