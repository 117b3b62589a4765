"""The files of a folder or a zip archive."""

import os
import re
import sys
import zipfile
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, NamedTuple

from fewtag.changes import Changes
from fewtag.errors import InputError
from fewtag.formats import names
from fewtag.formats.streams import Stream, library_errors
from fewtag.outputs import suffix_of

_BY_PRODUCTS = ("__macosx", "thumbs.db", "desktop.ini", "annotation.conf", "visual.conf", "tools.conf")
_READ_ENDINGS = {ending for ending, name in names.BY_SUFFIX.items() if name != "html"} | {"", ".zip"}
_READ_ENDINGS |= {".train", ".dev", ".test", ".testa", ".testb"}


class File(NamedTuple):
    """`name` is for messages. With no `path`, this is standard input."""

    name: str
    path: Path | zipfile.Path | None = None
    id: str | None = None

    def open(self) -> AbstractContextManager[IO[bytes]]:
        with library_errors(self.name, "zip file") if isinstance(self.path, zipfile.Path) else nullcontext():
            return nullcontext(sys.stdin.buffer) if self.path is None else self.path.open("rb")

    def beside(self, suffix: str) -> str | None:
        """Return the text of the file that has the same name with another ending, if there is one."""
        if self.path is None or not (other := self.path.parent / (self.path.stem + suffix)).is_file():  # type: ignore[operator]
            return None
        with File(str(other), other).open() as handle:
            return Stream(str(other), handle).text()


def printable(name: str) -> str:
    """A file's name need not be valid text."""
    return name.encode(errors="replace").decode()


def in_folder(folder: Path, changes: Changes) -> list[File]:
    def refuse(error: OSError) -> None:
        raise error

    paths = {}
    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not is_by_product(name)]
        for path in (Path(parent, name) for name in [*files, *folders]):
            if path.is_file():
                paths[path.relative_to(folder).as_posix()] = path
            elif path.is_symlink() or not path.is_dir():
                changes.enter(str(path))
                changes.note("Links to folders and special files left out")
    return _readable(str(folder), paths, changes)


def in_archive(archive: zipfile.ZipFile, name: str, changes: Changes) -> list[File]:
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
        raise changes.error("This zip file is not packed with deflate. Unpack it first.")
    return _readable(
        name, {each: zipfile.Path(archive, each) for each in archive.namelist() if each[-1:] != "/"}, changes
    )


def _readable(container: str, paths: Mapping[str, Path | zipfile.Path], changes: Changes) -> list[File]:
    """Return the files to read, in the order in which a person would number them."""
    files = []
    for name in sorted(paths, key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name)):
        suffix = suffix_of(name)
        accompanies = suffix == names.SIDE_SUFFIX or (suffix == ".txt" and f"{name[:-4]}.ann" in paths)
        if not accompanies and not any(map(is_by_product, name.split("/"))):
            changes.enter(f"{container}/{name}")
            if suffix in _READ_ENDINGS:
                files.append(File(changes.place, paths[name], printable(name)))
            else:
                changes.note("Files left out because their ending is not that of a known format")
    if not files:
        raise InputError("It holds no file of a known format, such as .txt, .jsonl, .csv or .conll.", container)
    return files


def is_by_product(name: str) -> bool:
    return name.lower() in _BY_PRODUCTS or (name.startswith((".", "~$")) and name not in (".", ".."))
