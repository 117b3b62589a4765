"""Numba's disk cache without the start of its compiler. This is the only use of Numba's private interfaces."""

import pickle
from contextlib import suppress
from functools import cache
from typing import Any

from llvmlite.binding import add_symbol
from numba.core.caching import FunctionCache
from numba.core.runtime import _nrt_python  # type: ignore[attr-defined]


@cache
def _declare_allocator() -> None:
    """Cached code holds all that it needs of Numba's runtime, except these C functions."""
    for name, address in _nrt_python.c_helpers.items():
        add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


class QuickCache(FunctionCache):
    """A file that is cut off, or a full disk, is a mere miss."""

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
