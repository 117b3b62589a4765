"""Given tokens laid out as text."""

from collections.abc import Sequence

import numpy as np

from fewtag.text.records import Record

# Han, kana, and the punctuation and full-width forms set among them. Korean is written with spaces.
_UNSPACED = [(0x2E80, 0x3130), (0x31C0, 0x3200), (0x3400, 0xA000), (0xF900, 0xFB00), (0xFE30, 0xFE50)]
_UNSPACED += [(0xFF01, 0xFFA0), (0x20000, 0x40000)]
HANGUL = (0xAC00, 0xD7A4)
_EDGES = np.array(_UNSPACED).ravel()


def codes_of(text: str) -> np.ndarray:
    """Return the code points, as single bytes where the text is ASCII."""
    return np.frombuffer(text.encode(), np.uint8) if text.isascii() else np.frombuffer(text.encode("utf-32-le"), "<u4")


def lay_out(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[str, np.ndarray]:
    """Join the tokens `codes[start:end]`, each followed by at least one other character, and give their new offsets.

    A space goes between two tokens, unless it would stand between Chinese or Japanese characters.
    """
    spaced = np.ones(len(starts), bool)
    spaced[-1:] = False
    if codes.itemsize > 1:
        edges = np.searchsorted(_EDGES, [codes[ends[:-1] - 1], codes[starts[1:]]], side="right")
        spaced[:-1] = (edges[0] & edges[1] & 1) == 0
    lengths = ends - starts
    runs = np.diff(np.stack([starts, ends + spaced], axis=1).ravel(), prepend=0)
    kept = np.repeat(np.tile([False, True], len(starts)), runs)
    joined = codes[: len(kept)][kept]
    offsets = np.empty((len(starts), 2), np.int32)
    offsets[:, 1] = np.cumsum(lengths + spaced) - spaced
    offsets[:, 0] = offsets[:, 1] - lengths
    joined[offsets[:, 1][spaced]] = ord(" ")
    return joined.tobytes().decode("ascii" if codes.itemsize == 1 else "utf-32-le"), offsets


def joined(words: Sequence[str]) -> tuple[str, np.ndarray]:
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    ends = np.cumsum(lengths + 1) - 1
    return lay_out(codes_of(" ".join(words) + " "), ends - lengths, ends)


def drop_blank_tokens(record: Record) -> None:
    """Remove the given tokens that are only white space."""
    if record.tokens is None:
        return
    filled = np.array([bool(record.text[start:end].strip()) for start, end in record.tokens.tolist()], bool)
    if not filled.all():
        record.tokens = record.tokens[filled]
        if record.sentence_ends is not None:
            record.sentence_ends = np.setdiff1d(np.cumsum(filled)[record.sentence_ends - 1], [0])


def inside_word(text: str, at: int) -> bool:
    """Say whether an offset cuts a word. In Chinese, Japanese and Korean each character is a token."""
    pair = text[at - 1 : at + 1]
    if len(pair) < 2 or not pair.isalnum():
        return False
    return not any(first <= ord(character) < stop for character in pair for first, stop in [*_UNSPACED, HANGUL])


def aligned(text: str, tokens: list[str]) -> np.ndarray | None:
    """Return where the tokens lie in the text, or None if it has words that they lack."""
    offsets, at = [], 0
    for token in tokens:
        start = text.find(token, at)
        if start < 0 or any(map(str.isalnum, text[at:start])):
            return None
        at = start + len(token)
        offsets.append((start, at))
    return None if any(map(str.isalnum, text[at:])) else np.array(offsets, np.int32).reshape(-1, 2)
