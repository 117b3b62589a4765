"""Finding strings in the text as a term would match them."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

from fewtag.errors import FewtagError
from fewtag.lexicon import Lexicon, Term, fold, fold_all
from fewtag.project.store import Store
from fewtag.text.pieces import Place
from fewtag.text.records import Range
from fewtag.text.tokenize import tokenize

MAX_QUERY_LENGTH = 500
_PASSAGES_AT_ONCE = 200
Item = TypeVar("Item")


def checked(text: str) -> str:
    if not text.strip() or len(text) > MAX_QUERY_LENGTH:
        raise FewtagError(f"Give 1 to {MAX_QUERY_LENGTH} characters.")
    return text.strip()


def find(store: Store, text: str, *, in_words: bool = False, test: bool = False) -> Iterator[Place]:
    """Yield the string's places outside the test sample, or with `test` inside it.

    With `in_words`, capitals never matter, and a part of a word counts too.
    """
    text = checked(text)
    lexicon = Lexicon(Term(each, "found") for each in {text, text.lower() if in_words else text})
    literal = re.compile(r"\s+".join(map(re.escape, text.split())), re.IGNORECASE)
    # Only passages that hold the string's letters in order are worth tokenising.
    likely = re.compile(r"[\W_]*?".join(map(re.escape, [each for each in fold(text) if each.isalnum()] or fold(text))))
    for batch in _batches(store.documents.texts(test)):
        keys = zip(batch, fold_all([words for _, words in batch]), strict=True)
        wanted = [at for (at, words), key in keys if likely.search(key) or (in_words and literal.search(words))]
        pieces = list(store.documents.pieces(wanted))
        for piece, spans in zip(pieces, lexicon.annotate(tokenize([each.record for each in pieces])), strict=True):
            found = [(span.start, span.end) for span in spans]
            found += [hit.span() for hit in literal.finditer(piece.record.text)] if in_words else []
            yield from ((piece.document, piece.start + start, piece.start + end) for start, end in _apart(found))


def find_anywhere(store: Store, text: str, *, in_words: bool = False) -> Iterator[Place]:
    """Yield the places outside the test sample, and then those inside it."""
    for test in (False, True):
        yield from find(store, text, in_words=in_words, test=test)


def strings_in(store: Store, passages: Iterable[int], strings: set[str]) -> set[str]:
    """Return the strings whose letters stand in any of these passages, whatever the capitals and spacing."""
    keys, found = {string: "".join(fold(string).split()) for string in strings}, set[str]()
    for batch in _batches(store.documents.pieces(passages if strings else ())):
        text = "".join("".join(fold_all([piece.record.text for piece in batch])).split())
        found |= {string for string, key in keys.items() if key in text}
    return found


def _batches(items: Iterator[Item]) -> Iterator[list[Item]]:
    return iter(lambda: list(itertools.islice(items, _PASSAGES_AT_ONCE)), [])


def _apart(ranges: list[Range]) -> Iterator[Range]:
    reached = 0
    for start, end in sorted(ranges, key=lambda each: (each[0], -each[1])):
        if start >= reached:
            reached = end
            yield start, end
