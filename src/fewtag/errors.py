"""Failures that the user can put right."""

import importlib
from types import ModuleType


class FewtagError(Exception):
    """The message gives the place, the cause and the remedy; commands print it without a traceback."""


class InputError(FewtagError):
    """A file, or one line of it, cannot be used."""

    def __init__(self, problem: str, source: object = None, line: int | None = None) -> None:
        place = "" if source is None else f"{source}: " if line is None else f"{source}, line {line}: "
        super().__init__(place + problem)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise FewtagError(f"This needs {module}. In your clone of fewtag, run: pip install '.[{extra}]'") from error
