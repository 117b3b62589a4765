"""How kernels are compiled, and spread over the cores.

Kernels release the GIL and run on plain threads. Numba's own parallel loops would bring a threading layer that is
either unsafe after a fork, unsafe when called from two threads, or a second OpenMP beside torch's.
"""

import os
import pickle
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite.binding import add_symbol
from numba.core.caching import FunctionCache
from numba.core.runtime import _nrt_python  # type: ignore[attr-defined]
from numba.extending import is_jitted
from threadpoolctl import threadpool_limits

Result = TypeVar("Result")
_ROWS_PER_RUN = 300


@cache
def _fingerprint(module: str) -> int:
    """Of the other modules whose compiled functions this one imports, and builds into its own."""
    values = vars(sys.modules[module]).values()
    names = {value.__module__ for value in values if is_jitted(value) or hasattr(value, "_defn")} - {module}
    return sum(zlib.crc32(Path(str(sys.modules[name].__file__)).read_bytes()) + _fingerprint(name) for name in names)


@cache
def _declare_allocator() -> None:
    """Cached code holds all that it needs of Numba's runtime, except these C functions."""
    for name, address in _nrt_python.c_helpers.items():
        add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


class _Cache(FunctionCache):
    """Numba's disk cache, but quicker to start, and a mere miss where a file is cut off or the disk is full."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        _declare_allocator()  # Numba would start its whole compiler here, and load SciPy's BLAS.
        try:
            return self._load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(signature, compiled)


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile on first use, and keep the result on disk."""
    # Numba notices changes only to a kernel's own file, so the name of its cache carries the rest.
    function.__qualname__ += f"_{_fingerprint(function.__module__):x}"
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(**options)(function)
    with suppress(RuntimeError):  # Neither the package's folder nor the user's cache can be written.
        compiled._cache = _Cache(function)
    return compiled


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call. It must allocate nothing, since it counts no references."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(error_model="numpy", **options)(function)


def thread_count() -> int:
    """The cores that this process may use, or NUMBA_NUM_THREADS."""
    return numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), "fewtag-kernel")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # A child inherits the pool but none of its threads.


def cuts_of(bounds: np.ndarray, size: int) -> list[int]:
    """Indices into `bounds` that cut it into runs covering about `size` each."""
    last = len(bounds) - 1
    if bounds[last] <= size:
        return [0, last]
    return sorted({0, *bounds.searchsorted(np.arange(size, bounds[last], size)).tolist(), last})


def spread(work: Callable[..., Result], cuts: Sequence[int], *arguments: Any) -> list[Result]:
    """`work(first, stop, *arguments)` for each run between cuts, in order.

    Callers cut by the size of the input and never by the number of threads, so sums come out the same on any number.
    """
    if len(cuts) == 2:
        return [work(cuts[0], cuts[1], *arguments)]
    runs = list(enumerate(pairwise(cuts)))
    results: list[Any] = [None] * len(runs)
    waiting = iter(runs)

    def drain() -> None:
        for index, (first, stop) in waiting:
            results[index] = work(first, stop, *arguments)

    helpers = [_pool().submit(drain) for _ in range(min(thread_count(), len(runs)) - 1)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, in a block or a decorated function.

    Its threads spin while they wait, which on a busy machine multiplies the cost. Those of `spread` sleep.
    """
    with threadpool_limits(1, "blas"):
        yield


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the matrix product, with its rows spread over the cores."""
    out = np.empty((len(left), right.shape[1]), np.result_type(left, right))
    runs = 2 * max(1, round(len(left) / _ROWS_PER_RUN / 2))
    cuts = [len(left) * run // runs for run in range(runs + 1)]
    spread(lambda first, stop: np.matmul(left[first:stop], right, out=out[first:stop]), cuts)
    return out
