"""How kernels are compiled, and spread over the cores.

Kernels release the GIL and run on plain threads. Numba's own parallel loops would bring a threading layer that is
either unsafe after a fork, unsafe when called from two threads, or a second OpenMP beside torch's.
"""

import logging
import os
import pickle
import subprocess
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.extending import is_jitted, register_jitable
from threadpoolctl import threadpool_limits

from fewtag import progress

logger = logging.getLogger(__name__)

Result = TypeVar("Result")
_ROWS_PER_RUN = 300
_inner_functions: set[int] = set()


@cache
def _fingerprint(module: str) -> int:
    """Return a checksum of the other modules whose compiled functions this one builds into its own."""
    values = vars(sys.modules[module]).values()
    names = {value.__module__ for value in values if is_jitted(value) or id(value) in _inner_functions} - {module}
    return sum(zlib.crc32(Path(str(sys.modules[name].__file__)).read_bytes()) + _fingerprint(name) for name in names)


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile on first use, and keep the result on disk."""
    # Numba notices changes only to a kernel's own file, so the name of its cache carries the rest.
    function.__qualname__ += f"_{_fingerprint(function.__module__):x}"
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return numba.njit(**options)(function)
    load_or_compile = compiled.compile

    def whatever_the_disk_holds(signature: Any) -> Any:
        try:
            return load_or_compile(signature)
        except (EOFError, pickle.UnpicklingError):
            compiled.recompile()  # This empties the cache, one of whose files is cut off.
        except OSError:
            pass  # The disk is full. The kernel was compiled before Numba tried to save it.
        return load_or_compile(signature)

    compiled.compile = whatever_the_disk_holds
    return compiled


def inner(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Mark a function that only kernels call. Unlike `njit`, this does not compile it anew for each constant given."""
    _inner_functions.add(id(function))
    return register_jitable(error_model="numpy", no_cfunc_wrapper=True, **options)(function)


class _Compiling(event.Listener):
    """This shows the wait on a first run. Numba compiles one function at a time, and those that it calls inside it."""

    def __init__(self) -> None:
        self._tasks: list[ExitStack] = []
        self._announced = False
        self.at_first: Callable[[], object] = lambda: None

    def on_start(self, started: Any) -> None:
        self._tasks.append(task := ExitStack())
        module = started.data["dispatcher"].py_func.__module__ or ""
        if len(self._tasks) == 1 and module.startswith("fewtag."):
            if not self._announced:
                logger.info(
                    "Compiling kernels for this processor. They are kept, so only their first use has this wait."
                )
                self.at_first()
            self._announced = True
            task.enter_context(progress.task("Compiling"))

    def on_end(self, ended: Any) -> None:
        self._tasks.pop().close()


_compiling = _Compiling()
event.register("numba:compile", _compiling)


@contextmanager
def compiling_ahead(module: str) -> Iterator[None]:
    """If this block turns out to be a first run, have another core run `module`, to fill the cache with its kernels."""

    def start() -> None:
        with suppress(OSError):
            silent = subprocess.DEVNULL
            helper = subprocess.Popen([sys.executable, "-P", "-m", module], stdin=silent, stdout=silent, stderr=silent)
            helpers.callback(helper.wait)
            helpers.callback(helper.kill)

    with ExitStack() as helpers:
        if thread_count() > 1:
            _compiling.at_first = start
            helpers.callback(setattr, _compiling, "at_first", lambda: None)
        yield


def thread_count() -> int:
    """Return how many cores this process may use, or NUMBA_NUM_THREADS."""
    return numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), "fewtag-kernel")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # A child inherits the pool but none of its threads.


def spread(work: Callable[..., Result], cuts: Sequence[int], *arguments: Any) -> list[Result]:
    """Return `work(first, stop, *arguments)` for each run between cuts, in order.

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
