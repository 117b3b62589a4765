"""One input, read once from start to end in pieces of bounded size."""

import gzip
import io
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO

from fewtag import progress
from fewtag.errors import InputError
from fewtag.formats import decoding, limits
from fewtag.outputs import suffix_of

CHUNK = 1 << 20
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")


class Stream:
    """A stream's first bytes can be looked at before it is read, even where it is a pipe. gzip is undone."""

    def __init__(self, name: str, file: IO[bytes], advance: progress.Advance = lambda amount: None) -> None:
        self.name = name
        self.suffix = suffix_of(name)
        self._file, self._first = file, file.read(CHUNK)
        self._packed = self._first.startswith(b"\x1f\x8b")
        self._advance, self._bytes_read = advance, 0
        self._chunks = self._unpacked() if self._packed else iter(lambda: self.read(CHUNK), b"")
        self.head = next(self._chunks, b"")
        self.short = len(self.head) < CHUNK
        """This says whether `head` is all there is."""

    def read(self, size: int) -> bytes:
        """Return the file's next bytes, as they are stored."""
        chunk, self._first = self._first[:size] + self._file.read(max(size - len(self._first), 0)), self._first[size:]
        self._bytes_read += len(chunk)
        self._advance(len(chunk))
        return chunk

    def _unpacked(self) -> Iterator[bytes]:
        with gzip.open(self) as file:  # type: ignore[call-overload]
            while chunk := file.read(CHUNK):
                if limits.too_packed(file.tell(), self._bytes_read):
                    raise InputError(limits.TOO_PACKED, self.name)
                yield chunk

    @cached_property
    def sample(self) -> str:
        """This is the text of `head`, with every line end made a line feed."""
        self._encoding = decoding.encoding_of(self.head, self.name)
        text = self.head.decode(self._encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
        start = text[:4000]
        binary = start.count("\0") > 8 + len(start) // 100 or len(_CONTROL.findall(start)) > 25 + len(start) // 25
        if binary or start.startswith(("%PDF-", "{\\rtf")):
            raise InputError("This is not a text file. Save it as plain text, CSV or JSONL.", self.name)
        return text

    def sample_lines(self, count: int = 2000) -> list[str]:
        lines = self.sample.split("\n", count)
        return lines[:-1] if len(lines) > count or (len(lines) > 1 and not self.short) else lines

    def pieces(self) -> Iterator[str]:
        """Yield the text, cut anywhere."""
        return decoding.decode(chain([self.head], self._chunks), self._encoding, self.name) if self.sample else iter(())

    def text(self) -> str:
        pieces, size = [], 0
        for piece in self.pieces():
            size += len(piece)
            if size > limits.LONGEST_PIECE:
                raise InputError(f"{limits.TOO_LONG}, or pass --lines.", self.name)
            pieces.append(piece)
        return "".join(pieces)

    def blocks(self, keep_line_ends: bool = False) -> Iterator[str]:
        """Yield the text, cut at line ends. Unless they are kept, every line ends with one line feed."""
        newlines = io.IncrementalNewlineDecoder(None, translate=not keep_line_ends)
        waiting: list[str] = []
        size = 0
        for piece in map(newlines.decode, self.pieces()):
            if cut := max(piece.rfind("\n"), piece.rfind("\r")) + 1:
                yield "".join([*waiting, piece[:cut]])
                waiting, size = [], 0
            waiting.append(piece[cut:])
            size += len(piece) - cut
            if size > limits.LONGEST_PIECE:
                raise InputError(f"{limits.TOO_LONG}.", self.name)
        if rest := "".join(waiting) + newlines.decode("", True):
            yield rest if keep_line_ends or rest.endswith("\n") else rest + "\n"

    def lines(self, keep_line_ends: bool = False) -> Iterator[str]:
        for block in self.blocks(keep_line_ends):
            yield from io.StringIO(block, newline="") if keep_line_ends else block[:-1].split("\n")

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """Yield a file that can seek, for the formats that keep their index at the end."""
        if isinstance(self._file, io.BufferedReader) and self._file.seekable() and not self._packed:
            self._file.seek(0)
            yield self._file
            return
        with tempfile.TemporaryFile() as copy:
            copy.writelines(chain([self.head], self._chunks))
            copy.seek(0)
            yield copy


@contextmanager
def opened(path: str | Path) -> Iterator[Stream]:
    with Path(path).open("rb") as file, damage_named(path):
        yield Stream(str(path), file)


@contextmanager
def damage_named(source: object) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(f"The compressed data is damaged or cut off ({error}). Copy it again.", source) from None


@contextmanager
def library_errors(source: object, kind: str) -> Iterator[None]:
    """Libraries for binary formats raise anything at all on a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"This is not a readable {kind} ({cause}). Save or copy it again.", source) from None


def open_zip(file: IO[bytes], source: object) -> zipfile.ZipFile:
    with library_errors(source, "zip file"):
        archive = zipfile.ZipFile(file)
    # A member never yields more than the size that it declares.
    if limits.too_packed(sum(member.file_size for member in archive.infolist()), file.seek(0, io.SEEK_END)):
        raise InputError(limits.TOO_PACKED, source)
    return archive
